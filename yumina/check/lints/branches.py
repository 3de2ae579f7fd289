"""The lint for a template's tests that cannot hold, and its branches that cannot be reached.

Each test becomes a `Claim` of `logic.py`, which is assumed true in its branch and false after it.
"""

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
_WITHOUT_TESTS = frozenset({Text, Read})
_LONGEST_NAME = 80
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!=", "in": "contains"}
"""For each operator, the one that means the same when the two sides are swapped."""


def unreachable_branches(template: Template, names: Names) -> list[Diagnostic]:
    """Warnings for the tests that never or always hold, and for the branches never taken."""
    if not names.by_id:  # with no bounds, one test of one thing is never at fault
        kinds = [type(node) for node in walk(template.tree)]
        if kinds.count(Branch) < 2 and _WITH_MORE_TESTS.isdisjoint(kinds):
            return []
    return _Branches(template, names).found


class _Branches:
    """One walk of a template, which is made on construction and leaves its warnings in `found`."""

    def __init__(self, template: Template, names: Names) -> None:
        self._source = template.source
        self._names = names
        self._facts = Facts()
        self._keys_by_node_id: dict[int, int] = {}
        self._keys_by_shape: dict[Hashable, int] = {}
        self.found: list[Diagnostic] = []
        self._visit(template.resolved)

    def _visit(self, node: Node) -> None:
        if isinstance(node, Body):
            for child in node.nodes:
                if type(child) not in _WITHOUT_TESTS:
                    self._visit(child)
        elif isinstance(node, If | When):
            self._visit_branches(node.branches, getattr(node, "subject", None))
        elif isinstance(node, nodes.Conditional):
            # It is treated as an `if` and an `else`. An `else` is underlined from its start to
            # its body's, which here is all of `otherwise`.
            then = Body((node.then,))
            otherwise = Body((node.otherwise,), start=node.otherwise.end)
            last = Branch(None, otherwise, start=node.otherwise.start)
            self._visit_branches((Branch(node.test, then), last), None)
        elif isinstance(node, nodes.Comparison | nodes.Logic):
            self._claim(node)
        else:
            for child in node.children():
                self._visit(child)

    def _visit_branches(self, branches: Sequence[Branch], subject: Node | None) -> None:
        """Visit an `if` or a `when`. Each branch knows that the tests before it have failed."""
        facts = self._facts
        before_all = facts.mark()
        is_alone = len(branches) == 1 and before_all == 0  # no test is beside it or around it
        is_reachable = True
        for branch in branches:
            test, body = branch.test, branch.body
            before = facts.mark()
            if isinstance(test, Broken):
                self._visit(body)
                continue
            claim = self._branch_claim(test, subject) if test else logic.ALWAYS
            if is_alone and _WITHOUT_TESTS.issuperset(map(type, body.nodes)):
                break  # there is no other test for this one to clash with
            if is_reachable and facts.assume(claim, True):
                self._visit(body)
            else:
                span = test.span if test else Span(branch.start, body.start)
                self.found.append(_unreachable(span, is_first=branch is branches[0]))
            facts.undo(before)
            if is_reachable and branch is not branches[-1]:
                is_reachable = facts.assume(claim, False)
        facts.undo(before_all)

    def _branch_claim(self, test: Node, subject: Node | None) -> Claim:
        if subject and isinstance(test, nodes.CaseComparison):
            return self._compare(subject, test.operator, test.right, test)
        if subject and isinstance(test, nodes.CaseValues):
            return self._one_of(subject, test.values)
        return self._claim(test)

    def _one_of(self, subject: Node, values: Iterable[Node]) -> Claim:
        tests = tuple(self._compare(subject, "==", each, each) for each in values)
        return Group(needs_all=False, parts=tests)

    def _claim(self, node: Node) -> Claim:
        """The claim that a test makes.

        A part that is at fault by itself is reported here, and is unknown to the tests around it.
        """
        if isinstance(node, nodes.Comparison):
            if node.operator in ("in", "not in") and isinstance(node.right, nodes.ListOf):
                listed = self._one_of(node.left, node.right.items)
                return listed if node.operator == "in" else Negation(listed)
            return self._compare(node.left, node.operator, node.right, node)
        if isinstance(node, nodes.Not):
            return Negation(self._claim(node.operand))
        if isinstance(node, nodes.Logic):
            group = Group(node.operator == "and", tuple(map(self._claim, node.operands)))
            # An `and` must be able to hold, and an `or` must be able to fail.
            if Facts().assume(group, group.needs_all):
                return group
            self.found.append(_contradiction(node))
            return logic.unknown()
        if isinstance(node, nodes.Constant):  # `{{if false}}` switches a text off on purpose
            return logic.unknown()
        if self._is_boolean(node):
            return Atom(self._key(node))
        return Atom((self._key(node), bool))  # to be truthy is not to equal `true`

    def _compare(self, left: Node, operator: str, right: Node, place: Node) -> Claim:
        """The claim that a comparison makes. If it can never hold, that is reported at `place`."""
        if operator == "not in":
            return Negation(self._compare(left, "in", right, place))
        value = _literal(right)
        if value is MISSING and operator in _MIRRORED and _literal(left) is not MISSING:
            # Turn `5 < hp` into `hp > 5`.
            value = _literal(left)
            left = right
            operator = _MIRRORED[operator]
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
        """The numbers that an expression may give, as far as its dice or its schema say."""
        if isinstance(node, Expansion) and node.macro is STANDARD_MACROS["roll"]:
            with suppress(Unfit):
                count, sides, bonus = read_dice(node.written.partition("::")[2].rstrip("}"))
                return logic.between(count + bonus, count * sides + bonus)
        return logic.range_of(schema_read(node, self._names))

    def _key(self, node: Node) -> int:
        """A number for an expression. Those with one key have one value all through a render."""
        if id(node) not in self._keys_by_node_id:
            shape = self._shape(node)
            self._keys_by_node_id[id(node)] = self._keys_by_shape.setdefault(
                shape, len(self._keys_by_shape)
            )
        return self._keys_by_node_id[id(node)]

    def _shape(self, node: Node) -> Hashable:
        """A value that is equal for equal expressions, and unique for one that may vary."""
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
    """The value of a constant or a negated number, or `MISSING` for any other node."""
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
