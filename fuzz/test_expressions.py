"""Random expressions give what a plain model of their meaning gives, and print as they parse."""

import operator
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

import yumina


class Fault(Exception):
    pass


def number(value):
    if isinstance(value, bool) or value is None or value in ("", "x"):
        raise Fault
    return Fraction(value)


def add(a, b):
    if "x" in (a, b) or "" in (a, b):
        return text_of(a) + text_of(b)
    return number(a) + number(b)


def order(compare):
    def ordered(a, b):
        if a is None or b is None:
            return False
        if isinstance(a, str) and isinstance(b, str) and {a, b} & {"", "x"}:
            return compare(a, b)
        return compare(number(a), number(b))

    return ordered


def equal(a, b):
    if isinstance(a, str) == isinstance(b, str):
        return a == b and isinstance(a, bool) == isinstance(b, bool)
    try:
        return number(a) == number(b)
    except Fault:
        return False


def modulo(a, b):
    if number(b) == 0:
        raise Fault
    return number(a) % number(b)


def text_of(value):
    if isinstance(value, Fraction):
        return str(value.numerator if value.denominator == 1 else float(value))
    return {None: "", True: "true", False: "false"}.get(value, value)


VARIABLES = {"i": 7, "m": -4, "z": 0, "h": 2.5, "s": "x", "e": "", "n": "10", "t": True, "u": None}
LITERALS = {
    "3": 3,
    "0": 0,
    "7": 7,
    "0.5": 0.5,
    '"x"': "x",
    '"9"': "9",
    '"7"': "7",
    "false": False,
    "null": None,
}
COMPARISONS = {"==": equal, "!=": lambda a, b: not equal(a, b)} | {
    symbol: order(getattr(operator, name))
    for symbol, name in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}.items()
}
ARITHMETIC = {
    "-": lambda a, b: number(a) - number(b),
    "*": lambda a, b: number(a) * number(b),
    "%": modulo,
}


def leaf(item):
    source, value = item
    return source, lambda: Fraction(value) if type(value) in (int, float) else value


def binary(left, symbol, right):
    if symbol in ("and", "or"):
        combine = all if symbol == "and" else any
        return f"({left[0]} {symbol} {right[0]})", lambda: combine(
            side[1]() for side in (left, right)
        )
    operate = (COMPARISONS | ARITHMETIC | {"+": add})[symbol]
    return f"({left[0]} {symbol} {right[0]})", lambda: operate(left[1](), right[1]())


leaves = st.sampled_from([*VARIABLES.items(), *LITERALS.items()]).map(leaf)
modelled = st.recursive(
    leaves | st.builds(binary, leaves, st.sampled_from(list(COMPARISONS)), leaves),
    lambda inner: st.one_of(
        st.builds(binary, inner, st.sampled_from([*COMPARISONS, *ARITHMETIC, "and", "or"]), inner),
        inner.map(lambda e: (f"(not {e[0]})", lambda: not e[1]())),
        st.builds(
            lambda c, a, b: (f"({c[0]} ? {a[0]} : {b[0]})", lambda: (a if c[1]() else b)[1]()),
            inner,
            inner,
            inner,
        ),
    ),
    max_leaves=4,
) | st.builds(binary, leaves, st.just("+"), leaves)


@given(st.lists(modelled, min_size=4, max_size=4))
def test_expressions_agree_with_a_plain_model(expressions):
    context = yumina.Context(state=yumina.State.from_values(VARIABLES))
    for source, model in expressions:
        try:
            value, codes = model(), set()
        except Fault:
            value, codes = None, {"evaluation-error"}
        found = []
        template = yumina.compile_template(f"<<expr {source}>>|<<if {source}>>yes<<else>>no<</if>>")
        branch = "" if codes else "yes" if value else "no"
        for _ in ("walked", "generated"):
            assert template.render(context, found.append) == f"{text_of(value)}|{branch}", source
        assert {fault.code for fault in found} == codes, source


@given(
    st.sampled_from(list(VARIABLES)),
    st.lists(st.sampled_from(list(LITERALS)), min_size=1, max_size=40),
)
def test_when_takes_the_first_case_that_fits(subject, cases):
    source = (
        f"<<when {subject}>>"
        + "".join(f"<<case {c}>>{n}" for n, c in enumerate(cases))
        + "<<else>>none<</when>>"
    )
    fitting = (n for n, case in enumerate(cases) if equal(VARIABLES[subject], LITERALS[case]))
    context = yumina.Context(state=yumina.State.from_values(VARIABLES))
    template = yumina.compile_template(source)
    rendered = {template.render(context) for _ in ("walked", "generated")}
    assert rendered == {str(next(fitting, "none"))}


@given(st.integers(-9, 9), st.integers(-9, 9).filter(bool), st.sampled_from([1, 2, 10]))
def test_a_remainder_takes_the_divisor_s_sign(a, b, scale):
    rendered = yumina.compile_template(f"<<expr {a / scale} % {b / scale}>>").render()
    assert Fraction(rendered) == Fraction(a, scale) % Fraction(b, scale)


OPERATORS = st.sampled_from(["-", "+", "/", "*", "==", "and", "or"])
groupings = st.recursive(
    st.just("a"),
    lambda inner: (
        st.builds("({} {} {})".format, inner, OPERATORS, inner)
        | st.builds("({} {})".format, st.sampled_from(["-", "not"]), inner)
        | st.builds("({} ? {} : {})".format, inner, inner, inner)
    ),
    max_leaves=6,
)


@given(st.lists(groupings, min_size=5, max_size=5))
def test_printing_keeps_every_grouping(expressions):
    tree = yumina.parse_template("".join(f"<<expr {each}>>" for each in expressions))
    assert yumina.parse_template(tree.to_source()) == tree
