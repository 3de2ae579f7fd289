"""Shapes that real models drift into, registered as any extension's shapes are.

They need a world, and count only where every root in them is declared. Each leaves a note with
the standard spelling.
"""

import re
from collections.abc import Callable, Sequence

from yumina.reply.builders import scalar_member
from yumina.reply.clauses import ClauseReader, form_of_clause
from yumina.reply.faults import Malformed
from yumina.reply.lowering import lower_clauses
from yumina.reply.markup import is_in_backticks
from yumina.reply.nodes import Clause, Literal, Unquoted, VariablePath
from yumina.reply.patch_arrays import PatchReader
from yumina.reply.printing import spell_effects
from yumina.reply.scan import Scan
from yumina.reply.shapes import Found, Shape, Site
from yumina.reply.verdicts import Form
from yumina.state.effects import Effect, Move, Set, Write
from yumina.state.paths import Path
from yumina.state.schema import Names
from yumina.state.values import Value
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import grammar_source
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span

_CODE = "nonstandard-directive"


def _read_placeholder(site: Site, names: Names) -> Found | None:
    return _read_after_path(site, names, allows_colon=True)


def _read_no_colon(site: Site, names: Names) -> Found | None:
    if site.scan.growing and not _may_start_with_variable(site.source[site.start + 1 :], names):
        return None
    return _read_after_path(site, names, allows_colon=False)


def _may_start_with_variable(text: str, names: Names) -> bool:
    words = re.split(r"[.\[\]|｜:：]", text[:200], maxsplit=1)[0].split()
    prefixes = (" ".join(words[:count]) for count in range(1, len(words) + 1))
    return names.may_become(" ".join(words)) or any(map(names.resolve, prefixes))


def _read_after_path(site: Site, names: Names, allows_colon: bool) -> Found | None:
    scan, source = site.scan, site.source
    start, end = site.opening.span(1)
    if scan.vocabulary.target(site.opening[1]).declared:
        separator = site.parse("separator", end)
        if separator and (allows_colon or separator[0][0].value in "|｜"):
            return _read_clauses(site, start, end, separator[1], _is_one_value)
        if source[end - 1 : end + 1] == "] ":
            return _read_clauses(site, start, end, end, _has_literal)
    # A path may hold spaces, so the operation word was read as a part of it.
    operations = scan.vocabulary.table.syntax.terminals.OPERATION
    for word in operations.finditer(source, start + 1, min(end + 1, start + 200)):
        before = word.start() - 1
        if source[before] == " " and scan.vocabulary.target(source[start:before]).declared:
            return _read_clauses(site, start, before, before, _has_literal)
    return None


def _is_one_value(clause: Clause) -> bool:
    """`[hp|80|mp|20]` is a status bar."""
    return not isinstance(clause.operand, Unquoted) or not set(clause.operand.text) & set("|｜")


def _has_literal(clause: Clause) -> bool:
    return clause.operand is not None and form_of_clause(clause) == Form.OPERATION


def _read_clauses(
    site: Site, path_start: int, path_end: int, position: int, fits: Callable[[Clause], bool]
) -> Found | None:
    scan = site.scan
    if site.was_read:
        return None
    reader = ClauseReader(scan, scan.limit_for(site.start))
    try:
        clauses, end = reader.read(reader.path_node(path_start, path_end), position)
    except Malformed as fault:
        site.read_until = fault.reached
        return None
    site.read_until = end
    faults: list[Diagnostic] = []
    effects = lower_clauses(clauses, Span(site.start, end), scan.vocabulary, faults)
    return _recovered(site, end, effects, faults) if fits(clauses[0]) else None


def _read_state_object(site: Site, names: Names) -> Found | None:
    parsed = site.parse("state_body", site.opening.end())
    if parsed is None or not isinstance(parsed[0][0].value, dict):
        return None
    [literal], end = parsed
    paths = {key: _path_of_key(site, key) for key in literal.value}
    if not any(path[0] in names.by_id for path in paths.values()):
        return None
    effects, signs = [], site.scan.vocabulary.table.syntax.terminals.SIGN
    for key, value in literal.value.items():
        member = scalar_member(literal, key)
        if member and member.written and signs.match(member.written):
            message = phrase("this could be a new value or a change, so nothing was applied")
            advice = phrase(
                "write `[{path}: set {n}]` or `[{path}: {n}]`", path=key, n=member.written
            )
            return Found(
                end, (), [Diagnostic("invalid-directive", message, member.span, help=advice)]
            )
        effects.append(Set(paths[key], value, written=member.written if member else None))
    return Found(end, effects, [_note(site, end, effects)])


