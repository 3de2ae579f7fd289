"""Strategies for the texts of an extension's own grammar."""

from hypothesis import reject
from hypothesis import strategies as st

from yumina.snippets.snippet import START, Snippet
from yumina.testing import values
from yumina.testing.derivation import Improvised, improvise
from yumina.testing.dice import Choices, Stuck


def drawn_dice(draw: st.DrawFn) -> Choices:
    """Dice that Hypothesis throws, and so can shrink."""
    return Choices(lambda count: draw(st.integers(0, count - 1)))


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
