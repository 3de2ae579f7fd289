"""What the editor support of every language shares: kinds of words, variables and tracks."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from yumina.files.values import Missing, Value
from yumina.snippets.snippet import Snippet
from yumina.state.declarations import Track, Variable
from yumina.state.paths import member
from yumina.state.schema import Schema
from yumina.state.values import to_literal
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON

Kind = Literal[
    "comment", "keyword", "macro", "function", "variable", "property", "string", "number",
    "operator", "parameter", "track", "entry", "rule", "worldbook",
]  # fmt: skip


class Symbol(NamedTuple):
    """`declared` is the id of what it names, if the world declares that."""

    span: Span
    kind: Kind
    help: str | None = None
    declared: str | None = None


class Completion(NamedTuple):
    text: str
    kind: Kind
    help: str = ""


def describe_variable(variable: Variable) -> str:
    low, high = ("…" if end is None else str(end) for end in (variable.minimum, variable.maximum))
    text = phrase(
        "`{id}` ({name}): {type}{range}, starting at `{default}`",
        id=variable.id,
        name=variable.name,
        type=variable.type,
        range="" if low == high == "…" else phrase(" from {low} to {high}", low=low, high=high),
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
        for key, value in holder.items() if isinstance(holder, dict) else ():
            yield Completion(key, "property", f"`{excerpt(to_literal(value))}`")


def complete_keywords(snippet: Snippet, expected: Iterable[str]) -> Iterator[Completion]:
    """The words among some terminals of an extension's grammar."""
    words = (snippet.fixed_text(name) or "" for name in expected)
    return (Completion(word, "keyword") for word in words if word.isalpha() and len(word) > 1)
