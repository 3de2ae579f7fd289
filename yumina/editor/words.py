"""`Symbol` and `Completion`, and the ways to make them that every language's support shares."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from yumina.files.values import MISSING, Missing, Value
from yumina.prompt.shapes import facts_of
from yumina.snippets.snippet import Snippet
from yumina.state.declarations import Track, Variable
from yumina.state.paths import Path, member
from yumina.state.schema import Schema
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON

Kind = Literal[
    "comment", "keyword", "macro", "function", "variable", "property", "string", "number",
    "operator", "parameter", "track", "entry", "rule", "worldbook", "skeleton",
]  # fmt: skip
"""What a symbol or a completion is."""


_VARIABLE_TYPES = {
    "number": phrase("number"),
    "string": phrase("string"),
    "boolean": phrase("boolean"),
    "json": "json",
}


class Symbol(NamedTuple):
    """A word of a text: where it is, what it is, and the help that a hover shows.

    `declared` is the id of the thing that the word names, if the world declares that thing.
    """

    span: Span
    kind: Kind
    help: str | None = None
    declared: str | None = None


class Completion(NamedTuple):
    """A text that may be typed at a cursor.

    `label` is what a list shows in place of a `text` that is too long for one.
    """

    text: str
    kind: Kind
    help: str = ""
    label: str = ""


def _describe_variable(variable: Variable) -> str:
    """A variable's help: its id, name, type, range, default and description."""
    low, high = ("…" if end is None else str(end) for end in (variable.minimum, variable.maximum))
    limits = "" if low == high == "…" else phrase(" from {low} to {high}", low=low, high=high)
    if choices := variable.model_schema.enum:
        limits = f" ({' | '.join(map(to_literal, choices))})"
    text = phrase(
        "`{id}` ({name}): {type}{range}, starting at `{default}`",
        id=variable.id,
        name=variable.name,
        type=_VARIABLE_TYPES[variable.type],
        range=limits,
        default=excerpt(to_literal(variable.default)),
    )
    access = "" if variable.is_writable else phrase(". A reply may not change it")
    return phrase(
        "{summary}{access}\n\n{description}",
        summary=text,
        access=access,
        description=variable.description,
    )


def variable_symbol(schema: Schema | None, id: str | None, span: Span) -> Symbol:
    """The symbol of a variable. `id` is `None` if the world does not declare it."""
    if id is None or schema is None:
        return Symbol(span, "variable")
    return Symbol(span, "variable", _describe_variable(schema.readable.by_id[id]), id)


def _describe_track(track: Track) -> str:
    return f"`{track.id}` ({track.name}): {track.type}"


def track_symbol(schema: Schema | None, id: object, span: Span) -> Symbol | None:
    """The symbol of an audio track, or `None` if the world declares no track with this id."""
    track = schema.tracks_by_id.get(id) if schema and isinstance(id, str) else None
    return Symbol(span, "track", _describe_track(track), track.id) if track else None


def complete_tracks(schema: Schema) -> Iterator[Completion]:
    return (Completion(track.id, "track", _describe_track(track)) for track in schema.tracks)


def inside_quotes(source: str, span: Span) -> Span:
    """A span without its quotes, if it is a quoted string."""
    is_quoted = COMMON.STRING.fullmatch(source, span.start, span.end)
    return Span(span.start + 1, span.end - 1) if is_quoted else span


def complete_path(
    schema: Schema, parents: list[str], writable_only: bool = False
) -> Iterator[Completion]:
    """The keys under the path `parents`, or the variables if that path is empty.

    The keys come from the variable's default and its value schema. `writable_only` leaves out what
    a reply may not change.
    """
    names = schema.names if writable_only else schema.readable
    if not parents:
        variables = (names.writable if writable_only else names.by_id).values()
        yield from (Completion(each.id, "variable", _describe_variable(each)) for each in variables)
    elif root := names.resolve(parents[0]):
        default: Value | Missing = names.by_id[root].default
        for key in parents[1:]:
            default = member(default, key)
        value_schema = names.by_id[root].value_schema.at(parents[1:]) or ANYTHING
        default_members = default if isinstance(default, dict) else {}
        for key in dict.fromkeys([*default_members, *value_schema.properties]):
            inner = value_schema.member(key) or ANYTHING
            if not (writable_only and (inner.read_only or value_schema.read_only)):
                yield Completion(
                    key, "property", _describe_member(inner, default_members.get(key, MISSING))
                )


def _describe_member(schema: ValueSchema, default: Value | Missing) -> str:
    facts = [] if default is MISSING else [f"`{excerpt(to_literal(default))}`"]
    facts += filter(None, [" | ".join(schema.types), *facts_of(schema)])
    return f"{', '.join(facts)}\n\n{schema.description}".strip()


def complete_choices(schema: Schema, path: Path) -> Iterator[Completion]:
    """The values that a reply may give a path or its items, if its value schema lists them."""
    variable = schema.names.by_id.get(path[0])
    value_schema = variable.model_schema.at(path[1:]) if variable else None
    if value_schema:
        for choice in value_schema.enum or value_schema.item.enum:
            yield Completion(to_literal(choice), "string")


def complete_keywords(snippet: Snippet, expected: Iterable[str]) -> Iterator[Completion]:
    """The fixed words among the `expected` terminals of an extension's grammar."""
    words = (snippet.fixed_text(name) or "" for name in expected)
    return (Completion(word, "keyword") for word in words if word.isalpha() and len(word) > 1)
