"""`ValueSchema`, the shape of a value: the subset of JSON Schema that a variable may declare.

This module reads a value schema and answers questions about it. `fitting.py` enforces it.
"""

import builtins
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import attrs

from yumina.files.fields import Fields, misspelt
from yumina.files.reading import known_keys
from yumina.files.records import Record, keyed, to_strings
from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value, freeze
from yumina.state.paths import LIST_END, to_index
from yumina.state.values import is_number, same
from yumina.syntax import codes
from yumina.syntax.limits import LARGEST_NUMBER
from yumina.syntax.literals import Number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import nearest

EMPTY_OF_TYPE: dict[str, Value] = {
    "object": FrozenDict(),
    "array": FrozenList(),
    "string": "",
    "number": 0,
    "integer": 0,
    "boolean": False,
    "null": None,
}
TYPES = tuple(EMPTY_OF_TYPE)
LOWEST = phrase("The lowest value.")
HIGHEST = phrase("The highest value.")
_TYPE_OF_KEYWORD = {
    "properties": "object",
    "additionalProperties": "object",
    "required": "object",
    "items": "array",
    "maxItems": "array",
    "minimum": "number",
    "maximum": "number",
}
"""The keywords that mean something for only one type."""


def type_of(value: object) -> str:
    """JSON Schema's name for the type of a value. An integer is a `number`."""
    if is_number(value):
        return "number"
    if isinstance(value, dict):
        return "object"
    if isinstance(value, list):
        return "array"
    if value is None:
        return "null"
    return "boolean" if isinstance(value, bool) else "string"


def _to_values(given: Iterable[Value]) -> tuple[Value, ...]:
    return tuple(given)


