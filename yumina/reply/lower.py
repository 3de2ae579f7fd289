"""Lowering: the pass that turns a reply's nodes into effects, whatever their spelling was.

It also runs an extension's passes. The fast routes make no nodes, but share some helpers here.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from yumina.files.values import MISSING, Missing, Value
from yumina.reply import nodes
from yumina.reply.faults import check_clauses
from yumina.reply.lint import lint_unquoted
from yumina.reply.names import Vocabulary
from yumina.reply.operations import Operation, maker_of, operation_of
from yumina.reply.printer import print_effect, spell_effects
from yumina.reply.tags import NamedSyntax
from yumina.state.effects import (
    Add,
    Delete,
    Effect,
    Insert,
    Move,
    Push,
    Remove,
    Set,
    Subtract,
    Write,
)
from yumina.state.paths import Path
from yumina.state.refusals import Refusal
from yumina.state.values import is_number
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, extension_failed
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.passes import Pass, run_passes
from yumina.syntax.spans import Span

_UNDERSTOOD = phrase("this is not the documented form, but was understood")
_PATCH_EFFECTS = {"delta": Add, "replace": Set, "insert": Insert, "add": Insert, "remove": Remove}
_PATCH_MAKERS = {op: maker_of(effect_class) for op, effect_class in _PATCH_EFFECTS.items()}
_MAKE_SUBTRACT = maker_of(Subtract)
_MAKE_DELETE = maker_of(Delete)


def lower(
    node: Node, vocabulary: Vocabulary, effects: list[Effect], faults: list[Diagnostic]
) -> None:
    """Append what one piece of a reply asks for to `effects`, and what is wrong to `faults`."""
    if not isinstance(node, nodes.EffectNode):
        return
    made: list[Effect] = []
    writes = _writes_in(node)
    if vocabulary.table.passes:
        writes = [each for write in writes for each in _as_visible_writes(write, vocabulary)]
    for write in writes:
        if not vocabulary.table.passes:
            made += _lower_write(write, vocabulary, faults)
            continue
        passes = [each for each in vocabulary.table.passes if _concerns(each, write)]
        changed = run_passes(passes, write, faults, may_lose_parts=False)
        try:
            if changed:
                made += _lower_write(changed, vocabulary, faults)
        except Exception as error:  # a pass has left a tree that makes no sense
            faults.append(extension_failed(passes[-1].__name__, error, write.span))
    effects += made
    if node.is_drifted and made:
        faults.append(drift_note(made, node.start, node.end, vocabulary))


def _writes_in(node: nodes.EffectNode) -> Sequence[Node]:
    """The parts of a piece that apply or fail by themselves."""
    if isinstance(node, nodes.PatchBlock):
        return node.operations
    if isinstance(node, nodes.Members):
        return node.writes
    return node.effects if isinstance(node, nodes.Shaped) else [node]


def _as_visible_writes(write: Node, vocabulary: Vocabulary) -> Sequence[Node]:
    """The write, as the nodes that an extension's passes should see.

    A tag that makes writes from plain words has no path to show, so its effects stand in for it.
    """
    if not isinstance(write, nodes.BracketTag) or nodes.VariablePath in map(type, write.arguments):
        return [write]
    made = _lower_tag(write, vocabulary, [])
    if not any(isinstance(each, Write) for each in made):
        return [write]
    return [nodes.GivenEffect.of(each, write.start, write.end) for each in made]


def _concerns(pass_class: type[Pass], write: Node) -> bool:
    """Whether a pass asks to see this write."""
    roots = (node.segments[0] for node in walk(write) if isinstance(node, nodes.VariablePath))
    return pass_class.variables is None or any(root in pass_class.variables for root in roots)


def _lower_write(node: Node, vocabulary: Vocabulary, faults: list[Diagnostic]) -> list[Effect]:
    match node:
        case nodes.Directive():
            return _lower_directive(node, vocabulary, faults)
        case nodes.PatchOperation():
            return [_lower_operation(node, vocabulary, faults)]
        case nodes.BracketTag():
            return _lower_tag(node, vocabulary, faults)
        case nodes.GivenEffect():
            return [_lower_given(node, vocabulary)]
    raise TypeError(f"a {type(node).__name__} is no write")


def _lower_directive(
    directive: nodes.Directive, vocabulary: Vocabulary, faults: list[Diagnostic]
) -> list[Effect]:
    """One effect for each clause. It spans its clause, or the whole bracket if it is alone."""
    if fault := check_clauses(directive.clauses, vocabulary.table):
        faults.append(fault)
        return []
    effects: list[Effect] = []
    path: Path = ()
    operation: Operation | None = None
    for clause in directive.clauses:
        if clause.path is not None:
            path = vocabulary.resolve(clause.path.segments)
        operation = operation_of(clause, operation, vocabulary.table.by_operator)
        operand = clause.operand
        span = clause.span if len(directive.clauses) > 1 else directive.span
        if isinstance(operand, nodes.Unquoted):
            warning = lint_unquoted(operand, path, operation.effect is Push, vocabulary)
            if warning:
                faults.append(warning)
        value, written = (operand.value, operand.written) if operand else (MISSING, None)
        try:
            effects.append(maker_of(operation.effect)(path, value, written, span.start, span.end))
        except Exception as error:
            faults.append(extension_failed(operation.word, error, span))
    return effects


def _lower_tag(
    node: nodes.BracketTag, vocabulary: Vocabulary, faults: list[Diagnostic]
) -> list[Effect]:
    try:
        form: NamedSyntax
        if type(node) is nodes.BracketTag:
            form = vocabulary.table.tags_by_name[node.name.casefold()]
        else:
            form = vocabulary.table.statements_by_name[node.name]
        return form.make(node.values, node.start, node.end)
    except Refusal as refusal:
        faults.append(refusal.at(node.span))
    except Exception as error:
        faults.append(extension_failed(node.name, error, node.span))
    return []


def _lower_given(node: nodes.GivenEffect, vocabulary: Vocabulary) -> Effect:
    """The node's effect, with any path or value that a pass has changed."""
    paths = {"path": node.path, "source": node.source}
    changed: dict[str, Any] = {
        name: vocabulary.resolve(path.segments)
        for name, path in paths.items()
        if path is not None and path.segments != getattr(node.effect, name)
    }
    if node.value is not None and node.value.value is not getattr(node.effect, "value", None):
        changed |= {"value": node.value.value, "written": None}
    return attrs.evolve(node.effect, **changed) if changed else node.effect


