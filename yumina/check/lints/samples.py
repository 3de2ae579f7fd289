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

LIST_SAMPLE = FrozenList([1])
_CONTAINERS = (LIST_SAMPLE, FrozenDict())
# A string may or may not read as a number, so there is a sample of each.
_SAMPLES: dict[str, Samples] = {"number": (1,), "string": ("a", "1"), "boolean": (True,)}
_TYPE_NAMES = {int: "number", float: "number", str: "string", bool: "boolean"}
_NUMBER_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def samples_of(variable: Variable) -> Samples:
    """Samples of what a variable may hold."""
    return _CONTAINERS if isinstance(variable.default, dict | list) else _SAMPLES.get(variable.type)


def samples_like(value: object) -> Samples:
    """Samples of the type that a value has."""
    is_container = isinstance(value, dict | list)
    return _CONTAINERS if is_container else _SAMPLES.get(_TYPE_NAMES.get(type(value), ""))


def try_on(operation: Callable[..., object], *operands: Samples) -> Samples:
    """Samples of what an operation gives. Raises `Unfit` if it fails for every sample."""
    anything = (1, "a", *_CONTAINERS)
    results, errors = [], []
    for values in product(*(anything if samples is None else samples for samples in operands)):
        try:
            results.append(operation(*values))
        except Unfit as error:
            errors.append(error)
    if not results:
        raise errors[-1]
    types = {_TYPE_NAMES.get(type(result), "") for result in results}
    if None in operands or "" in types:  # an operand is unknown, or a result is no scalar
        return None
    return tuple(value for name in sorted(types) for value in _SAMPLES[name] or ())


def try_comparison(symbol: str, left: Samples, right: Samples) -> None:
    """Raises `Unfit` if the sides cannot be compared, or can never be equal."""
    if left and right and type(left[0]) is type(right[0]) is int and symbol in _NUMBER_COMPARISONS:
        return  # the common case, which needs no trial
    try_on(partial(operators.compare, symbol), left, right)
    is_equality = symbol in ("==", "!=")
    if is_equality and left and right and not any(starmap(_may_equal, product(left, right))):
        first, second = describe(left[0]), describe(right[0])
        raise Unfit(phrase("{left} never equals {right}", left=first, right=second))


def _may_equal(left: Value, right: Value) -> bool:
    are_numbers = operators.as_number(left) is not None and operators.as_number(right) is not None
    return are_numbers or describe(left) == describe(right) or left is None or right is None
