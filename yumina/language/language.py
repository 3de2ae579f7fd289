"""`Language`: the standard syntax, and whatever a host adds to it.

The parsers and the renderer never see a `Language`'s fields. They read the tables that it builds.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from yumina.files.values import FrozenDict
from yumina.injection.functions import MatchFunction, MatchFunctions
from yumina.reply import nodes as reply_nodes
from yumina.reply import standard
from yumina.reply.operations import Operation
from yumina.reply.shapes import Shape
from yumina.reply.table import ReasoningTag, ReplyTable
from yumina.reply.tags import Statement, Tag
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, StatefulEffect
from yumina.syntax.arguments import to_tuple
from yumina.syntax.diagnostics import YuminaError, invalid_language
from yumina.syntax.messages import phrase
from yumina.syntax.passes import Pass, visited_classes
from yumina.template.table import Block, Function, Infix, Macro, TemplateTable

if TYPE_CHECKING:  # pyright does not let a cached property stand for a protocol's property
    from builtins import property as cached_property
else:
    from functools import cached_property

_REPLY_NODES = frozenset(name for name, each in vars(reply_nodes).items() if isinstance(each, type))


def _macros(given: Mapping[str, Macro | Callable[..., Any]]) -> Mapping[str, Macro]:
    """Wrap each plain function in a `Macro`, with its docstring's first line as the help."""
    macros = {
        name: each if isinstance(each, Macro) else Macro(each, _summary(each))
        for name, each in given.items()
    }
    return FrozenDict(macros)


def _functions(given: Mapping[str, Function | Callable[..., Any]]) -> Mapping[str, Function]:
    """Wrap each plain function in a `Function`, with its docstring's first line as the help."""
    functions = {
        name: each if isinstance(each, Function) else Function(each, _summary(each))
        for name, each in given.items()
    }
    return FrozenDict(functions)


def _summary(call: object) -> str:
    return (call.__doc__ or "").strip().partition("\n")[0]


def _reasoning_tags(given: Iterable[ReasoningTag]) -> tuple[ReasoningTag, ...]:
    """Accept a lone name in place of a list, and a pair of marks written as a list."""
    every: Iterable[Any] = (given,) if isinstance(given, str) else given
    return tuple(tuple(each) if isinstance(each, list) else each for each in every)


