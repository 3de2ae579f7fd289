"""A language: the standard syntax, and whatever a host adds to it."""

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
    return FrozenDict(
        {k: v if isinstance(v, Macro) else Macro(v, _summary(v)) for k, v in given.items()}
    )


def _functions(given: Mapping[str, Function | Callable[..., Any]]) -> Mapping[str, Function]:
    return FrozenDict(
        {k: v if isinstance(v, Function) else Function(v, _summary(v)) for k, v in given.items()}
    )


def _summary(call: object) -> str:
    return (call.__doc__ or "").strip().partition("\n")[0]


def _reasoning_tags(given: Iterable[ReasoningTag]) -> tuple[ReasoningTag, ...]:
    every: Iterable[Any] = (given,) if isinstance(given, str) else given
    return tuple(tuple(each) if isinstance(each, list) else each for each in every)


@attrs.frozen(slots=False, kw_only=True)
class Language:
    """Its fields hold only what is added. A bad grammar or a clash of names raises `YuminaError`.

    `drift=False` leaves out the forms that models write in place of the documented ones.
    `a | b` has what both have.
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
            elif clashes := [n for n in theirs if n in ours and ours[n] != theirs[n]]:
                problem = phrase("this name is already taken")
                raise YuminaError([invalid_language(f"{field}[{n!r}]", problem) for n in clashes])
            else:
                joined[field] = {**ours, **theirs}
        return Language(**joined, drift=self.drift and other.drift)

    @cached_property
    def reply_table(self) -> ReplyTable:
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
            shapes=base.shapes * self.drift,
            own_shapes=self.shapes,
            reasoning_tags=base.reasoning_tags + self.reasoning_tags,
            passes=passes,
            drifts=self.drift,
        )

    @cached_property
    def template_table(self) -> TemplateTable:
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
        return FrozenDict({function.name.lower(): function for function in self.match_functions})

    @cached_property
    def effect_classes(self) -> tuple[type[Effect], ...]:
        """The classes of the effects that it adds."""
        makers: tuple[Any, ...] = (*self.operations, *self.tags, *self.statements)
        return tuple(dict.fromkeys(maker.effect for maker in makers))

    @cached_property
    def kept(self) -> tuple[Variable, ...]:
        """The states of its effects."""
        variables = (c.variable for c in self.effect_classes if issubclass(c, StatefulEffect))
        return tuple(dict.fromkeys(variables))

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)


STANDARD = Language()
