"""JSON values, and the paths that lead to a slot."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from yumina.decoding.forms import (
    NOTHING,
    UNWRITABLE,
    Characters,
    Form,
    choice,
    is_possible,
    optional,
    repeat,
    row,
    rule,
    separated,
    shared,
)
from yumina.decoding.regexes import DECODING, characters, fixed
from yumina.decoding.slots import JSON_DEPTH, NEW_KEYS, Members, Slot
from yumina.decoding.tries import LONGEST_WORD, Place, affordable, dispatch, other_word, unlike
from yumina.files.documents import pointer
from yumina.syntax.literals import write_json
from yumina.syntax.terminals import COMMON

LITERALS = ("true", "false", "null")
_MOST_PLACES = 200


@lru_cache(maxsize=32)
def values(barred: Characters = UNWRITABLE) -> Mapping[str, Form]:
    """A value of each kind, and of any as VALUE. No string in them holds what is `barred`."""
    inside = choice(characters("IN_STRING") - barred, fixed("ESCAPE"))
    string = rule("string", row('"', repeat(inside), '"'))
    scalars = {kind: fixed(kind) for kind in ("NUMBER", "BOOLEAN", "NULL")} | {"STRING": string}
    kinds: dict[str, Form] = {"VALUE": rule("value", *scalars.values())}
    for _ in range(JSON_DEPTH):
        member = rule("member", row(string, ":", fixed("GAP"), kinds["VALUE"]))
        kinds = scalars | {
            "OBJECT": rule("object", listed("{", member, "}")),
            "ARRAY": rule("array", listed("[", kinds["VALUE"], "]")),
        }
        kinds["VALUE"] = rule("value", *kinds.values())
    return kinds


def listed(opener: str, item: Form, closer: str) -> Form:
    gap = fixed("GAP")
    return row(opener, gap, optional(separated(item, row(",", gap)), gap), closer)


@cache
def unquoted() -> Form:
    """Text that no reader takes for a literal, for Markdown or for another clause."""
    inside = characters("IN_TEXT")

    def leave(staying: Characters, place: Place) -> Form:
        first = inside if place == "inside" else characters("IN_KEY") - characters("DIGIT")
        return choice(row(first - staying, repeat(inside)), "" if place == "inside" else NOTHING)

    return rule("text", unlike(LITERALS, (), leave, inside))


@shared
def new_key(known: frozenset[str]) -> Form:
    """A key that is none of these, and so has no type yet. If they are too many, any key."""
    firsts = [found[0] for found in map(DECODING.KEY_WORD.match, known) if found]
    barred = firsts if affordable(firsts, _MOST_PLACES) == LONGEST_WORD else []
    return rule("key", row(other_word(characters("IN_KEY"), barred), fixed("KEY_REST")))


class PathSpelling(NamedTuple):
    """How a path is written. `key` gives `None` for one that it cannot spell."""

    key: Callable[[str], str | None]
    separator: Form
    has_brackets: bool = False


DOTTED = PathSpelling(lambda key: key if COMMON.SEGMENT.fullmatch(key) else None, ".", True)
POINTER = PathSpelling(lambda key: write_json(pointer((key,)))[2:-1], "/")
ONE_WORD = PathSpelling(lambda key: key if COMMON.NAME.fullmatch(key) else None, NOTHING)


def paths(variables: Members, spelling: PathSpelling, after: Callable[[Slot], Form]) -> Form:
    """Every path into the variables, and then what `after` gives for its slot."""
    index = row(spelling.separator, fixed("INDEX"))
    index = choice(index, row("[", fixed("INDEX"), "]") if spelling.has_brackets else NOTHING)
    unknown = choice(row(spelling.separator, new_key(frozenset())), index)
    anything = rule("at-anything", after(Slot()))

    def into(members: Members) -> Form:
        ways = ((key, onward(slot)) for key, slot in members)
        spelt = ((spelling.key(key), way) for key, way in ways if is_possible(way))
        return dispatch({key: way for key, way in spelt if key is not None})

    @cache
    def onward(slot: Slot) -> Form:
        ways = [after(slot)]
        if slot.item is not None:
            ways.append(row(index, onward(slot.item)))
        elif slot.kind == "NULL" and slot.has_room:
            ways.append(row(repeat(unknown, 1, NEW_KEYS - 1), anything))
        elif slot.kind == "OBJECT" and slot.has_room:
            other = slot.other_members
            new = row(new_key(frozenset(dict(slot.members))), onward(other)) if other else NOTHING
            ways.append(row(spelling.separator, choice(into(slot.members), new)))
        return rule("at", *ways)

    return into(variables)
