"""The records that declare a world's variables, audio tracks and pictures.

Each field's `keyed` metadata says how a world file holds it; see `yumina/files/records.py`.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Self

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.reading import Reading, record_from
from yumina.files.records import (
    ENABLED,
    FORMER_IDS,
    NAME,
    WORLDBOOK,
    JsonKey,
    Record,
    id_of,
    keyed,
    to_strings,
)
from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value, freeze
from yumina.state import numbers
from yumina.state.conditions import (
    ALWAYS,
    VARIABLE_ACTIVATIONS,
    WHEN_ON,
    Activation,
    report_stray_activation,
)
from yumina.state.fitting import Fitter, SchemaMismatch, within_bounds
from yumina.state.refusals import Refusal, holds_other, nested_too_deeply
from yumina.state.value_schema import ANYTHING, EMPTY_OF_TYPE, HIGHEST, LOWEST, ValueSchema
from yumina.state.values import admit, is_number, to_literal, to_text
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase

VariableType = Literal["number", "string", "boolean", "json"]
EMPTY: dict[str, Value] = {"number": 0, "string": "", "boolean": False, "json": FrozenDict()}
"""The starting value of a variable of each type, if it is given no default."""

VOLUME_HELP = phrase("The volume, from 0 to 1.")


def _unchecked(default: object) -> Any:
    """Lets a caller pass any default, such as a `list[str]`. `Variable.fit` makes it a `Value`."""
    return default


def _to_activation(given: Activation | Mapping[str, Any] | None) -> Activation:
    return record_from(Activation, given, VARIABLE_ACTIVATIONS) if given else ALWAYS


def _to_schema(given: ValueSchema | Mapping[str, Any] | None) -> ValueSchema | None:
    """Raises `YuminaError` if a mapping is not a schema."""
    if given is None or isinstance(given, ValueSchema):
        return given
    fields = Fields.of(JsonDocument(json.dumps(freeze(given))))
    schema = Reading().record(ValueSchema, fields)
    fields.finish()
    return schema


def _unless_of_type(kind: VariableType) -> Callable[[Mapping[str, Any]], bool]:
    """An `unused_if` test for a field that only variables of one type use.

    An editor keeps such a field when the variable's type is changed, so it must not be a fault.
    """
    return lambda members: members.get("type") != kind


def _largest_step(name: str, help: str) -> dict[str, JsonKey]:
    return keyed(name, help, tolerant=True, unused_if=_unless_of_type("number"))


@attrs.frozen
class Variable(Record):
    """The declaration of one named value of the state.

        Variable("hp", "Health", "number", 100, minimum=0, maximum=100)
        Variable("bag", default=["rope"])

    `type` is `"number"`, `"string"`, `"boolean"` or `"json"`. With no `name` the variable goes by
    its `id`, and with no `default` it starts empty. The other arguments are the fields of a
    variable in a world file, under Python names.

    Raises `YuminaError` if the default does not fit or `schema` is not a value schema. Raises
    `ValueError` if `minimum` exceeds `maximum`, or a variable that is not json has a `schema`.
    """

    idle_values: ClassVar[Mapping[str, tuple[object, ...]]] = {"persist": ("session", "chat")}

    id: str = attrs.field(metadata=id_of("variable", required=True))
    name: str = attrs.field(
        default="",
        metadata=keyed(
            "name", phrase("The name that people see. A reply or a formula may use it too.")
        ),
    )
    type: VariableType = attrs.field(
        default="json",
        metadata=keyed("type", phrase("What kind of value it holds."), required=True),
    )
    default: Value = attrs.field(
        default=_unchecked(MISSING),
        converter=_unchecked,
        metadata=keyed("defaultValue", phrase("Its value at the start."), by_hand=""),
    )
    minimum: Number | None = attrs.field(default=None, metadata=keyed("min", LOWEST))
    maximum: Number | None = attrs.field(default=None, metadata=keyed("max", HIGHEST))
    description: str = attrs.field(
        default="",
        metadata=keyed(
            "description",
            phrase("What the model is told if there are no `behaviorRules`."),
            holds="reply",
        ),
    )
    behavior_rules: str = attrs.field(
        default="",
        metadata=keyed(
            "behaviorRules",
            phrase("A template that tells the model when to change it."),
            holds="template",
        ),
    )
    ai_access: Literal["write", "read", "none"] = attrs.field(
        default="write",
        metadata=keyed(
            "aiAccess",
            phrase("Whether the model may write it, only read it, or not see it."),
            guards=True,
        ),
    )
    internal: bool = attrs.field(
        default=False,
        metadata=keyed("internal", phrase("If true, the model never sees it."), guards=True),
    )
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
    formula: str = attrs.field(
        default="",
        metadata=keyed("formula", phrase("Computes it from other variables."), holds="formula"),
    )
    once_true: bool = attrs.field(
        default=False, metadata=keyed("onceTrue", phrase("Once it is true, it stays true."))
    )
    worldbook: str = attrs.field(default="", kw_only=True, metadata=WORLDBOOK)
    activation: Activation = attrs.field(
        default=ALWAYS,
        kw_only=True,
        converter=_to_activation,
        metadata=keyed(
            "activation", WHEN_ON, variants=VARIABLE_ACTIVATIONS, guards=True, tolerant=True
        ),
    )
    scope: Value = attrs.field(
        default=None,
        kw_only=True,
        metadata=keyed(
            "scope",
            phrase("With `setup`, it keeps its value through a rewind."),
            suggests=("setup",),
        ),
    )
    update_hints: str = attrs.field(
        default="",
        kw_only=True,
        metadata=keyed(
            "updateHints", phrase("The older name of `behaviorRules`."), holds="template"
        ),
    )
    former_ids: tuple[str, ...] = attrs.field(
        default=(), kw_only=True, converter=to_strings, metadata=FORMER_IDS
    )
    schema: ValueSchema | None = attrs.field(
        default=None,
        kw_only=True,
        converter=_to_schema,
        metadata=keyed(
            "schema",
            phrase("For json: its keys, bounds and choices, in a subset of JSON Schema."),
            guards=True,
        ),
    )
    options: tuple[str, ...] = attrs.field(
        default=(),
        kw_only=True,
        converter=to_strings,
        metadata=keyed(
            "options",
            phrase("For a string: the only values that the model may give it."),
            tolerant=True,
            unused_if=_unless_of_type("string"),
        ),
    )
    delta_up: Number | None = attrs.field(
        default=None,
        kw_only=True,
        metadata=_largest_step(
            "deltaUp", phrase("The model is told to add at most this in a turn.")
        ),
    )
    delta_down: Number | None = attrs.field(
        default=None,
        kw_only=True,
        metadata=_largest_step("deltaDown", phrase("The same for what it subtracts.")),
    )
    names_player: bool = attrs.field(
        default=False,
        kw_only=True,
        metadata=keyed(
            "namesPlayer",
            phrase("If true, `{{{{user}}}}` in its starting value becomes the player's name."),
        ),
    )
    value_schema: ValueSchema = attrs.field(init=False, eq=False, repr=False)
    """The shape that every write must fit: the variable's `schema`, or else its type and bounds."""
    model_schema: ValueSchema = attrs.field(init=False, eq=False, repr=False)
    """The shape that the model's writes must fit: `value_schema`, narrowed to the `options`."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError(f"the minimum of {self.id!r} is greater than its maximum")
        if self.schema is not None and self.type != "json":
            raise ValueError(f"{self.id!r} has a schema, so its type must be json")
        schema = _value_schema(self.type, self.minimum, self.maximum, self.schema)
        object.__setattr__(self, "value_schema", schema)
        given: object = self.default
        try:
            default = self.fit(_empty(self.type, schema) if given is MISSING else given, MISSING)
        except Refusal as refusal:
            raise YuminaError([refusal.at(None)]) from None
        if self.type == "string" and (choices := [each for each in self.options if each.strip()]):
            schema = attrs.evolve(schema, enum=dict.fromkeys([*choices, default]))
        object.__setattr__(self, "model_schema", schema)
        object.__setattr__(self, "default", default)
        object.__setattr__(self, "name", self.name or self.id)

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make a variable from a file's values, and report faults in its bounds and default."""
        report_stray_activation(fields, values["extra"], VARIABLE_ACTIVATIONS)
        kind = values.get("type", "json")
        low, high = values.get("minimum"), values.get("maximum")
        if low is not None and high is not None and low > high:
            fields.fault("min", phrase("`min` is greater than `max`"))
            values["minimum"] = None
        if values.get("schema") is not None and kind != "json":
            fields.fault("schema", phrase("only a json variable takes a `schema`"))
            values["schema"] = None
        written = fields.data.get("defaultValue", MISSING)
        given: Value | Missing
        try:
            if kind == "json" and isinstance(written, str):
                given = decode_json(written)
            else:
                given = from_editor_value(written, kind)
            if values.get("schema") is not None and given is not MISSING:
                given = _checked_default(values["schema"], given, values["id"], fields)
            variable = cls(**values, default=given)
        except SchemaMismatch as mismatch:
            fields.fault_at(("defaultValue", *mismatch.path[1:]), mismatch.message)
            return cls(values["id"], type=kind)
        except (Refusal, YuminaError) as error:
            cause = error if isinstance(error, Refusal) else error.diagnostics[0]
            fields.fault("defaultValue", cause.message)
            return cls(values["id"], type=kind)
        default = variable.default
        if kind == "json" and isinstance(default, str) and default.lstrip()[:1] in ("[", "{"):
            message = phrase("this looks like JSON but does not parse, so it stays a string")
            fields.fault("defaultValue", message, severity="warning")
        if is_number(written) and kind == "number" and default != given:
            message = phrase(
                "the default is outside `min` and `max`, so it is {value}", value=to_text(default)
            )
            fields.fault("defaultValue", message, severity="warning")
        return variable

    def to_dict(self) -> dict[str, Any]:
        """The variable as a world file holds it."""
        data = super().to_dict()
        if self.type == "json" and isinstance(self.default, str):
            data["defaultValue"] = to_literal(self.default)  # a file's string is read as JSON
        return data

    @property
    def rules(self) -> tuple[str, str]:
        """The JSON key and the text of the template that tells the model when to change it.

        The key is `behaviorRules` if that is set, and else its older name, `updateHints`.
        """
        if self.behavior_rules:
            return "behaviorRules", self.behavior_rules
        return "updateHints", self.update_hints

    @property
    def is_hidden(self) -> bool:
        """Whether the variable is secret or starts disabled. `World.view` also asks the state."""
        return self.is_secret or not self.enabled

    @property
    def is_secret(self) -> bool:
        """Whether the model never sees the variable, because of `ai_access` or `internal`."""
        return self.ai_access == "none" or self.internal

    @property
    def takes_replies(self) -> bool:
        """Whether a reply may change the variable while it is active."""
        return self.ai_access == "write" and not self.internal and not self.formula.strip()

    @property
    def is_writable(self) -> bool:
        """Whether the variable takes replies and starts enabled."""
        return self.takes_replies and self.enabled

    def fit(self, new: object, old: Value | Missing) -> Value:
        """Convert and clamp a value that the host writes over `old`, or raise `Refusal`."""
        if self.type == "json":
            new = self.admit_json(new, old)
        return Fitter().fit(self.value_schema, new, old, (self.id,))

    def admit_json(self, new: object, old: Value | Missing) -> Value:
        """A read-only copy of the value `new` that replaces a json variable's value `old`.

        An object or a list may be replaced only by an object or a list, or by a string that spells
        one in JSON, unless the `schema` says which types it takes. Raises `Refusal` otherwise.
        """
        if not isinstance(old, dict | list) or isinstance(new, dict | list | tuple):
            return admit(new)
        if type(new) is str and isinstance(decoded := decode_json(new), dict | list):
            return admit(decoded)
        if self.schema is not None and self.schema.types:
            return admit(new)
        if not is_number(new):
            admit(new)  # what is not JSON at all gets a message of its own
        raise Refusal(holds_other(self.id, phrase("an object or a list"), new))

    def restore(self, saved: object, mismatches: list[SchemaMismatch]) -> Value:
        """A value from a save, clamped to the variable's present bounds.

        Whatever else does not fit the `schema` is kept, and appended to `mismatches`. Raises
        `Refusal` if the value cannot be converted to the variable's type.
        """
        if self.type != "json":
            return self.fit(saved, MISSING)
        value = saved if isinstance(saved, FrozenDict | FrozenList) else admit(saved)
        return within_bounds(self.value_schema, value, (self.id,), mismatches)


