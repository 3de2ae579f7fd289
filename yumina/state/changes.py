"""What applying an effect did."""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import attrs

from yumina.files.values import Value, thaw
from yumina.state.paths import Path
from yumina.syntax.spans import Span

ChangeKind = Literal["changed", "added", "removed", "appended"]
Author = Literal["reply", "rule", "host"]


class PlayerChange(TypedDict):
    """What a front end may show of a change."""

    kind: ChangeKind
    path: list[str]
    old: NotRequired[Any]
    new: NotRequired[Any]


@attrs.frozen(weakref_slot=False)
class Change:
    """The smallest thing that changed.

    What was `added` has no `old`, and what was `removed` has no `new`: they are `None`. For
    `appended`, `new` is only the added text. `rule` is the id of the rule that made it. A formula's
    change is `by` a rule too, but has no id. A `clamped` number stopped at a bound.
    """

    kind: ChangeKind
    path: Path
    old: Value
    new: Value
    span: Span | None = None
    by: Author = attrs.field(default="reply", eq=False, repr=False)
    rule: str | None = attrs.field(default=None, eq=False, repr=False)
    clamped: bool = attrs.field(default=False, eq=False, repr=False)

    def for_player(self) -> PlayerChange:
        data = PlayerChange(kind=self.kind, path=list(self.path))
        if self.kind in ("changed", "removed"):
            data["old"] = thaw(self.old)
        if self.kind != "removed":
            data["new"] = thaw(self.new)
        return data

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = dict(self.for_player())
        if self.by != "reply":
            data |= {"by": self.by} | ({} if self.rule is None else {"rule": self.rule})
        return data if self.span is None else {**data, "span": self.span.to_list()}


EditKind = ChangeKind | Literal["inserted"]


class StateEdit(NamedTuple):
    """A change, exact enough to be made again: what is added to a list is `inserted`."""

    kind: EditKind
    path: Path
    old: Value
    new: Value
    span: Span | None = None
    by: Author = "reply"
    rule: str | None = None
    clamped: bool = False

    def to_change(self) -> Change:
        return Change("added" if self.kind == "inserted" else self.kind, *self[1:])
