"""Records: attrs classes whose field metadata says how a JSON file holds them.

That one description drives reading (`reading.py`), writing, the JSON Schema, completion, hovers,
rename and the checks of names.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, TypeVar, Union, cast, get_args, get_origin

import attrs

from yumina.files.fields import Fields
from yumina.files.values import MISSING, FrozenDict, Missing, Value, freeze, thaw
from yumina.syntax.messages import phrase

IdKind = Literal["entry", "rule", "variable", "worldbook", "track"]
Holds = (
    Literal["template", "injection", "reply", "condition", "formula", "path", "target", "directive"]
    | IdKind
)
"""What a string field holds: text in one of the languages, or the id of a record of some kind.

A `path` is a path into the state that is read, and a `target` is one that is written.
"""

HoldsByPlace = Callable[[str, Callable[[str], str]], Holds | None]
"""A function that says what a field holds, where that depends on the object that has it.

It takes that object's own key, and a function that gives the text of its other members.
"""

JsonType = Literal["string", "boolean", "integer", "number", "object", ""]
"""JSON Schema's name for a type. The empty string stands for any type."""

_JSON_TYPES: dict[frozenset[object], JsonType] = {
    frozenset({str}): "string",
    frozenset({bool}): "boolean",
    frozenset({int}): "integer",
    frozenset({int, float}): "number",
}
_Function = TypeVar("_Function", bound=Callable[..., object])
_LABELS = frozenset({
    "id", "name", "description", "category", "tags", "color", "order", "folderId", "presetId",
    "createdAt", "updatedAt", "bundleInstallId", "sourceBundleId",
})  # fmt: skip


def per_class(function: _Function) -> _Function:
    """`functools.cache`, typed so that mypy takes an attrs class as an argument."""
    return cast(_Function, cache(function))


@attrs.frozen(eq=False)
class Variants:
    """The record classes that an object may be read as, by the value of its member `tag`.

    If `is_open`, an object with any other tag is read as the field's own class, with no fault.
    `title` names the group in the JSON Schema.
    """

    title: str
    tag: str
    classes: Mapping[str, type["Record"]]
    is_open: bool = False


@attrs.frozen
class JsonKey:
    """The description of how JSON holds one field of a record. Make one with `keyed`.

    `name` is the key in the file, and `help` is what an editor shows for it.
    """

    name: str
    help: str
    holds: Holds | HoldsByPlace | None = None
    """The language or the kind of id in the field's text, or in each of its items or keys."""
    declares: bool = False
    """Whether the field is the id by which the rest of the world names this record."""
    required: bool = False
    guards: bool = False
    """Whether the field hides or restricts something, so that misspelling its name is an error."""
    tolerant: bool = False
    """Whether a fault inside the field is only a warning, which marks its record as faulty."""
    minor: bool = False
    """Whether the record stays usable when this field has a fault."""
    refuses_blank: bool = False
    """Whether `""` is a fault, because the default would do something that nobody chose."""
    takes_blank: bool = False
    """Whether `""` is allowed: as the value of a required string, or else as no value."""
    unused_if: Callable[[Mapping[str, Any]], bool] | None = None
    """A test of the object's members. If it passes, the field is kept but has no faults."""
    synonyms: Mapping[str, str] = FrozenDict()
    """Other spellings of the field's choices, in lower case. They are read, but not offered."""
    hints: Mapping[str, str] = FrozenDict()
    """Wrong spellings of the field's choices, each with the choice to suggest."""
    suggests: tuple[str, ...] = ()
    """Values for an editor to offer, in a field that also takes others."""
    least: int | None = None
    """The lowest value of a whole number."""
    variants: Variants | None = None
    by_hand: str | None = None
    """If set, the record's `build` reads the field, and this lists its JSON types ("" for any)."""
    always_written: bool = False
    """Whether `to_dict` writes the field even when it has its default."""


def keyed(name: str, help: str, **options: Any) -> dict[str, JsonKey]:
    """The metadata of a field that JSON holds under `name`. The options are those of `JsonKey`."""
    return {"json": JsonKey(name, help, **options)}


@attrs.frozen
class Column:
    """One field of a record class: its `JsonKey`, and the type that its annotation gives.

    `attribute` is its Python name. If the `container` is a `list` or a `map`, then `json_type`,
    `choices` and `record` describe each member.
    """

    attribute: str
    key: JsonKey
    default: Any
    container: Literal["list", "map"] | None
    json_type: JsonType
    choices: tuple[str, ...] = ()
    record: type["Record"] | None = None
    takes_boolean: bool = False
    """Whether `true` or `false` may stand in place of its record."""

    @property
    def offered(self) -> list[str]:
        """The choices to tell an author of."""
        return [each for each in self.choices if each and each not in self.key.synonyms]


