"""A language: the standard syntax, and whatever a host adds to it."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs

from yumina.reply import standard
from yumina.reply.operations import Operation
from yumina.reply.shapes import Shape
from yumina.reply.table import ReasoningTag, ReplyTable
from yumina.reply.tags import Tag
from yumina.state.values import FrozenDict
from yumina.syntax.arguments import to_tuple
from yumina.template.table import Function, Macro, TemplateTable

if TYPE_CHECKING:
    from yumina.state.effects import Effect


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

    `drift=False` leaves out the shapes that models write in place of the documented ones.
    """

    operations: tuple[Operation, ...] = attrs.field(default=(), converter=to_tuple)
    tags: tuple[Tag, ...] = attrs.field(default=(), converter=to_tuple)
    shapes: tuple[Shape, ...] = attrs.field(default=(), converter=to_tuple)
    reasoning_tags: tuple[ReasoningTag, ...] = attrs.field(default=(), converter=_reasoning_tags)
    macros: Mapping[str, Macro] = attrs.field(default=FrozenDict(), converter=_macros)
    functions: Mapping[str, Function] = attrs.field(default=FrozenDict(), converter=_functions)
    drift: bool = True

    def __attrs_post_init__(self) -> None:
        if self._adds_to_replies or self.macros or self.functions:
            from yumina.language.validation import check_additions

            check_additions(self)

    @property
    def _adds_to_replies(self) -> bool:
        return bool(self.operations or self.tags or self.shapes or self.reasoning_tags)

    @cached_property
    def reply_table(self) -> ReplyTable:
        base = standard.STANDARD_TABLE
        if self.drift and not self._adds_to_replies:
            return base
        return attrs.evolve(
            base,
            operations=base.operations + self.operations,
            tags=base.tags + self.tags,
            shapes=base.shapes * self.drift + self.shapes,
            reasoning_tags=base.reasoning_tags + self.reasoning_tags,
            drifts=self.drift,
        )

    @cached_property
    def template_table(self) -> TemplateTable:
        from yumina.template.standard import STANDARD_TABLE as base

        if not self.macros and not self.functions:
            return base
        macros, functions = {**base.macros, **self.macros}, {**base.functions, **self.functions}
        return TemplateTable(FrozenDict(macros), FrozenDict(functions))

    @cached_property
    def effect_classes(self) -> tuple[type["Effect"], ...]:
        """The classes of the effects that it adds."""
        return tuple(
            dict.fromkeys([*(o.effect for o in self.operations), *(t.effect for t in self.tags)])
        )

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)


STANDARD = Language()
