"""The forms of well-formed writes: directives, tags, and blocks of patches or statements."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial

from yumina.decoding.extensions import arguments_of, example_values, mark_characters, own_operand
from yumina.decoding.forms import (
    ANY,
    IMPOSSIBLE,
    Characters,
    Form,
    choice,
    concat,
    named,
    optional,
    repeat,
    separated,
)
from yumina.decoding.operands import amount, operands
from yumina.decoding.regexes import terminal_form
from yumina.decoding.slots import KINDS, SAMPLES, Members, OperandProbe, Slot, probe_for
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
    """Any one write that a reply may hold. `slots` has the writable variables, by their ids."""
    schema = view.schema
    names = view.schema.names
    cases = (str, str.capitalize, str.upper) if len(slots) <= _FEW_VARIABLES else (str,)
    # Each variable by its id and by its display name, in every case that still means it.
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
    directive = named("directive", concat("[", actions, "]"))
    patch = _patch(variables)
    block = _block(table, schema, variables, patch)
    return named("write", directive, _audio(list(view.tracks)), added, patch, block)


def opening_tags(table: ReplyTable, schema: Schema, slots: Mapping[str, Slot]) -> Form:
    """The tags that count only before the story."""
    tags = _tags(table, schema, tuple(slots.items()), are_opening=True)
    return repeat(concat(terminal_form("GAP"), tags), 0, _MOST_OPENING_TAGS)


def _tags(table: ReplyTable, schema: Schema, variables: Members, are_opening: bool) -> Form:
    """Any tag but audio: either those that open a reply, or all the others."""
    forms = []
    for tag in table.tags:
        if tag is AUDIO or tag.opens_reply != are_opening or _is_displaced(tag, schema):
            continue
        arguments = _handles(table, tag, schema)
        if not arguments:
            arguments = arguments_of(table, tag, variables)
        forms.append(concat(f"[{tag.name}:", arguments, "]"))
    return named("tag", *forms)


def _handles(table: ReplyTable, tag: tags.Tag, schema: Schema) -> Form | None:
    """What follows the colon of our own tags for speakers and pictures. For others, `None`."""
    if stands_for(table, tag.name) is None:
        return None
    if not (pictures := pictures_of(tag.name, schema.staging)):
        return concat(" ", terminal_form("KEY_WORD"), terminal_form("KEY_REST"))
    bare = (
        each.id for each in pictures if tag.snippet.grammar.terminal("HANDLE").fullmatch(each.id)
    )
    return concat(" ", one_of([*bare, *(to_literal(each.id) for each in pictures)]))


def _block(table: ReplyTable, schema: Schema, variables: Members, patch: Form) -> Form:
    """An `<UpdateVariable>` block: an optional analysis, and then a patch or statements."""
    statements = (
        concat(each.name, arguments_of(table, each, variables))
        for each in table.statements
        if not _is_displaced(each, schema)
    )
    gap = terminal_form("GAP")
    end = terminal_form("AFTER_STATEMENT")
    calls = concat(separated(named("statement", *statements), end), optional(end))
    analysis = optional("<Analysis>", repeat(ANY - mark_characters(table)), "</Analysis>", gap)
    content = concat(gap, analysis, choice(concat(patch, gap), calls))
    return named("block", concat("<UpdateVariable>", content, "</UpdateVariable>"))


def _is_displaced(form: tags.NamedSyntax, schema: Schema) -> bool:
    """Whether the effect would be refused, since a variable of the world has its state's name."""
    effect = form.effect
    return issubclass(effect, effects.StatefulEffect) and effect.variable.id in schema.names.by_id


def _actions(table: ReplyTable, slot: Slot) -> Form:
    """What may follow the path of a directive to this slot: a colon and any suitable action."""
    actions = (_action(table, operation, slot) for operation in table.operations)
    return named(
        "action",
        concat(terminal_form("COLON"), "set true" if slot.stays_true else choice(*actions)),
    )


def _action(table: ReplyTable, operation: Operation, slot: Slot) -> Form:
    """One operation with its operand at a slot, spelt with its word or with a sign."""
    word = operation.word
    kinds = _probe_for_operation(table, operation).operands(slot)
    if "OWN" in kinds:
        return concat(word, own_operand(table.operand_snippet(operation, table.syntax), word))
    forms = operands(slot, operation.effect, kinds)
    operand = concat(" ", choice(*(form for kind, form in forms.items() if kind != "NOTHING")))
    signs = Characters.of(operation.signs if "NUMBER" in forms else "")
    spelt = concat(word, optional(operand) if "NOTHING" in forms else operand)
    return choice(spelt, concat(signs, amount(slot, operation.effect, is_signed=False)))


@lru_cache(maxsize=256)
def _probe_for_operation(table: ReplyTable, operation: Operation) -> OperandProbe:
    """The probe of an operation's effect, for the kinds of operand that the operation takes."""
    if "OWN" in operation.kinds:
        nodes = example_values(table.operand_snippet(operation, table.syntax))
        return OperandProbe(
            operation.effect, {"OWN": operand_value([node.value for node in nodes])}
        )
    kinds = operation.kinds - ({"TEXT"} if "STRING" in operation.kinds else set())
    return probe_for(operation.effect, tuple(kind for kind in SAMPLES if kind in kinds))


def _patch(variables: Members) -> Form:
    """A `<JSONPatch>` block, whose operations each suit the slot at their path."""
    gap = terminal_form("GAP")

    def value(slot: Slot, effect: type[Update]) -> Form:
        """The quotation mark that ends the path, and then the member `value`."""
        operand = choice(*operands(slot, effect, probe_for(effect, KINDS).operands(slot)).values())
        is_true = slot.stays_true and effect is effects.Set
        return concat('",', gap, '"value":', gap, "true" if is_true else operand)

    def inserted(slot: Slot) -> Form:
        as_key = IMPOSSIBLE if slot.is_variable else value(slot, effects.Set)
        return choice(concat("/-", value(slot, effects.Push)), as_key)

    def removed(slot: Slot) -> Form:
        is_fixed = slot.is_variable or slot.must_stay or slot.schema.read_only
        return IMPOSSIBLE if is_fixed else '"'

    # For each `op`, what follows the path to a slot.
    endings: dict[str, Callable[[Slot], Form]] = {
        "replace": lambda slot: value(slot, effects.Set),
        "delta": lambda slot: value(slot, effects.Add),
        "insert": inserted,
        "remove": removed,
    }
    options = (
        concat(f'"{op}",', gap, '"path":', gap, '"/', paths(variables, POINTER, ending))
        for op, ending in endings.items()
    )
    operation = named("operation", concat("{", gap, '"op":', gap, choice(*options), gap, "}"))
    return named(
        "patch", concat("<JSONPatch>", gap, listed("[", operation, "]"), gap, "</JSONPatch>")
    )


def _audio(ids: list[str]) -> Form:
    """An audio tag for one of these tracks."""
    bare = (id for id in ids if AUDIO.snippet.grammar.terminal("TRACK").fullmatch(id))
    track = named("track", one_of([*bare, *map(to_literal, ids)]))
    start = concat(
        terminal_form("PLAY"),
        optional(terminal_form("FADE")),
        repeat(concat(terminal_form("CHAIN"), track)),
    )
    action = choice(start, terminal_form("STOP"), terminal_form("VOLUME"))
    return named("audio", concat(f"[{AUDIO.name}", terminal_form("COLON"), track, action, "]"))
