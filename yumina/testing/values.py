"""Random values as games hold them, for the makers of pieces.

The strings are rich in the characters that could end a directive early.
"""

from collections.abc import Callable, Sequence
from typing import Any

from yumina.state.value_schema import ANYTHING, EMPTY_OF_TYPE, ValueSchema
from yumina.state.values import to_literal
from yumina.syntax.literals import Number
from yumina.testing.choices import Choices
from yumina.testing.derivation import Examples

NAMES = ("rain", "Mira", "森林")
WORDS = ("rain", "north gate", "森林", "Mira", "it's late", "北门，二层", "settlement", "iron_key")
"""Strings that read the same with no quotes."""

_QUOTABLE = (
    *WORDS,
    *("", "50", "true", " and then ", "map [torn]", "a]b", "{x}", "a}]", "14:30", "a, b: c"),
    *("她说：“走吧”", "“Gull” and “Tern”", "😀 café", "$& 100%", "set sail", "-3 below"),
    "[see: +1]",
)
_ESCAPED = ('the "Gull"', "C:\\maps\\", "one\ntwo", '"]', "a\tb")
_KEYS = ("a", "rank", "铁匠", "old mill", "is-met")
_DEEPEST = 2


def number(choices: Choices) -> Number:
    """A number above zero: mostly small and whole, at times a fraction or in the thousands."""
    whole = 1 + choices.below(choices.pick((9, 9, 120)))
    return choices.pick((whole, whole, whole, whole + 0.5, float(f"0.{whole}5"), whole * 1000))


def string(choices: Choices, has_escapes: bool = True) -> str:
    """An awkward string. With `has_escapes`, it may need a backslash when it is quoted."""
    return choices.pick(_QUOTABLE + _ESCAPED if has_escapes else _QUOTABLE)


def key(choices: Choices) -> str:
    """A key for an object."""
    return choices.pick(_KEYS)


def of_same_type(choices: Choices, old: object, has_escapes: bool = True, depth: int = 0) -> Any:
    """A random value of the same JSON type as `old`."""

    def member() -> Any:
        kinds: list[object] = [0, "", True, None]
        if depth < _DEEPEST:
            kinds += [[], {}]
        value = of_same_type(choices, choices.pick(kinds), has_escapes=True, depth=depth + 1)
        return -value if type(value) in (int, float) and choices.one_in(5) else value

    if isinstance(old, dict | list):
        least = 0 if choices.one_in(6) else 1
        if isinstance(old, list):
            return choices.several(member, least, 3)
        return dict(choices.several(lambda: (key(choices), member()), least, 3))
    if isinstance(old, bool):
        return not choices.one_in(2)
    if isinstance(old, str):
        return string(choices, has_escapes)
    if old is None:
        return None
    return 0 if choices.one_in(8) else number(choices)


def under_schema(choices: Choices, schema: ValueSchema, has_escapes: bool = True) -> Any:
    """A value that a model may write under a schema. A number may lie past its bounds."""
    if schema.enum:
        return choices.pick(schema.enum)
    kind = choices.pick(schema.types or ("string", "number", "boolean"))
    if kind == "array":
        most = 3 if schema.max_items is None else min(schema.max_items, 3)
        return choices.several(lambda: under_schema(choices, schema.item), 0, most)
    if kind == "object":
        others = [key(choices)] if schema.additional_properties else []
        keys = [each for each in (*schema.properties, *others) if choices.one_in(2)]
        members = ((each, schema.member(each) or ANYTHING) for each in (*schema.required, *keys))
        return {
            each: under_schema(choices, inner) for each, inner in members if not inner.read_only
        }
    if kind == "integer":
        return int(number(choices))
    return of_same_type(choices, EMPTY_OF_TYPE[kind], has_escapes)


def examples(
    choices: Choices, paths: Sequence[Sequence[str]] = (("bag",), ("stats", "rank"))
) -> Examples:
    """Makers of tokens for the terminals that an extension's grammar may use undefined."""

    def literal(make: Callable[[], Any]) -> Callable[[], tuple[str, Any]]:
        def example() -> tuple[str, Any]:
            value = make()
            return to_literal(value), value

        return example

    def bare(texts: Sequence[str]) -> Callable[[], tuple[str, Any]]:
        return lambda: choices.pick([(text, text) for text in texts])

    def quoted_path() -> tuple[str, list[str]]:
        path = choices.pick(paths)
        return to_literal(".".join(path)), list(path)

    return {
        "NAME": bare(NAMES),
        "TRACK": bare(NAMES),
        "TEXT": bare(WORDS),
        "LOCAL": bare(("item", "物品")),
        "TERM": lambda: choices.pick((("rain", "rain"), ("海边", "海边"), ('"a, b"', "a, b"))),
        "NUMBER": literal(lambda: of_same_type(choices, 0) * choices.pick((1, 1, 1, -1))),
        "STRING": literal(lambda: string(choices)),
        "OPEN_OBJECT": literal(lambda: of_same_type(choices, {})),
        "OPEN_ARRAY": literal(lambda: of_same_type(choices, [])),
        "QUOTED_PATH": quoted_path,
    }
