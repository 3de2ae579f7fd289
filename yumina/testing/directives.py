"""Pieces in square brackets: directives of one clause or several, and audio."""

from collections.abc import Container, Iterator, Sequence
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
from yumina.testing.dice import Stuck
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
from yumina.testing.writes import choose_write, places_for, whole_path, write_to

_STANDARD = [operation.effect for operation in STANDARD_OPERATIONS]
_LONG_TEXTS = ("the pier, at dusk", "add some salt", "007", "3, Baker Street")
_PAUSED_TEXTS = (("the inn", ", at 14:30"), ("the inn", ", at 14:30", ", or 15:00"))
"""Text pauses at a comma that a head could follow."""


class ClauseAction(NamedTuple):
    """What follows a head."""

    effect: Update
    parts: list[MeaningfulToken]
    operator: nodes.Operator | None
    operand: Any


def directive(pen: PieceContext) -> GeneratedPiece:
    """One clause with a number, a string, a boolean or no operand."""
    effect = choose_write(pen, [kind for kind in _STANDARD if kind is not effects.Merge])
    if isinstance(effect.value, dict | list):
        raise Stuck
    return bracket(pen, [action_of(pen, effect)])


def json_directive(pen: PieceContext) -> GeneratedPiece:
    kind = pen.dice.pick((effects.Merge, effects.Push, effects.Set))
    holders = [each for each in places_for(pen, kind) if isinstance(each.value, dict | list)]
    place = pen.dice.pick(holders)
    if place.schema.types:
        return bracket(pen, [action_of(pen, write_to(pen, kind, place))])
    path, old, *_ = place
    example: Any = pen.dice.pick(({}, [])) if kind is effects.Push else old
    return bracket(pen, [action_of(pen, kind(path, values.like(pen.dice, example)))])


def unquoted_text(pen: PieceContext) -> GeneratedPiece:
    place = pen.dice.pick(places_for(pen, effects.Append))
    whole = [(each,) for each in values.WORDS + _LONG_TEXTS]
    first, *rest = pen.dice.pick(_PAUSED_TEXTS if pen.dice.one_in(4) else whole)
    text = harmless(pen, first + "".join(rest))
    parts = [token("TEXT", first), *(token("MORE_TEXT", each) for each in rest)]
    return bracket(
        pen, [ClauseAction(effects.Set(place.path, text), parts, None, nodes.Unquoted(text))]
    )


def clauses(pen: PieceContext) -> GeneratedPiece:
    """A clause with no path has the last one's. After `push`, a lone literal is pushed too."""
    actions, headless = [action_of(pen, choose_write(pen, _STANDARD))], set[int]()
    for number in range(1, 2 + pen.dice.below(3)):
        last = actions[-1]
        kind, path = type(last.effect), last.effect.path
        place = next((each for each in places_for(pen, kind) if each.path == path), None)
        if place and not isinstance(last.operand, nodes.Unquoted) and pen.dice.one_in(2):
            headless.add(number)
            actions.append(_follow_up(pen, pen.scene.table.by_effect[kind], place))
        else:
            actions.append(action_of(pen, choose_write(pen, _STANDARD)))
    return bracket(pen, actions, headless)


def _follow_up(pen: PieceContext, last: Operation, place: StatePlace) -> ClauseAction:
    if pen.scene.world.schema.names.resolve(last.word):
        raise Stuck  # the word would be a head
    effect = write_to(pen, last.effect, place)
    operator, parts = None, _operand(pen, effect, has_sign=False)
    if not last.repeats or pen.dice.one_in(3):
        operator, parts = nodes.Operator(last.word), [token("OPERATION", last.word), *parts]
    return ClauseAction(effect, parts, operator, _literal_node(effect))


