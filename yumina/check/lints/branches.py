"""The tests of a template that cannot hold, and the branches that cannot be reached."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress

from yumina.check.lints import logic
from yumina.check.lints.logic import Atom, Claim, Facts, Group, Interval, Negation
from yumina.check.lints.reads import schema_read, variable_read
from yumina.files.values import MISSING, Missing, Value
from yumina.state.schema import Names
from yumina.state.values import is_number, to_literal
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.template import expression_nodes as nodes
from yumina.template.compile import Template
from yumina.template.functions import STANDARD_FUNCTIONS
from yumina.template.macros import STANDARD_MACROS, read_dice
from yumina.template.nodes import Body, Branch, Broken, If, MacroCall, Text, When
from yumina.template.render_nodes import Application, Expansion, Read
from yumina.template.table import Unfit

_WITH_MORE_TESTS = frozenset({nodes.Logic, nodes.Conditional, MacroCall})
_PLAIN = frozenset({Text, Read})
_LONGEST_NAME = 80
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!=", "in": "contains"}


def never_taken(template: Template, names: Names) -> list[Diagnostic]:
    if not names.by_id:  # with no bounds, one test of one thing is never at fault
        kinds = [type(node) for node in walk(template.tree)]
        if kinds.count(Branch) < 2 and _WITH_MORE_TESTS.isdisjoint(kinds):
            return []
    return _Branches(template, names).found


class _Branches:
    def __init__(self, template: Template, names: Names) -> None:
        self._source, self._names, self._facts = template.source, names, Facts()
        self._keys: dict[int, int] = {}
        self._shapes: dict[Hashable, int] = {}
        self.found: list[Diagnostic] = []
        self._visit(template.resolved)

    def _visit(self, node: Node) -> None:
        if isinstance(node, Body):
            for child in node.nodes:
                if type(child) not in _PLAIN:
                    self._visit(child)
        elif isinstance(node, If | When):
            self._chain(node.branches, getattr(node, "subject", None))
        elif isinstance(node, nodes.Conditional):
            then, otherwise = Body((node.then,)), Body((node.otherwise,), start=node.otherwise.end)
            last = Branch(None, otherwise, start=node.otherwise.start)
            self._chain((Branch(node.test, then), last), None)
        elif isinstance(node, nodes.Comparison | nodes.Logic):
            self._claim(node)
        else:
            for child in node.children():
                self._visit(child)

    def _chain(self, branches: Sequence[Branch], subject: Node | None) -> None:
        facts, is_open = self._facts, True
        before_all = facts.mark()
        is_alone = len(branches) == 1 and not before_all
        for branch in branches:
            test, body, before = branch.test, branch.body, facts.mark()
            if isinstance(test, Broken):
                self._visit(body)
                continue
            claim = self._branch_claim(test, subject) if test else Group(True, ())
            if is_alone and _PLAIN.issuperset(map(type, body.nodes)):
                break
            if is_open and facts.assume(claim, True):
                self._visit(body)
            else:
                span = test.span if test else Span(branch.start, body.start)
                self.found.append(_unreachable(span, is_first=branch is branches[0]))
            facts.undo(before)
            is_open = is_open and branch is not branches[-1] and facts.assume(claim, False)
        facts.undo(before_all)

    def _branch_claim(self, test: Node, subject: Node | None) -> Claim:
        if subject and isinstance(test, nodes.CaseComparison):
            return self._compare(subject, test.operator, test.right, test)
        if subject and isinstance(test, nodes.CaseValues):
            return self._one_of(subject, test.values)
        return self._claim(test)

    def _one_of(self, subject: Node, values: Iterable[Node]) -> Claim:
        return Group(False, tuple(self._compare(subject, "==", each, each) for each in values))

    def _claim(self, node: Node) -> Claim:
        """What cannot hold by itself is reported here, and is unknown to the tests around it."""
        if isinstance(node, nodes.Comparison):
            if node.operator in ("in", "not in") and isinstance(node.right, nodes.ListOf):
                listed = self._one_of(node.left, node.right.items)
                return listed if node.operator == "in" else Negation(listed)
            return self._compare(node.left, node.operator, node.right, node)
        if isinstance(node, nodes.Not):
            return Negation(self._claim(node.operand))
        if isinstance(node, nodes.Logic):
            group = Group(node.operator == "and", tuple(map(self._claim, node.operands)))
            if Facts().assume(group, group.needs_all):
                return group
            self.found.append(_contradiction(node))
            return logic.unknown()
        if isinstance(node, nodes.Constant):  # `{{if false}}` switches a text off on purpose
            return logic.unknown()
        return Atom(self._key(node) if self._is_boolean(node) else (self._key(node), bool))

    def _compare(self, left: Node, operator: str, right: Node, place: Node) -> Claim:
        if operator == "not in":
            return Negation(self._compare(left, "in", right, place))
        value = _literal(right)
        if value is MISSING and operator in _MIRRORED and _literal(left) is not MISSING:
            left, operator, value = right, _MIRRORED[operator], _literal(left)
        if value is MISSING:
            return Atom((self._key(left), operator, self._key(right)))
        if value is False and operator in ("==", "!=") and self._is_boolean(left):
            return Negation(Atom(self._key(left), operator))
        test = logic.comparison(self._key(left), operator, value, self._range(left))
        name = self._source[left.start : min(left.end, left.start + _LONGEST_NAME)]
        unlisted = logic.outside_choices(schema_read(left, self._names), operator, value, name)
        if cause := logic.outside_bounds(test, name) or unlisted:
            self.found.append(logic.never(cause, place.span))
            return logic.unknown()
        return test

    def _is_boolean(self, node: Node) -> bool:
        variable = variable_read(node, self._names)
        return variable is not None and variable.type == "boolean"

    def _range(self, node: Node) -> Interval:
        if isinstance(node, Expansion) and node.macro is STANDARD_MACROS["roll"]:
            with suppress(Unfit):
                count, sides, bonus = read_dice(node.written.partition("::")[2].rstrip("}"))
                return Interval((count + bonus, 0), (count * sides + bonus, 0), True)
        return logic.range_of(schema_read(node, self._names))

    def _key(self, node: Node) -> int:
        """Expressions with the same key have the same value all through a render."""
        if id(node) not in self._keys:
            shape = self._shape(node)
            self._keys[id(node)] = self._shapes.setdefault(shape, len(self._shapes))
        return self._keys[id(node)]

    def _shape(self, node: Node) -> Hashable:
        if isinstance(node, Read) and not (node.is_local or node.fallback):
            if node.macro is None or node.macro.is_cheap or variable_read(node, self._names):
                return node.name, *map(self._key, node.steps)
        elif isinstance(node, nodes.Key):
            return to_literal(node.name)
        elif isinstance(node, nodes.Constant):
            return to_literal(node.value)
        elif isinstance(node, nodes.Arithmetic):
            return node.operators, *map(self._key, node.operands)
        elif isinstance(node, Application) and STANDARD_FUNCTIONS.get(node.name) == node.function:
            return (node.name,), *map(self._key, node.arguments)
        return id(node)


def _literal(node: Node) -> Value | Missing:
    if isinstance(node, nodes.Negative) and is_number(number := _literal(node.operand)):
        return -number
    return node.value if isinstance(node, nodes.Constant) else MISSING


def _contradiction(node: nodes.Logic) -> Diagnostic:
    if node.operator == "and":
        return logic.contradiction(node.span, logic.use_either("or"))
    message = phrase("this always holds, since one of its parts always does")
    advice = phrase("if all of them are needed, write `and`")
    return Diagnostic(codes.SUSPICIOUS_CONDITION, message, node.span, "warning", advice)


def _unreachable(span: Span, is_first: bool) -> Diagnostic:
    if is_first:
        return logic.never(phrase("a test around it rules it out"), span)
    message = phrase("this branch is never reached: the tests before it leave it no case")
    advice = phrase("only the first branch that holds is taken, so put the narrower test first")
    return Diagnostic(codes.SUSPICIOUS_CONDITION, message, span, "warning", advice)
