"""Writing effects back as a model would have to."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from yumina.files.documents import pointer
from yumina.reply.builders import kind_of
from yumina.reply.nodes import spell_value
from yumina.reply.operations import Operation
from yumina.reply.table import ReplyTable
from yumina.state.effects import Add, Delete, Effect, Insert, Move, Set, Subtract, Update, Write
from yumina.state.paths import Path
from yumina.state.values import MISSING, is_number, to_literal
from yumina.syntax.literals import write_json

_LONGEST_REPEATED_PATH = 60
_PATCH_OPS = {Set: "replace", Insert: "insert", Add: "delta", Subtract: "delta"}


def spell_effects(
    effects: Iterable[Effect], table: ReplyTable, skips_unspellable: bool = False
) -> Iterator[str]:
    """Each effect as a directive. Those in a row on one long path share a bracket.

    A reply may have spelt that path once for thousands of them.
    """
    for path, group in groupby(effects, lambda effect: getattr(effect, "path", None)):
        row = list(group)
        actions = [_action(effect, table, may_be_unquoted=False) for effect in row[1:] and row]
        is_long = actions and all(actions) and sum(map(len, path or ())) > _LONGEST_REPEATED_PATH
        if is_long and path and (spelt := spell_path(path, table)):
            yield f"[{spelt}: {', '.join(filter(None, actions))}]"
            continue
        for effect in row:
            with suppress(*[ValueError] * skips_unspellable):
                yield print_effect(effect, table)


def print_effect(effect: Effect, table: ReplyTable) -> str:
    for tag in table.tags:
        if isinstance(effect, tag.effect):
            return tag.spell(tag.values(effect))
    action = _action(effect, table)
    if action and isinstance(effect, Write) and (path := spell_path(effect.path, table)):
        return f"[{path}: {action}]"
    if isinstance(effect, Write) and (members := _patch_members(effect)):
        inside = ", ".join(f'"{key}": {text}' for key, text in members.items())
        return f"<JSONPatch>[{{{inside}}}]</JSONPatch>"
    raise ValueError(f"no reply can say {effect!r}")


def _action(effect: Effect, table: ReplyTable, may_be_unquoted: bool = True) -> str | None:
    """What follows the path of an effect's directive, if a directive can say it."""
    operation = next((o for o in table.operations if type(effect) is o.effect), None)
    if operation is None or not isinstance(effect, Update):
        return None
    if effect.value is MISSING:
        return operation.word
    if may_be_unquoted and _stays_unquoted(effect, operation, table):
        return f"{operation.word} {effect.value}"
    if kind_of(effect.value) not in operation.kinds:
        return None
    value = spell_value(effect.value, effect.written)
    is_short = operation.signs and is_number(effect.value) and value[0].isdigit()
    return operation.signs[0] + value if is_short else f"{operation.word} {value}"


def _stays_unquoted(effect: Update, operation: Operation, table: ReplyTable) -> bool:
    """Whether text that had no quotes reads the same after an operation word, and so needs none."""
    text, grammar = effect.value, table.syntax.grammar
    if not isinstance(text, str) or "TEXT" not in operation.kinds:
        return False
    if "STRING" not in operation.kinds:
        return True
    is_plain = grammar.terminal("SEGMENT").fullmatch(text) and not text.startswith("'")
    literal = grammar.first_choice("literal_action").next_token.match(text)
    return effect.written is not None and bool(is_plain) and not literal


def spell_path(path: Path, table: ReplyTable) -> str | None:
    """A path as a directive spells it, if it can."""
    segment = table.syntax.terminals.SEGMENT
    return ".".join(path) if all(map(segment.fullmatch, path)) else None


def _patch_members(effect: Write) -> dict[str, str] | None:
    path = {"path": write_json(pointer(effect.path))}
    if isinstance(effect, Move):
        return {"op": '"move"', "from": write_json(pointer(effect.source)), **path}
    if type(effect) is Delete and effect.value is MISSING:
        return {"op": '"remove"', **path}
    if type(effect) not in _PATCH_OPS or not isinstance(effect, Update):
        return None
    op, value = _PATCH_OPS[type(effect)], effect.value
    if value is MISSING or (op == "delta" and not is_number(value)):
        return None
    value = -value if type(effect) is Subtract else value
    return {"op": f'"{op}"', **path, "value": to_literal(value)}