def unknown_root(pen: PieceContext) -> GeneratedPiece:
    """A directive all the same, which `apply` refuses unless a pass gives it another root."""
    watched = [root for each in pen.scene.table.passes for root in each.variables or ()]
    root, amount = pen.dice.pick(["ghost", *watched]), values.number(pen.dice)
    if pen.scene.world.schema.names.resolve(root) or not root.isidentifier():
        raise Stuck
    clause = nodes.Clause(nodes.VariablePath((root,)), nodes.Operator("+"), nodes.Literal(amount))
    return GeneratedPiece(
        f"[{root}: +{amount}]", (effects.Add(root, amount),), nodes.Directive((clause,))
    )


def argument(value: Any) -> nodes.Literal | nodes.Omitted:
    return nodes.Omitted() if value is MISSING else nodes.Literal(freeze(value))


def action_of(
    pen: PieceContext, effect: Update, operation: Operation | None = None
) -> ClauseAction:
    """With the operation's word, a sign, another spelling from drift.lark, or for `set` nothing."""
    if type(effect) is effects.Delete and pen.is_free and pen.dice.one_in(3):
        effect = whole_path(pen, effect)
    operation, value = operation or pen.scene.table.by_effect[type(effect)], effect.value
    alias, word = ALIAS + operation.word.upper(), any_case(pen.style, operation.word)
    is_amount = is_number(value) and value >= 0
    lead, operator = [token("OPERATION", word)], word
    if alias in pen.scene.syntax.drifted and value is not MISSING and pen.drift.one_in(3):
        lead, operator = [token(alias)], operation.word
    elif operation.signs and is_amount and not pen.dice.one_in(2):
        operator = pen.style.pick(operation.signs)
        lead = [token("SIGN", operator)]
    elif operation is SET and (is_amount or not is_number(value)) and pen.dice.one_in(2):
        lead, operator = [], ""
    parts = _operand(pen, effect, has_sign=operator == word)
    operand: Any = _literal_node(effect)
    is_bare = value in values.WORDS and "TEXT" in operation.kinds and operator == word
    if is_bare and BRACKETS.PLAIN_TEXT.fullmatch(value) and pen.style.one_in(2):
        parts, operand = [token("TEXT", harmless(pen, value))], nodes.Unquoted(value)
    elif isinstance(value, str) and value.isprintable() and pen.drift.one_in(5):
        marks = sample(pen.drift, pen.scene.syntax.grammar.patterns["LOOSE_STRING"])
        parts = [token("LOOSE_STRING", marks[0] + value + marks[-1])]
    return ClauseAction(
        effect, lead + parts, nodes.Operator(operator) if operator else None, operand
    )


def _operand(pen: PieceContext, effect: Update, has_sign: bool) -> list[MeaningfulToken]:
    """If it `has_sign`, a number may start with a plus."""
    if effect.value is MISSING:
        return []
    if not pen.is_free and isinstance(effect.value, str) and set(effect.value) & set('"\\\n'):
        raise Stuck
    first, *rest = literal(pen, effect.value, may_group=type(effect) is not effects.Push)
    if has_sign and is_number(effect.value) and effect.value > 0 and pen.style.one_in(8):
        first = MeaningfulToken(
            first.names, f"{sample(pen.style, COMMON.PLUS.pattern)}{first.text}"
        )
    return [first, *rest]


def _literal_node(effect: Update) -> nodes.Literal | None:
    return None if effect.value is MISSING else nodes.Literal(effect.value)


def harmless(pen: PieceContext, text: str) -> str:
    """Text with no quotes is doubted if it names a variable, and may start with an added word."""
    added = tuple(each.word.lower() for each in pen.scene.world.language.operations)
    if pen.scene.vocabulary.mentions.any_in(text) or text.lower().startswith(added):
        raise Stuck
    return text


def name_for(pen: PieceContext, id: str) -> str:
    """The id or the display name, in any case, as far as that means this variable."""
    names = pen.scene.world.schema.names
    name = any_case(pen.style, pen.style.pick((id, names.by_id[id].name)))
    return name if is_head(name, pen.scene.table) and names.resolve(name) == id else id


