"""Strategies for scalars, and for the texts of an extension's own grammar."""

from hypothesis import reject
from hypothesis import strategies as st

from yumina.snippets.snippet import START, Snippet
from yumina.testing import values
from yumina.testing.derivation import Improvised, improvise
from yumina.testing.dice import Dice, Stuck

WORDS = st.sampled_from(values.WORDS)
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


def drawn_dice(draw: st.DrawFn) -> Dice:
    """Dice that Hypothesis throws, and so can shrink."""
    return Dice(lambda count: draw(st.integers(0, count - 1)))


@st.composite
def snippet_cases(
    draw: st.DrawFn, snippet: Snippet, expressions: st.SearchStrategy[str] | None = None
) -> Improvised:
    dice = drawn_dice(draw)
    examples = dict(values.examples(dice))
    if expressions is not None:
        examples["EXPRESSION"] = lambda: (draw(expressions), None)
    try:
        return improvise(dice, snippet.grammar, START, examples, snippet.setting.sample_closer)
    except Stuck:
        reject()
