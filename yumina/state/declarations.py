"""A world's variables, audio tracks and pictures."""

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
    """An editor keeps the fields of a variable's earlier type."""
    return lambda members: members.get("type") != kind


def _largest_step(name: str, help: str) -> dict[str, JsonKey]:
    return keyed(name, help, tolerant=True, unused_if=_unless_of_type("number"))


@attrs.frozen
class Variable(Record):
    """One named value of the state.

    With no `name` it goes by its id, and with no `default` it starts empty.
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
    """What every write keeps to: its `schema`, or else its type and bounds."""
    model_schema: ValueSchema = attrs.field(init=False, eq=False, repr=False)
    """What the model's writes keep to: the same, with its `options`."""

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
        report_stray_activation(fields, values["extra"], VARIABLE_ACTIVATIONS)
        low, high, kind = values.get("minimum"), values.get("maximum"), values.get("type", "json")
        if low is not None and high is not None and low > high:
            fields.fault("min", phrase("`min` is greater than `max`"))
            values["minimum"] = None
        if values.get("schema") is not None and kind != "json":
            fields.fault("schema", phrase("only a json variable takes a `schema`"))
            values["schema"] = None
        written = fields.data.get("defaultValue", MISSING)
        try:
            is_encoded = kind == "json" and isinstance(written, str)
            given = decode_json(written) if is_encoded else as_editors_save(written, kind)
            if values.get("schema") is not None and given is not MISSING:
                given = _checked_default(values["schema"], given, values["id"], fields)
            variable = cls(**values, default=given)
        except SchemaMismatch as misfit:
            fields.fault_at(("defaultValue", *misfit.path[1:]), misfit.message)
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
        data = super().to_dict()
        if self.type == "json" and isinstance(self.default, str):
            data["defaultValue"] = to_literal(self.default)  # a file's string is read as JSON
        return data

    @property
    def rules(self) -> tuple[str, str]:
        """The key and the text of its rules for the model, under today's name or the older."""
        if self.behavior_rules:
            return "behaviorRules", self.behavior_rules
        return "updateHints", self.update_hints

    @property
    def is_hidden(self) -> bool:
        """Whether its own fields hide it from the model. `World.view` asks the state too."""
        return self.is_secret or not self.enabled

    @property
    def is_secret(self) -> bool:
        return self.ai_access == "none" or self.internal

    @property
    def takes_replies(self) -> bool:
        """Whether a reply may change it while it is active."""
        return self.ai_access == "write" and not self.internal and not self.formula.strip()

    @property
    def is_writable(self) -> bool:
        return self.takes_replies and self.enabled

    def fit(self, new: object, old: Value | Missing) -> Value:
        """`new` as this variable holds it, when the host writes it. Raises `Refusal`."""
        if self.type == "json":
            new = self.admit_json(new, old)
        return Fitter().fit(self.value_schema, new, old, (self.id,))

    def admit_json(self, new: object, old: Value | Missing) -> Value:
        """A json variable that holds a container takes only one, or a string that holds one."""
        if not isinstance(old, dict | list) or isinstance(new, dict | list | tuple):
            return admit(new)
        if type(new) is str and isinstance(decoded := decode_json(new), dict | list):
            return admit(decoded)
        if self.schema is not None and self.schema.types:
            return admit(new)
        if not is_number(new):
            admit(new)  # what is not JSON at all gets a message of its own
        raise Refusal(holds_other(self.id, phrase("an object or a list"), new))

    def restore(self, saved: object, misfits: list[SchemaMismatch]) -> Value:
        """A saved value within today's bounds. What else its `schema` dislikes is only listed."""
        if self.type != "json":
            return self.fit(saved, MISSING)
        value = saved if isinstance(saved, FrozenDict | FrozenList) else admit(saved)
        return within_bounds(self.value_schema, value, (self.id,), misfits)


def _value_schema(
    kind: VariableType, low: Number | None, high: Number | None, given: ValueSchema | None
) -> ValueSchema:
    if kind == "number":
        return ValueSchema(type=kind, minimum=low, maximum=high)
    return (given or ANYTHING) if kind == "json" else ValueSchema(type=kind)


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
    """Raises `SchemaMismatch`. A number out of bounds gets a warning, as a variable's does."""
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


def as_editors_save(given: Any, kind: str) -> Any:
    """An editor keeps a value when its type is changed, and saves a blank box as `""`."""
    if kind in ("json", "string"):
        return "" if given is None and kind == "string" else given
    if given is None or (isinstance(given, str) and not given.strip()):
        return EMPTY[kind]
    number = numbers.from_text(given, signed=True) if isinstance(given, str) else given
    if number in (0, 1):
        return bool(number) if kind == "boolean" else int(number)
    return given if number is None else number


@attrs.frozen
class Track(Record):
    """A sound that the host plays. Without `allows_ai` it is hidden from the model."""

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
        return cls(**values, volume=read_level(fields, "volume"))


def read_level(fields: Fields, key: str) -> Number:
    level = fields.number(key)
    if level is not None and not 0 <= level <= 1:
        fields.fault(key, phrase("a volume goes from 0 to 1"))
    return 1 if level is None else level


@attrs.frozen
class Picture(Record):
    """One of a world's `sceneImages` or `backgrounds`. The guide lists those with a `scene`."""

    id: str = attrs.field(
        metadata=keyed("id", phrase("The handle by which a reply names it."), required=True)
    )
    name: str = attrs.field(default="", metadata=NAME)
    url: str = attrs.field(default="", metadata=keyed("url", phrase("Where the host finds it.")))
    scene: str = attrs.field(
        default="", metadata=keyed("scene", phrase("When the model should show it."))
    )
