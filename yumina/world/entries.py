"""A world's entries: text with macros, and when to send it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import attrs

from yumina.files.records import check_choices, keyed, write_record
from yumina.state.values import FrozenDict, Value, freeze, thaw

Section = Literal["system-presets", "examples", "chat-history", "post-history"]
ApiRole = Literal["system", "user", "assistant"]


@attrs.frozen
class Condition:
    """`variable` is an id or a dotted path. `value_ref`, another one, replaces `value`."""

    variable: str = attrs.field(metadata=keyed("variableId"))
    operator: Literal["eq", "neq", "gt", "gte", "lt", "lte", "contains"] = attrs.field(
        default="eq", metadata=keyed("operator")
    )
    value: Value = attrs.field(default=None, converter=freeze, metadata=keyed("value"))
    value_ref: str = attrs.field(default="", metadata=keyed("valueRef"))
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        check_choices(self)


def _to_strings(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _to_conditions(given: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(given)


@attrs.frozen(kw_only=True)
class Entry:
    content: str = attrs.field(default="", kw_only=False, metadata=keyed("content"))
    id: str = attrs.field(default="", metadata=keyed("id"))
    name: str = attrs.field(default="", metadata=keyed("name"))
    role: str = attrs.field(default="", metadata=keyed("role"))
    section: Section = attrs.field(default="system-presets", metadata=keyed("section"))
    position: float = attrs.field(default=0, metadata=keyed("position"))
    depth: int = attrs.field(default=0, metadata=keyed("depth"))
    api_role: ApiRole = attrs.field(default="system", metadata=keyed("apiRole"))
    enabled: bool = attrs.field(default=True, metadata=keyed("enabled", hides=True))
    audience: Literal["both", "ai", "player"] = attrs.field(
        default="both", metadata=keyed("audience", hides=True)
    )
    always_send: bool = attrs.field(default=False, metadata=keyed("alwaysSend"))
    keywords: tuple[str, ...] = attrs.field(
        default=(), converter=_to_strings, metadata=keyed("keywords", hides=True)
    )
    whole_words: bool = attrs.field(default=False, metadata=keyed("matchWholeWords"))
    secondary_keywords: tuple[str, ...] = attrs.field(
        default=(), converter=_to_strings, metadata=keyed("secondaryKeywords", hides=True)
    )
    secondary_logic: Literal["AND_ANY", "AND_ALL", "NOT_ANY", "NOT_ALL"] = attrs.field(
        default="AND_ANY", metadata=keyed("secondaryKeywordLogic", AND="AND_ANY", OR="AND_ANY")
    )
    conditions: tuple[Condition, ...] = attrs.field(
        default=(), converter=_to_conditions, metadata=keyed("conditions", hides=True)
    )
    condition_logic: Literal["all", "any"] = attrs.field(
        default="all", metadata=keyed("conditionLogic", AND="all", OR="any")
    )
    worldbook: str = attrs.field(default="", metadata=keyed("worldbookId", hides=True))
    variable_bound: bool = attrs.field(default=False, metadata=keyed("variableBound"))
    prevent_recursion: bool = attrs.field(default=False, metadata=keyed("preventRecursion"))
    exclude_recursion: bool = attrs.field(default=False, metadata=keyed("excludeRecursion"))
    initial_variables: Mapping[str, Value] = attrs.field(
        default=FrozenDict(), converter=freeze, metadata=keyed("initialVariables")
    )
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        check_choices(self)

    def to_dict(self) -> dict[str, Any]:
        written = write_record(self, "content")
        if self.conditions:
            written["conditions"] = [write_record(each, "operator") for each in self.conditions]
        data: dict[str, Any] = thaw(written)
        return data


@attrs.frozen
class PinnedNote:
    """A template that every prompt has, before the last `depth` messages."""

    content: str = attrs.field(default="", metadata=keyed("content"))
    depth: int = attrs.field(default=1, metadata=keyed("depth"))
    api_role: ApiRole = attrs.field(default="system", metadata=keyed("apiRole"))
    enabled: bool = attrs.field(default=True, metadata=keyed("enabled", hides=True))
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        check_choices(self)
