"""Values as games hold them, with the characters that could end a directive early."""

from collections.abc import Callable, Sequence
from typing import Any

from yumina.state.value_schema import ANYTHING, EMPTY_OF_TYPE, ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.literals import Number
from yumina.testing.derivation import Examples
from yumina.testing.dice import Choices

NAMES = ("rain", "Mira", "森林")
WORDS = ("rain", "north gate", "森林", "Mira", "it's late", "北门，二层", "settlement", "iron_key")
"""These read the same with no quotes."""

_QUOTABLE = (
    *WORDS,
    *("", "50", "true", " and then ", "map [torn]", "a]b", "{x}", "a}]", "14:30", "a, b: c"),
    *("她说：“走吧”", "“Gull” and “Tern”", "😀 café", "$& 100%", "set sail", "-3 below"),
    "[see: +1]",
)
_ESCAPED = ('the "Gull"', "C:\\maps\\", "one\ntwo", '"]', "a\tb")
_KEYS = ("a", "rank", "铁匠", "old mill", "is-met")
_DEEPEST = 2


def number(dice: Choices) -> Number:
    """One above zero."""
    whole = 1 + dice.below(dice.pick((9, 9, 120)))
    return dice.pick((whole, whole, whole, whole + 0.5, float(f"0.{whole}5"), whole * 1000))


def string(dice: Choices, has_escapes: bool = True) -> str:
    return dice.pick(_QUOTABLE + _ESCAPED * has_escapes)


def key(dice: Choices) -> str:
    return dice.pick(_KEYS)


def like(dice: Choices, old: Any, has_escapes: bool = True, depth: int = 0) -> Any:
    """A value of the same type."""

    def member() -> Any:
        example: Any = dice.pick((0, "", True, None, *([], {}) * (depth < _DEEPEST)))
        value = like(dice, example, True, depth + 1)
        return -value if type(value) in (int, float) and dice.one_in(5) else value

    if isinstance(old, dict):
        return dict(dice.several(lambda: (key(dice), member()), not dice.one_in(6), 3))
    if isinstance(old, list):
        return dice.several(member, not dice.one_in(6), 3)
    if isinstance(old, bool):
        return not dice.one_in(2)
    if isinstance(old, str):
        return string(dice, has_escapes)
    return None if old is None else 0 if dice.one_in(8) else number(dice)


def fitting(dice: Choices, schema: ValueSchema, has_escapes: bool = True) -> Any:
    """A value that a model may write under a schema. A number may lie past its bounds."""
    if schema.enum:
        return dice.pick(schema.enum)
    kind = dice.pick(schema.types or ("string", "number", "boolean"))
    if kind == "array":
        most = 3 if schema.max_items is None else min(schema.max_items, 3)
        return dice.several(lambda: fitting(dice, schema.item), 0, most)
    if kind == "object":
        others = [key(dice)] if schema.additional_properties else []
        keys = [each for each in (*schema.properties, *others) if dice.one_in(2)]
        members = ((each, schema.member(each) or ANYTHING) for each in (*schema.required, *keys))
        return {each: fitting(dice, inner) for each, inner in members if not inner.read_only}
    if kind == "integer":
        return int(number(dice))
    return like(dice, EMPTY_OF_TYPE[kind], has_escapes)


def examples(
    dice: Choices, paths: Sequence[Sequence[str]] = (("bag",), ("stats", "rank"))
) -> Examples:
    """For the terminals that an extension's grammar may use without defining them."""

    def literal(make: Callable[[], Any]) -> Callable[[], tuple[str, Any]]:
        return lambda: (to_literal(value := make()), value)

    def bare(texts: Sequence[str]) -> Callable[[], tuple[str, Any]]:
        return lambda: (text := dice.pick(texts), text)

    return {
        "NAME": bare(NAMES),
        "TRACK": bare(NAMES),
        "TEXT": bare(WORDS),
        "LOCAL": bare(("item", "物品")),
        "TERM": lambda: dice.pick((("rain", "rain"), ("海边", "海边"), ('"a, b"', "a, b"))),
        "NUMBER": literal(lambda: like(dice, 0) * dice.pick((1, 1, 1, -1))),
        "STRING": literal(lambda: string(dice)),
        "OPEN_OBJECT": literal(lambda: like(dice, {})),
        "OPEN_ARRAY": literal(lambda: like(dice, [])),
        "QUOTED_PATH": lambda: (to_literal(".".join(path := dice.pick(paths))), list(path)),
    }
