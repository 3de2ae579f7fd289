"""What the editor support of every language shares: kinds of words, variables and tracks."""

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


_VARIABLE_TYPES = {
    "number": phrase("number"),
    "string": phrase("string"),
    "boolean": phrase("boolean"),
    "json": "json",
}


class Symbol(NamedTuple):
    """`declared` is the id of what it names, if the world declares that."""

    span: Span
    kind: Kind
    help: str | None = None
    declared: str | None = None


class Completion(NamedTuple):
    """`label` is what a list shows in place of a `text` that is too long for one."""

    text: str
    kind: Kind
    help: str = ""
    label: str = ""


def describe_variable(variable: Variable) -> str:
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
    return Symbol(span, "variable", describe_variable(schema.readable.by_id[id]), id)


def describe_track(track: Track) -> str:
    return f"`{track.id}` ({track.name}): {track.type}"


def track_symbol(schema: Schema | None, id: object, span: Span) -> Symbol | None:
    track = schema.tracks_by_id.get(id) if schema and isinstance(id, str) else None
    return Symbol(span, "track", describe_track(track), track.id) if track else None


def complete_tracks(schema: Schema) -> Iterator[Completion]:
    return (Completion(track.id, "track", describe_track(track)) for track in schema.tracks)


def inside_quotes(source: str, span: Span) -> Span:
    is_quoted = COMMON.STRING.fullmatch(source, span.start, span.end)
    return Span(span.start + 1, span.end - 1) if is_quoted else span


def complete_path(
    schema: Schema, parents: list[str], writable_only: bool = False
) -> Iterator[Completion]:
    """The keys under the path `parents`, or the variables if it is empty."""
    names = schema.names if writable_only else schema.readable
    if not parents:
        variables = (names.writable if writable_only else names.by_id).values()
        yield from (Completion(v.id, "variable", describe_variable(v)) for v in variables)
    elif root := names.resolve(parents[0]):
        holder: Value | Missing = names.by_id[root].default
        for key in parents[1:]:
            holder = member(holder, key)
        shape = names.by_id[root].value_schema.at(parents[1:]) or ANYTHING
        held = holder if isinstance(holder, dict) else {}
        for key in dict.fromkeys([*held, *shape.properties]):
            inner = shape.member(key) or ANYTHING
            if not (writable_only and (inner.read_only or shape.read_only)):
                yield Completion(key, "property", _describe_member(inner, held.get(key, MISSING)))


def _describe_member(schema: ValueSchema, default: Value | Missing) -> str:
    facts = [] if default is MISSING else [f"`{excerpt(to_literal(default))}`"]
    facts += filter(None, [" | ".join(schema.types), *facts_of(schema)])
    return f"{', '.join(facts)}\n\n{schema.description}".strip()


def complete_choices(schema: Schema, path: Path) -> Iterator[Completion]:
    """The values that a reply may give a path, if it has few."""
    variable = schema.names.by_id.get(path[0])
    shape = variable.model_schema.at(path[1:]) if variable else None
    for choice in shape.enum or shape.item.enum if shape else ():
        yield Completion(to_literal(choice), "string")


def complete_keywords(snippet: Snippet, expected: Iterable[str]) -> Iterator[Completion]:
    """The words among some terminals of an extension's grammar."""
    words = (snippet.fixed_text(name) or "" for name in expected)
    return (Completion(word, "keyword") for word in words if word.isalpha() and len(word) > 1)
