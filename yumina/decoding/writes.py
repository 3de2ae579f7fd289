"""Well-formed writes: directives, tags, and blocks of patch operations or statements."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial

from yumina.decoding.extensions import after_name, example_values, in_marks, own_operand
from yumina.decoding.forms import (
    ANY,
    NOTHING,
    Characters,
    Form,
    choice,
    optional,
    repeat,
    row,
    rule,
    separated,
)
from yumina.decoding.operands import amount, operands
from yumina.decoding.regexes import fixed
from yumina.decoding.slots import KINDS, SAMPLES, Members, OperandProbe, Slot, fit_of
from yumina.decoding.tries import one_of
from yumina.decoding.values import DOTTED, POINTER, listed, paths
from yumina.reply import tags
from yumina.reply.audio import AUDIO
from yumina.reply.nodes import operand_value
from yumina.reply.operations import Operation
from yumina.reply.staging import pictures_of, stands_for
from yumina.reply.table import ReplyTable
from yumina.state import effects
from yumina.state.effects import Update
from yumina.state.schema import Schema
from yumina.state.values import to_literal
from yumina.world.visibility import View

_MOST_OPENING_TAGS = 2
_FEW_VARIABLES = 50
"""With more, a name has one spelling, since each adds to llguidance's work for a token."""


def writes(table: ReplyTable, view: View, slots: Mapping[str, Slot]) -> Form:
    """`slots` has the variables that may be written, by their ids."""
    schema, names = view.schema, view.schema.names
    cases = (str, str.capitalize, str.upper) if len(slots) <= _FEW_VARIABLES else (str,)
    spellings = tuple(
        (spelt, slot)
        for id, slot in slots.items()
        for name in dict.fromkeys((id, names.by_id[id].name))
        for spelt in dict.fromkeys(case(name) for case in cases)
        if names.resolve(spelt) == id
    )
    actions = paths(spellings, DOTTED, cache(partial(_actions, table)))
    variables = tuple(slots.items())
    added = _tags(table, schema, variables, are_opening=False)
    directive, patch = rule("directive", row("[", actions, "]")), _patch(variables)
    block = _block(table, schema, variables, patch)
    return rule("write", directive, _audio(list(view.tracks)), added, patch, block)


def opening_tags(table: ReplyTable, schema: Schema, slots: Mapping[str, Slot]) -> Form:
    """The tags that count only before the story."""
    tags = _tags(table, schema, tuple(slots.items()), are_opening=True)
    return repeat(row(fixed("GAP"), tags), 0, _MOST_OPENING_TAGS)


def _tags(table: ReplyTable, schema: Schema, variables: Members, are_opening: bool) -> Form:
    forms = (
        row(f"[{tag.name}:", _handles(table, tag, schema) or after_name(table, tag, variables), "]")
        for tag in table.tags
        if tag is not AUDIO and tag.opens_reply == are_opening and not _is_displaced(tag, schema)
    )
    return rule("tag", *forms)


def _handles(table: ReplyTable, tag: tags.Tag, schema: Schema) -> Form | None:
    """What follows the colon of one of our own tags for speakers and pictures."""
    if stands_for(table, tag.name) is None:
        return None
    if not (pictures := pictures_of(tag.name, schema.staging)):
        return row(" ", fixed("KEY_WORD"), fixed("KEY_REST"))
    bare = (
        each.id for each in pictures if tag.snippet.grammar.terminal("HANDLE").fullmatch(each.id)
    )
    return row(" ", one_of([*bare, *(to_literal(each.id) for each in pictures)]))


def _block(table: ReplyTable, schema: Schema, variables: Members, patch: Form) -> Form:
    statements = (
        row(each.name, after_name(table, each, variables))
        for each in table.statements
        if not _is_displaced(each, schema)
    )
    gap, end = fixed("GAP"), fixed("AFTER_STATEMENT")
    calls = row(separated(rule("statement", *statements), end), optional(end))
    analysis = optional("<Analysis>", repeat(ANY - in_marks(table)), "</Analysis>", gap)
    content = row(gap, analysis, choice(row(patch, gap), calls))
    return rule("block", row("<UpdateVariable>", content, "</UpdateVariable>"))


def _is_displaced(form: tags.NamedSyntax, schema: Schema) -> bool:
    """An effect with a state of its own is refused where the world has a variable of that name."""
    effect = form.effect
    return issubclass(effect, effects.StatefulEffect) and effect.variable.id in schema.names.by_id


def _actions(table: ReplyTable, slot: Slot) -> Form:
    actions = (_action(table, operation, slot) for operation in table.operations)
    return rule("action", row(fixed("COLON"), "set true" if slot.stays_true else choice(*actions)))


def _action(table: ReplyTable, operation: Operation, slot: Slot) -> Form:
    word, kinds = operation.word, _fit_of_operation(table, operation).operands(slot)
    if "OWN" in kinds:
        return row(word, own_operand(table.operand_snippet(operation, table.syntax), word))
    forms = operands(slot, operation.effect, kinds)
    operand = row(" ", choice(*(form for kind, form in forms.items() if kind != "NOTHING")))
    signs = Characters.of(operation.signs if "NUMBER" in forms else "")
    spelt = row(word, optional(operand) if "NOTHING" in forms else operand)
    return choice(spelt, row(signs, amount(slot, operation.effect, is_signed=False)))


@lru_cache(maxsize=256)
def _fit_of_operation(table: ReplyTable, operation: Operation) -> OperandProbe:
    if "OWN" in operation.kinds:
        nodes = example_values(table.operand_snippet(operation, table.syntax))
        return OperandProbe(
            operation.effect, {"OWN": operand_value([node.value for node in nodes])}
        )
    kinds = operation.kinds - ({"TEXT"} if "STRING" in operation.kinds else set())
    return fit_of(operation.effect, tuple(kind for kind in SAMPLES if kind in kinds))


def _patch(variables: Members) -> Form:
    gap = fixed("GAP")

    def value(slot: Slot, effect: type[Update]) -> Form:
        operand = choice(*operands(slot, effect, fit_of(effect, KINDS).operands(slot)).values())
        is_true = slot.stays_true and effect is effects.Set
        return row('",', gap, '"value":', gap, "true" if is_true else operand)

    def inserted(slot: Slot) -> Form:
        as_key = NOTHING if slot.is_variable else value(slot, effects.Set)
        return choice(row("/-", value(slot, effects.Push)), as_key)

    endings: dict[str, Callable[[Slot], Form]] = {
        "replace": lambda slot: value(slot, effects.Set),
        "delta": lambda slot: value(slot, effects.Add),
        "insert": inserted,
        "remove": lambda slot: (
            NOTHING if slot.is_variable or slot.must_stay or slot.schema.read_only else '"'
        ),
    }
    options = (
        row(f'"{op}",', gap, '"path":', gap, '"/', paths(variables, POINTER, ending))
        for op, ending in endings.items()
    )
    operation = rule("operation", row("{", gap, '"op":', gap, choice(*options), gap, "}"))
    return rule("patch", row("<JSONPatch>", gap, listed("[", operation, "]"), gap, "</JSONPatch>"))


def _audio(ids: list[str]) -> Form:
    bare = (id for id in ids if AUDIO.snippet.grammar.terminal("TRACK").fullmatch(id))
    track = rule("track", one_of([*bare, *map(to_literal, ids)]))
    start = row(fixed("PLAY"), optional(fixed("FADE")), repeat(row(fixed("CHAIN"), track)))
    action = choice(start, fixed("STOP"), fixed("VOLUME"))
    return rule("audio", row(f"[{AUDIO.name}", fixed("COLON"), track, action, "]"))