@attrs.frozen(kw_only=True, slots=False)
class ValueSchema(Record):
    """The shape that a json variable's value must keep. Its fields are JSON Schema's keywords.

        trust = ValueSchema(type="integer", minimum=0, maximum=100)
        Variable("npc", schema=ValueSchema(properties={"trust": trust}))

    With no `type`, the other keywords imply one: a schema with a `maximum` takes only numbers.
    """

    labels: ClassVar[frozenset[str]] = frozenset({"title", "examples", "$schema", "$comment"})
    recursive_title: ClassVar[str] = "valueSchema"

    type: str | tuple[str, ...] = attrs.field(
        default=(),
        metadata=keyed(
            "type",
            phrase("What kind of value it is, or a list of kinds."),
            by_hand="string array",
            suggests=TYPES,
        ),
    )
    description: str = attrs.field(
        default="", metadata=keyed("description", phrase("What the model is told of it."))
    )
    properties: Mapping[str, "ValueSchema"] = attrs.field(
        default=FrozenDict(),
        converter=FrozenDict,
        metadata=keyed("properties", phrase("The shape of each known key of an object.")),
    )
    additional_properties: "ValueSchema | bool | None" = attrs.field(
        default=None,
        metadata=keyed(
            "additionalProperties",
            phrase("The shape of every other key, or `false` to allow no other."),
        ),
    )
    required: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("required", phrase("The keys that an object must have.")),
    )
    items: "ValueSchema | None" = attrs.field(
        default=None, metadata=keyed("items", phrase("The shape of each item of a list."))
    )
    max_items: int | None = attrs.field(
        default=None,
        metadata=keyed("maxItems", phrase("The most items that a list may have."), least=0),
    )
    minimum: Number | None = attrs.field(default=None, metadata=keyed("minimum", LOWEST))
    maximum: Number | None = attrs.field(default=None, metadata=keyed("maximum", HIGHEST))
    enum: tuple[Value, ...] = attrs.field(
        default=(),
        converter=_to_values,
        metadata=keyed("enum", phrase("The only values that it may have.")),
    )
    default: Value | Missing = attrs.field(
        default=MISSING,
        converter=freeze,
        metadata=keyed("default", phrase("Its value in an object that is new.")),
    )
    read_only: bool = attrs.field(
        default=False,
        metadata=keyed("readOnly", phrase("If true, the model may not change it."), guards=True),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make a schema from a file's values, and report unknown or contradictory keywords."""
        schema = cls(**values, type=_read_type(fields))
        _warn_of_other_keywords(fields, schema.extra)
        for key, contradiction in schema._contradictions():
            fields.fault(key, contradiction)
        return schema

    def left_to_host(self) -> Iterator[str]:
        """No keys, since `build` has already warned of each keyword that is not enforced."""
        return iter(())

    def _contradictions(self) -> Iterator[tuple[str, str]]:
        """Each keyword that the others leave no room for, with the reason."""
        if self.low > self.high:
            yield "minimum", phrase("no value lies between `minimum` and `maximum`")
        for keyword in self._keywords():
            if not self.allows(_TYPE_OF_KEYWORD[keyword]):
                yield keyword, phrase("`{key}` does not go with this `type`", key=keyword)
        for key in self.required:
            if self.member(key) is None:
                yield "required", phrase("`{key}` is required, but not allowed", key=excerpt(key))
        if any(isinstance(choice, dict | list) for choice in self.enum):
            yield "enum", phrase("a choice cannot be an object or a list")

    def _keywords(self) -> list[str]:
        """The keywords that this schema sets, of those that mean something for only one type."""
        given = {
            "properties": self.properties or None,
            "additionalProperties": self.additional_properties,
            "required": self.required or None,
            "items": self.items,
            "maxItems": self.max_items,
            "minimum": self.minimum,
            "maximum": self.maximum,
        }
        return [keyword for keyword, value in given.items() if value is not None]

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The names of the types that the schema states or implies. If empty, it takes any."""
        names: Iterable[str]
        if stated := to_strings(self.type):
            names = stated
        elif self.enum:
            names = map(type_of, self.enum)
        else:
            names = (_TYPE_OF_KEYWORD[keyword] for keyword in self._keywords())
        return tuple(dict.fromkeys(names))

    def allows(self, type: str) -> bool:
        """Whether the schema takes some values of a JSON type, such as `"number"` or `"array"`."""
        return type in self.allowed

    @cached_property
    def allowed(self) -> frozenset[str]:
        """The names of all the types that the schema takes, with `"number"` for an integer."""
        return frozenset(self.types or TYPES) | ({"number"} if self.is_integer else set())

    @cached_property
    def free_types(self) -> frozenset[builtins.type]:
        """Which of `str` and `bool` need no check, since anyone may write any value of them."""
        if self.enum or self.read_only:
            return frozenset()
        return frozenset(type(each) for each in ("", True) if self.allows(type_of(each)))

    @cached_property
    def is_integer(self) -> bool:
        """Whether a number must be whole."""
        return "integer" in self.types and "number" not in self.types

    @cached_property
    def low(self) -> Number:
        """The lowest number that fits."""
        if self.minimum is None or self.minimum == -math.inf:
            return -math.inf
        return math.ceil(self.minimum) if self.is_integer else self.minimum

    @cached_property
    def high(self) -> Number:
        """The highest number that fits."""
        if self.maximum is None or self.maximum == math.inf:
            return math.inf
        return math.floor(self.maximum) if self.is_integer else self.maximum

    @cached_property
    def free_integers(self) -> range:
        """The integers that anyone may write unchanged. Most writes need no other check."""
        if self.enum or self.read_only or not self.allows("number"):
            return range(0)
        low, high = max(self.low, -LARGEST_NUMBER), min(self.high, LARGEST_NUMBER)
        return range(math.ceil(low), math.floor(high) + 1) if low <= high else range(0)

    @cached_property
    def other_members(self) -> "ValueSchema | None":
        """The schema of a key that `properties` lacks, or `None` if there may be no such key."""
        if isinstance(self.additional_properties, ValueSchema):
            return self.additional_properties
        return None if self.additional_properties is False else ANYTHING

    def member(self, key: str) -> "ValueSchema | None":
        """The schema of an object's key, or `None` if the object may not have it."""
        return self.properties.get(key) or self.other_members

    @property
    def item(self) -> "ValueSchema":
        """The schema of a list's items. Without `items`, it takes anything."""
        return self.items or ANYTHING

    def inside(self, key: str) -> "ValueSchema | None":
        """The schema one key or index further in, or `None` if there can be nothing there.

        With no value to go by, a segment counts as an index if it looks like one and `types` has
        `"array"`.
        """
        is_index = key == LIST_END or to_index(key) is not None
        if is_index and "array" in self.types:
            return self.item
        return self.member(key) if self.allows("object") else None

    def at(self, keys: Iterable[str]) -> "ValueSchema | None":
        """The schema at a path inside the value, or `None` if there can be nothing there."""
        schema: ValueSchema | None = self
        for key in keys:
            if schema is not None:
                schema = schema.inside(key)
        return schema

    def keys_meant(self, keys: Iterable[str]) -> Iterator[str]:
        """The keys of a path, with the nearest known one in place of each that is not allowed."""
        schema = self
        for key in keys:
            meant = key
            if schema.inside(key) is None:
                meant = nearest(key, schema.properties) or key
            schema = schema.inside(meant) or ANYTHING
            yield meant

    @cached_property
    def new_object(self) -> FrozenDict:
        """The members that a new object starts with."""
        defaults = {key: each.default for key, each in self.properties.items()}
        given = self.default if isinstance(self.default, dict) else {}
        return FrozenDict({k: v for k, v in (defaults | given).items() if v is not MISSING})

    def holds_read_only(self, value: Value) -> bool:
        """Whether a value, or one of its `properties`, is read-only and not at its default."""
        if self.read_only:
            return not same(value, self.default)
        members = value if isinstance(value, dict) else {}
        return any(
            schema.holds_read_only(members[key])
            for key, schema in self.properties.items()
            if key in members
        )


attrs.resolve_types(ValueSchema)  # records are read by their annotations, and some are quoted here
ANYTHING = ValueSchema()
"""The schema that every value fits."""


def _read_type(fields: Fields) -> str | tuple[str, ...]:
    given = fields.get("type")
    if not isinstance(given, list):
        return fields.choice("type", TYPES, "", {"list": "array", "json": "object"}) or ()
    types = fields.array("type")
    return tuple(filter(None, (types.choice(index, TYPES, "") for index in types.indexes())))


def _warn_of_other_keywords(fields: Fields, others: Iterable[str]) -> None:
    """Warn of each unknown keyword, unless it is a misspelling, which is reported already."""
    for key in others:
        if key not in ValueSchema.labels and not misspelt(key, known_keys(ValueSchema)):
            fields.fault(
                key,
                phrase("the keyword `{key}` is unknown, so it is not enforced", key=excerpt(key)),
                codes.UNKNOWN_FIELD,
                "warning",
                span=fields.document.key_span((*fields.path, key)),
            )
