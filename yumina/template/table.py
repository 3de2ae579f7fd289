"""The template half of a `Language`: its macros, functions, blocks, operators and passes."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Protocol

import attrs

from yumina.files.values import FrozenDict
from yumina.snippets.snippet import Snippet, SnippetContext, snippet_of
from yumina.syntax import codes
from yumina.syntax.arguments import to_tuple
from yumina.syntax.passes import Pass


class Unfit(Exception):
    """Raise this from a macro or a function to tell the author what is wrong with its arguments."""

    def __init__(
        self, message: str, help: str | None = None, code: str = codes.EVALUATION_ERROR
    ) -> None:
        super().__init__(message)
        self.message = message
        self.help = help
        self.code = code


def _arity(call: Callable[..., Any], given: int) -> range:
    """How many more positional arguments a callable takes after the first `given`."""
    try:
        parameters = inspect.signature(call).parameters.values()
    except ValueError:  # some functions of Python's own do not say
        return range(2**31)
    named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    is_open = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    least = sum(p.default is p.empty for p in named)
    return range(max(least - given, 0), 2**31 if is_open else len(named) - given + 1)


@attrs.frozen(slots=False)
class Macro:
    """`{{name}}` is `call(context)`, and `{{name::a::b}}` is `call(context, "a", "b")`.

    One that `chooses` is called with the context, its number of arguments and its ordinal in the
    source, and returns the index of the one argument to render. `check` is given constant
    arguments at compile time, and may raise `Unfit`. A macro that `is_cheap` cannot fail, has no
    effect and needs no clock, so it may be read once for a whole render. One that `yields` gives
    way to a variable of its name. A text with one that `varies` from turn to turn is sent after the
    history. One that `abridges` leaves out large values itself, so a prompt has all of its text.
    """

    call: Callable[..., Any]
    help: str = ""
    chooses: bool = attrs.field(default=False, kw_only=True)
    check: Callable[..., object] | None = attrs.field(default=None, kw_only=True)
    is_cheap: bool = attrs.field(default=False, kw_only=True)
    reads_messages: bool = attrs.field(default=False, kw_only=True)
    yields: bool = attrs.field(default=False, kw_only=True)
    varies: bool = attrs.field(default=False, kw_only=True)
    abridges: bool = attrs.field(default=False, kw_only=True)

    @cached_property
    def arity(self) -> range:
        return range(1, 2**31) if self.chooses else _arity(self.call, 1)


@attrs.frozen(slots=False)
class Function:
    """`name(a, b)` in an expression is `call(a, b)`.

    If it `takes_unknown`, an unknown variable as its first argument is null with no warning, and
    the other arguments are evaluated only if the first is null.
    """

    call: Callable[..., Any]
    help: str = ""
    takes_unknown: bool = attrs.field(default=False, kw_only=True)

    @cached_property
    def arity(self) -> range:
        return _arity(self.call, 0)


@attrs.frozen
class Block:
    """`{{name head}}…{{/name}}`, where the rule `start` of `grammar` reads the head.

    `call(*values)` gives a mapping for each time that the body is to be rendered, with the values
    of its local names. Those are the head's LOCALs, and `names`. With no mapping, any `else` is
    rendered.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    call: Callable[..., Iterable[Mapping[str, Any]]]
    help: str = ""
    names: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=to_tuple)

    @property
    def snippet(self) -> Snippet:
        return snippet_of(self.grammar, SnippetContext())


@attrs.frozen
class Infix:
    """`left symbol right` is `call(left, right)`. A chain is worked from the left.

    It binds just more loosely than the built-in operator `looser_than`. If it `takes_function`, its
    right side is a function's name, maybe with further arguments, and `right` is a callable.
    """

    symbol: str
    call: Callable[[Any, Any], Any]
    help: str = ""
    looser_than: str = attrs.field(kw_only=True)
    takes_function: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(slots=False)
class TemplateTable:
    macros: Mapping[str, Macro]
    functions: Mapping[str, Function]
    blocks: Mapping[str, Block] = FrozenDict()
    operators: Mapping[str, Infix] = FrozenDict()
    passes: tuple[type[Pass], ...] = ()

    @cached_property
    def _folded(self) -> dict[str, Macro]:
        return {name.casefold(): macro for name, macro in self.macros.items()}

    def macro_in_any_case(self, name: str) -> Macro | None:
        return self._folded.get(name.casefold())

    def hides(self, name: str) -> bool:
        """Whether a macro comes before a variable of this name."""
        return name in self.macros and not self.macros[name].yields

    def value_macro(self, name: str) -> Macro | None:
        """The macro that a bare name means, in any case: one that needs no arguments."""
        macro = self.macro_in_any_case(name)
        return macro if macro is not None and 0 in macro.arity else None


class HasTemplateTable(Protocol):
    @property
    def template_table(self) -> TemplateTable: ...