def _lower_operation(
    node: nodes.PatchOperation, vocabulary: Vocabulary, faults: list[Diagnostic]
) -> Effect:
    path = vocabulary.resolve(node.path.segments)
    source = vocabulary.resolve(node.source.segments) if node.source else None
    value, written = (node.value.value, node.value.written) if node.value else (MISSING, None)
    if node.op == "delta" or not keeps_spelling(path, value, vocabulary):
        written = None
    effect = patch_effect(node.op, path, source, value, written, node.start, node.end)
    if replaces_a_number(node.op, path, vocabulary):
        message = phrase("`{op}` replaces a number, and does not add to it", op=node.op)
        advice = phrase("write `delta` for a change, or `replace` for a new value")
        faults.append(Diagnostic(codes.INVALID_PATCH, message, node.span, "warning", advice))
    if node.is_drifted:
        plain = attrs.evolve(node, value=nodes.Literal(node.value.value) if node.value else None)
        faults.append(_spelling_note(node.span, plain.to_source(), is_fix=False))
    return effect


def patch_effect(
    op: str,
    path: Path,
    source: Path | None,
    value: Value | Missing,
    written: str | None,
    start: int,
    end: int,
) -> Effect:
    """The effect of one patch operation. `source` is the `from` of a `move`."""
    if source is not None:
        return Move(path, source, start=start, end=end)
    if op == "delta" and is_number(value) and value < 0:
        return _MAKE_SUBTRACT(path, -value, None, start, end)
    make = _MAKE_DELETE if value is MISSING else _PATCH_MAKERS[op]
    return make(path, value, written, start, end)


def replaces_a_number(op: str, path: Path, vocabulary: Vocabulary) -> bool:
    """Whether this is JSON Patch's `add` on a number, which a model may have meant as `delta`."""
    return op == "add" and is_number(vocabulary.default_at(path))


def keeps_spelling(path: Path, value: Value | Missing, vocabulary: Vocabulary) -> bool:
    """Whether a patch's scalar goes to a string variable, which takes `3.50` as it was written."""
    if len(path) > 1 or type(value) not in (int, float, bool) or vocabulary.names is None:
        return False
    variable = vocabulary.names.by_id.get(path[0])
    return variable is not None and variable.type == "string"


def drift_note(
    effects: Sequence[Effect], start: int, end: int, vocabulary: Vocabulary
) -> Diagnostic:
    """The note for a drifted write, with the standard spelling of its effects as the fix."""
    table = vocabulary.table
    try:
        if len(effects) > 1:
            spelling = " ".join(spell_effects(effects, table))
        else:
            spelling = print_effect(effects[0], table)
    except ValueError:
        return _spelling_note(Span(start, end), None)
    return _spelling_note(Span(start, end), spelling)


def _spelling_note(span: Span, spelling: str | None, is_fix: bool = True) -> Diagnostic:
    advice = None
    if spelling:
        advice = phrase("the standard spelling is `{spelling}`", spelling=spelling)
    fix = spelling if is_fix else None
    return Diagnostic(codes.NONSTANDARD_DIRECTIVE, _UNDERSTOOD, span, "note", advice, fix=fix)
