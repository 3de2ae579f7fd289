"""Printing by a snippet's grammar: the reverse of parsing, from values back to text.

An extension gives no printer, so this searches the parser's automaton for tokens that spell the
values, and checks each result by parsing it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from yumina.files.values import MISSING
from yumina.snippets.literals import reader_for, spell_token
from yumina.snippets.snippet import START, Snippet
from yumina.state.values import same
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.lark_adapter import END, Stack

_MOST_STEPS = 20_000


def spell(snippet: Snippet, values: Sequence[Any]) -> str:
    """Text that `snippet` reads as `values`, including its closing bracket if it has one.

    Raises `ValueError` if the grammar cannot spell these values.
    """
    for may_pad in (False, True):  # an exact reading is preferred
        for tokens in _candidates(snippet, values):
            for text in (join_tokens(tokens), " ".join(tokens)):
                if _reads_as(snippet, text, values, may_pad):
                    return text
    raise ValueError(f"its grammar cannot spell {list(values)!r}")


def join_tokens(tokens: Sequence[str]) -> str:
    """The tokens, spaced as a person would write them: `2d6+1`, `tavern fade 2s`, `("bag", 1)`."""
    text = last = ""
    for token in tokens:
        # A lone letter touches a number before it, as in `2s`, and then one after, as in `2d6`.
        is_unit = len(token) == 1 and token.isalpha() and last[-1:].isdigit()
        last_was_unit = len(last) == 1 and last.isalpha() and text[-2:-1].isdigit()
        touches = (
            is_unit
            or token == "]"
            or (last_was_unit and token[:1].isdigit())
            or (last != "," and (_is_mark(token) or _is_mark(last)))
        )
        if last and not touches:
            text += " "
        text += token
        last = token
    return text


def _is_mark(token: str) -> bool:
    """Whether a token is punctuation that is written with no space around it."""
    return (
        len(token) <= 2
        and token not in ('""', "{}", "[]", "{", "->", "=>", "=")
        and not any(map(str.isalnum, token))
    )


def _candidates(snippet: Snippet, values: Sequence[Any]) -> Iterator[tuple[str, ...]]:
    """Rows of tokens that use the values in order, those with fewer optional words first."""
    grammar = snippet.grammar
    tables = grammar.tables
    # Each point of the search is a plain tuple, for speed: the parser's states, how many values
    # are used, the tokens so far, and the states visited since a value was last used.
    waiting: list[tuple[Stack, int, tuple[str, ...], frozenset[int]]]
    waiting = [((tables.first_state(START),), 0, (), frozenset())]
    for _ in range(_MOST_STEPS + len(values)):
        if not waiting:
            return
        stack, used, tokens, visited = waiting.pop()
        state = stack[-1]
        if used < len(values) and values[used] is None:  # it may be an optional value, left out
            waiting.append((stack, used + 1, tokens, visited))
        if used == len(values) and END in tables.accepted[state]:
            yield tokens
        # Going on from a visited state would loop, adding words and using no value.
        terminals = () if state in visited else reversed(grammar.choice(state).patterns)
        for name in terminals:
            takes_value = name in tables.kept
            if takes_value and used == len(values):
                continue
            token = (
                _token_for(snippet, name, values[used]) if takes_value else snippet.fixed_text(name)
            )
            if token is None:
                continue
            after = tables.step(START, stack, name)
            if after is not None and name in snippet.openers:  # the token is a whole container
                after = tables.step(START, after, name.replace("OPEN_", "CLOSE_"))
            if after is None:
                continue
            if takes_value:
                waiting.append((after, used + 1, (*tokens, token), frozenset()))
            else:
                waiting.append((after, used, (*tokens, token), visited | {state}))
        # The last is tried next: the one with the most values used, then the fewest tokens.
        waiting.sort(key=lambda point: (point[1], -len(point[2])))


def _token_for(snippet: Snippet, terminal: str, value: Any) -> str | None:
    """The text with which `terminal` gives `value`, or `None` if it cannot give that value."""
    token = spell_token(terminal, value)
    pattern = snippet.grammar.terminal(terminal)
    if terminal in snippet.openers:
        return token if not isinstance(value, str) and pattern.match(token) else None
    return token if pattern.fullmatch(token) and same(reader_for(terminal)(token), value) else None


def _reads_as(snippet: Snippet, text: str, values: Sequence[Any], may_pad: bool) -> bool:
    """Whether `text` parses to `values`. With `may_pad`, trailing `None`s do not count."""
    try:
        nodes, _ = snippet.read(text, 0, len(text), to_limit=True)
    except SyntaxFault:
        return False
    read = [None if node.value is MISSING else node.value for node in nodes]
    wanted = list(values)
    if may_pad:
        size = max(len(read), len(wanted))
        read += [None] * (size - len(read))
        wanted += [None] * (size - len(wanted))
    return same(read, wanted)
