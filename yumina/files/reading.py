"""Reading `Record`s from JSON, driven by the metadata that `records.py` defines for fields.

`Reading.record` reads one from a document's `Fields`. `record_from` takes a program's mapping.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import attrs

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.records import Column, Record, Variants, columns_of, per_class
from yumina.files.values import FrozenDict, freeze
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

_R = TypeVar("_R", bound=Record)
_EMPTY: dict[str, object] = {"string": "", "number": 0, "integer": 0, "boolean": False}


class Reading:
    """One pass over a document, which makes its records and remembers where each came from.

    A later check can so work on a record and still place its faults; see `each`. Faults inside
    tolerant fields are collected in `tolerated`. The others go to the given `Fields`.
    """

    def __init__(self) -> None:
        self.tolerated: list[Diagnostic] = []
        self.ignored: list[tuple[str, Fields]] = []
        """The keys that would do something in another engine, each with its object."""
        self._records: list[tuple[Record, Fields]] = []

    def each(self, kind: type[_R], found: list[Diagnostic]) -> Iterator[tuple[_R, Fields]]:
        """Each record of a class that has been read, with its `Fields`, which report to `found`.

        A record comes after the records inside it.
        """
        for record, fields in self._records:
            if isinstance(record, kind):
                yield record, fields.reporting_to(found)

    def record(self, kind: type[_R], fields: Fields, variants: Variants | None = None) -> _R:
        """Read an object as a record of the class `kind`, or of the one that `variants` selects.

        There is always a result: a faulty member is reported, and reads as its default. Where
        faults are tolerated, the record is then marked as faulty.
        """
        start = len(fields.found)
        chosen: Any = _variant(fields, variants, kind) if variants else kind
        columns = columns_of(chosen)
        known = known_keys(chosen, variants)
        fields.warn_misspelt(known, _guarding_keys(chosen))
        values = _placeholders(chosen).copy()
        for needed in _required(chosen):
            if not _is_unused(needed, fields) and fields.require(needed.key.name):
                _refuse_blank(needed, fields)
        is_faulty = fields.has_errors_since(start)
        extra: dict[str, Any] = {}
        for name, given in fields.data.items():
            column = columns.get(name)
            if column is None and given is not None:
                extra[name] = given
            elif column is not None and not _is_absent(column, given, fields):
                is_sound = self._read_into(values, extra, column, fields)
                if not is_sound and not column.key.minor:
                    is_faulty = True
        start = len(fields.found)
        record: _R = chosen.build(fields, values | {"extra": extra})
        if fields.is_tolerant and (is_faulty or fields.has_errors_since(start)):
            record = attrs.evolve(record, unread=fields.data)
        self._records.append((record, fields))
        self.ignored += ((key, fields) for key in record.left_to_host() if key not in known)
        return record

    def _read_into(
        self, values: dict[str, Any], extra: dict[str, Any], column: Column, fields: Fields
    ) -> bool:
        """Read one member into `values`, and return false if it has a fault that counts.

        A faulty member is also kept in `extra`, so that writing the record loses nothing.
        """
        key = column.key
        reading = self
        owner = fields  # the same object, but reporting to wherever this member's faults go
        if _is_unused(column, fields):  # its records and its faults are thrown away
            reading = Reading()
            owner = Fields(fields.document, fields.data, fields.path, [], True)
        elif key.tolerant:
            owner = Fields(fields.document, fields.data, fields.path, self.tolerated, True)
        start = len(owner.found)
        given = fields.data[key.name]
        value = reading._member(column, owner)
        values[column.attribute] = value
        lists_records = column.record and column.container == "list" and isinstance(given, list)
        if lists_records or not owner.has_errors_since(start):
            return True  # each record in a list answers for its own faults
        if given and not isinstance(value, Record):
            extra[key.name] = given
        return owner is not fields  # a fault that went elsewhere does not count here

    def _member(self, column: Column, fields: Fields) -> Any:
        """The value of a field: a single value, or a list or a map of them."""
        name = column.key.name
        if column.container == "list":
            items = fields.array(name)
            return tuple(self._value(column, items, index) for index in items.indexes())
        if column.container == "map":
            members = fields.child(name)
            return FrozenDict({key: self._value(column, members, key) for key in members.data})
        return self._value(column, fields, name)

    def _value(self, column: Column, holder: Fields, key: str | int) -> Any:
        """A single value of the column's type, from a key or an index of `holder`."""
        if column.takes_boolean and isinstance(holder.get(key), bool):
            return holder.get(key)
        if column.record is not None:
            fields = holder.child(key)
            if holder.data[key] is None and column.container == "map":
                holder.mismatch(key, phrase("an object"))
            is_object = fields.data is holder.data[key]  # else `child` gave an empty stand-in
            if is_object:
                return self.record(column.record, fields, column.key.variants)
            return column.record(**_placeholders(column.record), unread=holder.data[key])
        default = _default(column)
        if column.choices:
            meant = column.key.synonyms.get(str(holder.get(key)).lower())
            return meant or holder.choice(key, column.offered, default, column.key.hints)
        match column.json_type:
            case "string":
                return holder.string(key, default)
            case "boolean":
                return holder.boolean(key, default)
            case "integer":
                return holder.whole(key, default, column.key.least)
            case "number":
                number = holder.number(key)
                return default if number is None else number
        return freeze(holder.get(key))