def _head(pen: PieceContext, path: Path, is_first: bool) -> MeaningfulToken:
    if not spell_path(path):
        raise Stuck
    text, terminals = name_for(pen, path[0]), pen.scene.syntax.terminals.defined
    for segment in path[1:]:
        text += f"[{segment}]" if segment.isdecimal() and pen.style.below(4) else f".{segment}"
    if pen.drift.one_in(6):
        text = sample(pen.drift, terminals["PLACEHOLDER"].pattern) + text
    if not pen.drift.one_in(4):
        return MeaningfulToken(HEADS, text + sample(pen.style, terminals["COLON"].pattern))
    bar = is_first and pen.drift.one_in(2)
    return MeaningfulToken(
        HEADS, f"{text} {sample(pen.drift, terminals['BAR'].pattern)}" if bar else text
    )


def bracket(
    pen: PieceContext, actions: Sequence[ClauseAction], headless: Container[int] = ()
) -> GeneratedPiece:
    def parts() -> Iterator[MeaningfulToken]:
        for number, action in enumerate(actions):
            if number:
                is_loose = number not in headless and pen.drift.one_in(3)
                yield token("LOOSE_NEXT" if is_loose else "NEXT")
            if number not in headless:
                yield _head(pen, action.effect.path, number == 0)
            yield from action.parts

    said = tuple(
        nodes.Clause(None if n in headless else nodes.VariablePath(effect.path), operator, operand)
        for n, (effect, _, operator, operand) in enumerate(actions)
    )
    text = spell(pen, pen.scene.syntax.grammar, "directive", list(parts()))
    return GeneratedPiece(text, tuple(action.effect for action in actions), nodes.Directive(said))


def audio(pen: PieceContext) -> GeneratedPiece:
    """The format shows seconds only for `crossfade`, and one chained track only for `play`."""
    dice, tracks, grammar = pen.dice, pen.scene.tracks, AUDIO.snippet.grammar
    kind: Any = dice.pick(
        (effects.PlayAudio, effects.StopAudio, effects.CrossfadeAudio, effects.SetVolume)
    )

    def track(name: str) -> MeaningfulToken:
        is_bare = grammar.terminal("TRACK").fullmatch(name)
        text = name if is_bare and not pen.style.one_in(3) else quoted(pen, name)
        return MeaningfulToken(("TRACK", "STRING"), text)

    given: list[Any] = [dice.pick(tracks)]
    said: list[Any] = [given[0], any_case(pen.style, kind.action)]
    parts = [track(given[0]), token(kind.action.upper(), said[1])]
    if kind is effects.SetVolume:
        percentage = dice.pick((50, 100, 0, 25, 80))
        sign = sample(pen.style, grammar.patterns["PERCENT"])
        given.append(percentage / 100 if percentage % 100 else percentage // 100)
        said += [percentage, sign] if pen.style.one_in(2) else given[1:]
    elif dice.one_in(2) if pen.is_free else kind is effects.CrossfadeAudio:
        given.append(dice.pick((2, 1.5, 0.5, 10)))
        said += given[1:]
    parts += [token("NUMBER", numeral(pen.style, number)) for number in said[2:3]]
    parts += [token("PERCENT", sign) for sign in said[3:]]
    chained = {}
    if kind is effects.PlayAudio or (kind is effects.CrossfadeAudio and pen.is_free):
        chained["chain"] = dice.several(lambda: dice.pick(tracks), 0, 1 + pen.is_free)
        parts += map(track, chained["chain"])
        said += chained["chain"]
    effect = kind(*given, **chained)
    node = nodes.BracketTag(AUDIO.name, tuple(map(argument, said)), spell=str)
    return GeneratedPiece(AUDIO.enclose(spell(pen, grammar, START, parts)), (effect,), node)
