"""Records: attrs classes whose fields know their JSON keys, so one table reads and writes them."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

import attrs

from yumina.files.fields import Fields

_Read = Callable[[Fields, str, Any], Any]
_READERS: dict[object, _Read] = {
    str: Fields.string,
    bool: Fields.boolean,
    int: Fields.whole,
    int | float | None: lambda fields, key, default: fields.number(key),
    tuple[str, ...]: lambda fields, key, default: fields.strings(key),
}


class _Column(NamedTuple):
    name: str
    key: str
    default: Any
    choices: tuple[str, ...]
    hides: bool
    read: _Read | None


def keyed(key: str, *, hides: bool = False, **synonyms: str) -> dict[str, Any]:
    """The metadata of a field that JSON holds under `key`.

    One that `hides` keeps something from the model. `synonyms` are older spellings of its choices.
    """
    return {"key": key, "hides": hides, "synonyms": synonyms}


def choice_reader(choices: tuple[str, ...], synonyms: Mapping[str, str]) -> _Read:
    def read(fields: Fields, key: str, default: str) -> str:
        given = fields.get(key)
        meant = {**synonyms, "": default}.get(given.upper()) if isinstance(given, str) else None
        return meant or fields.choice(key, choices, default)

    return read


@cache
def _columns(record: Any) -> list[_Column]:
    columns = []
    for field in (field for field in attrs.fields(record) if field.metadata):
        key, hides, synonyms = (field.metadata[name] for name in ("key", "hides", "synonyms"))
        choices = get_args(field.type) if get_origin(field.type) is Literal else ()
        read = choice_reader(choices, synonyms) if choices else _READERS.get(field.type)
        default = field.default if field.default is not attrs.NOTHING else ""
        columns.append(_Column(field.name, key, default, choices, hides, read))
    return columns


@cache
def _keys(record: type) -> tuple[frozenset[str], frozenset[str]]:
    """All the keys of a record, and those that hide something."""
    columns = _columns(record)
    return frozenset(c.key for c in columns), frozenset(c.key for c in columns if c.hides)


def read_record(record: type, fields: Fields, **given: object) -> dict[str, Any]:
    """The arguments that make a record of an object: `given`, its plain fields, and `extra`."""
    known, hiding = _keys(record)
    fields.warn_misspelt(known, hiding)
    data = fields.data
    plain = {
        column.name: column.read(fields, column.key, column.default)
        for column in _columns(record)
        if data.get(column.key) is not None and column.read and column.name not in given
    }
    extra = {key: value for key, value in data.items() if key not in known and value is not None}
    return plain | {"extra": extra} | given


def write_record(record: Any, *always: str) -> dict[str, Any]:
    """Its fields by their keys, less those at their defaults unless `always` names their keys."""
    values = ((column, getattr(record, column.name)) for column in _columns(record.__class__))
    written = {c.key: value for c, value in values if c.key in always or value != c.default}
    return written | dict(record.extra)


def check_choices(record: Any) -> None:
    for column in _columns(record.__class__):
        if column.choices and (value := getattr(record, column.name)) not in column.choices:
            raise ValueError(f"{column.name} must be one of {column.choices}, not {value!r}")
