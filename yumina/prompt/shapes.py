"""The guide's words for a value schema: its type, bounds and choices, and those of its members."""

from collections import defaultdict
from collections.abc import Iterator

from yumina.files.values import MISSING
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.messages import phrase, translate

_INDENT = "  "
_ANY_KEY = phrase("any other key")
_EACH_ITEM = phrase("each item")


def facts_of(schema: ValueSchema) -> list[str]:
    """A few words for each limit that a schema puts on a value itself, apart from its type."""
    choices = [choice for choice in schema.enum if choice != ""]  # a blank is only "none yet"
    facts = [" | ".join(map(to_literal, choices))] if choices else []
    for sign, bound in (("≥", schema.minimum), ("≤", schema.maximum)):
        if bound is not None:
            facts.append(f"{sign} {bound}")
    if schema.max_items is not None:
        facts.append(phrase("at most {most} item(s)", most=schema.max_items))
    if schema.other_members is None:
        facts.append(phrase("only these keys"))
    if schema.read_only:
        facts.append(phrase("read-only"))
    return facts


class MemberLines:
    """A writer of indented lists of values' members. A shape that many share is described once."""

    def __init__(self, locale: str) -> None:
        self._locale = locale
        self._described_at: dict[ValueSchema, str] = {}
        """The path at which each shape with members of its own was first described."""

    def of(self, schema: ValueSchema, path: str, depth: int = 1) -> Iterator[str]:
        """A line for each member of the value at `path`, at any depth, indented from `depth`."""
        if not _has_members(schema):
            return
        if schema in self._described_at:
            yield self._line(depth, [phrase("shaped as {path}", path=self._described_at[schema])])
            return
        self._described_at[schema] = path
        for label, key, member, is_required in _members(schema):
            facts = [label]
            if not member.enum:  # a list of choices shows the type
                facts.append(" | ".join(member.types))
            facts += facts_of(member)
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
    """The label, first key and schema of each kind of member, and whether it is required.

    Keys with the same schema are one kind, and share a line.
    """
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
