"""Describing the fields of a file: for completion, hovers, rename and the JSON Schema."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, get_args, get_origin

import attrs

from yumina.files.json_tree import JsonNode
from yumina.world.targets import Kind as Named

Holds = (
    Literal["template", "injection", "reply", "condition", "formula", "path", "target", "directive"]
    | Named
)
"""The language of a text. A `path` is read and a `target` is written. A kind stands for its id."""


@attrs.frozen(slots=False)
class Field:
    """`types` are JSON Schema's, and none means any value.

    `also` has values that are read but not offered, and an `is_open` field only suggests its
    `choices`. `each` describes the items of an array, or the members that have no fixed key.
    `variants` has more members for each value of the member `chosen_by`. A field with a `title`
    is described once, however many places it has.
    """

    types: str = ""
    help: str = ""
    holds: Holds | Callable[[JsonNode], Holds | None] | None = None
    choices: tuple[str, ...] = attrs.field(default=(), converter=tuple[str, ...])
    also: tuple[str, ...] = ()
    is_open: bool = False
    is_required: bool = False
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
        return self.holds(node) if callable(self.holds) else self.holds


def text(help: str, holds: Any = None, **more: Any) -> Field:
    return Field("string", help, holds, **more)


def choice(help: str, choices: Iterable[str], **more: Any) -> Field:
    return Field("string", help, choices=choices, **more)


def listing(help: str, each: Field, **more: Any) -> Field:
    return Field("array", help, each=each, **more)


def group(help: str, members: Mapping[str, Field], **more: Any) -> Field:
    return Field("object", help, members=members, **more)


def required(field: Field) -> Field:
    return attrs.evolve(field, is_required=True)


def tagged(
    help: str, tag: Field, variants: dict[str, dict[str, Field]], title: str, key: str = "type"
) -> Field:
    """An object whose member `key`, which `tag` describes, chooses among some variants."""
    members = {key: required(attrs.evolve(tag, choices=tuple(variants)))}
    return group(help, members, variants=variants, chosen_by=key, title=title)


_TYPES: dict[object, Field] = {
    str: Field("string"),
    bool: Field("boolean"),
    int: Field("integer"),
    int | float: Field("number"),
    int | float | None: Field("number"),
    tuple[str, ...]: listing("", Field("string")),
}


def record(record_class: type, **described: str | Field) -> dict[str, Field]:
    """The members of a record, typed as it declares them. Each is given its help, or a `Field`."""
    members = {}
    for column in (each for each in attrs.fields(record_class) if each.metadata):
        key, field = column.metadata["key"], _TYPES.get(column.type, Field())
        if get_origin(column.type) is Literal:
            older = (
                spelt for word in column.metadata["synonyms"] for spelt in (word, word.lower())
            )
            field = choice("", get_args(column.type), also=("", *older))
        given = described.pop(key, "")
        members[key] = given if isinstance(given, Field) else attrs.evolve(field, help=given)
    return members


def described(node: JsonNode, field: Field, at: int | None) -> Iterator[tuple[JsonNode, Field]]:
    """Each known node with its field, parents first; or only those on the way to an offset."""
    yield node, field
    for child in node.children:
        is_wanted = at is None or (child.key_span or child).start <= at <= child.end
        if is_wanted and (inner := field.of(child)):
            yield from described(child, inner, at)
