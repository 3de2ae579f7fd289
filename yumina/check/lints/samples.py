"""Checking types by trying the real operators on sample values.

An operation that fails for every value that its operands could hold cannot fit them.
"""

from collections.abc import Callable
from functools import partial
from itertools import product, starmap

from yumina.files.values import FrozenDict, FrozenList, Value
from yumina.state.declarations import Variable
from yumina.syntax.messages import describe, phrase
from yumina.template import operators
from yumina.template.table import Unfit

Samples = tuple[Value, ...] | None
"""Values that stand for all that an expression could give, or `None` if it could give anything."""

CONTAINERS = (FrozenList([1]), FrozenDict())
_SAMPLES: dict[str, Samples] = {"number": (1,), "string": ("a", "1"), "boolean": (True,)}
_KINDS = {int: "number", float: "number", str: "string", bool: "boolean"}
_OF_NUMBERS = ("==", "!=", "<", "<=", ">", ">=")


def samples_of(variable: Variable) -> Samples:
    return CONTAINERS if isinstance(variable.default, dict | list) else _SAMPLES.get(variable.type)


def samples_like(value: object) -> Samples:
    is_container = isinstance(value, dict | list)
    return CONTAINERS if is_container else _SAMPLES.get(_KINDS.get(type(value), ""))


def try_on(operation: Callable[..., object], *operands: Samples) -> Samples:
    """Samples of what an operation gives. Raises `Unfit` if it fails for every sample."""
    anything = (1, "a", *CONTAINERS)
    results, faults = [], []
    for values in product(*(anything if samples is None else samples for samples in operands)):
        try:
            results.append(operation(*values))
        except Unfit as unfit:
            faults.append(unfit)
    if not results:
        raise faults[-1]
    kinds = {_KINDS.get(type(result), "") for result in results}
    if None in operands or "" in kinds:
        return None
    return tuple(value for kind in sorted(kinds) for value in _SAMPLES[kind] or ())


def try_comparison(symbol: str, left: Samples, right: Samples) -> None:
    """Raises `Unfit` if the sides cannot be compared, or can never be equal."""
    if left and right and type(left[0]) is type(right[0]) is int and symbol in _OF_NUMBERS:
        return
    try_on(partial(operators.compare, symbol), left, right)
    is_equality = symbol in ("==", "!=")
    if is_equality and left and right and not any(starmap(_may_equal, product(left, right))):
        first, second = describe(left[0]), describe(right[0])
        raise Unfit(phrase("{left} never equals {right}", left=first, right=second))


def _may_equal(left: Value, right: Value) -> bool:
    are_numbers = operators.as_number(left) is not None and operators.as_number(right) is not None
    return are_numbers or describe(left) == describe(right) or left is None or right is None
