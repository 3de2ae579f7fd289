"""Strategies for the texts of a snippet, which is the small grammar of one extension.

For the snippet `start: NAME "for" NUMBER`, a case has a `text` such as `rain for 2`, and the values
that its tokens stand for. The template and condition strategies use these for a language's blocks
and match functions.
"""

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
        # An example is a token's text and its value. An expression has no value until a render.
        examples["EXPRESSION"] = lambda: (draw(expressions), None)
    try:
        return improvise(choices, snippet.grammar, START, examples, snippet.setting.sample_closer)
    except Stuck:
        reject()
