"""The functions that a `Language` adds to plain-text conditions."""

from collections.abc import Callable, Mapping
from typing import Protocol

import attrs

from yumina.snippets.snippet import Snippet, SnippetContext, snippet_of


@attrs.frozen
class MatchFunction:
    """A function that a host adds to plain-text conditions, such as `often(ha, 3)`.

        def often(text, term, times):
            return text.count(term) >= times

        function = MatchFunction("often", 'start: TERM "," NUMBER', often)
        language = Language(match_functions=[function])

    The rule `start` of the Lark `grammar` reads the values in the parentheses. `name(…)` holds if
    `call(text, *values)` is true for any message that the entry looks at. The text and each TERM
    are first folded to lower case and NFKC, as any term is. `help` is shown in editors.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    call: Callable[..., object]
    help: str = ""

    @property
    def snippet(self) -> Snippet:
        """The compiled `grammar`, which reads up to the closing parenthesis."""
        return snippet_of(self.grammar, SnippetContext("[)）]", ")"))


MatchFunctions = Mapping[str, MatchFunction]


class HasMatchFunctions(Protocol):
    """A `Language`, as seen from this layer, which may not import that class."""

    @property
    def match_table(self) -> MatchFunctions: ...
