"""A world's variables and audio tracks."""

import json
import math
from collections.abc import Mapping
from typing import Any, Literal

import attrs

from yumina.files.records import check_choices, keyed, write_record
from yumina.state import numbers
from yumina.state.refusals import Refusal, holds_other, nested_too_deeply, out_of_range
from yumina.state.values import MISSING, FrozenDict, Value, admit, freeze, thaw, to_literal
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.literals import Number
from yumina.syntax.messages import describe, phrase

VariableType = Literal["number", "string", "boolean", "json"]
EMPTY: dict[str, Value] = {"number": 0, "string": "", "boolean": False, "json": FrozenDict()}


def _unchecked(default: object) -> Any:
    """Lets a caller pass any default, such as a `list[str]`. `Variable.fit` makes it a `Value`."""
    return default


@attrs.frozen
class Variable:
    """With no `name` it goes by its id, and with no `default` it starts empty."""

    id: str = attrs.field(metadata=keyed("id"))
    name: str = attrs.field(default="", metadata=keyed("name"))
    type: VariableType = attrs.field(default="json", metadata=keyed("type"))
    default: Value = attrs.field(
        default=_unchecked(MISSING), converter=_unchecked, metadata=keyed("defaultValue")
    )
    minimum: Number | None = attrs.field(default=None, metadata=keyed("min"))
    maximum: Number | None = attrs.field(default=None, metadata=keyed("max"))
    description: str = attrs.field(default="", metadata=keyed("description"))
    behavior_rules: str = attrs.field(default="", metadata=keyed("behaviorRules"))
    ai_access: Literal["write", "read", "none"] = attrs.field(
        default="write", metadata=keyed("aiAccess", hides=True)
    )
    internal: bool = attrs.field(default=False, metadata=keyed("internal", hides=True))
    enabled: bool = attrs.field(default=True, metadata=keyed("enabled", hides=True))
    formula: str = attrs.field(default="", metadata=keyed("formula"))
    once_true: bool = attrs.field(default=False, metadata=keyed("onceTrue"))
    worldbook: str = attrs.field(
        default="", kw_only=True, metadata=keyed("worldbookId", hides=True)
    )
    activation: Value = attrs.field(
        default=None, kw_only=True, converter=freeze, metadata=keyed("activation", hides=True)
    )
    scope: Value = attrs.field(default=None, kw_only=True, metadata=keyed("scope"))
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        check_choices(self)
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError(f"the minimum of {self.id!r} is greater than its maximum")
        given: object = self.default
        try:
            default = self.fit(EMPTY[self.type] if given is MISSING else given, None)
        except Refusal as refusal:
            raise YuminaError([refusal.at(None)]) from None
        object.__setattr__(self, "default", default)
        object.__setattr__(self, "name", self.name or self.id)

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = thaw(write_record(self, "type"))
        if self.type == "json" and isinstance(self.default, str):
            data["defaultValue"] = to_literal(self.default)  # a file's string is read as JSON
        return data

    @property
    def rules_key(self) -> str:
        """The field of a world file that holds its rules. `updateHints` is the older name."""
        is_older = self.extra.get("updateHints") == self.behavior_rules
        return "updateHints" if is_older else "behaviorRules"

    @property
    def is_secret(self) -> bool:
        """Whether the model is never shown this variable."""
        return self.ai_access == "none" or self.internal

    @property
    def is_hidden(self) -> bool:
        """Whether it is secret, or is off until something switches it on."""
        return self.is_secret or not self.enabled

    @property
    def takes_replies(self) -> bool:
        """Whether a reply may change it while it is active."""
        return self.ai_access == "write" and not self.internal and not self.formula.strip()

    @property
    def is_writable(self) -> bool:
        return self.takes_replies and self.enabled

    def fit(self, new: object, old: Value, written: str | None = None) -> Value:
        """`new` as this variable holds it: of its declared type, and within its bounds."""
        if self.type == "number":
            number = numbers.from_text(new, signed=False) if type(new) is str else new
            if type(number) is int or type(number) is float:
                return self._clamp(number)
        elif self.type == "string":
            if type(new) is str:
                return new
            if type(new) in (int, float, bool):
                return written or to_literal(admit(new))
        elif self.type == "boolean":
            if type(new) is bool:
                return new
            if type(new) is str and new.strip().lower() in ("true", "false"):
                return new.strip().lower() == "true"
        elif not isinstance(old, dict | list) or isinstance(new, dict | list | tuple):
            return admit(new)
        elif type(new) is str and isinstance(decoded := decode_json(new), dict | list):
            return admit(decoded)
        if type(new) not in (int, float):
            admit(new)  # what is not JSON at all gets a message of its own
        is_json = self.type == "json"
        expected = phrase("an object or a list") if is_json else describe(EMPTY[self.type])
        raise Refusal(holds_other(self.id, expected, new))

    def is_out_of_bounds(self, given: object) -> bool:
        number = numbers.from_text(given, signed=False) if type(given) is str else given
        return self.type == "number" and number != self.fit(given, None)

    def _clamp(self, number: Number) -> Number:
        if type(number) is float and not math.isfinite(number):
            raise out_of_range()
        if self.minimum is not None and number < self.minimum:
            number = self.minimum
        if self.maximum is not None and number > self.maximum:
            number = self.maximum
        if type(number) is int and -LARGEST_NUMBER <= number <= LARGEST_NUMBER:
            return number
        return admit(number)


def decode_json(text: str) -> Value:
    """The value that a string holds as JSON, else the string itself."""
    try:
        decoded: Value = json.loads(text)
    except ValueError:
        return text
    except RecursionError:
        raise nested_too_deeply() from None
    return decoded


@attrs.frozen
class Track:
    """One without `allows_ai` is hidden from the model, and closed to its replies."""

    id: str = attrs.field(metadata=keyed("id"))
    name: str = attrs.field(default="", metadata=keyed("name"))
    type: Literal["bgm", "sfx", "ambient"] = attrs.field(default="bgm", metadata=keyed("type"))
    volume: Number = attrs.field(default=1, metadata=keyed("volume"))
    allows_ai: bool = attrs.field(default=True, metadata=keyed("allowAiControl", hides=True))
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        check_choices(self)
        object.__setattr__(self, "name", self.name or self.id)

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = thaw(write_record(self))
        return data
