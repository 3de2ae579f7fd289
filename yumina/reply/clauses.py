"""Reading the clauses of a directive with the LALR parser."""

import re

import attrs

from yumina.reply.builders import kind_of, unquoted
from yumina.reply.faults import Malformed, malformed, misfit
from yumina.reply.nodes import Clause, Literal, Unquoted, VariablePath
from yumina.reply.operations import SET, Operation
from yumina.reply.scan import Scan
from yumina.reply.verdicts import Form, form_of, is_directive, may_become_path
from yumina.state.effects import Push
from yumina.syntax import limits
from yumina.syntax.diagnostics import too_deep
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete


def operand_kind(clause: Clause) -> str:
    if clause.operand is None:
        return "NOTHING"
    return "TEXT" if isinstance(clause.operand, Unquoted) else kind_of(clause.operand.value)


def form_of_clause(clause: Clause) -> Form:
    return form_of(clause.operator is not None, operand_kind(clause))


def operation_of(clause: Clause, last: Operation | None, table: dict[str, Operation]) -> Operation:
    """A clause with no operator sets its path or, with no path either, repeats the last one."""
    if clause.operator is not None:
        return table[clause.operator.text.lower()]
    return SET if clause.path is not None or last is None else last


class ClauseReader:
    """Reads up to the closing bracket, or raises `Malformed`."""

    def __init__(self, scan: Scan, limit: int, allows_text: bool = True) -> None:
        self._scan = scan
        self._source = scan.source
        self._limit = limit
        self._allows_text = allows_text
        self._syntax = scan.vocabulary.table.syntax
        self._operations = scan.vocabulary.table.by_operator

    def path_node(self, start: int, end: int) -> VariablePath:
        segments = self._scan.vocabulary.target(self._source[start:end]).segments
        return VariablePath(segments, start=start, end=end)

    def read(self, path: VariablePath | None, position: int) -> tuple[tuple[Clause, ...], int]:
        clauses = []
        last: Operation | None = None
        while True:
            if path is not None and len(path.segments) > limits.NESTING:
                raise Malformed(path.end, too_deep(path.span))
            action, position = self._action(position, None if path else last)
            start = action.start if path is None else path.start
            clause = Clause(path, action.operator, action.operand, start=start, end=action.end)
            last = self._check(clause, last)
            clauses.append(clause)
            if self._source[position - 1] == "]":
                return tuple(clauses), position
            head = self._head(position)
            path = self.path_node(*head.span(1)) if head else None
            position = head.end() if head else position

    def _check(self, clause: Clause, last: Operation | None) -> Operation:
        operation = operation_of(clause, last, self._operations)
        kind = operand_kind(clause)
        if (
            clause.path is None
            and clause.operator is None
            and (kind == "TEXT" or not operation.repeats)
        ):
            advice = phrase("give it a path, as in `name: value`, or put the whole value in quotes")
            raise malformed(phrase("this value belongs to no operation"), clause.span, advice)
        if kind not in operation.kinds:
            raise misfit(clause, operation, kind)
        return operation

    def _parse(self, rule: str, position: int, limit: int | None = None) -> tuple[Clause, int]:
        return self._scan.read(self._syntax.grammar, rule, position, limit or self._limit)

    def _head(self, position: int) -> re.Match[str] | None:
        """The `path:` after a comma. In `set 14:30` there is none."""
        try:
            growing = self._scan.growing and self._limit == len(self._source)
            head = self._syntax.head.match(self._source, position, growing)
        except Incomplete:
            if self._allows_text or may_become_path(self._scan, position):
                raise
            return None
        if head is None or head.end() > self._limit:
            return None
        target = self._scan.vocabulary.target(head[1])
        is_operation = self._syntax.operator.match(self._source, position)
        return None if is_operation and not (target.declared or target.well_named) else head

    def _action(self, position: int, last: Operation | None) -> tuple[Clause, int]:
        try:
            action, end = self._literal(position, last)
        except SyntaxFault as literal_fault:
            try:
                if not self._allows_text:
                    raise
                return self._text(position)
            except SyntaxFault as text_fault:
                fault = max(literal_fault, text_fault, key=lambda fault: fault.position)
                raise Malformed(fault.position, fault) from None
        if self._source[end - 1] != "]" and self._may_be_text(action) and not self._is_clause(end):
            try:
                return self._text(position)  # `3, Baker Street`
            except SyntaxFault:
                pass
        return action, end

    def _literal(self, position: int, last: Operation | None) -> tuple[Clause, int]:
        action, end = self._parse("literal_action", position)
        written = action.operand.written if isinstance(action.operand, Literal) else None
        has_separator = written is not None and ("," in written or "，" in written)
        if has_separator and operation_of(action, last, self._operations).effect is Push:
            return self._parse("item_action", position)
        return action, end

    def _may_be_text(self, action: Clause) -> bool:
        operand = action.operand
        return (
            self._allows_text and operand is not None and self._source[operand.start] not in '"“{['
        )

    def _is_clause(self, position: int) -> bool:
        """Whether what follows a literal and a comma stands as a clause by itself."""
        if self._head(position) or self._opens_container(position):
            return True
        first = self._first_part(position)
        return first is not None and form_of_clause(first) != Form.TEXT

    def _text(self, position: int) -> tuple[Clause, int]:
        action, end = self._parse("text_action", position)
        assert action.operand is not None
        operator = action.operator if self._takes_text(action) else None
        start = action.operand.start if operator else action.start
        while self._source[end - 1] != "]" and not self._starts_clause(end):
            _, end = self._parse("more_text", end)
        text = unquoted(self._source[start : end - 1], start)
        if "\n" in text.text or "\r" in text.text:
            advice = phrase("put text of several lines in double quotes")
            raise malformed(phrase("text with no quotes must stay on one line"), text.span, advice)
        return Clause(None, operator, text, start=action.start, end=text.end), end

    def _takes_text(self, action: Clause) -> bool:
        return "TEXT" in operation_of(action, None, self._operations).kinds

    def _starts_clause(self, position: int) -> bool:
        """Whether what follows unquoted text and a comma is a directive's clause."""
        head = self._head(position)
        if head is None:
            return False
        target = self._scan.vocabulary.target(head[1])
        if target.declared:
            return True
        if self._opens_container(head.end()):
            has_operator = self._syntax.operator.match(self._source, head.end()) is not None
            return is_directive(self._scan, target, form_of(has_operator, "OBJECT"))
        first = self._first_part(head.end())
        return first is not None and is_directive(self._scan, target, form_of_clause(first))

    def _opens_container(self, position: int) -> bool:
        return opens_container(self._scan, position, needs_operator=False)

    def _first_part(self, position: int) -> Clause | None:
        """A clause as far as its first comma, which is enough to know its form."""
        try:
            action, _ = self._parse("literal_action", position)
        except SyntaxFault:
            try:
                action, _ = self._parse("text_action", position)
            except SyntaxFault:
                return None
        if operand_kind(action) in operation_of(action, None, self._operations).kinds:
            return action
        is_text = isinstance(action.operand, Unquoted)
        return attrs.evolve(action, operator=None) if is_text else action


def opens_container(scan: Scan, position: int, needs_operator: bool) -> bool:
    syntax = scan.vocabulary.table.syntax
    operator = syntax.operator.match(scan.source, position)
    if operator is None and needs_operator:
        return False
    position = syntax.grammar.skip_space(scan.source, position, len(scan.source))
    starts = syntax.terminals.CONTAINER_START
    return starts.match(scan.source, operator.end() if operator else position) is not None
