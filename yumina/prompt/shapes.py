"""Telling the model what a value may be: its type, bounds and choices, and those of its members."""

from collections import defaultdict
from collections.abc import Iterator

from yumina.files.values import MISSING
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.messages import phrase, translate

_INDENT = "  "
_ANY_KEY, _EACH_ITEM = phrase("any other key"), phrase("each item")


def facts_of(schema: ValueSchema) -> list[str]:
    """What a schema says of a value itself, apart from its type. Each is a few words."""
    choices = [choice for choice in schema.enum if choice != ""]  # a blank is only "none yet"
    facts = [" | ".join(map(to_literal, choices))] if choices else []
    for sign, bound in (("≥", schema.minimum), ("≤", schema.maximum)):
        if bound is not None:
            facts.append(f"{sign} {bound}")
    if schema.max_items is not None:
        facts.append(phrase("at most {most} item(s)", most=schema.max_items))
    if schema.other_members is None:
        facts.append(phrase("only these keys"))
    return [*facts, phrase("read-only")] if schema.read_only else facts


class MemberLines:
    """An indented list of the members of values. A shape that many share is told once."""

    def __init__(self, locale: str) -> None:
        self._locale = locale
        self._told: dict[ValueSchema, str] = {}
        """The path at which each shape with members of its own was told."""

    def of(self, schema: ValueSchema, path: str, depth: int = 1) -> Iterator[str]:
        if not _has_members(schema):
            return
        if schema in self._told:
            yield self._line(depth, [phrase("shaped as {path}", path=self._told[schema])])
            return
        self._told[schema] = path
        for label, key, member, is_required in _members(schema):
            facts = [label, *([] if member.enum else [" | ".join(member.types)]), *facts_of(member)]
            if is_required and member.default is MISSING:
                facts.append(phrase("required"))
            yield self._line(depth, facts, member.description)
            yield from self.of(member, f"{path}.{key}", depth + 1)

    def _line(self, depth: int, facts: list[str], description: str = "") -> str:
        said = ", ".join(translate(fact, self._locale) for fact in facts if fact)
        about = " ".join(description.split())
        return f"{_INDENT * depth}- {said}" + (f". {about}" if about else "")


def _has_members(schema: ValueSchema) -> bool:
    return next(_members(schema), None) is not None


def _members(schema: ValueSchema) -> Iterator[tuple[str, str, ValueSchema, bool]]:
    """The label, first key and schema of each kind of member, and whether it is required."""
    alike: dict[tuple[ValueSchema, bool], list[str]] = defaultdict(list)
    for key in dict.fromkeys([*schema.properties, *schema.required]):
        alike[schema.member(key) or ANYTHING, key in schema.required].append(key)
    for (member, is_required), keys in alike.items():
        yield " / ".join(keys), keys[0], member, is_required
    if isinstance(schema.additional_properties, ValueSchema):
        label = _ANY_KEY if schema.properties else phrase("each key")
        yield label, "*", schema.additional_properties, False
    if schema.items is not None:
        yield _EACH_ITEM, "*", schema.items, False
