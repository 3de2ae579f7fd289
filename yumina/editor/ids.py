"""Symbols and completion in the JSON strings of a world that refer to something by id.

Such a string holds an id, a variable's path, or a target: a path or an `@` part of the game.
"""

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

_ID_KINDS: dict[str, IdKind] = {
    key: declared_kind(column.record)
    for key, column in columns_of(World).items()
    if column.record and declared_kind(column.record)
}
"""For each list of a world whose items have ids, its JSON key and the kind of those ids."""


@lru_cache(maxsize=1)
def declarations(top: JsonNode) -> dict[tuple[str, str], JsonNode]:
    """By kind and id, the `id` member of the first object that declares it in a world file."""
    world = world_in(top)
    id_nodes = [
        (kind, item.get("id"))
        for key, kind in _ID_KINDS.items()
        for item in world.get(key).children
    ]
    return {
        (kind, node.text): node
        for kind, node in reversed(id_nodes)  # so that the first declaration wins
        if node.form == "string" and node.text
    }


def _split_prefix(region: Region, text: str) -> tuple[str | None, int]:
    """What a text holds once any `@` prefix is taken off, and the length of that prefix."""
    if region.holds != "target" or not is_target(text):
        return region.holds, 0
    prefix, _ = split_target(text) or ("", "")
    if not prefix.endswith(COMMON.spell("DOT")):  # no id follows it
        return None, 0
    holds = "directive" if prefix == DIRECTIVE else TARGETS[prefix].names
    return holds, len(prefix)


def _describe(id_node: JsonNode) -> str:
    """The help for a declaration: its id, its name and the start of its content."""
    text = f"`{id_node.text}`"
    if name := id_node.beside("name"):
        text += f" ({name})"
    if content := excerpt(id_node.beside("content")):
        text += f"\n\n{content}"
    return text


def id_symbols(region: Region, schema: Schema) -> Iterator[Symbol]:
    """A symbol for each declared thing that a region names."""
    holds, start = _split_prefix(region, region.text)
    node = region.node
    # In an event's `match`, the value of a `contains` test may list several ids.
    has_alternatives = node and node.key == "value" and node.beside("operator") == "contains"
    if not has_alternatives:
        yield from _symbols_of_id(region, schema, holds, start, region.text[start:])
        return
    for alternative in PATTERNS.ALTERNATIVE_SEPARATOR.split(region.text):
        id = alternative.strip()
        yield from _symbols_of_id(region, schema, holds, start + alternative.find(id), id)
        start += len(alternative) + 1


def _symbols_of_id(
    region: Region, schema: Schema, holds: str | None, start: int, text: str
) -> Iterator[Symbol]:
    """The symbol for `text`, which is at `start` in its region, if the world declares it."""
    if holds in ("variable", "path", "target"):
        resolve = schema.names.resolve if holds == "target" else schema.readable.by_id.get
        root = text if holds == "variable" else parse_path(text, resolve)[0]
        if resolve(root):
            id = schema.names.resolve(root) if holds == "target" else root
            yield variable_symbol(schema, id, Span(start, start + len(root)))
    elif holds == "track":
        if track := track_symbol(schema, text, Span(start, start + len(text))):
            yield track
    elif holds and region.node:
        if holds == "directive":  # a directive with no id has its rule's, and a second adds `#2`
            holds, text = "rule", text.partition("#")[0]
        if declared := declarations(region.node.root).get((holds, text)):
            span = Span(start, start + len(text))
            yield Symbol(span, cast(IdKind, holds), _describe(declared), text)


def complete_id(region: Region, before: str, schema: Schema) -> tuple[int, list[Completion]]:
    """How many characters to replace at the end of `before`, and the completions for them."""
    if region.node is None or region.node.key == "id":  # an `id` declares, and does not refer
        return 0, []
    holds, start = _split_prefix(region, before)
    if holds in ("path", "target"):
        *parents, word = parse_path(before)
    else:
        parents, word = [], before[start:]
    found: list[Completion] = []
    if holds in ("variable", "path", "target"):
        found += complete_path(schema, parents)
    elif holds == "track":
        found += complete_tracks(schema)
    elif holds in _ID_KINDS.values():
        for (kind, id), node in declarations(region.node.root).items():
            if kind == holds:
                found.append(Completion(id, cast(IdKind, kind), _describe(node)))
    if holds in ("target", None) and not parents and region.node.key in ("path", "variableId"):
        found += (Completion(target, "keyword") for target in TARGETS)
    return len(word), found