@attrs.frozen(slots=False, kw_only=True)
class Language:
    """The syntax of replies, templates and conditions: the standard one, and a host's additions.

        language = yumina.Language(functions={"double": lambda number: 2 * number})
        template = yumina.compile_template("{{expr double(21)}}", language=language)

    Give it to `World.load`, and all that uses that world follows it. Each argument is a keyword,
    and holds only what is added:

    - `operations`: `Operation`s, the words in a directive, as in `[hp: cap 40]`.
    - `tags`: `Tag`s, brackets with their own grammar, as in `[scene: tavern fade 2s]`.
    - `statements`: `Statement`s, the calls in a patch block, as in `_.assign('bag', 'rope')`.
    - `shapes`: `Shape`s, for any other syntax in a reply.
    - `reasoning_tags`: more blocks of reasoning, each a name such as `"plan"` for `<plan>`, or a
      pair of an opening and a closing text.
    - `macros`, `functions`: for templates, by name. Each is a `Macro` or a `Function`, or a plain
      callable.
    - `blocks`, `operators`: `Block`s and `Infix` operators, for templates.
    - `match_functions`: `MatchFunction`s, for the conditions of injections.
    - `passes`: subclasses of `Pass`, which rewrite or check what was parsed.
    - `drift`: `False` leaves out the forms that models write in place of the documented ones.

    `a | b` is a language with the additions of both. A bad grammar or a clash of names raises
    `YuminaError`.
    """

    operations: tuple[Operation, ...] = attrs.field(default=(), converter=to_tuple)
    tags: tuple[Tag, ...] = attrs.field(default=(), converter=to_tuple)
    statements: tuple[Statement, ...] = attrs.field(default=(), converter=to_tuple)
    shapes: tuple[Shape, ...] = attrs.field(default=(), converter=to_tuple)
    reasoning_tags: tuple[ReasoningTag, ...] = attrs.field(default=(), converter=_reasoning_tags)
    macros: Mapping[str, Macro] = attrs.field(default=FrozenDict(), converter=_macros)
    functions: Mapping[str, Function] = attrs.field(default=FrozenDict(), converter=_functions)
    blocks: tuple[Block, ...] = attrs.field(default=(), converter=to_tuple)
    operators: tuple[Infix, ...] = attrs.field(default=(), converter=to_tuple)
    match_functions: tuple[MatchFunction, ...] = attrs.field(default=(), converter=to_tuple)
    passes: tuple[type[Pass], ...] = attrs.field(default=(), converter=to_tuple)
    drift: bool = True

    def __attrs_post_init__(self) -> None:
        if any(self._additions.values()):
            from yumina.language.validation import check_additions  # it loads every grammar

            check_additions(self)

    @property
    def _additions(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False, filter=lambda field, _: field.name != "drift")

    def __or__(self, other: "Language") -> "Language":
        if not isinstance(other, Language):
            return NotImplemented
        joined: dict[str, Any] = {}
        for field, ours in self._additions.items():
            theirs = getattr(other, field)
            if isinstance(ours, tuple):
                joined[field] = (*ours, *(each for each in theirs if each not in ours))
                continue
            clashes = [name for name in theirs if name in ours and ours[name] != theirs[name]]
            if clashes:
                problem = phrase("this name is already taken")
                raise YuminaError(
                    [invalid_language(f"{field}[{name!r}]", problem) for name in clashes]
                )
            joined[field] = {**ours, **theirs}
        return Language(**joined, drift=self.drift and other.drift)

    @cached_property
    def reply_table(self) -> ReplyTable:
        """The table that replies are parsed by: the standard forms, and those added."""
        base = standard.STANDARD_TABLE
        passes = tuple(each for each in self.passes if visited_classes(each) & _REPLY_NODES)
        forms = self.operations, self.tags, self.statements, self.shapes, self.reasoning_tags
        if self.drift and not (any(forms) or passes):
            return base
        return attrs.evolve(
            base,
            operations=base.operations + self.operations,
            tags=base.tags + self.tags,
            statements=self.statements,
            shapes=base.shapes if self.drift else (),
            own_shapes=self.shapes,
            reasoning_tags=base.reasoning_tags + self.reasoning_tags,
            passes=passes,
            drifts=self.drift,
        )

    @cached_property
    def template_table(self) -> TemplateTable:
        """The table that templates are compiled by: the standard names, and those added."""
        from yumina.template.standard import STANDARD_TABLE as base  # a reply needs none of it

        passes = tuple(each for each in self.passes if visited_classes(each) - _REPLY_NODES)
        if not (self.macros or self.functions or self.blocks or self.operators or passes):
            return base
        return TemplateTable(
            FrozenDict({**base.macros, **self.macros}),
            FrozenDict({**base.functions, **self.functions}),
            FrozenDict({block.name: block for block in self.blocks}),
            FrozenDict({operator.symbol: operator for operator in self.operators}),
            passes,
        )

    @cached_property
    def match_table(self) -> MatchFunctions:
        """The added match functions, by their names in lower case."""
        return FrozenDict({function.name.lower(): function for function in self.match_functions})

    @cached_property
    def effect_classes(self) -> tuple[type[Effect], ...]:
        """The classes of the effects that the added operations, tags and statements make."""
        makers: tuple[Any, ...] = (*self.operations, *self.tags, *self.statements)
        return tuple(dict.fromkeys(maker.effect for maker in makers))

    @cached_property
    def kept(self) -> tuple[Variable, ...]:
        """The variables in which the added `StatefulEffect`s keep their state."""
        stateful = (each for each in self.effect_classes if issubclass(each, StatefulEffect))
        return tuple(dict.fromkeys(each.variable for each in stateful))

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only the fields, and not the cached tables."""
        return attrs.asdict(self, recurse=False)


STANDARD = Language()
"""The language with no additions."""
