"""Finding the text that a snippet reads as some values."""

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
    """The text, with its closer. Raises `ValueError` if the grammar cannot say these values."""
    for may_pad in (False, True):
        for tokens in _candidates(snippet, values):
            for text in (join_tokens(tokens), " ".join(tokens)):
                if _reads_as(snippet, text, values, may_pad):
                    return text
    raise ValueError(f"its grammar cannot spell {list(values)!r}")


def join_tokens(tokens: Sequence[str]) -> str:
    """As a person would space them: `2d6+1`, `tavern fade 2s`, `("bag", 1)`."""
    text = last = ""
    for token in tokens:
        is_unit = (len(token) == 1 and token.isalpha() and last[-1:].isdigit()) or (
            len(last) == 1 and last.isalpha() and token[:1].isdigit() and text[-2:-1].isdigit()
        )
        touches = not last or is_unit or (last != "," and (_is_mark(token) or _is_mark(last)))
        text, last = text + ("" if touches else " ") + token, token
    return text


def _is_mark(token: str) -> bool:
    return (
        len(token) <= 2
        and token not in ('""', "{}", "[]", "{", "->", "=>", "=")
        and not any(map(str.isalnum, token))
    )


def _candidates(snippet: Snippet, values: Sequence[Any]) -> Iterator[tuple[str, ...]]:
    """Rows of tokens that use the values in order, those with fewer optional words first."""
    grammar, tables = snippet.grammar, snippet.grammar.tables
    waiting: list[tuple[Stack, int, tuple[str, ...], frozenset[int]]]
    waiting = [((tables.first_state(START),), 0, (), frozenset())]
    for _ in range(_MOST_STEPS + len(values)):
        if not waiting:
            return
        stack, used, tokens, idle = waiting.pop()
        if used < len(values) and values[used] is None:
            waiting.append((stack, used + 1, tokens, idle))
        if used == len(values) and END in tables.accepted[stack[-1]]:
            yield tokens
        for name in reversed(grammar.choice(stack[-1]).patterns) if stack[-1] not in idle else ():
            takes_value = name in tables.kept
            if takes_value and used == len(values):
                continue
            token = _spell(snippet, name, values[used]) if takes_value else snippet.fixed_text(name)
            after = None if token is None else tables.step(START, stack, name)
            if after is not None and name in snippet.openers:
                after = tables.step(START, after, name.replace("OPEN_", "CLOSE_"))
            if token is not None and after is not None:
                still_idle = frozenset() if takes_value else idle | {stack[-1]}
                waiting.append((after, used + takes_value, (*tokens, token), still_idle))
        waiting.sort(key=lambda option: (option[1], -len(option[2])))


def _spell(snippet: Snippet, terminal: str, value: Any) -> str | None:
    token, pattern = spell_token(terminal, value), snippet.grammar.terminal(terminal)
    if terminal in snippet.openers:
        return token if not isinstance(value, str) and pattern.match(token) else None
    return token if pattern.fullmatch(token) and same(reader_for(terminal)(token), value) else None


def _reads_as(snippet: Snippet, text: str, values: Sequence[Any], may_pad: bool) -> bool:
    """If it `may_pad`, a `None` at the end need not be said."""
    try:
        nodes: list[Any] = snippet.read(text, 0, len(text), to_limit=True)[0]
    except SyntaxFault:
        return False
    read = [None if node.value is MISSING else node.value for node in nodes]
    size = max(len(read), len(values)) if may_pad else 0
    return same(read + [None] * (size - len(read)), [*values] + [None] * (size - len(values)))
