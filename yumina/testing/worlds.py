"""Strategies for values, worlds and effects. Effects follow the world's `Language`."""

import json
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from yumina.language.language import Language
from yumina.reply.builders import flatten
from yumina.reply.operations import Operation
from yumina.reply.printer import spell_path
from yumina.reply.tags import START, Tag
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, Insert, Move
from yumina.state.paths import Path
from yumina.state.values import Value, to_literal
from yumina.syntax.grammar import SyntaxFault, plain_name
from yumina.world.world import World

IDS = ("hp", "gold", "mood", "has-key", "bag", "stats", "好感度", "位置", "Enemy HP", "log_2")
KEYS = st.sampled_from(("a", "rank", "铁匠", "old mill", "0", "1"))
WORDS = st.sampled_from(("rain", "north gate", "森林", "Mira", "it's late", "北门，二层"))
NUMBERS = st.one_of(
    st.integers(0, 120),
    st.integers(-(10**6), 10**6),
    st.integers(-9999, 9999).map(lambda hundredths: hundredths / 100).filter(lambda n: n % 1 != 0),
)
STRINGS = (
    WORDS
    | st.text("ab 中\"'“”[]{}<>,:\\\n😀", max_size=8)
    | st.sampled_from(("50", "true", "[hp: +1]", "</think>"))
)
_SCALARS = st.none() | st.booleans() | NUMBERS | STRINGS


def json_values() -> st.SearchStrategy[Any]:
    """Small JSON values, with the characters that could end a directive early."""
    return st.recursive(
        _SCALARS,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
        max_leaves=5,
    )


_OBJECTS = st.dictionaries(KEYS, json_values(), max_size=3)
_ARRAYS = st.lists(json_values(), max_size=3)
_OPERANDS: dict[str, st.SearchStrategy[Any]] = {
    "NUMBER": NUMBERS,
    "STRING": STRINGS,
    "BOOLEAN": st.booleans(),
    "NULL": st.none(),
    "OBJECT": _OBJECTS,
    "ARRAY": _ARRAYS,
    "TEXT": WORDS,
}
_DEFAULTS = {
    "number": st.integers(0, 100),
    "string": WORDS,
    "boolean": st.booleans(),
    "json": _OBJECTS | _ARRAYS,
}
_RESTRICTIONS: st.SearchStrategy[Any] = st.sampled_from(
    [{}] * 6 + [{"aiAccess": "read"}, {"internal": True}, {"onceTrue": True}]
)


@st.composite
def worlds(draw: st.DrawFn, language: Language | None = None) -> World:
    """Worlds with variables of every type, some of them bounded or read-only, and maybe tracks."""
    variables = []
    for id in draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=6, unique=True)):
        kind = draw(st.sampled_from(list(_DEFAULTS)))
        bounds = (
            draw(st.sampled_from([{}, {"min": 0}, {"min": 0, "max": 100}]))
            if kind == "number"
            else {}
        )
        variables.append(
            {
                "id": id,
                "type": kind,
                "defaultValue": draw(_DEFAULTS[kind]),
                **bounds,
                **draw(_RESTRICTIONS),
            }
        )
    tracks = [{"id": "rain", "type": "ambient"}, {"id": "Mira"}, {"id": "森林"}] * draw(
        st.booleans()
    )
    return World.from_json(json.dumps({"variables": variables, "audioTracks": tracks}), language)


@st.composite
def _paths(draw: st.DrawFn, variables: list[Variable]) -> Path:
    """Mostly paths that exist in a variable's default, and some that do not."""
    variable = draw(st.sampled_from(variables))
    path, value = [variable.id], variable.default
    while isinstance(value, dict | list) and value and draw(st.booleans()):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        key, value = draw(st.sampled_from(list(members)))
        path.append(str(key))
    return (
        (*path, *draw(st.lists(KEYS, max_size=2)))
        if variable.type == "json" and draw(st.booleans())
        else tuple(path)
    )


@st.composite
def _updates(draw: st.DrawFn, operation: Operation, paths: st.SearchStrategy[Path]) -> Effect:
    kind, path = draw(st.sampled_from(sorted(operation.kinds))), draw(paths)
    if kind == "NOTHING":
        return operation.effect(path)
    value = draw(_OPERANDS[kind])
    return operation.effect(path, value, written=value if kind == "TEXT" else None)


_TOKENS = {
    "NAME": st.sampled_from(("harbour", "Mira", "森林")),
    "TRACK": st.sampled_from(("rain", "Mira", "森林")),
    "TEXT": WORDS,
    "NUMBER": (st.integers(0, 3) | NUMBERS).map(to_literal),
    "STRING": STRINGS.map(to_literal),
}


@st.composite
def tag_bodies(draw: st.DrawFn, tag: Tag) -> tuple[str, list[Value]]:
    """A random walk through a tag's own grammar: the text after its colon, and its values."""
    grammar = tag.syntax.grammar
    stack: tuple[int, ...] | None = (grammar.tables.first_state(START),)
    tokens: list[str] = []
    while stack is not None and not (choice := grammar.choice(stack[-1])).must_end:
        assume(len(tokens) < 30)
        name = draw(st.sampled_from(sorted(choice.patterns, key=lambda name: name != "RSQB")))
        fixed = tag.syntax.fixed_text(name) or _PUNCTUATION.get(plain_name(name))
        spelling = _TOKENS.get(
            plain_name(name), st.from_regex(choice.patterns[name], fullmatch=True)
        )
        tokens.append(fixed or draw(spelling))
        stack = grammar.tables.step(START, stack, name)
    try:
        return " ".join(tokens), [
            node.value for node in flatten(grammar.parse(START, " ".join(tokens)))
        ]
    except SyntaxFault:
        return assume(False)


_PUNCTUATION = {
    "OPEN_OBJECT": "{",
    "CLOSE_OBJECT": "}",
    "OPEN_ARRAY": "[",
    "CLOSE_ARRAY": "]",
    "COMMA": ",",
    "COLON": ":",
}


def _tag_effects(tag: Tag) -> st.SearchStrategy[Effect]:
    return tag_bodies(tag).map(lambda body: (tag.build or tag.effect)(*body[1]))


def effects(world: World, patches: bool = True) -> st.SearchStrategy[Effect]:
    """Effects that a reply could hold, of every operation and tag of the world's language.

    Many fit the world and many do not, so `apply` both changes and refuses.
    """
    table = world.reply_table
    options: list[st.SearchStrategy[Effect]] = [_tag_effects(tag) for tag in table.tags]
    variables = [
        v
        for v in world.schema.variables
        if spell_path((v.id,)) and v.id.casefold() not in table.tags_by_name
    ]
    if variables:
        paths = _paths(variables).filter(lambda path: spell_path(path) is not None)
        options += [_updates(operation, paths) for operation in table.operations]
        options += [
            st.builds(Insert, paths, json_values()),
            st.builds(Move, paths, paths),
        ] * patches
    return st.one_of(options[::-1])
