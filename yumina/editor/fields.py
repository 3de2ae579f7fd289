"""Describing the fields of a JSON file: for completion, hovers, rename and the JSON Schema.

`describe_record` derives a tree of `Field`s from a record class, and `walk_fields` pairs the nodes
of an actual file with that tree.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs

from yumina.files.json_tree import JsonNode
from yumina.files.records import Column, Holds, HoldsByPlace, Record, Variants, columns_of


@attrs.frozen(slots=False, eq=False, repr=False)
class Field:
    """What one place in a JSON file may hold, with the fields inside it.

    - `types`: JSON Schema's type names, separated by spaces. `""` means any value.
    - `holds`: the language or kind of id in a string; `keys_hold` is the same for an object's keys.
    - `choices`: the values to offer. If the field `is_open`, they are only suggestions.
    - `also`: more values that are read, but not offered.
    - `is_tolerant`: the field may be saved as `""`, whatever its type.
    - `may_be_unused`: the members beside it may make the field irrelevant.
    - `takes_null`: null is a value here, and does not mean that the field is absent.
    - `members`: the fields of an object, by key.
    - `variants`: more members for each value of the member `chosen_by`.
    - `each`: the field of an array's items, or of the members that have no fixed key.
    - `title`: a name under which the JSON Schema defines the field once, for all its places.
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
        """The members to offer in an object: the common ones, and those of its chosen variant."""
        return {**self.members, **self.variants.get(node.get(self.chosen_by).text, {})}

    def of(self, child: JsonNode) -> "Field | None":
        """The field of a member or an item, or `None` if its key is unknown."""
        return self.known.get(child.key, self.each)

    def held_by(self, node: JsonNode) -> Holds | None:
        """The language or kind of id in a node's text, which may depend on the node's siblings."""
        if not callable(self.holds):
            return self.holds
        return self.holds(node.parent.key if node.parent else "", node.beside)


def describe_record(
    record: type[Record], variants: Variants | None = None, is_tolerant: bool = False
) -> Field:
    """The field for a record class and its variants, derived from their field metadata."""
    if record.recursive_title:
        return _describe_recursive(record)
    members = _members(record, is_tolerant)
    if variants is None:
        return Field("object", members=members, is_tolerant=is_tolerant)
    members[variants.tag] = attrs.evolve(
        members[variants.tag], choices=variants.classes, is_open=variants.is_open
    )
    members_by_tag = {}
    for tag, variant in variants.classes.items():
        own = _members(variant, is_tolerant)
        members_by_tag[tag] = {key: each for key, each in own.items() if key not in members}
    return Field(
        "object",
        members=members,
        variants=members_by_tag,
        chosen_by=variants.tag,
        title=variants.title,
        is_tolerant=is_tolerant,
    )


_RECURSIVE: dict[type[Record], Field] = {}
"""The field of each record class that can contain itself."""


def _describe_recursive(record: type[Record]) -> Field:
    """The field is registered before its members are described, so that they can refer to it."""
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
    """The field for a column's value, or for each of its values if it is a list or a map."""
    key = column.key
    if column.record is not None:
        field = describe_record(column.record, key.variants, is_tolerant)
        return attrs.evolve(field, types="object boolean") if column.takes_boolean else field
    if not column.choices:
        types = column.json_type if key.by_hand is None else key.by_hand
        return Field(types, holds=key.holds, choices=key.suggests, is_open=bool(key.suggests))
    older_spellings = (spelt for word in key.synonyms for spelt in (word, word.upper()))
    return Field(
        "string",
        choices=column.offered,
        also=tuple(older_spellings) if key.refuses_blank else ("", *older_spellings),
        # Exports have operators of their own, and the conditions that use them are false.
        is_open=is_tolerant and key.required,
    )


def walk_fields(
    node: JsonNode, field: Field, offset: int | None
) -> Iterator[tuple[JsonNode, Field]]:
    """Each known node with its field, parents first. An `offset` keeps only the nodes around it."""
    yield node, field
    for child in node.children:
        is_wanted = offset is None or (child.key_span or child).start <= offset <= child.end
        if is_wanted and (inner := field.of(child)):
            yield from walk_fields(child, inner, offset)
