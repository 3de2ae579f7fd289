"""Describing the fields of a file: for completion, hovers, rename and the JSON Schema."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs

from yumina.files.json_tree import JsonNode
from yumina.files.records import Column, Holds, HoldsByPlace, Record, Variants, columns_of


@attrs.frozen(slots=False, eq=False, repr=False)
class Field:
    """`types` are JSON Schema's, and none means any value.

    `also` has values that are read but not offered, and an `is_open` field only suggests its
    `choices`. `each` describes the items of an array, or the members that have no fixed key.
    `variants` has more members for each value of the member `chosen_by`. A field with a `title`
    is described once, however many places it has. One that `is_tolerant` may be saved as `""`.
    """

    types: str = ""
    help: str = ""
    holds: Holds | HoldsByPlace | None = None
    choices: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    also: tuple[str, ...] = ()
    is_open: bool = False
    is_required: bool = False
    is_tolerant: bool = False
    may_be_unused: bool = False
    takes_null: bool = False
    members: Mapping[str, "Field"] = attrs.Factory(dict)
    variants: Mapping[str, Mapping[str, "Field"]] = attrs.Factory(dict)
    chosen_by: str = "type"
    each: "Field | None" = None
    keys_hold: Holds | None = None
    title: str = ""

    @cached_property
    def known(self) -> dict[str, "Field"]:
        """The members of every variant, since a file may keep those of an earlier choice."""
        others = {key: each for more in self.variants.values() for key, each in more.items()}
        return {**others, **self.members}

    def offered(self, node: JsonNode) -> dict[str, "Field"]:
        return {**self.members, **self.variants.get(node.get(self.chosen_by).text, {})}

    def of(self, child: JsonNode) -> "Field | None":
        return self.known.get(child.key, self.each)

    def held_by(self, node: JsonNode) -> Holds | None:
        if not callable(self.holds):
            return self.holds
        return self.holds(node.parent.key if node.parent else "", node.beside)


def describe_record(
    record: type[Record], variants: Variants | None = None, is_tolerant: bool = False
) -> Field:
    """An object, as the field metadata of its class and of that class's variants describes it."""
    if record.recursive_title:
        return _describe_recursive(record)
    members = _members(record, is_tolerant)
    if variants is None:
        return Field("object", members=members, is_tolerant=is_tolerant)
    members[variants.tag] = attrs.evolve(
        members[variants.tag], choices=variants.classes, is_open=variants.is_open
    )
    more = {
        tag: {
            key: each for key, each in _members(variant, is_tolerant).items() if key not in members
        }
        for tag, variant in variants.classes.items()
    }
    return Field(
        "object",
        members=members,
        variants=more,
        chosen_by=variants.tag,
        title=variants.title,
        is_tolerant=is_tolerant,
    )


_RECURSIVE: dict[type[Record], Field] = {}


def _describe_recursive(record: type[Record]) -> Field:
    """The field is made before its members, which share its mapping of them."""
    if record not in _RECURSIVE:
        members: dict[str, Field] = {}
        _RECURSIVE[record] = Field("object", members=members, title=record.recursive_title)
        members.update(_members(record, is_tolerant=False))
    return _RECURSIVE[record]


def _members(record: type[Record], is_tolerant: bool) -> dict[str, Field]:
    return {
        name: _describe_column(column, is_tolerant or column.key.tolerant)
        for name, column in columns_of(record).items()
    }


def _describe_column(column: Column, is_tolerant: bool) -> Field:
    key, field = column.key, _describe_value(column, is_tolerant)
    if column.container == "list":
        field = Field("array", each=attrs.evolve(field, takes_null=not field.types))
    elif column.container == "map" and column.record:
        field = Field("object", each=attrs.evolve(field, help=key.help))
    elif column.container == "map":
        field = Field("object", keys_hold=None if callable(key.holds) else key.holds)
    return attrs.evolve(
        field,
        help=key.help,
        also=(*field.also, "") if key.takes_blank and not key.required else field.also,
        is_required=key.required,
        is_tolerant=is_tolerant,
        may_be_unused=key.unused_if is not None,
    )


def _describe_value(column: Column, is_tolerant: bool) -> Field:
    """One value of a column: its only one, or each of its members."""
    key = column.key
    if column.record is not None:
        field = describe_record(column.record, key.variants, is_tolerant)
        return attrs.evolve(field, types="object boolean") if column.takes_boolean else field
    if not column.choices:
        types = column.json_type if key.by_hand is None else key.by_hand
        return Field(types, holds=key.holds, choices=key.suggests, is_open=bool(key.suggests))
    older = (spelt for word in key.synonyms for spelt in (word, word.upper()))
    return Field(
        "string",
        choices=column.offered,
        also=tuple(older) if key.refuses_blank else ("", *older),
        # Exports have operators of their own, and the conditions that use them are false.
        is_open=is_tolerant and key.required,
    )


def described(node: JsonNode, field: Field, at: int | None) -> Iterator[tuple[JsonNode, Field]]:
    """Each known node with its field, parents first; or only those on the way to an offset."""
    yield node, field
    for child in node.children:
        is_wanted = at is None or (child.key_span or child).start <= at <= child.end
        if is_wanted and (inner := field.of(child)):
            yield from described(child, inner, at)
