"""The forms of JSON values, of unquoted text, and of the paths that lead to a slot."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from yumina.decoding.forms import (
    IMPOSSIBLE,
    UNWRITABLE,
    Characters,
    Form,
    choice,
    concat,
    is_possible,
    named,
    optional,
    repeat,
    separated,
    weakly_cached,
)
from yumina.decoding.regexes import DECODING, characters, terminal_form
from yumina.decoding.slots import JSON_DEPTH, NEW_KEYS, Members, Slot
from yumina.decoding.tries import (
    LONGEST_WORD,
    TriePosition,
    affordable_depth,
    dispatch,
    other_word,
    text_unlike,
)
from yumina.files.documents import pointer
from yumina.syntax.literals import write_json
from yumina.syntax.terminals import COMMON

LITERALS = ("true", "false", "null")
_MOST_TRIE_NODES = 200
"""The size of the trie of an object's known keys."""


@lru_cache(maxsize=32)
def value_forms(barred: Characters = UNWRITABLE) -> Mapping[str, Form]:
    """A form for each kind of JSON value, and under `VALUE` for a value of any kind.

    No string in them holds a character that is `barred`.
    """
    inside = choice(characters("IN_STRING") - barred, terminal_form("ESCAPE"))
    string = named("string", concat('"', repeat(inside), '"'))
    scalars = {kind: terminal_form(kind) for kind in ("NUMBER", "BOOLEAN", "NULL")} | {
        "STRING": string
    }
    kinds: dict[str, Form] = {"VALUE": named("value", *scalars.values())}
    for _ in range(JSON_DEPTH):  # a form cannot be recursive, so each round nests one level more
        member = named("member", concat(string, ":", terminal_form("GAP"), kinds["VALUE"]))
        kinds = scalars | {
            "OBJECT": named("object", listed("{", member, "}")),
            "ARRAY": named("array", listed("[", kinds["VALUE"], "]")),
        }
        kinds["VALUE"] = named("value", *kinds.values())
    return kinds


def listed(opener: str, item: Form, closer: str) -> Form:
    """Any number of items, with commas between them, inside a pair of brackets."""
    gap = terminal_form("GAP")
    return concat(opener, gap, optional(separated(item, concat(",", gap)), gap), closer)


@cache
def unquoted() -> Form:
    """An unquoted text that no reader takes for a literal, for Markdown or for another clause."""
    inside = characters("IN_TEXT")

    def leave(staying: Characters, position: TriePosition) -> Form:
        if position == "inside":  # a part of a literal, such as `tru`, may go on or end
            return choice(concat(inside - staying, repeat(inside)), "")
        first = characters("IN_KEY") - characters("DIGIT")
        return concat(first - staying, repeat(inside))

    return named("text", text_unlike(LITERALS, (), leave, inside))


@weakly_cached
def new_key(known: frozenset[str]) -> Form:
    """A key that is none of the `known`, and so has no type yet. If they are too many, any key."""
    firsts = [found[0] for found in map(DECODING.KEY_WORD.match, known) if found]
    barred = firsts if affordable_depth(firsts, _MOST_TRIE_NODES) == LONGEST_WORD else []
    return named("key", concat(other_word(characters("IN_KEY"), barred), terminal_form("KEY_REST")))


class PathSpelling(NamedTuple):
    """A notation for paths.

    `key` spells one key, or gives `None` if it cannot. With `has_brackets`, an index may be `[0]`.
    """

    key: Callable[[str], str | None]
    separator: Form
    has_brackets: bool = False


DOTTED = PathSpelling(
    lambda key: key if COMMON.SEGMENT.fullmatch(key) else None, ".", has_brackets=True
)
# A key of a JSON Pointer as it stands in a JSON string, less the `"/` before and the `"` after.
POINTER = PathSpelling(lambda key: write_json(pointer((key,)))[2:-1], "/")
ONE_WORD = PathSpelling(lambda key: key if COMMON.NAME.fullmatch(key) else None, IMPOSSIBLE)


def paths(variables: Members, spelling: PathSpelling, after: Callable[[Slot], Form]) -> Form:
    """Every path into the variables, and then what `after` gives for its slot."""
    index = concat(spelling.separator, terminal_form("INDEX"))
    if spelling.has_brackets:
        index = choice(index, concat("[", terminal_form("INDEX"), "]"))
    unknown = choice(concat(spelling.separator, new_key(frozenset())), index)
    anything = named("at-anything", after(Slot()))

    def into(members: Members) -> Form:
        """The key of any of these members, and all that may follow it."""
        ways = ((key, onward(slot)) for key, slot in members)
        spelt = ((spelling.key(key), way) for key, way in ways if is_possible(way))
        return dispatch({key: way for key, way in spelt if key is not None})

    @cache
    def onward(slot: Slot) -> Form:
        """What may follow a path that has reached this slot: its ending, or a step deeper."""
        ways = [after(slot)]
        if slot.item is not None:
            ways.append(concat(index, onward(slot.item)))
        elif slot.kind == "NULL" and slot.is_writable:
            ways.append(concat(repeat(unknown, 1, NEW_KEYS - 1), anything))
        elif slot.kind == "OBJECT" and slot.is_writable:
            other = slot.other_members
            new: Form = IMPOSSIBLE
            if other:
                new = concat(new_key(frozenset(dict(slot.members))), onward(other))
            ways.append(concat(spelling.separator, choice(into(slot.members), new)))
        return named("at", *ways)

    return into(variables)
