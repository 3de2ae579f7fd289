"""Asking a model to mend its directives, and taking its answer."""

from collections import Counter
from collections.abc import Mapping

import attrs

from yumina.chat.examples import right_forms
from yumina.chat.flaws import Flaw, flaws_of
from yumina.chat.parts import defused
from yumina.chat.turns import Turn, Utterance
from yumina.reply.parse import Reply, find_vocabulary
from yumina.reply.printer import spell_effects
from yumina.state import effects
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, Write, placed
from yumina.state.paths import LIST_END
from yumina.state.values import is_number, to_literal
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import Span
from yumina.world.world import World

_MOST_QUOTED = 8


def repair_request(world: World, turn: Turn, writable: Mapping[str, Variable]) -> str | None:
    """No fault is asked about twice. A fault's own help is not passed on: it may name a secret."""
    flaws = [f for f in flaws_of(turn, find_vocabulary(world, None)) if f.start >= turn.amended_at]
    if not flaws:
        return None
    lines = [
        phrase("Your last reply had these faults:"),
        *(_explain(flaw, world, writable) for flaw in flaws[:_MOST_QUOTED]),
        phrase("Answer with only the corrected directives. Repeat no other, and tell no story."),
    ]
    return defused("\n".join(translate(line, world.locale) for line in lines))


def _explain(flaw: Flaw, world: World, writable: Mapping[str, Variable]) -> str:
    fault, _, quote, aims = flaw
    if fault.code == "read-only":
        return phrase("- {quote}: you may not change that. Leave it out.", quote=quote)
    if fault.code == "missing-path":  # its own value would be refused again
        aims = [aim._replace(text="") for aim in aims]
    forms = (form for aim in aims for form in right_forms(world, writable, *aim))
    if not (spelt := " ".join(spell_effects(forms, world.reply_table, skips_unspellable=True))):
        return phrase("- {quote}: {fault}. Leave it out.", quote=quote, fault=fault.message)
    return phrase(
        "- {quote}: {fault}. A right form: {forms}", quote=quote, fault=fault.message, forms=spelt
    )


def amended(world: World, turn: Turn, answer: Reply) -> Utterance:
    """The reply with the answer's new effects, and without the faults that those settle."""
    offset = len(turn.source) + 1
    if offset + len(answer.source) > TEXT_LENGTH:
        raise YuminaError([too_long()])
    done, added, faults = Counter(map(_meaning, turn.applied)), [], list(answer.diagnostics)
    for effect in answer.effects:
        if done[meaning := _meaning(effect)] > 0:
            done[meaning] -= 1
            message = phrase("the turn has already done this, so it is not done again")
            faults.append(Diagnostic("repeated-directive", message, effect.span, "note"))
        else:
            start, end = effect.start or 0, effect.end or 0
            added.append(placed(attrs.evolve(effect), start + offset, end + offset))
    settled = _settled(list(flaws_of(turn, find_vocabulary(world, None))), added)
    refused = dict(zip(turn.step.record.refused, turn.refusals, strict=False))
    kept = [e for n, e in enumerate(turn.effects) if id(refused.get(n)) not in settled]
    moved = (f.moved(lambda span: Span(span.start + offset, span.end + offset)) for f in faults)
    return attrs.evolve(
        turn,
        source=f"{turn.source}\n{answer.source}",
        effects=(*kept, *added),
        reading_faults=(*(f for f in turn.reading_faults if id(f) not in settled), *moved),
        amended_at=offset,
    )


def _settled(flaws: list[Flaw], added: list[Effect]) -> set[int]:
    """The `id()` of each fault whose writes are all answered. Any effect answers an unknown one."""
    roots = Counter(effect.path[:1] if isinstance(effect, Write) else () for effect in added)
    settled = set()
    for flaw in sorted(flaws, key=lambda flaw: not any(aim.path for aim in flaw.aims)):
        spare = next(iter(roots), ())
        wanted = Counter(aim.path[:1] if aim.path or aim.tag else spare for aim in flaw.aims)
        if wanted <= roots:
            roots -= wanted
            settled.add(id(flaw.fault))
    return settled


def _meaning(effect: Effect) -> object:
    """The same for two spellings of one write, such as a patch and a directive."""
    match effect:
        case effects.Add() | effects.Subtract() if is_number(effect.value):
            return effect.path, effect.value * (1 if isinstance(effect, effects.Add) else -1)
        case effects.Push():
            return (*effect.path, LIST_END), to_literal(effect.value)
        case effects.Set() | effects.Insert():
            return effect.path, to_literal(effect.value)
    return repr(placed(attrs.evolve(effect), 0, 0))
