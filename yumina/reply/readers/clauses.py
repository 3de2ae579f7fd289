"""Parsing a directive's clauses with the LALR parser, into a `Directive` node.

The grammar alone cannot tell whether a comma ends a clause, or a word is an operation. So the
parser asks `ClauseReader` about each such token, and the world's names decide.
"""

import re
from enum import IntEnum
from functools import partial
from typing import Any

from yumina.reply.builders import OPERANDS
from yumina.reply.cursor import Cursor
from yumina.reply.faults import Malformed, ambiguous_sign, check_clauses
from yumina.reply.grammars import ALIAS, BRACKETS, HEADS, OPERATORS, OWN, TEXTS
from yumina.reply.names import Head, Vocabulary
from yumina.reply.nodes import Clause, Directive, Literal, Operand, Operator, Unquoted, VariablePath
from yumina.reply.operations import SET, operand_kind, operation_of
from yumina.snippets.literals import OperandKind, to_literal_node
from yumina.state.effects import Push
from yumina.state.paths import Path
from yumina.syntax.grammar import SyntaxFault, Token
from yumina.syntax.spans import Span


class ClauseForm(IntEnum):
    """What a clause holds, from the least like a directive to the most."""

    TEXT = 0
    LITERAL = 1
    OPERATION_WITH_TEXT = 2
    OPERATION = 3


def form_of(has_operator: bool, kind: OperandKind) -> ClauseForm:
    """The form of a clause that has an operator or none, and this kind of operand."""
    if kind == "TEXT":
        return ClauseForm.OPERATION_WITH_TEXT if has_operator else ClauseForm.TEXT
    return ClauseForm.OPERATION if has_operator else ClauseForm.LITERAL


def form_of_clause(clause: Clause) -> ClauseForm:
    return form_of(clause.operator is not None, operand_kind(clause))


def is_directive(head: Head, form: ClauseForm, vocabulary: Vocabulary) -> bool:
    """Whether a bracket is a directive and not story, by its first clause's head and form."""
    least = ClauseForm.LITERAL if vocabulary.names is None else ClauseForm.OPERATION
    return head.is_declared or (head.is_well_named and form >= least)


