"""What a `Language` can add to templates: `Macro`, `Function`, `Block` and `Infix`.

A `TemplateTable` holds these by name, for the parser and the passes to look up.
"""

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

_UNLIMITED = 2**31
"""The end of the arity of a callable that takes any number of arguments."""


class Unfit(Exception):
    """The exception that a macro or a function raises to tell the author its arguments are wrong.

        raise Unfit("a die needs at least one side", help="write `1d6`")

    It is reported as a `Diagnostic` at the tag, with this `message`, `help` and `code`, and the
    render goes on.
    """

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
        return range(_UNLIMITED)
    named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    is_variadic = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    required = sum(p.default is p.empty for p in named)
    return range(max(required - given, 0), _UNLIMITED if is_variadic else len(named) - given + 1)


@attrs.frozen(slots=False)
class Macro:
    """A named tag that a template can use, with its options.

        shout = Macro(lambda context, text: text.upper(), "The text in capitals.")
        language = Language(macros={"shout": shout})

    `{{name}}` is `call(context)`, and `{{name::a::b}}` is `call(context, "a", "b")`. `help` is
    shown in editors. The options are:

    - `chooses`: the macro picks one argument, and only that one is rendered. `call` gets the
      context, the number of arguments and the number of earlier calls in the source, and returns an
      index.
    - `check`: called at compile time with the arguments, if they are constant. It may raise
      `Unfit`.
    - `is_cheap`: `call` cannot fail, has no effect and needs no clock, so one result may serve a
      whole render.
    - `reads_messages`: the macro reads the chat's messages, so an injection may not use it.
    - `yields`: a variable of the same name comes before the macro.
    - `varies`: the result changes from turn to turn, so a prompt sends a text that uses the macro
      after the history.
    - `abridges`: the macro leaves out large values itself, so a prompt keeps all of its result.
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
        """The numbers of arguments that a tag may pass, going by the signature of `call`."""
        return range(1, _UNLIMITED) if self.chooses else _arity(self.call, 1)


@attrs.frozen(slots=False)
class Function:
    """A function for expressions, with its options: `name(a, b)` is `call(a, b)`.

        language = Language(functions={"twice": Function(lambda n: n * 2, "Double a number.")})

    `help` is shown in editors. With `takes_unknown`, an unknown variable as the first argument is
    null with no warning, and the other arguments are evaluated only if the first is null.
    """

    call: Callable[..., Any]
    help: str = ""
    takes_unknown: bool = attrs.field(default=False, kw_only=True)

    @cached_property
    def arity(self) -> range:
        """The numbers of arguments that a call may pass, going by the signature of `call`."""
        return _arity(self.call, 0)


@attrs.frozen
class Block:
    """A kind of block that a host adds to templates: `{{name head}}…{{/name}}`.

        times = Block("times", "start: EXPRESSION", lambda count: [{}] * count)
        language = Language(blocks=[times])  # {{times 3}}ha{{/times}}

    The rule `start` of the Lark `grammar` reads the head, and `call` gets the values that it read.
    `call` returns one mapping for each time that the body is to be rendered, with the values of the
    local names. Those names are the head's LOCAL tokens, and `names`. If there is no mapping, any
    `else` branch is rendered. `help` is shown in editors.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    call: Callable[..., Iterable[Mapping[str, Any]]]
    help: str = ""
    names: tuple[str, ...] = attrs.field(default=(), kw_only=True, converter=to_tuple)

    @property
    def snippet(self) -> Snippet:
        """The compiled `grammar`."""
        return snippet_of(self.grammar, SnippetContext())


@attrs.frozen
class Infix:
    """An operator that a host adds to expressions: `left symbol right` is `call(left, right)`.

        language = Language(operators=[Infix("max", max, looser_than="+")])  # {{expr hp max 0}}

    The operator is left-associative, and binds just more loosely than the built-in operator
    `looser_than`. With `takes_function`, its right side is a function's name, perhaps with further
    arguments, and `right` is a callable. `help` is shown in editors.
    """

    symbol: str
    call: Callable[[Any, Any], Any]
    help: str = ""
    looser_than: str = attrs.field(kw_only=True)
    takes_function: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(slots=False)
class TemplateTable:
    """The template half of a `Language`: its macros, functions, blocks, operators and passes."""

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
    """A `Language`, as seen from this layer, which may not import that class."""

    @property
    def template_table(self) -> TemplateTable: ...
