"""A small solver that tells when tests cannot hold together. When it is not sure, they can.

Templates, plain-text conditions and a world's conditions are each lowered to a `Claim`, and `Facts`
says whether a claim can hold, given those that were assumed before it.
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

_Bound = tuple[float, int]
"""A number and a side: -1, 0 or 1 for just below it, at it, or just above it.

So strict and inclusive bounds compare as plain tuples. `> 5` is the lower bound `(5, 1)`.
"""

_SIDES = {"<": -1, "<=": 0, ">=": 0, ">": 1}

# A choice is a group that needs only one of its parts. These limits on the choices that are tried
# again keep a long chain of branches linear.
_RETRIED_CHOICES = 8
_LARGEST_CHOICE = 8
_CHOICES = object()
"""The key under which `Facts` keeps those choices."""


class Interval(NamedTuple):
    """The values that a subject may have: from `low` to `high`, or just `only` if that is set.

    A subject that is not known to be a number may be null, which fails `< 5` and `>= 5` alike.
    """

    low: _Bound = (-inf, 0)
    high: _Bound = (inf, 0)
    is_number: bool = False
    only: Any = None


ANYTHING = Interval()


class Atom(NamedTuple):
    """The simplest claim: that a subject compares so with a literal. By default, that it is true.

    `subject` is any key that stands for the thing tested, and `range` is what that is declared to
    hold. `value` is a number, or the spelling of any other literal.
    """

    subject: Hashable
    operator: str = "=="
    value: Any = "true"
    range: Interval = ANYTHING


class Group(NamedTuple):
    """The claim that all of its parts hold, or if not `needs_all`, that at least one does."""

    needs_all: bool
    parts: tuple["Claim", ...]


class Negation(NamedTuple):
    """The claim that another claim does not hold."""

    part: "Claim"


Claim = Atom | Group | Negation

ALWAYS = Group(needs_all=True, parts=())


def unknown() -> Atom:
    """A claim that has nothing to do with any other, and so may be true or false."""
    return Atom(object())


def between(low: float, high: float) -> Interval:
    """The numbers from `low` to `high`, with both ends."""
    return Interval((low, 0), (high, 0), True)


def range_of(schema: ValueSchema) -> Interval:
    """The bounds of a schema that allows only numbers, or `ANYTHING` for any other."""
    if not schema.types or set(schema.types) - {"number", "integer"}:
        return ANYTHING
    return between(schema.low, schema.high)


def outside_choices(schema: ValueSchema, symbol: str, value: Value, name: str) -> str | None:
    """Why a test for one value cannot hold, if a schema does not list that value."""
    if symbol != "==" or value is None or not schema.enum:
        return None
    if to_text(value) in map(to_text, schema.enum):
        return None
    return phrase("`{name}` is never `{value}`", name=excerpt(name), value=excerpt(to_text(value)))


def comparison(subject: Hashable, operator: str, value: Value, range: Interval) -> Atom:
    """The claim that a subject compares so with a literal.

    A comparison that cannot be reasoned about becomes a subject of its own, which is true or false.
    """
    number = as_number(value)
    if operator in _OPPOSITES and number is not None and (is_number(value) or range.is_number):
        return Atom(subject, operator, number, range)
    if operator in ("==", "!=") and number is None and not isinstance(value, list | dict):
        return Atom(subject, operator, to_literal(value), range)
    return Atom((subject, operator, to_literal(value)))


def outside_bounds(test: Atom, name: str) -> str | None:
    """Why a test cannot hold, if a declared bound of its subject rules it out."""
    (low, _), (high, _), is_bounded, _ = test.range
    if not is_bounded or type(test.value) is str or low < test.value < high:
        return None
    if Facts().allows(test):
        return None
    if test.value > high or (test.value == high and test.operator != "<"):
        return phrase("`{name}` is at most {most}", name=excerpt(name), most=to_text(high))
    return phrase("`{name}` is at least {least}", name=excerpt(name), least=to_text(low))


def never(cause: str, span: Span | None, advice: str | None = None) -> Diagnostic:
    """The warning that a test cannot hold, for this `cause`."""
    message = phrase("this cannot hold: {cause}", cause=cause)
    return Diagnostic(codes.SUSPICIOUS_CONDITION, message, span, "warning", advice)


def contradiction(span: Span | None, advice: str) -> Diagnostic:
    """The warning that the parts of a test cannot all hold."""
    return never(phrase("its parts rule each other out"), span, advice)


def use_either(spelling: str) -> str:
    """The advice to write an "or", as `spelling` has it in the language at hand."""
    return phrase("if one of them is enough, write `{either}`", either=spelling)


class Facts:
    """What is known at one place of a text, from the claims assumed so far.

    `mark` and `undo` go back to an earlier place.
    """

    def __init__(self) -> None:
        # There are three kinds of key:
        #   (subject,)        the fields of the subject's `Interval`, as a plain tuple for speed
        #   (subject, value)  `True` if the subject is known not to be that value
        #   _CHOICES          the latest choices, each as its claim and its truth
        self._known: dict[Hashable, Any] = {}
        # Each key that has been set, with its value before that.
        self._trail: list[tuple[Hashable, Any]] = []

    def mark(self) -> int:
        """The present place, for `undo`. It is 0 while nothing is known."""
        return len(self._trail)

    def undo(self, mark: int) -> None:
        """Forget all that was learnt since a mark."""
        while len(self._trail) > mark:
            key, previous = self._trail.pop()
            self._known[key] = previous

    def _learn(self, key: Hashable, fact: object) -> None:
        self._trail.append((key, self._known.get(key)))
        self._known[key] = fact

    def allows(self, claim: Claim, truth: bool = True) -> bool:
        """Whether a claim can be true, or false if not `truth`. Nothing is learnt."""
        mark = self.mark()
        is_possible = self._assume(claim, truth)
        self.undo(mark)
        return is_possible

    def assume(self, claim: Claim, truth: bool) -> bool:
        """Take a claim as true or as false, and say whether that can be."""
        if not self._assume(claim, truth):
            return False
        # What was just learnt may leave an earlier choice with no part that can hold.
        choices = self._known.get(_CHOICES)
        return not choices or all(self.allows(*choice) for choice in choices)

    def _assume(self, claim: Claim, truth: bool) -> bool:
        if isinstance(claim, Atom):
            return self._narrow(claim, truth)
        if isinstance(claim, Negation):
            return self._assume(claim.part, not truth)
        if claim.needs_all == truth:  # a true "and" or a false "or" settles every part
            # A choice comes last, when the most is known.
            parts = sorted(claim.parts, key=lambda part: _is_choice(part, truth))
            return all(self._assume(part, truth) for part in parts)
        if len(claim.parts) == 1:
            return self._assume(claim.parts[0], truth)
        if len(claim.parts) <= _LARGEST_CHOICE and not any(map(_is_group, claim.parts)):
            earlier = self._known.get(_CHOICES) or ()
            self._learn(_CHOICES, ((claim, truth), *earlier)[:_RETRIED_CHOICES])
        return any(self.allows(part, truth) for part in claim.parts)

    def _narrow(self, test: Atom, truth: bool) -> bool:
        """Narrow a subject's interval by one test, and say whether any value is left."""
        subject, operator, value, declared = test
        if not truth:
            operator = _OPPOSITES[operator]
        low, high, is_number, only = self._known.get((subject,)) or declared
        if operator == "!=":
            self._learn((subject, value), True)
        elif operator == "==":
            if only is not None and only != value:
                return False
            only = value
        else:
            bound = (value, _SIDES[operator])
            if ">" in operator:
                low = max(low, bound)
            else:
                high = min(high, bound)
            if truth:  # only a number passes such a test, but null fails it too
                is_number = True
        self._learn((subject,), (low, high, is_number, only))
        if only is None:
            if not is_number:
                return True
            if low != high:
                return low <= high
            only, _ = low
        # One value is left. It must be within the bounds, and must not have been ruled out.
        is_within = type(only) is str or low <= (only, 0) <= high
        return is_within and not self._known.get((subject, only))


def _is_choice(claim: Claim, truth: bool) -> bool:
    if isinstance(claim, Negation):
        return _is_choice(claim.part, not truth)
    return isinstance(claim, Group) and claim.needs_all != truth


def _is_group(claim: Claim) -> bool:
    return _is_group(claim.part) if isinstance(claim, Negation) else isinstance(claim, Group)
