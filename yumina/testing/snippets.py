"""Strategies for the texts of an extension's own grammar."""

from hypothesis import reject
from hypothesis import strategies as st

from yumina.snippets.snippet import START, Snippet
from yumina.testing import values
from yumina.testing.choices import Choices, Stuck
from yumina.testing.derivation import Improvised, improvise


def drawn_choices(draw: st.DrawFn) -> Choices:
    """Choices that Hypothesis draws, and so can shrink."""
    return Choices(lambda count: draw(st.integers(0, count - 1)))


@st.composite
def snippet_cases(
    draw: st.DrawFn, snippet: Snippet, expressions: st.SearchStrategy[str] | None = None
) -> Improvised:
    """Sentences of a snippet's grammar. `expressions` supplies its EXPRESSION tokens."""
    choices = drawn_choices(draw)
    examples = dict(values.examples(choices))
    if expressions is not None:
        examples["EXPRESSION"] = lambda: (draw(expressions), None)
    try:
        return improvise(choices, snippet.grammar, START, examples, snippet.setting.sample_closer)
    except Stuck:
        reject()