def _value_schema(
    kind: VariableType, low: Number | None, high: Number | None, given: ValueSchema | None
) -> ValueSchema:
    if kind == "number":
        return ValueSchema(type=kind, minimum=low, maximum=high)
    if kind == "json":
        return given or ANYTHING
    return ValueSchema(type=kind)


def _empty(kind: VariableType, schema: ValueSchema) -> Value:
    """The value of a variable that is given no default."""
    if schema.default is not MISSING:
        return schema.default
    if schema.enum:
        return schema.enum[0]
    if schema.allows("object") or kind != "json":
        return EMPTY[kind]
    return EMPTY_OF_TYPE[schema.types[0]]


def _checked_default(schema: ValueSchema, given: object, id: str, fields: Fields) -> Value:
    """A default fitted to its schema, with a warning if it is clamped. Raises `SchemaMismatch`."""
    fitter = Fitter()
    default = fitter.fit(schema, given, MISSING, (id,))
    if fitter.has_clamped:
        message = phrase("a number in the default is outside its bounds, so it is clamped")
        fields.fault("defaultValue", message, severity="warning")
    return default


def decode_json(text: str) -> Value:
    """The value that a string holds as JSON, else the string itself."""
    try:
        decoded: Value = json.loads(text)
    except ValueError:
        return text
    except RecursionError:
        raise nested_too_deeply() from None
    return decoded