def _path_of_key(site: Site, key: str) -> Path:
    vocabulary = site.scan.vocabulary
    is_path = vocabulary.table.syntax.terminals.PATH.fullmatch(key)
    is_id = vocabulary.names is not None and vocabulary.names.resolve(key)
    return vocabulary.target(key).path if is_path and not is_id else vocabulary.resolve((key,))


def _read_bare_patch(site: Site, names: Names) -> Found | None:
    if not site.scan.at_line_start(site.start) or not site.opening:
        return None
    parsed = site.parse("patch_body", site.start)
    return _read_patch(site, parsed[0][0], parsed[1]) if parsed else None


def _read_patch(site: Site, array: Literal, end: int) -> Found | None:
    items = array.value
    if not isinstance(items, list) or not all(isinstance(i, dict) and "op" in i for i in items):
        return None
    patch = PatchReader(site.scan, None, lambda _: (array.end, None))
    patch.read(array.start)
    return _recovered(site, end, patch.effects, patch.diagnostics)


def _read_fence(site: Site, names: Names) -> Found | None:
    if not site.scan.at_line_start(site.start):
        return None
    parsed = site.parse("fence_body", site.opening.end())
    if parsed is None:
        return None
    [literal], end = parsed
    objects = literal.value if isinstance(literal.value, list) else [literal.value]
    if not all(isinstance(item, dict) and item for item in objects):
        return None
    if found := _read_patch(site, literal, end):
        return found
    effects: list[Effect] = []
    faults: list[Diagnostic] = []
    for key, action in (member for item in objects for member in item.items()):
        clauses = _read_action(site, _path_of_key(site, key), action)
        if clauses is None:
            return None
        effects += lower_clauses(clauses, Span(site.start, end), site.scan.vocabulary, faults)
    return _recovered(site, end, effects, faults)


def _read_action(site: Site, path: Path, action: Value) -> tuple[Clause, ...] | None:
    """`"set forest"` or `"+5"` as one clause, if it is one with an operation."""
    if not isinstance(action, str):
        return None
    scan = Scan(action + "]", site.scan.vocabulary)
    try:
        clauses, end = ClauseReader(scan, len(scan.source)).read(VariablePath(path), 0)
    except Malformed:
        return None
    is_operation = end == len(scan.source) and len(clauses) == 1 and clauses[0].operator
    return clauses if is_operation else None


def _read_wrapper(site: Site) -> Found | None:
    end = site.opening.end()
    if is_in_backticks(site.scan, site.start, end):
        return None
    message = phrase("this tag is not needed, and was dropped")
    return Found(end, (), [Diagnostic(_CODE, message, Span(site.start, end), "note", fix="")])


def _recovered(
    site: Site, end: int, effects: Sequence[Effect], faults: list[Diagnostic]
) -> Found | None:
    """The effects, if there are some and the world declares all their roots."""
    roots = {effect.path[0] for effect in effects if isinstance(effect, Write)}
    roots |= {effect.source[0] for effect in effects if isinstance(effect, Move)}
    if not roots or site.names is None or not roots <= site.names.by_id.keys():
        return None
    return Found(end, effects, [_note(site, end, effects), *faults])


def _note(site: Site, end: int, effects: Sequence[Effect]) -> Diagnostic:
    span = Span(site.start, end)
    message = phrase("this is not the documented form, but was understood")
    try:
        spelling = " ".join(spell_effects(effects, site.scan.vocabulary.table))
    except ValueError:
        return Diagnostic(_CODE, message, span, "note")
    advice = phrase("the standard spelling is `{spelling}`", spelling=spelling)
    return Diagnostic(_CODE, message, span, "note", advice, fix=spelling)


class _WithWorld:
    def __init__(self, read: Callable[[Site, Names], Found | None]) -> None:
        self._read = read

    def __call__(self, site: Site) -> Found | None:
        return None if site.names is None else self._read(site, site.names)


_GRAMMAR = grammar_source("drift")

DRIFT: tuple[Shape, ...] = (
    Shape("wrapper tag", "<[", _GRAMMAR, _read_wrapper, opening="wrapper_opening"),
    *(
        Shape(name, opens_with, _GRAMMAR, _WithWorld(read), opening=f"{name}_opening")
        for name, opens_with, read in (
            ("placeholder", "[", _read_placeholder),
            ("state", "[", _read_state_object),
            ("patch", "[", _read_bare_patch),
            ("no_colon", "[", _read_no_colon),
            ("fence", "`~", _read_fence),
        )
    ),
)
