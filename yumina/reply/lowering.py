"""The pass that turns the clauses of a directive into effects."""

from collections.abc import Sequence

from yumina.reply.clauses import operation_of
from yumina.reply.nodes import Clause, Unquoted
from yumina.reply.operations import Operation, make_update
from yumina.reply.vocabulary import Vocabulary
from yumina.state.effects import Effect
from yumina.state.paths import Path
from yumina.state.values import MISSING
from yumina.syntax.diagnostics import Diagnostic, extension_failed
from yumina.syntax.spans import Span


def lower_clauses(
    clauses: Sequence[Clause], whole: Span, vocabulary: Vocabulary, faults: list[Diagnostic]
) -> list[Effect]:
    """A lone clause's effect spans its whole bracket. One of several spans only its clause."""
    effects: list[Effect] = []
    path: Path = ()
    operation: Operation | None = None
    for clause in clauses:
        path = path if clause.path is None else vocabulary.resolve(clause.path.segments)
        operation = operation_of(clause, operation, vocabulary.table.by_operator)
        operand = clause.operand
        if isinstance(operand, Unquoted):
            value, written = operand.text, operand.text
        else:
            value, written = (operand.value, operand.written) if operand else (MISSING, None)  # type: ignore[assignment]
        span = whole if len(clauses) == 1 else clause.span
        try:
            effects.append(
                make_update(operation.effect, path, value, written, span.start, span.end)
            )
        except Exception as error:
            faults.append(extension_failed(operation.word, error, span))
    return effects