def from_editor_value(given: Any, kind: str) -> Any:
    """The value that a world editor meant by `given`, for a variable of the type `kind`.

    An editor keeps a value when its type is changed, and saves a blank box as `""`. So `"5"` may
    stand for a number, `1` for true, and `""` or null for the type's empty value.
    """
    if kind == "json":
        return given
    if kind == "string":
        return "" if given is None else given
    if given is None or (isinstance(given, str) and not given.strip()):
        return EMPTY[kind]
    number = numbers.from_text(given, signed=True) if isinstance(given, str) else given
    if number in (0, 1):
        return bool(number) if kind == "boolean" else int(number)
    return given if number is None else number


@attrs.frozen
class Track(Record):
    """The declaration of a sound that the host can play.

    `type` is `"bgm"`, `"sfx"` or `"ambient"`, and `volume` goes from 0 to 1. If `allows_ai` is
    false, the model is not told of the track and may not play it. `former_ids` are the ids that old
    saves may use for it.
    """

    labels: ClassVar[frozenset[str]] = Record.labels | {"url"}

    id: str = attrs.field(metadata=id_of("track", required=True))
    name: str = attrs.field(default="", metadata=NAME)
    type: Literal["bgm", "sfx", "ambient"] = attrs.field(
        default="bgm",
        metadata=keyed("type", phrase("Music, a sound effect, or a background sound.")),
    )
    volume: Number = attrs.field(default=1, metadata=keyed("volume", VOLUME_HELP, by_hand="number"))
    allows_ai: bool = attrs.field(
        default=True,
        metadata=keyed("allowAiControl", phrase("Whether the model may play it."), guards=True),
    )
    former_ids: tuple[str, ...] = attrs.field(
        default=(), kw_only=True, converter=to_strings, metadata=FORMER_IDS
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        object.__setattr__(self, "name", self.name or self.id)

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make a track from a file's values, and report a volume that is out of range."""
        return cls(**values, volume=read_level(fields, "volume"))


def read_level(fields: Fields, key: str) -> Number:
    """The volume in a field, or 1 if it is absent. One outside 0 to 1 is reported."""
    level = fields.number(key)
    if level is not None and not 0 <= level <= 1:
        fields.fault(key, phrase("a volume goes from 0 to 1"))
    return 1 if level is None else level


@attrs.frozen
class Picture(Record):
    """The declaration of one of a world's `sceneImages` or `backgrounds`.

    A reply names it by `id`, and the host finds it at `url`. `scene` tells the model when to show
    it; the guide lists only the pictures that have one.
    """

    id: str = attrs.field(
        metadata=keyed("id", phrase("The handle by which a reply names it."), required=True)
    )
    name: str = attrs.field(default="", metadata=NAME)
    url: str = attrs.field(default="", metadata=keyed("url", phrase("Where the host finds it.")))
    scene: str = attrs.field(
        default="", metadata=keyed("scene", phrase("When the model should show it."))
    )
