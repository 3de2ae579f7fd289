"""Free text in which the reader finds no write and no mark.

Every spelling that the reader takes begins at one of a few characters, the openers. Story is any
other character, or an opener and enough after it to show that it begins none of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from yumina.decoding.forms import (
    ANY,
    NOTHING,
    Characters,
    Form,
    choice,
    optional,
    repeat,
    row,
    rule,
)
from yumina.decoding.regexes import DECODING, characters
from yumina.decoding.tries import Place, affordable, fold, one_of, other_word, unlike
from yumina.decoding.values import LITERALS
from yumina.reply.grammars import ALIAS, MARKS, directive_syntax
from yumina.reply.table import ReplyTable
from yumina.state.schema import Names
from yumina.syntax.terminals import COMMON, Terminals

_SHAPES = Terminals("shapes")
_FENCES, _BRACKETS, _ESCAPE = map(DECODING.spell, ("FENCES", "BRACKETS", "BACKSLASH"))
_LONGEST_NAME = 8
"""A word that starts with this much of a name counts as the name. In a large world, less does."""
_MOST_PLACES = 140
"""The size of the trie of names. Each name takes one more, for the directive that it starts."""
_SLASH = Characters.of("/")


class Guard(NamedTuple):
    """`plain` is a character that opens nothing, and `cleared` an opener that has led nowhere.

    `pending` has, for each opener, what is harmless if another opener or the end comes next.
    """

    plain: Characters
    cleared: Form
    pending: Mapping[str, Form]


def story(table: ReplyTable, names: Names, writes: Form) -> Form:
    guard, _ = _story_guard(table)
    pending = repeat(rule("any-pending", *guard.pending.values()))
    cleared = row(pending, choice(guard.cleared, _aside(table, names)))
    # After a backslash, a directive would be read as one in escaped brackets.
    unescaped = choice(*(form for opener, form in guard.pending.items() if opener != _ESCAPE))
    write = row(optional(pending, unescaped), writes)
    return row(repeat(choice(guard.plain, cleared, write)), pending)


@lru_cache(maxsize=32)
def thought(table: ReplyTable) -> tuple[Form, Form]:
    """Reasoning that ends in no quotation mark, and any reasoning. It holds all but marks."""
    guard = _guard(table, _by_opener(table.delimiter_texts, "<"), "")
    pending = repeat(rule("any-pending", *guard.pending.values()))
    settled = rule("thought", repeat(choice(guard.plain, row(pending, guard.cleared))))
    unquoted = row(settled, guard.plain - characters("QUOTE"))
    return rule("unquoted-thought", unquoted), rule("any-thought", row(settled, pending))


@lru_cache(maxsize=32)
def _story_guard(table: ReplyTable) -> tuple[Guard, Mapping[str, list[str]]]:
    """The guard of story, and what may not follow each opener.

    Two kinds of mark are let through: a marker, which the reader only drops, and one that starts
    with a letter, which would make an opener of that letter.
    """
    marks = (each for group in table.delimiters.values() for each in group)
    texts = [each.text for each in marks if each.role != "marker" and not each.text[0].isalnum()]
    wrappers = [f"<{name.removesuffix('s')}" for name in _SHAPES.words("WRAPPER_NAME")]
    forbidden = _by_opener([*texts, *wrappers], "<" + _BRACKETS + _FENCES + _ESCAPE)
    fenced = {each: [*forbidden[each], "{"] for each in _FENCES}
    guard = _guard(table, forbidden | fenced, _BRACKETS)
    markers = (each.text for each in table.other_delimiters if each.role == "marker")
    return guard._replace(cleared=choice(guard.cleared, *markers)), forbidden


def _by_opener(texts: Iterable[str], others: str) -> dict[str, list[str]]:
    """What may not follow each opener. Of a text with several, one stretch is enough to forbid."""
    texts = sorted(texts)
    forbidden: dict[str, list[str]] = defaultdict(list)
    openers = {*others, *(text[0] for text in texts)}
    for text in texts:
        while text[1:2] in openers:
            text = text[1:]
        forbidden[text[0]].append("".join(takewhile(lambda c: c not in openers, text[1:])))
    return {opener: forbidden[opener] for opener in sorted(openers)}


def _guard(table: ReplyTable, forbidden: Mapping[str, list[str]], but: str) -> Guard:
    plain = ANY - Characters.of(forbidden)
    tags = {"<": [*table.angle_roles]}
    bars = {"<": [*MARKS.spell("TOKEN_BARS")]}  # any special token is a mark
    guards = {
        opener: _after_opener(
            opener, tags.get(opener, []), beginnings + bars.get(opener, []), plain
        )
        for opener, beginnings in forbidden.items()
        if opener not in but
    }
    cleared = rule("cleared", *(form for form, _ in guards.values()))
    return Guard(plain, cleared, {c: rule("pending", form) for c, (_, form) in guards.items()})


def _after_opener(
    opener: str, tags: list[str], beginnings: list[str], plain: Characters
) -> tuple[Form, Form]:
    leads = {"<": "ANGLE_LEAD"} | dict.fromkeys(_FENCES, "FENCE_LEAD")
    lead = characters(leads[opener]) if opener in leads else NOTHING
    # An opener inside a tag's name would start afresh, and let the rest of the name through.
    cut = [_taken(plain, tag) for tag in tags]
    beginnings = [_without(lead, each) for each in beginnings] + [*set(cut) - set(tags)]
    barred = {"start": lead, "inside": NOTHING, "word": characters("TAG_NAME_END")}

    is_stuck = "" in beginnings or lead - plain

    # A name of several parts may tell a kind of mark, so a tag's name has only one.
    joiners, ends = characters("TAG_NAME_JOINER"), characters("PAST_TAG_NAME") & plain
    rest_of_name = rule("tag-name", row(repeat(plain - joiners - ends), ends))

    def clear(staying: Characters, place: Place) -> Form:
        leaving = plain - staying - barred[place]
        if not tags:
            return rule("clear", leaving)
        no_name = leaving & (ends | Characters.of("0123456789") if place == "start" else ends)
        return rule("clear", no_name, row(leaving - joiners - no_name, rest_of_name))

    start = row(opener, repeat(lead & plain))
    return row(start, unlike(tags, beginnings, clear, plain)), NOTHING if is_stuck else start


def _taken(letters: Characters, text: str) -> str:
    return "".join(takewhile(letters.__contains__, text))


def _without(lead: Characters, text: str) -> str:
    return text.lstrip("".join(filter(lead.__contains__, text)))


@lru_cache(maxsize=32)
def _aside(table: ReplyTable, names: Names) -> Form:
    """A bracket as far as it takes to see that it names no variable and holds no operation."""
    guard, forbidden = _story_guard(table)
    # A fence must start its line, so it cannot start in a label.
    marks = Characters.of(c for c in forbidden if forbidden[c] or c not in _FENCES + _ESCAPE)
    lead, stop = characters("BEFORE_LABEL") - marks, characters("LABEL_END") - marks
    colon, breaks = characters("LABEL_COLON"), characters("BLANK") - Characters.of(" ")
    inside = ANY - marks - breaks - colon - stop
    letters, dressing = characters("IN_WORD") & inside, characters("DRESSING") & inside
    end = rule("label-end", stop, row(colon, _note(table, guard.plain)))
    rest = rule("label-rest", row(repeat(inside), end))
    # The reader drops Markdown from inside a word, so none may stand there.
    after_word = rule(
        "after-word", row(repeat(dressing), choice(row(inside - letters - dressing, rest), end))
    )

    marked = [_without(lead | _SLASH, text) for each in _BRACKETS for text in forbidden[each]]
    begun = [text for text in marked if all(map(letters.__contains__, text))]
    whole = [_taken(letters, text) for text in marked]
    taken = [*_first_words(table, names), *whole]
    usual = DECODING.words("USUAL_LABEL")
    folded, beginnings = set(map(fold, taken)), tuple(map(fold, begun))
    free = (w for w in usual if fold(w) not in folded and not fold(w).startswith(beginnings))
    longest = affordable(taken, _MOST_PLACES - len(taken), _LONGEST_NAME)
    no_name = choice(
        other_word(letters, taken, begun, longest),
        one_of(word for word in free if all(map(letters.__contains__, word))),
    )

    # With no colon, `[time passes]` is story whatever the names are, but `[time add 1]` is not.
    operations = [*table.words.plain, *table.words.own, *_aliases(table), *"0123456789"]
    joined = repeat(row(characters("JOINER") & inside, repeat(letters)))
    later = rule("later-word", row(" ", other_word(letters, (), operations), joined))
    words = row(other_word(letters, whole, begun), joined, repeat(later), repeat(dressing))
    closed = row(words, choice(stop, row(" ", stop)))

    other = inside - letters - lead - characters("LIST_START")
    no_word = choice(row(other, rest), end)
    if "" in taken:  # a name or a mark with no letter, such as `-`
        no_word, lead = NOTHING, dressing
    slash = optional(_SLASH - marks)
    # After a space nearly every token would enter the trie of names, which costs llguidance dear.
    tight = row(repeat(lead - Characters.of(" ")), no_name, after_word)
    label = choice(tight, row(repeat(lead), choice(row(slash, closed), no_word)))
    return rule("aside", row(repeat(Characters.of(_BRACKETS), 1), label))


def _aliases(table: ReplyTable) -> list[str]:
    """The words that drift.lark reads as operations."""
    terminals = directive_syntax(table.words, True).terminals
    lists = (
        name for name in terminals.defined if name.startswith(ALIAS) and name.endswith("_WORD")
    )
    return [word for name in lists for word in terminals.words(name)]


def _first_words(table: ReplyTable, names: Names) -> Iterator[str]:
    """The first word of whatever the reader takes for a name at the start of a bracket."""
    spellings = (
        name for each in names.by_id.values() for name in (each.id, each.name, *each.former_ids)
    )
    heads = [*filter(COMMON.SEGMENT.fullmatch, spellings), *table.tags_by_name, "state"]
    heads += directive_syntax(table.words, True).terminals.words("PLACEHOLDER_WORD")
    return (found[0] if found else "" for found in map(DECODING.WORD.search, heads))


def _note(table: ReplyTable, plain: Characters) -> Form:
    """What follows a label's colon, as far as it takes to see that it is no operation."""
    signs = Characters.of(sign for each in table.operations for sign in each.signs)
    blank, letter = characters("BLANK"), (characters("IN_WORD") & plain) - characters("DIGIT")
    english = characters("IN_ENGLISH_WORD")

    def leave(staying: Characters, place: Place) -> Form:
        ways = {"start": plain - blank - signs, "inside": plain, "word": english & plain}
        return ways[place] - staying

    def leave_literal(staying: Characters, place: Place) -> Form:
        return letter - staying if place == "start" else leave(staying, place)

    every = {*table.words.plain, *table.words.own}
    ending = {word for word in every if word[-1] in english}
    # With no variable to take it, an operation before unquoted text is only a word.
    usable = (word for word in table.words.plain if all(map(plain.__contains__, word)))
    text = row(one_of(usable), " ", unlike(LITERALS, (), leave_literal, plain))
    dash = row(signs & plain, optional(signs & plain), optional(" "), letter)
    start = choice(unlike(ending, every - ending, leave, plain), text, dash)
    return rule("note", row(repeat(blank), start))
