"""Makers of pieces in square brackets: directives of one clause or several, and audio tags.

A maker chooses a write, `action_of` gives its tokens, and `bracket` spells the whole directive.
"""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from yumina.files.values import MISSING, freeze
from yumina.reply import nodes
from yumina.reply.audio import AUDIO
from yumina.reply.grammars import ALIAS, BRACKETS, HEADS
from yumina.reply.operations import SET, STANDARD_OPERATIONS, Operation
from yumina.reply.printer import spell_path
from yumina.snippets.snippet import START
from yumina.state import effects
from yumina.state.effects import Update
from yumina.state.paths import Path
from yumina.state.values import is_number
from yumina.syntax.terminals import COMMON
from yumina.testing import values
from yumina.testing.choices import Stuck
from yumina.testing.scene import GeneratedPiece, PieceContext, StatePlace, is_head
from yumina.testing.spelling import (
    MeaningfulToken,
    any_case,
    literal,
    numeral,
    quoted,
    spell,
    token,
)
from yumina.testing.terminals import sample
from yumina.testing.writes import choose_write, places_for, with_key_in_path, write_to

_STANDARD_WRITES = [operation.effect for operation in STANDARD_OPERATIONS]
_LONG_TEXTS = ("the pier, at dusk", "add some salt", "007", "3, Baker Street")
_PAUSED_TEXTS = (("the inn", ", at 14:30"), ("the inn", ", at 14:30", ", or 15:00"))
"""Unquoted texts, split as the lexer splits them: at each comma that a head could follow."""


class ClauseAction(NamedTuple):
    """What follows the head of a clause: the `-5` of `[hp: -5]`.

    `parts` are its tokens, and `operator` and `operand` are the nodes that a parser must build.
    """

    effect: Update
    parts: list[MeaningfulToken]
    operator: nodes.Operator | None
    operand: Any


def directive(context: PieceContext) -> GeneratedPiece:
    """A directive of one clause, with a number, a string, a boolean or no operand."""
    effect = choose_write(context, [kind for kind in _STANDARD_WRITES if kind is not effects.Merge])
    if isinstance(effect.value, dict | list):
        raise Stuck
    return bracket(context, [action_of(context, effect)])


def json_directive(context: PieceContext) -> GeneratedPiece:
    """A directive that merges, pushes or sets at an object or a list."""
    kind = context.choices.pick((effects.Merge, effects.Push, effects.Set))
    holders = [each for each in places_for(context, kind) if isinstance(each.value, dict | list)]
    place = context.choices.pick(holders)
    if place.schema.types:
        return bracket(context, [action_of(context, write_to(context, kind, place))])
    example: Any = context.choices.pick(({}, [])) if kind is effects.Push else place.value
    effect = kind(place.path, values.of_same_type(context.choices, example))
    return bracket(context, [action_of(context, effect)])


def unquoted_text(context: PieceContext) -> GeneratedPiece:
    """A directive that sets a string with no quotes, as `[place: north gate]`."""
    place = context.choices.pick(places_for(context, effects.Append))
    whole = [(each,) for each in values.WORDS + _LONG_TEXTS]
    first, *rest = context.choices.pick(_PAUSED_TEXTS if context.choices.one_in(4) else whole)
    text = safe_unquoted(context, first + "".join(rest))
    parts = [token("TEXT", first), *(token("MORE_TEXT", each) for each in rest)]
    return bracket(
        context, [ClauseAction(effects.Set(place.path, text), parts, None, nodes.Unquoted(text))]
    )


def clauses(context: PieceContext) -> GeneratedPiece:
    """A directive of two to four clauses. A clause with no head writes to the last path."""
    actions = [action_of(context, choose_write(context, _STANDARD_WRITES))]
    headless: set[int] = set()
    for number in range(1, 2 + context.choices.below(3)):
        last = actions[-1]
        kind = type(last.effect)
        path = last.effect.path
        place = next((each for each in places_for(context, kind) if each.path == path), None)
        if place and not isinstance(last.operand, nodes.Unquoted) and context.choices.one_in(2):
            headless.add(number)
            actions.append(_follow_up(context, context.scene.table.by_effect[kind], place))
        else:
            actions.append(action_of(context, choose_write(context, _STANDARD_WRITES)))
    return bracket(context, actions, headless)


def _follow_up(context: PieceContext, last: Operation, place: StatePlace) -> ClauseAction:
    """A clause with no head that repeats the last operation. `push` may omit its word too."""
    if context.scene.world.schema.names.resolve(last.word):
        raise Stuck  # the word would be a head
    effect = write_to(context, last.effect, place)
    operator = None
    parts = _operand(context, effect, may_have_plus=False)
    if not last.repeats or context.choices.one_in(3):
        operator = nodes.Operator(last.word)
        parts.insert(0, token("OPERATION", last.word))
    return ClauseAction(effect, parts, operator, _literal_node(effect))


