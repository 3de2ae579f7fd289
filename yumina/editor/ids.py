"""Symbols and completion in the JSON strings that hold an id, a path or a part of the game."""

from collections.abc import Iterator
from functools import lru_cache
from typing import cast

from yumina.editor.file_fields import world_in
from yumina.editor.regions import Region
from yumina.editor.words import (
    Completion,
    Symbol,
    complete_path,
    complete_tracks,
    track_symbol,
    variable_symbol,
)
from yumina.files.json_tree import JsonNode
from yumina.files.records import IdKind, columns_of, declared_kind
from yumina.state.paths import parse_path
from yumina.state.schema import Schema
from yumina.syntax.messages import excerpt
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON
from yumina.world.parameters import PATTERNS
from yumina.world.targets import DIRECTIVE, TARGETS, is_target, split_target
from yumina.world.world import World

_LISTS: dict[str, IdKind] = {
    key: declared_kind(column.record)
    for key, column in columns_of(World).items()
    if column.record and declared_kind(column.record)
}
"""The lists of a world whose items have ids."""


@lru_cache(maxsize=1)
def declarations(top: JsonNode) -> dict[tuple[str, str], JsonNode]:
    """By kind and id, the `id` member of the first object that declares it."""
    world = world_in(top)
    ids = (
        (kind, item.get("id")) for key, kind in _LISTS.items() for item in world.get(key).children
    )
    return {
        (kind, id.text): id for kind, id in reversed(list(ids)) if id.form == "string" and id.text
    }


def _split(region: Region, text: str) -> tuple[str | None, int]:
    """What a text holds once any `@` prefix is taken off, and the length of that prefix."""
    if region.holds != "target" or not is_target(text):
        return region.holds, 0
    target, _ = split_target(text) or ("", "")
    if not target.endswith(COMMON.spell("DOT")):
        return None, 0
    return "directive" if target == DIRECTIVE else TARGETS[target].names, len(target)


def _describe(id: JsonNode) -> str:
    name, content = id.beside("name"), excerpt(id.beside("content"))
    return f"`{id.text}`" + f" ({name})" * bool(name) + f"\n\n{content}" * bool(content)


def id_symbols(region: Region, schema: Schema) -> Iterator[Symbol]:
    holds, start = _split(region, region.text)
    node = region.node
    if not (node and node.key == "value" and node.beside("operator") == "contains"):
        yield from _symbols(region, schema, holds, start, region.text[start:])
        return
    for each in PATTERNS.ALTERNATIVE_SEPARATOR.split(region.text):  # in an event's `match`
        yield from _symbols(region, schema, holds, start + each.find(each.strip()), each.strip())
        start += len(each) + 1


def _symbols(
    region: Region, schema: Schema, holds: str | None, start: int, text: str
) -> Iterator[Symbol]:
    if holds in ("variable", "path", "target"):
        resolve = schema.names.resolve if holds == "target" else schema.readable.by_id.get
        root = text if holds == "variable" else parse_path(text, resolve)[0]
        if resolve(root):
            id = schema.names.resolve(root) if holds == "target" else root
            yield variable_symbol(schema, id, Span(start, start + len(root)))
    elif holds == "track":
        yield from filter(None, [track_symbol(schema, text, Span(start, start + len(text)))])
    elif holds and region.node:
        if holds == "directive":  # a directive with no id has its rule's, and a second adds `#2`
            holds, text = "rule", text.partition("#")[0]
        if declared := declarations(region.node.root).get((holds, text)):
            span = Span(start, start + len(text))
            yield Symbol(span, cast(IdKind, holds), _describe(declared), text)


def complete_id(region: Region, before: str, schema: Schema) -> tuple[int, list[Completion]]:
    """How much of the text before the cursor is replaced, and by what."""
    holds, start = _split(region, before)
    *parents, word = parse_path(before) if holds in ("path", "target") else [before[start:]]
    found: list[Completion] = []
    if region.node is None or region.node.key == "id":
        return 0, found
    if holds in ("variable", "path", "target"):
        found += complete_path(schema, parents)
    elif holds == "track":
        found += complete_tracks(schema)
    for kind in set(_LISTS.values()) & {holds} - {"variable", "track"}:
        ids = declarations(region.node.root).items()
        found += (Completion(id, kind, _describe(node)) for (of, id), node in ids if of == kind)
    if holds in ("target", None) and not parents and region.node.key in ("path", "variableId"):
        found += (Completion(target, "keyword") for target in TARGETS)
    return len(word), found
