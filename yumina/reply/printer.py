"""Printing effects as reply text that parses back to them: directives, tags or patch blocks.

The history, the guide and the fixes of diagnostics use it. `object_printer` prints them as JSON.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from yumina.files.values import MISSING
from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import (
    Literal,
    PatchOperation,
    VariablePath,
    block_source,
    clause_source,
    directive_source,
    patch_source,
)
from yumina.reply.operations import Operation, kind_of
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.snippets.literals import spell_value
from yumina.state import effects
from yumina.state.effects import Effect, Move, Subtract, Update, Write
from yumina.state.paths import LIST_END, Path
from yumina.state.values import is_number
from yumina.syntax.terminals import COMMON

_LONGEST_REPEATED_PATH = 60
_PATCH_OPS: dict[type, str] = {
    effects.Set: "replace",
    effects.Insert: "insert",
    effects.Add: "delta",
    effects.Subtract: "delta",
    effects.Remove: "remove",
}


def spell_effects(
    effects: Iterable[Effect], table: ReplyTable, skips_unspellable: bool = False
) -> Iterator[str]:
    """Yield the text of each effect. Effects in a row on one long path share a bracket.

    That bounds the output, since a reply may have spelt the path once for thousands of them. An
    effect that no reply can say raises `ValueError`, unless the caller `skips_unspellable`.
    """
    for path, group in groupby(effects, lambda effect: getattr(effect, "path", None)):
        row = list(group)
        if len(row) > 1 and path and (bracket := _shared_bracket(path, row, table)):
            yield bracket
            continue
        for effect in row:
            try:
                yield print_effect(effect, table)
            except ValueError:
                if not skips_unspellable:
                    raise


def spell_as_patch(given: Iterable[Effect], table: ReplyTable) -> str:
    """Spell each run of writes as one patch block. What no patch can say goes in brackets."""
    pairs = ((effect, _patch_operation(effect)) for effect in given)
    texts: list[str] = []
    for is_patch, row in groupby(pairs, lambda pair: pair[1] is not None):
        if is_patch:
            operations = [operation.to_source() for _, operation in row if operation]
            texts.append(block_source(patch_source(operations)))
        else:
            texts += spell_effects((effect for effect, _ in row), table, skips_unspellable=True)
    return " ".join(texts)


def _patch_operation(effect: Effect) -> PatchOperation | None:
    """As `_as_patch`, but a push or a delete is first restated in the terms of a patch."""
    if type(effect) is effects.Push:
        effect = effects.Insert((*effect.path, LIST_END), effect.value)
    elif type(effect) is effects.Delete and type(effect.value) is int:
        effect = effects.Delete((*effect.path, str(effect.value)))
    elif type(effect) is effects.Delete and effect.value is not MISSING:
        effect = effects.Remove(effect.path, effect.value)
    return _as_patch(effect) if isinstance(effect, Write) else None


def _shared_bracket(path: Path, row: list[Effect], table: ReplyTable) -> str | None:
    """One directive for all the effects on a path, if the path is long and each can be a clause."""
    if sum(map(len, path)) <= _LONGEST_REPEATED_PATH or (spelt := spell_path(path)) is None:
        return None
    actions = [_action(effect, table, may_be_unquoted=False) for effect in row]
    if not all(actions):
        return None
    first, *rest = filter(None, actions)
    return directive_source(clause_source(spelt, first), *rest)


def print_effect(effect: Effect, table: ReplyTable) -> str:
    """One effect as a directive, else as a patch, else as a tag or a statement.

    Raises `ValueError` if none of them can say it.
    """
    action = _action(effect, table)
    if action and isinstance(effect, Write) and (path := spell_path(effect.path)):
        return directive_source(clause_source(path, action))
    if isinstance(effect, Write) and (operation := _as_patch(effect)):
        return patch_source([operation.to_source()])
    for form in (*table.tags, *table.statements):
        if isinstance(effect, form.effect) and (text := form.spell_effect(effect)):
            return text if isinstance(form, Tag) else block_source(text)
    raise ValueError(f"no reply can say {effect!r}")


def _action(effect: Effect, table: ReplyTable, may_be_unquoted: bool = True) -> str | None:
    """What follows the path of an effect's directive, if a directive can say it."""
    operation = table.by_effect.get(type(effect))
    if operation is None or not isinstance(effect, Update):
        return None
    if effect.value is MISSING:
        return operation.word
    if "OWN" in operation.kinds and isinstance(effect.value, list):
        with suppress(ValueError):
            return f"{operation.word} {table.spell_operand(operation, effect.value)}"
    kind = kind_of(effect.value)
    if kind == "STRING" and may_be_unquoted and _stays_unquoted(effect, operation):
        return f"{operation.word} {effect.value}"
    if kind not in operation.kinds:
        return None
    value = spell_value(effect.value, effect.written)
    if operation.signs and kind == "NUMBER" and value[0].isdigit():
        return operation.signs[0] + value
    return f"{operation.word} {value}"


def _stays_unquoted(effect: Update, operation: Operation) -> bool:
    """Whether text that had no quotes reads the same after an operation word, and so needs none."""
    text = effect.value
    if not isinstance(text, str) or "TEXT" not in operation.kinds:
        return False
    if "STRING" not in operation.kinds:
        return True
    return effect.written is not None and BRACKETS.PLAIN_TEXT.fullmatch(text) is not None


@lru_cache(maxsize=1024)
def spell_path(path: Path) -> str | None:
    """A path as a directive spells it, if it can."""
    return VariablePath(path).to_source() if all(map(COMMON.SEGMENT.fullmatch, path)) else None


def _as_patch(effect: Write) -> PatchOperation | None:
    """The patch operation that lowers to exactly this effect, if there is one."""
    path = VariablePath(effect.path)
    if isinstance(effect, Move):
        return PatchOperation("move", path, source=VariablePath(effect.source))
    if type(effect) is effects.Delete and effect.value is MISSING:
        return PatchOperation("remove", path)
    op = _PATCH_OPS.get(type(effect))
    value = getattr(effect, "value", MISSING)
    if op is None or value is MISSING or (op == "delta" and not is_number(value)):
        return None
    return PatchOperation(op, path, Literal(-value if type(effect) is Subtract else value))