def unknown_root(context: PieceContext) -> GeneratedPiece:
    """A directive for a variable that the world lacks.

    It parses all the same, and `apply` refuses it unless a pass gives it another root.
    """
    watched = [root for each in context.scene.table.passes for root in each.variables or ()]
    root = context.choices.pick(["ghost", *watched])
    amount = values.number(context.choices)
    if context.scene.world.schema.names.resolve(root) or not root.isidentifier():
        raise Stuck
    clause = nodes.Clause(nodes.VariablePath((root,)), nodes.Operator("+"), nodes.Literal(amount))
    return GeneratedPiece(
        f"[{root}: +{amount}]", (effects.Add(root, amount),), nodes.Directive((clause,))
    )


def argument(value: Any) -> nodes.Literal | nodes.Omitted:
    """The node for one argument of a tag or a statement."""
    return nodes.Omitted() if value is MISSING else nodes.Literal(freeze(value))


def action_of(
    context: PieceContext, effect: Update, operation: Operation | None = None
) -> ClauseAction:
    """Choose how to spell a write's operation and operand.

    The operation is its word, a sign, another spelling from drift.lark, or for `set` nothing.
    """
    if type(effect) is effects.Delete and context.is_free and context.choices.one_in(3):
        effect = with_key_in_path(context, effect)
    operation = operation or context.scene.table.by_effect[type(effect)]
    value = effect.value
    alias = ALIAS + operation.word.upper()
    word = any_case(context.style, operation.word)
    is_amount = is_number(value) and value >= 0

    if alias in context.scene.syntax.drifted and value is not MISSING and context.drift.one_in(3):
        operator = operation.word
        lead = [token(alias)]
    elif operation.signs and is_amount and not context.choices.one_in(2):
        operator = context.style.pick(operation.signs)
        lead = [token("SIGN", operator)]
    elif operation is SET and (is_amount or not is_number(value)) and context.choices.one_in(2):
        operator = ""  # never before a negative number, which would then be a subtraction
        lead = []
    else:
        operator = word
        lead = [token("OPERATION", word)]

    parts = _operand(context, effect, may_have_plus=operator == word)
    operand: Any = _literal_node(effect)
    may_be_unquoted = value in values.WORDS and "TEXT" in operation.kinds and operator == word
    if may_be_unquoted and BRACKETS.PLAIN_TEXT.fullmatch(value) and context.style.one_in(2):
        parts = [token("TEXT", safe_unquoted(context, value))]
        operand = nodes.Unquoted(value)
    elif isinstance(value, str) and value.isprintable() and context.drift.one_in(5):
        example = sample(context.drift, context.scene.syntax.grammar.patterns["LOOSE_STRING"])
        opener, closer = example[0], example[-1]
        parts = [token("LOOSE_STRING", opener + value + closer)]
    operator_node = nodes.Operator(operator) if operator else None
    return ClauseAction(effect, lead + parts, operator_node, operand)


def _operand(context: PieceContext, effect: Update, may_have_plus: bool) -> list[MeaningfulToken]:
    """The tokens of a write's operand. With `may_have_plus`, a number may start with `+`."""
    if effect.value is MISSING:
        return []
    if not context.is_free and isinstance(effect.value, str) and set(effect.value) & set('"\\\n'):
        raise Stuck  # the documented format has no escapes outside JSON
    first, *rest = literal(context, effect.value, may_group=type(effect) is not effects.Push)
    if may_have_plus and is_number(effect.value) and effect.value > 0 and context.style.one_in(8):
        first = MeaningfulToken(
            first.names, f"{sample(context.style, COMMON.PLUS.pattern)}{first.text}"
        )
    return [first, *rest]


def _literal_node(effect: Update) -> nodes.Literal | None:
    return None if effect.value is MISSING else nodes.Literal(effect.value)


def safe_unquoted(context: PieceContext, text: str) -> str:
    """Return `text` if it is safe to write with no quotes, or else raise `Stuck`.

    Such text is a fault if it names a variable, and may be read as an extension's operation.
    """
    added = tuple(each.word.lower() for each in context.scene.world.language.operations)
    if context.scene.vocabulary.mentions.any_in(text) or text.lower().startswith(added):
        raise Stuck
    return text


