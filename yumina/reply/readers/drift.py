"""The built-in shapes of shapes.lark: what models write in place of a directive or a patch block.

They are defined as any extension's shapes are. Those that write need a world, and count only where
it declares their variables.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from yumina.reply.builders import members_of
from yumina.reply.cursor import Cursor
from yumina.reply.faults import Malformed, ambiguous_sign
from yumina.reply.grammars import MARKS
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import (
    Clause,
    Directive,
    EffectNode,
    Literal,
    PatchBlock,
    PatchOperation,
    VariablePath,
    clause_source,
    directive_source,
)
from yumina.reply.readers.bracket import as_story_if_enclosed, read_undressed
from yumina.reply.readers.clauses import ClauseReader
from yumina.reply.readers.patch_array import PatchReader
from yumina.reply.readers.shape import Site
from yumina.reply.shapes import Found, Shape
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import walk
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON, grammar_source


def _read_state_object(site: Site) -> Found | None:
    """Read `[state: {"hp": 5}]`, which sets each of its keys."""
    if not site.names:
        return None
    parsed = site.parse("state_body", site.opening.end())
    if parsed is None:
        return None
    [literal], end = parsed
    vocabulary = site.cursor.vocabulary
    members = [(_path_of(key, vocabulary), value) for key, value in members_of(literal)]
    if not any(vocabulary.declares(path.segments) for path, _ in members):
        return None
    for path, value in members:
        signed = None
        if isinstance(value.value, dict):
            signed = vocabulary.signed_member(path.segments, site.source, value.start, value.end)
        elif value.written and vocabulary.syntax.terminals.SIGN.match(value.written):
            signed = value.span
        if signed:
            return Found(end, (), [ambiguous_sign(signed)])
    place: dict[str, Any] = {"start": site.start, "end": end}
    operations = tuple(PatchOperation("replace", path, value, **place) for path, value in members)
    return Found(end, node=PatchBlock(operations, is_drifted=True, **place))


def _path_of(key: Literal, vocabulary: Vocabulary) -> VariablePath:
    """The path that an object's key names. It is split at dots, unless it is a variable's name."""
    text = str(key.value)
    is_path = COMMON.PATH.fullmatch(text) and not vocabulary.declares(vocabulary.resolve((text,)))
    segments = vocabulary.resolve(tuple(COMMON.SEGMENT.findall(text)) if is_path else (text,))
    return VariablePath(segments, start=key.start, end=key.end, root_end=key.end)


def _read_bare_patch(site: Site) -> Found | None:
    """Read a JSON Patch that starts a line, and has no tags around it."""
    # In a stream, `site.opening` waits until the opening is certain.
    if not (site.names and site.cursor.at_line_start(site.start) and site.opening):
        return None
    parsed = site.parse("patch_body", site.start)
    if parsed is None:
        return None
    values, end = parsed
    return _read_patch(site, values[0], end)


def _read_patch(site: Site, array: Literal, end: int) -> Found | None:
    """Read an array as a patch, if each of its items is an object with an `op`."""
    items = array.value
    if not isinstance(items, list) or not all(isinstance(i, dict) and "op" in i for i in items):
        return None
    patch = PatchReader(site.cursor, None, lambda _: (array.end, None))
    patch.read(array.start)
    return _if_declared(site, end, PatchBlock(tuple(patch.operations)), patch.faults)


def _read_fence(site: Site) -> Found | None:
    """Read a code fence that holds a patch, or objects such as `{"hp": "+5"}`."""
    if not (site.names and site.cursor.at_line_start(site.start)):
        return None
    parsed = site.parse("fence_body", site.opening.end())
    if parsed is None:
        return None
    [literal], end = parsed
    objects: list[Any] = literal.value if isinstance(literal.value, list) else [literal.value]
    if not all(isinstance(item, dict) and item for item in objects):
        return None
    if found := _read_patch(site, literal, end):
        return found
    clauses = [_read_action(site, end, *member) for item in objects for member in item.items()]
    directive = Directive(tuple(filter(None, clauses)))
    return _if_declared(site, end, directive) if all(clauses) else None


def _read_action(site: Site, end: int, key: str, action: object) -> Clause | None:
    """The clause for a member such as `"place": "set forest"`, if its value names an operation."""
    vocabulary = site.cursor.vocabulary
    text = directive_source(clause_source("_", str(action)))  # parse it under a dummy path
    try:
        directive = ClauseReader(Cursor(text, vocabulary), len(text)).read(0)
    except Malformed:
        return None
    clause, *others = directive.clauses
    if others or directive.end < len(text) or not (clause.operator and isinstance(action, str)):
        return None
    # The offsets of the operator and the operand are those of the dummy text, so drop them.
    nowhere: dict[str, Any] = {"start": site.start, "end": site.start}
    parts: list[Any] = [attrs.evolve(part, **nowhere) for part in clause.children()[1:]]
    path = _path_of(Literal(key, None, **nowhere), vocabulary)
    return Clause(path, parts[0], parts[1] if clause.operand else None, start=site.start, end=end)


def _if_declared(
    site: Site, end: int, node: EffectNode, faults: Sequence[Diagnostic] = ()
) -> Found | None:
    """The node as a drifted write, if it has paths and the world declares them all."""
    paths = [each.segments for each in walk(node) if isinstance(each, VariablePath)]
    if not paths or not all(map(site.cursor.vocabulary.declares, paths)):
        return None
    return Found(
        end, (), faults, node=attrs.evolve(node, is_drifted=True, start=site.start, end=end)
    )


def _read_dressed(site: Site) -> Found | None:
    """Read a directive whose brackets are escaped or full-width."""
    if not site.names:
        return None
    piece = read_undressed(site.cursor, site.start, site.opening.end())
    if piece is None:
        return None
    piece = as_story_if_enclosed(site.cursor, piece)
    return Found(piece.end, text=piece.text, node=piece.node) if piece.node else None


def _read_wrapper(site: Site) -> Found | None:
    """Drop a tag that a model put around its directives, with a note."""
    end = site.opening.end()
    if site.cursor.is_quoted(site.start, end, or_is_code=True):
        return None
    message = phrase("this tag is not needed, and was dropped")
    note = Diagnostic(codes.NONSTANDARD_DIRECTIVE, message, Span(site.start, end), "note", fix="")
    return Found(end, (), [note])


def _read_no_change(site: Site) -> Found | None:
    """Drop a bracket that only says that nothing changed, if it has a line to itself."""
    cursor = site.cursor
    if not cursor.at_line_start(site.start):
        return None
    end = site.opening.end()
    if cursor.may_grow(end, MARKS.LINE_END):
        cursor.wait(end)
    return Found(end) if MARKS.LINE_END.match(site.source, end) else None


_GRAMMAR = grammar_source("shapes")

DRIFT: tuple[Shape, ...] = tuple(
    Shape(name, opens_with, _GRAMMAR, read, opening=f"{name}_opening")
    for name, opens_with, read in (
        ("wrapper", "<[", _read_wrapper),
        ("no_change", "[", _read_no_change),
        ("state", "[", _read_state_object),
        ("patch", "[", _read_bare_patch),
        ("fence", "`~", _read_fence),
        ("dressed", "\\［", _read_dressed),
    )
)
