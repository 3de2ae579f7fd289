"""The functions that a `Language` adds to plain-text conditions."""

from collections.abc import Callable, Mapping
from typing import Protocol

import attrs

from yumina.snippets.snippet import Snippet, SnippetContext, snippet_of


@attrs.frozen
class MatchFunction:
    """`name(…)` holds if `call(text, *values)` is true for any message in the window.

    The rule `start` of `grammar` reads what is in the parentheses. The message's text and each
    TERM are folded, as for any term.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    call: Callable[..., object]
    help: str = ""

    @property
    def snippet(self) -> Snippet:
        return snippet_of(self.grammar, SnippetContext("[)）]", ")"))


MatchFunctions = Mapping[str, MatchFunction]


class HasMatchFunctions(Protocol):
    @property
    def match_table(self) -> MatchFunctions: ...
