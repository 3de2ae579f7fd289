"""Writing effects back as a model would have to."""

from collections.abc import Iterable

from yumina.files.documents import pointer
from yumina.reply.builders import kind_of
from yumina.reply.nodes import spell_value
from yumina.reply.operations import Operation
from yumina.reply.table import HasReplyTable, ReplyTable
from yumina.state.effects import Add, Delete, Effect, Insert, Move, Set, Subtract, Update, Write
from yumina.state.paths import Path
from yumina.state.values import MISSING, is_number, to_literal
from yumina.syntax.literals import write_json

_PATCH_OPS = {Set: "replace", Insert: "insert", Add: "delta", Subtract: "delta"}


def print_effects(effects: Iterable[Effect], language: HasReplyTable | None = None) -> str:
    """Reply text that parses to these effects. Raises `ValueError` if no text can say one."""
    from yumina.reply.standard import STANDARD_TABLE

    table = STANDARD_TABLE if language is None else language.reply_table
    return " ".join(print_effect(effect, table) for effect in effects)


def print_effect(effect: Effect, table: ReplyTable) -> str:
    for tag in table.tags:
        if isinstance(effect, tag.effect):
            return tag.spell(tag.values(effect))
    operation = next((o for o in table.operations if type(effect) is o.effect), None)
    if operation and isinstance(effect, Update) and (path := spell_path(effect.path, table)):
        if effect.value is MISSING:
            return f"[{path}: {operation.word}]"
        if _stays_unquoted(effect, operation, table):
            return f"[{path}: {operation.word} {effect.value}]"
        if kind_of(effect.value) in operation.kinds:
            value = spell_value(effect.value, effect.written)
            is_short = operation.signs and is_number(effect.value) and value[0].isdigit()
            return f"[{path}: {operation.signs[0] if is_short else operation.word + ' '}{value}]"
    if isinstance(effect, Write) and (members := _patch_members(effect)):
        inside = ", ".join(f'"{key}": {text}' for key, text in members.items())
        return f"<JSONPatch>[{{{inside}}}]</JSONPatch>"
    raise ValueError(f"no reply can say {effect!r}")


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