@attrs.frozen(kw_only=True, slots=False)
class Record:
    """The base class of everything that a world file describes.

    `extra` keeps the JSON members that no field reads, so that `to_dict` loses none. A record that
    could not be read, where that is tolerated, keeps all of its JSON as `unread`.
    """

    labels: ClassVar[frozenset[str]] = _LABELS
    """The keys in `extra` that only describe the record to people, or to an editor."""
    idle_values: ClassVar[Mapping[str, tuple[object, ...]]] = FrozenDict()
    """Keys in `extra` that a host acts on, with the values at which there is nothing to do."""

    recursive_title: ClassVar[str] = ""
    """For a record that holds others of its own class, the name by which it is described once."""

    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=freeze, repr=False)
    unread: Value | Missing = attrs.field(default=MISSING, converter=freeze, repr=False)

    def __attrs_post_init__(self) -> None:
        for column in _with_choices(type(self)):
            if (value := getattr(self, column.attribute)) not in column.choices:
                raise ValueError(
                    f"{column.attribute} must be one of {column.choices}, not {value!r}"
                )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make the record of the `values` that were read from `fields`.

        A subclass reads its older spellings here, and reports what no single field shows.
        """
        return cls(**values)

    @property
    def is_faulty(self) -> bool:
        """Whether the record could not be read. If so, it never holds, fires or opens."""
        return self.unread is not MISSING

    def left_to_host(self) -> Iterator[str]:
        """The keys in `extra` that would do something in another engine, and are ignored here."""
        for key, value in self.extra.items():
            is_label = key in self.labels or key.startswith(("_", "$"))
            is_idle = value in self.idle_values.get(key, ()) or not _does_something(value)
            if not (is_label or is_idle):
                yield key

    def to_dict(self) -> dict[str, Any]:
        """The JSON data that reads as this record."""
        if self.is_faulty:
            unread: dict[str, Any] = thaw(self.unread)
            return unread
        written = {}
        for column in columns_of(type(self)).values():
            key, value = column.key, getattr(self, column.attribute)
            if key.required or key.always_written or value != column.default:
                is_listed = column.container == "list" and isinstance(value, Mapping)
                written[key.name] = _to_json(list(value.values()) if is_listed else value)
        for name, value in self.extra.items():
            if written.get(name) in (None, "", []):
                written[name] = thaw(value)
        return written


def _to_json(value: object) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _to_json(member) for key, member in value.items()}
    return list(map(_to_json, value)) if isinstance(value, list | tuple) else thaw(value)


def _does_something(value: object) -> bool:
    """Whether a setting looks switched on: it is not empty, and not marked as disabled."""
    if not isinstance(value, dict):
        return bool(value)
    is_off = value.get("enabled") is False
    is_empty = any(key in value and not value[key] for key in ("content", "tracks"))
    return any(map(_does_something, value.values())) and not is_off and not is_empty


def to_strings(given: Iterable[str]) -> tuple[str, ...]:
    """The converter of a list of strings. A lone string is a list of one."""
    return (given,) if isinstance(given, str) else tuple(given)


@per_class
def columns_of(record: type[Record]) -> dict[str, Column]:
    """The keyed fields of a record, by their JSON keys."""
    keyed_fields = (field for field in attrs.fields(record) if "json" in field.metadata)
    return {field.metadata["json"].name: _column(field) for field in keyed_fields}


@per_class
def _with_choices(record: type[Record]) -> list[Column]:
    return [column for column in columns_of(record).values() if column.choices]


def _column(field: "attrs.Attribute[Any]") -> Column:
    key = field.metadata["json"]
    annotation = field.type
    container: Literal["list", "map"] | None = None
    if get_origin(annotation) is tuple:
        container = "list"
        annotation, *_ = get_args(annotation)
    elif get_origin(annotation) is Mapping:
        container = "map"
        _, annotation = get_args(annotation)
    column = partial(Column, field.name, key, field.default)
    if get_origin(annotation) is Literal:
        return column(container, "string", get_args(annotation))
    is_union = get_origin(annotation) in (Union, UnionType)
    types = frozenset(get_args(annotation) if is_union else [annotation]) - {NoneType}
    for each in types:
        if isinstance(each, type) and issubclass(each, Record):
            if container == "map" and declared_kind(each):  # a file lists these, with their ids
                container = "list"
            return column(container, "object", record=each, takes_boolean=bool in types)
    return column(container, _JSON_TYPES.get(types, ""))


def declared_kind(record: type[Record]) -> Any:
    """The `IdKind` of the id that a record declares, or `None`."""
    keys = (field.metadata["json"] for field in attrs.fields(record) if "json" in field.metadata)
    return next((key.holds for key in keys if key.declares), None)


# The metadata of fields that several records have.
NAME = keyed("name", phrase("The name that people see."), minor=True)
ENABLED = keyed("enabled", phrase("Whether it is on at the start."), guards=True)
WORLDBOOK = keyed(
    "worldbookId",
    phrase("It counts only while this worldbook is open."),
    holds="worldbook",
    guards=True,
)
FORMER_IDS = keyed("formerIds", phrase("Its earlier ids, which old saves still use."), minor=True)


def id_of(kind: IdKind, **options: Any) -> dict[str, JsonKey]:
    """The metadata of a record's own id."""
    help = phrase("The name by which the rest of the world refers to it.")
    return keyed("id", help, holds=kind, declares=True, **options)
