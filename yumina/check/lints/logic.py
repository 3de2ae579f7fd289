"""Telling that tests cannot hold together. When in doubt, they can.

Templates, plain-text conditions and a world's conditions are each lowered to a `Claim`.
"""

from collections.abc import Hashable
from math import inf
from typing import Any, NamedTuple

from yumina.files.values import Value
from yumina.state.value_schema import ValueSchema
from yumina.state.values import is_number, to_literal, to_text
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.template.operators import as_number

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_SIDES = {"<": -1, "<=": 0, ">=": 0, ">": 1}
_RETRIED_CHOICES = _LARGEST_CHOICE = 8  # so that a long chain of branches stays linear


class Interval(NamedTuple):
    """What a subject may hold. An end is a number, and -1, 0 or 1 for below, at or above it.

    One that is not known to be a number may be null, which fails `< 5` and `>= 5` alike.
    """

    low: tuple[float, int] = (-inf, 0)
    high: tuple[float, int] = (inf, 0)
    is_number: bool = False
    only: Any = None


ANYTHING = Interval()


class Atom(NamedTuple):
    """The simplest claim. `value` is a number, or the spelling of any other literal."""

    subject: Hashable
    operator: str = "=="
    value: Any = "true"
    range: Interval = ANYTHING


class Group(NamedTuple):
    needs_all: bool
    parts: tuple["Claim", ...]


class Negation(NamedTuple):
    part: "Claim"


Claim = Atom | Group | Negation


def unknown() -> Atom:
    return Atom(object())


def range_of(schema: ValueSchema) -> Interval:
    if not schema.types or set(schema.types) - {"number", "integer"}:
        return ANYTHING
    return Interval((schema.low, 0), (schema.high, 0), True)


def outside_choices(schema: ValueSchema, symbol: str, value: Value, name: str) -> str | None:
    """Why a test for one value cannot hold, if a schema does not list that value."""
    if symbol != "==" or value is None or not schema.enum:
        return None
    if to_text(value) in map(to_text, schema.enum):
        return None
    return phrase("`{name}` is never `{value}`", name=excerpt(name), value=excerpt(to_text(value)))


def comparison(subject: Hashable, operator: str, value: Value, range: Interval) -> Atom:
    """A subject against a literal. What cannot be reasoned about is a subject of its own."""
    number = as_number(value)
    if operator in _OPPOSITES and number is not None and (is_number(value) or range.is_number):
        return Atom(subject, operator, number, range)
    if operator in ("==", "!=") and number is None and not isinstance(value, list | dict):
        return Atom(subject, operator, to_literal(value), range)
    return Atom((subject, operator, to_literal(value)))


def outside_bounds(test: Atom, name: str) -> str | None:
    """Which bound of its subject keeps a test from holding, if one does."""
    (low, _), (high, _), is_bounded, _ = test.range
    if not is_bounded or type(test.value) is str or low < test.value < high:
        return None
    if Facts().allows(test):
        return None
    if test.value > high or (test.value == high and test.operator != "<"):
        return phrase("`{name}` is at most {most}", name=excerpt(name), most=to_text(high))
    return phrase("`{name}` is at least {least}", name=excerpt(name), least=to_text(low))


def never(cause: str, span: Span | None, advice: str | None = None) -> Diagnostic:
    message = phrase("this cannot hold: {cause}", cause=cause)
    return Diagnostic(codes.SUSPICIOUS_CONDITION, message, span, "warning", advice)


def contradiction(span: Span | None, advice: str) -> Diagnostic:
    return never(phrase("its parts rule each other out"), span, advice)


def use_either(spelling: str) -> str:
    return phrase("if one of them is enough, write `{either}`", either=spelling)


class Facts:
    """What is known at one place. `mark` and `undo` go back to an earlier place."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._trail: list[tuple[Hashable, Any]] = []

    def mark(self) -> int:
        return len(self._trail)

    def undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            key, self._known[key] = self._trail.pop()

    def _learn(self, key: Hashable, fact: object) -> None:
        self._trail.append((key, self._known.get(key)))
        self._known[key] = fact

    def allows(self, claim: Claim, truth: bool = True) -> bool:
        mark = self.mark()
        is_possible = self._assume(claim, truth)
        self.undo(mark)
        return is_possible

    def assume(self, claim: Claim, truth: bool) -> bool:
        """Take a claim as true or as false, and say whether that can be."""
        if not self._assume(claim, truth):
            return False
        choices = self._known.get(Group)
        return not choices or all(self.allows(*choice) for choice in choices)

    def _assume(self, claim: Claim, truth: bool) -> bool:
        if isinstance(claim, Atom):
            return self._narrow(claim, truth)
        if isinstance(claim, Negation):
            return self._assume(claim.part, not truth)
        if claim.needs_all == truth:
            # A choice comes last, when the most is known.
            parts = sorted(claim.parts, key=lambda part: _is_choice(part, truth))
            return all(self._assume(part, truth) for part in parts)
        if len(claim.parts) == 1:
            return self._assume(claim.parts[0], truth)
        if len(claim.parts) <= _LARGEST_CHOICE and not any(map(_is_group, claim.parts)):
            self._learn(Group, ((claim, truth), *(self._known.get(Group) or ()))[:_RETRIED_CHOICES])
        return any(self.allows(part, truth) for part in claim.parts)

    def _narrow(self, test: Atom, truth: bool) -> bool:
        subject, operator, value, declared = test
        operator = operator if truth else _OPPOSITES[operator]
        low, high, is_number, only = self._known.get((subject,)) or declared
        if operator == "!=":
            self._learn((subject, value), True)
        elif operator == "==":
            if only is not None and only != value:
                return False
            only = value
        else:
            end, is_number = (value, _SIDES[operator]), is_number or truth
            low, high = (max(low, end), high) if ">" in operator else (low, min(high, end))
        self._learn((subject,), (low, high, is_number, only))
        if only is None and not (is_number and low == high):
            return low <= high or not is_number
        only = low[0] if only is None else only
        is_within = type(only) is str or low <= (only, 0) <= high
        return is_within and not self._known.get((subject, only))


def _is_choice(claim: Claim, truth: bool) -> bool:
    if isinstance(claim, Negation):
        return _is_choice(claim.part, not truth)
    return isinstance(claim, Group) and claim.needs_all != truth


def _is_group(claim: Claim) -> bool:
    return _is_group(claim.part) if isinstance(claim, Negation) else isinstance(claim, Group)
