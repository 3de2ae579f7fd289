"""The forms of story and reasoning: free text in which the reader finds no write and no mark.

Every spelling that the reader takes begins at one of a few characters, the openers. Free text is
any other character, or an opener and enough after it to show that it begins no such spelling.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from yumina.decoding.forms import (
    ANY,
    IMPOSSIBLE,
    Characters,
    Form,
    choice,
    concat,
    named,
    optional,
    repeat,
)
from yumina.decoding.regexes import DECODING, characters
from yumina.decoding.tries import (
    TriePosition,
    affordable_depth,
    fold,
    one_of,
    other_word,
    text_unlike,
)
from yumina.decoding.values import LITERALS
from yumina.reply.grammars import ALIAS, MARKS, directive_syntax
from yumina.reply.table import ReplyTable
from yumina.state.schema import Names
from yumina.syntax.terminals import COMMON, Terminals

_SHAPES = Terminals("shapes")
_FENCES = DECODING.spell("FENCES")
_BRACKETS = DECODING.spell("BRACKETS")
_ESCAPE = DECODING.spell("BACKSLASH")
_LONGEST_NAME = 8
"""A word that starts with this much of a name counts as the name. In a large world, less does."""
_MOST_TRIE_NODES = 140
"""The size of the trie of names. Each name takes one more, for the directive that it starts."""
_SLASH = Characters.of("/")


class Guard(NamedTuple):
    """The parts from which free text is built, so that it spells nothing forbidden.

    `plain` is a character that opens nothing. `cleared` is an opener and enough after it to show
    that it is harmless. `pending` has, for each opener, the undecided text that is harmless if
    another opener or the end comes next.
    """

    plain: Characters
    cleared: Form
    pending: Mapping[str, Form]


def story(table: ReplyTable, names: Names, writes: Form) -> Form:
    """The story of a reply, with any of `writes` anywhere in it."""
    guard, _ = _story_guard(table)
    pending = repeat(named("any-pending", *guard.pending.values()))
    cleared = concat(pending, choice(guard.cleared, _aside(table, names)))
    # After a backslash, a directive would be read as one in escaped brackets.
    unescaped = choice(*(form for opener, form in guard.pending.items() if opener != _ESCAPE))
    write = concat(optional(pending, unescaped), writes)
    return concat(repeat(choice(guard.plain, cleared, write)), pending)


@lru_cache(maxsize=32)
def reasoning_forms(table: ReplyTable) -> tuple[Form, Form]:
    """Two forms of reasoning: the texts that end in no quotation mark, and all texts.

    Reasoning may hold anything but a mark.
    """
    guard = _guard(table, _by_opener(table.delimiter_texts, "<"), "")
    pending = repeat(named("any-pending", *guard.pending.values()))
    settled = named("thought", repeat(choice(guard.plain, concat(pending, guard.cleared))))
    unquoted = concat(settled, guard.plain - characters("QUOTE"))
    return named("unquoted-thought", unquoted), named("any-thought", concat(settled, pending))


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
    """The texts that may not follow each opener. `others` are more openers, with none as yet.

    Of a text that has several openers in it, it is enough to forbid the stretch after one.
    """
    texts = sorted(texts)
    forbidden: dict[str, list[str]] = defaultdict(list)
    openers = {*others, *(text[0] for text in texts)}
    for text in texts:
        while text[1:2] in openers:
            text = text[1:]
        forbidden[text[0]].append("".join(takewhile(lambda c: c not in openers, text[1:])))
    return {opener: forbidden[opener] for opener in sorted(openers)}


def _guard(table: ReplyTable, forbidden: Mapping[str, list[str]], skipped: str) -> Guard:
    """The guard against `forbidden`. The caller deals with the openers that are `skipped`."""
    plain = ANY - Characters.of(forbidden)
    cleared: list[Form] = []
    pending: dict[str, Form] = {}
    for opener, beginnings in forbidden.items():
        if opener in skipped:
            continue
        tags: list[str] = []
        if opener == "<":
            tags = [*table.angle_roles]
            beginnings = [*beginnings, *MARKS.spell("TOKEN_BARS")]  # any special token is a mark
        harmless, undecided = _after_opener(opener, tags, beginnings, plain)
        cleared.append(harmless)
        pending[opener] = named("pending", undecided)
    return Guard(plain, named("cleared", *cleared), pending)


def _after_opener(
    opener: str, tags: list[str], beginnings: list[str], plain: Characters
) -> tuple[Form, Form]:
    """The cleared form and the pending form of one opener.

    After the opener and its lead, which the reader skips, the text may be none of the names in
    `tags`, and may start with none of `beginnings`.
    """
    if opener == "<":
        lead = characters("ANGLE_LEAD")
    elif opener in _FENCES:
        lead = characters("FENCE_LEAD")
    else:
        lead = IMPOSSIBLE
    # An opener inside a tag's name would start afresh, and let the rest of the name through.
    cut = [_leading(plain, tag) for tag in tags]
    beginnings = [_strip_leading(lead, each) for each in beginnings] + [*set(cut) - set(tags)]
    barred = {"start": lead, "inside": IMPOSSIBLE, "word": characters("TAG_NAME_END")}

    # An opener cannot be left pending if it is forbidden by itself, or if its lead may hold
    # another opener, which the reader would skip.
    is_stuck = "" in beginnings or bool(lead - plain)

    # A name of several parts may tell a kind of mark, so a tag's name has only one.
    joiners = characters("TAG_NAME_JOINER")
    ends = characters("PAST_TAG_NAME") & plain
    rest_of_name = named("tag-name", concat(repeat(plain - joiners - ends), ends))

    def clear(staying: Characters, position: TriePosition) -> Form:
        leaving = plain - staying - barred[position]
        if not tags:
            return named("clear", leaving)
        no_name = leaving & ends
        if position == "start":  # no tag's name starts with a digit
            no_name |= leaving & Characters.of("0123456789")
        return named("clear", no_name, concat(leaving - joiners - no_name, rest_of_name))

    start = concat(opener, repeat(lead & plain))
    cleared = concat(start, text_unlike(tags, beginnings, clear, plain))
    pending = IMPOSSIBLE if is_stuck else start
    return cleared, pending


def _leading(letters: Characters, text: str) -> str:
    """The longest start of a text that has only these characters."""
    return "".join(takewhile(letters.__contains__, text))


def _strip_leading(lead: Characters, text: str) -> str:
    """A text less the characters of `lead` at its start."""
    return text.lstrip("".join(filter(lead.__contains__, text)))


@lru_cache(maxsize=32)
def _aside(table: ReplyTable, names: Names) -> Form:
    """A bracket of story, such as `[Note: wet paint]`.

    The form goes only as far as it takes to see that the bracket names no variable and holds no
    operation. The label is the text before the colon.
    """
    guard, forbidden = _story_guard(table)
    # A fence must start its line, so it cannot start in a label.
    marks = Characters.of(c for c in forbidden if forbidden[c] or c not in _FENCES + _ESCAPE)
    lead = characters("BEFORE_LABEL") - marks
    stop = characters("LABEL_END") - marks
    colon = characters("LABEL_COLON")
    breaks = characters("BLANK") - Characters.of(" ")
    inside = ANY - marks - breaks - colon - stop
    letters = characters("IN_WORD") & inside
    dressing = characters("DRESSING") & inside
    end = named("label-end", stop, concat(colon, _note(table, guard.plain)))
    rest = named("label-rest", concat(repeat(inside), end))
    # The reader drops Markdown from inside a word, so none may stand there.
    after_word = named(
        "after-word",
        concat(repeat(dressing), choice(concat(inside - letters - dressing, rest), end)),
    )

    # A label's first word may be no name, and may not begin a mark such as `[THINK]`.
    mark_texts = [
        _strip_leading(lead | _SLASH, text) for each in _BRACKETS for text in forbidden[each]
    ]
    mark_beginnings = [text for text in mark_texts if all(map(letters.__contains__, text))]
    mark_words = [_leading(letters, text) for text in mark_texts]
    reserved = [*_first_words(table, names), *mark_words]
    no_name = _unreserved_word(letters, reserved, mark_beginnings)

    # With no colon, `[time passes]` is story whatever the names are, but `[time add 1]` is not.
    operations = [*table.words.plain, *table.words.own, *_aliases(table), *"0123456789"]
    joined = repeat(concat(characters("JOINER") & inside, repeat(letters)))
    first = other_word(letters, mark_words, mark_beginnings)
    later = named("later-word", concat(" ", other_word(letters, (), operations), joined))
    words = concat(first, joined, repeat(later), repeat(dressing))
    no_colon = concat(words, choice(stop, concat(" ", stop)))

    # A label may also be empty, or start with something that is no word.
    other = inside - letters - lead - characters("LIST_START")
    no_word = choice(concat(other, rest), end)
    if "" in reserved:  # a name or a mark with no letter, such as `-`
        no_word = IMPOSSIBLE
        lead = dressing
    slash = optional(_SLASH - marks)
    # After a space nearly every token would enter the trie of names, which costs llguidance dear.
    tight = concat(repeat(lead - Characters.of(" ")), no_name, after_word)
    label = choice(tight, concat(repeat(lead), choice(concat(slash, no_colon), no_word)))
    return named("aside", concat(repeat(Characters.of(_BRACKETS), 1), label))


def _unreserved_word(letters: Characters, reserved: list[str], beginnings: list[str]) -> Form:
    """A word that is not reserved, and starts with none of `beginnings`.

    Reserved words are cut short to keep the trie small, which bars harmless words too. So the
    usual labels are let through by name.
    """
    longest = affordable_depth(reserved, _MOST_TRIE_NODES - len(reserved), _LONGEST_NAME)
    folded_words = set(map(fold, reserved))
    folded_beginnings = tuple(map(fold, beginnings))
    usual = [
        word
        for word in DECODING.words("USUAL_LABEL")
        if fold(word) not in folded_words
        and not fold(word).startswith(folded_beginnings)
        and all(map(letters.__contains__, word))
    ]
    return choice(other_word(letters, reserved, beginnings, longest), one_of(usual))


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
    blank = characters("BLANK")
    letter = (characters("IN_WORD") & plain) - characters("DIGIT")
    english = characters("IN_ENGLISH_WORD")

    def leave(staying: Characters, position: TriePosition) -> Form:
        ways = {"start": plain - blank - signs, "inside": plain, "word": english & plain}
        return ways[position] - staying

    def leave_literal(staying: Characters, position: TriePosition) -> Form:
        return letter - staying if position == "start" else leave(staying, position)

    every = {*table.words.plain, *table.words.own}
    # An English word is an operation only if it ends there. Any other is one whatever follows.
    ending = {word for word in every if word[-1] in english}
    # With no variable to take it, an operation before unquoted text is only a word.
    usable = (word for word in table.words.plain if all(map(plain.__contains__, word)))
    text = concat(one_of(usable), " ", text_unlike(LITERALS, (), leave_literal, plain))
    dash = concat(signs & plain, optional(signs & plain), optional(" "), letter)
    start = choice(text_unlike(ending, every - ending, leave, plain), text, dash)
    return named("note", concat(repeat(blank), start))