def record_from(kind: type[_R], given: object, variants: Variants | None = None) -> _R:
    """A record from a program's argument, which is a record already or the JSON data of one.

    A fault is not reported here: the record is marked as faulty, and its world finds the fault
    again. Raises `YuminaError` only for a mapping that is not JSON data.
    """
    if isinstance(given, kind):
        return given
    if not isinstance(given, Mapping):
        return kind(**_placeholders(kind), unread=given)
    try:
        document = JsonDocument(json.dumps(freeze(given)))
    except TypeError as error:
        message = phrase("this is not JSON data: {reason}", reason=str(error))
        raise YuminaError([Diagnostic(codes.INVALID_JSON, message)]) from None
    return Reading().record(kind, Fields(document, document.data, (), [], True), variants)


def _variant(fields: Fields, variants: Variants, base: type[Record]) -> type[Record]:
    """The class that an object's tag selects, else `base`. A wrong tag is reported."""
    tag = fields.text_at(variants.tag)
    if tag.strip() and not variants.is_open:
        fields.choice(variants.tag, variants.classes, "")  # called only to report
    return variants.classes.get(tag, base)


def _is_unused(column: Column, fields: Fields) -> bool:
    return column.key.unused_if is not None and column.key.unused_if(fields.data)


def _refuse_blank(column: Column, fields: Fields) -> None:
    """Report a required member that is a blank string, unless its field takes one."""
    is_plain = column.json_type == "string" and not column.choices
    needs_text = is_plain or (fields.is_tolerant and column.json_type)
    if needs_text and not column.key.takes_blank and isinstance(fields.get(column.key.name), str):
        fields.text(column.key.name)


def _is_absent(column: Column, given: object, fields: Fields) -> bool:
    """Whether a member is to be skipped, as if the file did not have it.

    That goes for null, and often for `""`, which an editor saves for a blank box of any type.
    """
    key = column.key
    if key.by_hand is not None:
        return True
    if not (column.json_type or column.container):
        return False  # it takes any value, null too
    if given == "" and not key.refuses_blank:
        is_text = column.json_type == "string" and not (column.choices or column.container)
        is_tolerant = fields.is_tolerant or key.tolerant
        return not is_text and (is_tolerant or key.takes_blank or bool(column.choices))
    is_optional_variant = key.variants is not None and not (key.required or column.container)
    return given is None or (given == {} and is_optional_variant)


def _default(column: Column) -> Any:
    has_default = column.default is not attrs.NOTHING and column.container is None
    return column.default if has_default else _EMPTY.get(column.json_type)


@per_class
def _placeholders(record: type[Record]) -> dict[str, Any]:
    """Values for the fields that have no default, so that a faulty object still gives a record."""
    columns = columns_of(record).values()
    return {c.attribute: _default(c) for c in columns if c.default is attrs.NOTHING}


@per_class
def _required(record: type[Record]) -> list[Column]:
    return [column for column in columns_of(record).values() if column.key.required]


def _family(record: type[Record], variants: Variants | None) -> Iterator[Column]:
    for each in (record, *(variants.classes.values() if variants else ())):
        yield from columns_of(each).values()


@per_class
def known_keys(record: type[Record], variants: Variants | None = None) -> frozenset[str]:
    """The JSON keys of a record's class.

    With closed `variants`, the keys of the other variants count too, since a file may keep them
    from an earlier choice.
    """
    is_closed = variants is not None and not variants.is_open
    return frozenset(c.key.name for c in _family(record, variants if is_closed else None))


@per_class
def _guarding_keys(record: type[Record]) -> frozenset[str]:
    return frozenset(c.key.name for c in columns_of(record).values() if c.key.guards)
