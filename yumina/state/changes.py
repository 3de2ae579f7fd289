"""The records of what applying effects did: `Change` for hosts, and `StateEdit` for saves."""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import attrs

from yumina.files.values import Value, thaw
from yumina.state.paths import Path
from yumina.syntax.spans import Span

ChangeKind = Literal["changed", "added", "removed", "appended"]
EditKind = ChangeKind | Literal["inserted"]
Author = Literal["reply", "rule", "host"]
"""Who made a change: the model's reply, one of the world's rules, or the host program."""


class PlayerChange(TypedDict):
    """A `Change` as JSON for a front end. `old` and `new` are absent where they do not apply."""

    kind: ChangeKind
    path: list[str]
    old: NotRequired[Any]
    new: NotRequired[Any]


@attrs.frozen(weakref_slot=False)
class Change:
    """What one write did to the state, at the deepest path that changed.

    - `kind` is `"changed"`, `"added"`, `"removed"` or `"appended"`.
    - `path` is the variable's id, followed by any keys and indexes.
    - `old` and `new` are the values before and after. `old` is `None` for `"added"` and
      `"appended"`, and `new` is `None` for `"removed"`. For `"appended"`, `new` is only the added
      text.
    - `span` is where the reply asked for the change, if a reply did.
    - `by` is `"reply"`, `"rule"` or `"host"`, and `rule` is the id of the rule. A formula's change
      is by `"rule"` too, but has no id.
    - `clamped` is true if a number stopped at one of its bounds.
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
        """The change as JSON for a front end, without its author or its place in the reply."""
        data = PlayerChange(kind=self.kind, path=list(self.path))
        if self.kind in ("changed", "removed"):
            data["old"] = thaw(self.old)
        if self.kind != "removed":
            data["new"] = thaw(self.new)
        return data

    def to_dict(self) -> dict[str, Any]:
        """The change as JSON data: `for_player`, with `by`, `rule` and `span` where they apply."""
        data: dict[str, Any] = dict(self.for_player())
        if self.by != "reply":
            data["by"] = self.by
            if self.rule is not None:
                data["rule"] = self.rule
        if self.span is not None:
            data["span"] = self.span.to_list()
        return data


class StateEdit(NamedTuple):
    """A change in a form exact enough to be replayed by `VariablesDraft.redo`.

    Its fields are those of `Change`, but a new item of a list is `inserted` and not `added`.
    """

    kind: EditKind
    path: Path
    old: Value
    new: Value
    span: Span | None = None
    by: Author = "reply"
    rule: str | None = None
    clamped: bool = False

    def to_change(self) -> Change:
        kind, path, old, new, span, by, rule, clamped = self
        return Change(
            "added" if kind == "inserted" else kind, path, old, new, span, by, rule, clamped
        )