class ClauseReader:
    """A reader for one bracket. It stops at `limit`, and tries no terminal in `without`."""

    _is_drifted = False
    _has_joined_a_name = False
    """Whether an undeclared `name:` after a comma was taken as more of an unquoted text."""
    _splits_at_names = False
    """Whether such a name starts a clause. It does in a bracket that has other clauses."""
    _operation = SET
    """The operation of the clause that is being read."""

    def __init__(self, cursor: Cursor, limit: int, without: frozenset[str] = frozenset()) -> None:
        self._cursor = cursor
        self._limit = limit
        self._without = without
        self._vocabulary = cursor.vocabulary
        self._syntax = cursor.vocabulary.syntax

    def read(self, start: int) -> Directive:
        """The directive at `start`. Raises `Malformed` if it does not parse, or makes no sense."""
        try:
            parts, end = self._cursor.read(
                self._syntax.grammar, "directive", start, self._limit, self._without, self._accepts
            )
        except SyntaxFault as fault:
            raise Malformed(fault.position, fault) from None
        if self._has_joined_a_name and len(parts) > 1 and not self._splits_at_names:
            self._splits_at_names = True
            self._operation = SET
            return self.read(start)
        self._is_drifted = self._splits_at_names
        for separator in parts[1::2]:  # clauses and separators alternate
            self._is_drifted |= separator.type in self._syntax.drifted
        clauses = tuple(map(self._clause, parts[::2]))
        if diagnostic := check_clauses(clauses, self._vocabulary.table):
            raise Malformed(end, diagnostic)
        if signed := self._signed_member(clauses):
            raise Malformed(end, ambiguous_sign(signed))
        return Directive(clauses, is_drifted=self._is_drifted, start=start, end=end)

    def _signed_member(self, clauses: tuple[Clause, ...]) -> Span | None:
        """The first ambiguous `+5` inside a container that is an operand."""
        vocabulary, source = self._vocabulary, self._cursor.source
        path: Path = ()
        operation = None
        for clause in clauses:
            if clause.path:
                path = clause.path.segments
            operation = operation_of(clause, operation, vocabulary.table.by_operator)
            operand = clause.operand
            if operand is None or operation.effect is Push:
                continue
            if operand_kind(clause) in ("OBJECT", "ARRAY"):
                signed = vocabulary.signed_member(path, source, operand.start, operand.end)
                if signed:
                    return signed
        return None

    def first_action(self, position: int, without: frozenset[str]) -> ClauseForm:
        """The form of a clause as far as its first separator. Raises `SyntaxFault`."""
        if container := self._syntax.container_start.match(self._cursor.source, position):
            return form_of(container[1] is not None, "OBJECT")
        grammar = self._syntax.grammar
        without = without | (self._syntax.drifted - {"LOOSE_NEXT"})
        try:
            tokens, end = self._cursor.read(
                grammar, "first_action", position, self._limit, without, self._accepts_operand
            )
        except Malformed as fault:
            assert isinstance(fault.cause, SyntaxFault)
            raise fault.cause from None
        is_last = self._cursor.source.startswith(self._syntax.right, end - 1)
        return form_of_clause(self._clause(tokens if is_last else tokens[:-1]))

    def _accepts_operand(self, token: Token, last: Token | None, expected: frozenset[str]) -> bool:
        """The judge for `first_action`, which looks no further ahead than it must."""
        return token.type not in (OWN, "LOOSE_NEXT") or self._accepts(token, last, expected)

    def _accepts(self, token: Token, last: Token | None, expected: frozenset[str]) -> bool:
        """The parser's judge: whether a token that follows `last` counts as its terminal here."""
        match token.type:
            case "OPERATION":
                self._operation = self._vocabulary.table.by_operator[token.text.lower()]
            case "OWN_OPERATION":
                return self._read_operand(token)
            case "GROUPED":
                return self._operation.effect is not Push  # `push 1,200` is two items
            case "LATER_HEAD":
                if self._head_at(token.start) is None:
                    return False
                self._operation = SET
            case "LOOSE_NEXT":
                found = self._head_at(token.end)
                if found is None:
                    return False
                head, _ = found
                return head.is_declared
            case "NEXT" if "MORE_TEXT" in expected and last is not None:
                ends = self._ends_text if last.type in TEXTS else self._ends_literal
                return ends(token.end)
        return True

    def _read_operand(self, word: Token) -> bool:
        """Stretch an operation's word over the operand that its own grammar reads.

        Returns `False` if no operand starts there, so that the word is text, as in `roll call`.
        """
        table, source = self._vocabulary.table, self._cursor.source
        self._operation = operation = table.by_operator[word.text.lower()]
        snippet = self._vocabulary.operand_snippets[word.text.lower()]
        try:
            values, end = self._cursor.read_snippet(snippet, word.end, self._limit)
        except SyntaxFault as fault:
            if fault.after is None and self._syntax.terminals.PATH.match(source, fault.position):
                return False
            raise Malformed(fault.position, fault, snippet.grammar) from None
        operand = self._text(word.end, end - 1)
        spell = partial(table.spell_operand, operation)
        word.end = operand.end
        word.node = Operand(
            tuple(values), spell=spell, start=operand.end - len(operand.text), end=operand.end
        )
        return True

    def _head_at(self, position: int) -> tuple[Head, int] | None:
        """The `path:` after a separator, and where it ends. In `set 14:30` there is none."""
        cursor, syntax = self._cursor, self._syntax
        if self._limit == len(cursor.source):
            first = syntax.grammar.skip_space(cursor.source, position, self._limit)
            if cursor.may_grow(first, syntax.terminals.LATER_HEAD, syntax.terminals.APOSTROPHES):
                cursor.wait(first)
        found = syntax.later_head.match(cursor.source, position, self._limit)
        if found is None:
            return None
        head = self._vocabulary.head(found[1])
        if head is None or head.is_dressed or (head.is_drifted and not head.is_declared):
            return None
        if not head.is_declared and syntax.terminals.APOSTROPHES.match(
            cursor.source, found.start(1)
        ):
            return None
        is_name = head.is_declared or head.is_well_named or not self._is_operator(found)
        return (head, found.end()) if is_name else None

    def _is_operator(self, head: re.Match[str]) -> bool:
        terminals = self._syntax.terminals
        return bool(terminals.OPERATION.match(head[1]) or terminals.SIGN.match(head[1]))

    def _ends_literal(self, position: int) -> bool:
        """Whether the comma before `position` ends a literal. In `3, Baker Street` it does not."""
        return bool(self._head_at(position) or self._action_form_at(position))

    def _ends_text(self, position: int) -> bool:
        """Whether the comma before `position` ends an unquoted text.

        In a bracket of one clause, it does only before what would be a directive by itself.
        """
        found = self._head_at(position)
        if found is None:
            return False
        head, end = found
        if head.is_declared or is_directive(head, self._action_form_at(end), self._vocabulary):
            return True
        if self._syntax.drifts and not BRACKETS.INSIDE_VALUE.match(self._cursor.source, end):
            self._has_joined_a_name = True
            return self._splits_at_names
        return False

    def _action_form_at(self, position: int) -> ClauseForm:
        try:
            return self.first_action(position, frozenset())
        except SyntaxFault:
            return ClauseForm.TEXT

    def _clause(self, tokens: list[Any]) -> Clause:
        """The node for a clause's tokens: perhaps a head, perhaps an operator, and the operand."""
        start = tokens[0].start
        path = None
        if getattr(tokens[0], "type", None) in HEADS:
            head = self._vocabulary.head(tokens[0].text)
            assert head is not None
            path = head.node(start)
            tokens = tokens[1:]
            self._is_drifted |= head.is_drifted
        operator = _operator(tokens[0])
        operand: Any = getattr(tokens[0], "node", None)  # `_read_operand` may have left it there
        if operand is None:
            operand = self._operand(tokens[1:] if operator else tokens)
        if operator and self._is_all_text(tokens[0], operator, operand, path):
            operator = None
            operand = self._text(tokens[0].start, tokens[-1].end)
        if operator and tokens[0].type in self._syntax.drifted:
            self._is_drifted = True
        end = (operand or tokens[0]).end
        return Clause(path, operator, operand, start=start, end=end)

    def _operand(self, tokens: list[Any]) -> Literal | Unquoted | None:
        if not tokens:
            return None
        if isinstance(tokens[0], Literal):
            return tokens[0]
        if tokens[-1].type in TEXTS:
            return self._text(tokens[0].start, tokens[-1].end)
        self._is_drifted |= tokens[0].type in self._syntax.drifted
        return to_literal_node(tokens[0], OPERANDS)

    def _text(self, start: int, end: int) -> Unquoted:
        text = self._cursor.source[start:end]
        return Unquoted(text.strip(), start=start, end=start + len(text.rstrip()))

    def _is_all_text(
        self, token: Token, word: Operator, operand: object, path: VariablePath | None
    ) -> bool:
        """Whether what looks like an operation is only the first word of a text.

        `add some salt` is text, and so is `remove the curse` unless the path holds a container.
        """
        is_text = isinstance(operand, Unquoted)
        if token.type != f"{ALIAS}DELETE":
            operation = self._vocabulary.table.by_operator[word.text.lower()]
            return is_text and "TEXT" not in operation.kinds and token.type in OPERATORS
        default = self._vocabulary.default_at(path.segments) if path else None
        if is_text:
            return not isinstance(default, dict | list)
        return operand is None and isinstance(default, str)


def _operator(token: Token | Literal) -> Operator | None:
    """The node for a token that is an operator. A drifted word gets its standard spelling."""
    if isinstance(token, Literal) or not (token.type in OPERATORS or token.type.startswith(ALIAS)):
        return None
    text = token.text if token.type in OPERATORS else token.type.removeprefix(ALIAS).lower()
    return Operator(text, start=token.start, end=token.start + len(token.text))