def name_for(context: PieceContext, id: str) -> str:
    """A variable's id or display name, in any case that still means that variable."""
    names = context.scene.world.schema.names
    name = any_case(context.style, context.style.pick((id, names.by_id[id].name)))
    return name if is_head(name, context.scene.table) and names.resolve(name) == id else id


def _head(context: PieceContext, path: Path, is_first: bool) -> MeaningfulToken:
    """The start of a clause: a path, and its colon or what drift puts in the colon's place."""
    if not spell_path(path):
        raise Stuck
    terminals = context.scene.syntax.terminals.defined
    text = name_for(context, path[0])
    for segment in path[1:]:
        in_brackets = segment.isdecimal() and context.style.below(4) > 0
        text += f"[{segment}]" if in_brackets else f".{segment}"
    if context.drift.one_in(6):
        text = sample(context.drift, terminals["PLACEHOLDER"].pattern) + text
    if not context.drift.one_in(4):
        text += sample(context.style, terminals["COLON"].pattern)
    elif is_first and context.drift.one_in(2):
        text += " " + sample(context.drift, terminals["BAR"].pattern)
    return MeaningfulToken(HEADS, text)


def bracket(
    context: PieceContext, actions: Sequence[ClauseAction], headless: Container[int] = ()
) -> GeneratedPiece:
    """A directive with a clause for each action. `headless` has the indexes that omit a path."""
    parts: list[MeaningfulToken] = []
    clause_nodes: list[nodes.Clause] = []
    for index, action in enumerate(actions):
        has_head = index not in headless
        if index > 0:
            is_loose = has_head and context.drift.one_in(3)
            parts.append(token("LOOSE_NEXT" if is_loose else "NEXT"))
        if has_head:
            parts.append(_head(context, action.effect.path, is_first=index == 0))
        parts += action.parts
        path = nodes.VariablePath(action.effect.path) if has_head else None
        clause_nodes.append(nodes.Clause(path, action.operator, action.operand))
    text = spell(context, context.scene.syntax.grammar, "directive", parts)
    writes = tuple(action.effect for action in actions)
    return GeneratedPiece(text, writes, nodes.Directive(tuple(clause_nodes)))


def audio(context: PieceContext) -> GeneratedPiece:
    """An audio tag, as `[audio: rain volume 50%]`.

    The documented format has seconds only for `crossfade`, and one chained track only for `play`.
    """
    choices = context.choices
    tracks = context.scene.tracks
    grammar = AUDIO.snippet.grammar
    kind: Any = choices.pick(
        (effects.PlayAudio, effects.StopAudio, effects.CrossfadeAudio, effects.SetVolume)
    )

    def track(name: str) -> MeaningfulToken:
        is_bare = grammar.terminal("TRACK").fullmatch(name)
        text = name if is_bare and not context.style.one_in(3) else quoted(context, name)
        return MeaningfulToken(("TRACK", "STRING"), text)

    track_id = choices.pick(tracks)
    action = any_case(context.style, kind.action)
    parts = [track(track_id), token(kind.action.upper(), action)]
    effect_arguments: list[Any] = [track_id]
    tag_arguments: list[object] = [track_id, action]

    if kind is effects.SetVolume:
        percentage = choices.pick((50, 100, 0, 25, 80))
        sign = sample(context.style, grammar.patterns["PERCENT"])
        volume = percentage / 100 if percentage % 100 else percentage // 100  # 0 and 1 stay whole
        effect_arguments.append(volume)
        if context.style.one_in(2):
            tag_arguments += [percentage, sign]
            parts += [token("NUMBER", numeral(context.style, percentage)), token("PERCENT", sign)]
        else:
            tag_arguments.append(volume)
            parts.append(token("NUMBER", numeral(context.style, volume)))
    else:
        has_seconds = choices.one_in(2) if context.is_free else kind is effects.CrossfadeAudio
        if has_seconds:
            seconds = choices.pick((2, 1.5, 0.5, 10))
            effect_arguments.append(seconds)
            tag_arguments.append(seconds)
            parts.append(token("NUMBER", numeral(context.style, seconds)))

    may_chain = kind is effects.PlayAudio or (kind is effects.CrossfadeAudio and context.is_free)
    if may_chain:
        chain = choices.several(lambda: choices.pick(tracks), 0, 2 if context.is_free else 1)
        parts += map(track, chain)
        tag_arguments += chain
        effect = kind(*effect_arguments, chain=chain)
    else:
        effect = kind(*effect_arguments)
    node = nodes.BracketTag(AUDIO.name, tuple(map(argument, tag_arguments)), spell=str)
    return GeneratedPiece(AUDIO.enclose(spell(context, grammar, START, parts)), (effect,), node)
