"""Strategies for scalars, and for the texts of an extension's own grammar."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from yumina.snippets.snippet import CLOSER, START, Embed, Snippet
from yumina.state.values import to_literal
from yumina.syntax.grammar import SyntaxFault, plain_name
from yumina.syntax.lark_adapter import END

WORDS = st.sampled_from(("rain", "north gate", "森林", "Mira", "it's late", "北门，二层"))
NUMBERS = st.one_of(
    st.integers(0, 120),
    st.integers(-(10**6), 10**6),
    st.integers(-9999, 9999).map(lambda hundredths: hundredths / 100).filter(lambda n: n % 1 != 0),
)
STRINGS = (
    WORDS
    | st.text("ab 中\"'“”[]{}<>,:\\\n😀", max_size=8)
    | st.sampled_from(("50", "true", "[hp: +1]", "</think>"))
)

_NAMES = st.sampled_from(("rain", "Mira", "森林"))
_PUNCTUATION = {"OBJECT": "{}", "ARRAY": "[]"}
_TOKENS: dict[str, st.SearchStrategy[str]] = {
    "NAME": _NAMES,
    "TRACK": _NAMES,
    "TEXT": WORDS,
    "TERM": st.sampled_from(("rain", "dark forest", "海边", '"a, b"')),
    "LOCAL": st.sampled_from(("item", "物品")),
    "NUMBER": (st.integers(0, 6) | NUMBERS).map(to_literal),
    "STRING": STRINGS.map(to_literal),
    "QUOTED_PATH": st.sampled_from(("'bag'", '"stats.rank"')),
    "KEY": _NAMES,
    "COMMA": st.just(","),
    "COLON": st.just(":"),
    **{f"OPEN_{kind}": st.just(pair[0]) for kind, pair in _PUNCTUATION.items()},
    **{f"CLOSE_{kind}": st.just(pair[1]) for kind, pair in _PUNCTUATION.items()},
}
_MOST_TOKENS = 30


class SnippetCase(NamedTuple):
    """`text` ends in the closer, if there is one. An expression has no value."""

    text: str
    values: list[Any]


@st.composite
def snippet_cases(
    draw: st.DrawFn,
    snippet: Snippet,
    tokens: Mapping[str, st.SearchStrategy[str]] | None = None,
    embed: Embed | None = None,
) -> SnippetCase:
    """A random walk through a grammar. `tokens` has strategies for some of its terminals."""
    grammar, known, texts = snippet.grammar, {**_TOKENS, **(tokens or {})}, list[str]()
    stack: Any = (grammar.tables.first_state(START),)
    while True:
        choice = grammar.choice(stack[-1])
        names = [n for n in choice.patterns if grammar.tables.step(START, stack, n)]
        names += [END] * (END in grammar.tables.accepted[stack[-1]])
        name = draw(st.sampled_from(sorted(names, key=lambda name: name not in (CLOSER, END))))
        if name == END:
            break
        assume(len(texts) < _MOST_TOKENS)
        spelling = known.get(plain_name(name), st.from_regex(choice.patterns[name], fullmatch=True))
        texts.append(snippet.fixed_text(name) or draw(spelling))
        stack = grammar.tables.step(START, stack, name)
    text = " ".join(texts)
    try:
        nodes, _ = snippet.read(text, 0, len(text), embed, to_limit=True)
    except SyntaxFault:
        return assume(False)
    return SnippetCase(text, [getattr(node, "value", None) for node in nodes])
