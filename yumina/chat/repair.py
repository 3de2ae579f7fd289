"""Asking a model to mend its directives, and taking its answer."""

from collections import Counter
from collections.abc import Mapping

import attrs

from yumina.chat.examples import SOMETHING, right_form
from yumina.chat.flaws import NO_DIRECTIVE, Flaw, flaws_of
from yumina.chat.parts import defused
from yumina.chat.turns import Turn, Utterance
from yumina.reply.parse import Reply, find_vocabulary
from yumina.reply.printer import spell_effects
from yumina.state import effects
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, Write, placed
from yumina.state.paths import LIST_END, Path
from yumina.state.values import is_number, to_literal
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.messages import phrase, translate
from yumina.syntax.spans import Span
from yumina.world.world import World

_MOST_QUOTED = 20
_HOPELESS = ("read-only", "missing-path")
"""A right form would be refused in the same way."""
_OPEN_ENDED = ("invalid-patch",)


def repair_request(world: World, turn: Turn, writable: Mapping[str, Variable]) -> str | None:
    """No fault is asked about twice. A fault's own help is not passed on: it may name a secret."""
    flaws = [f for f in flaws_of(turn, find_vocabulary(world, None)) if f.start >= turn.amended_at]
    del flaws[_MOST_QUOTED:]
    if not flaws:
        return None
    forms = [_right_forms(flaw, world, writable) for flaw in flaws]
    lines = [phrase("(Out of the story.) Your last reply had these faults:")]
    lines += map(_explain, flaws, forms)
    if shown := " ".join(dict.fromkeys(form for each in forms for form in each)):
        # A small model follows only what comes last.
        request = phrase(
            "Answer with only the corrected directives, in this form, and nothing else:"
        )
        lines += request, shown
    else:
        lines.append(phrase("Answer with only the corrected directives, if there are any."))
    return defused("\n".join(translate(line, world.locale) for line in lines))


def _right_forms(flaw: Flaw, world: World, writable: Mapping[str, Variable]) -> list[str]:
    if flaw.fault.code in _HOPELESS:
        return []
    forms = filter(None, (right_form(world, writable, *aim) for aim in flaw.aims))
    return list(spell_effects(forms, world.reply_table, skips_unspellable=True))


def _explain(flaw: Flaw, forms: list[str]) -> str:
    cause = flaw.fault.message
    if flaw.fault.code == "read-only":
        cause = phrase("you may not change that")
    if forms or flaw.fault.code in _OPEN_ENDED:
        return phrase("- {quote}: {fault}.", quote=flaw.quote, fault=cause)
    return phrase("- {quote}: {fault}. Leave it out.", quote=flaw.quote, fault=cause)


def amended(world: World, turn: Turn, answer: Reply) -> Utterance:
    """The reply with the effects that answer its faults, and without the faults that they settle.

    Models restate other writes, even those of earlier turns, so no other effect is taken.
    """
    offset = len(turn.source) + 1
    if offset + len(answer.source) > TEXT_LENGTH:
        raise YuminaError([too_long()])
    flaws = list(flaws_of(turn, find_vocabulary(world, None)))
    asked = {aim.path[:1] for flaw in flaws for aim in flaw.aims if aim.path or aim.tag}
    is_open = any(map(_is_vague, flaws)) or not (flaws or turn.effects)
    done, added = Counter(map(_meaning, turn.applied)), list[Effect]()
    faults = [each for each in answer.diagnostics if each.code not in NO_DIRECTIVE]
    for effect in answer.effects:
        if done[meaning := _meaning(effect)] > 0:
            done[meaning] -= 1
            message = phrase("the turn has already done this, so it is not done again")
        elif not (is_open or _root(effect) in asked) or getattr(effect, "value", "") == SOMETHING:
            message = phrase("this corrects no fault, so it was not applied")
        else:
            start, end = effect.start or 0, effect.end or 0
            added.append(placed(attrs.evolve(effect), start + offset, end + offset))
            continue
        faults.append(Diagnostic("skipped-directive", message, effect.span, "note"))
    settled = _settled(flaws, added)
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


def _root(effect: Effect) -> Path:
    return effect.path[:1] if isinstance(effect, Write) else ()


def _is_vague(flaw: Flaw) -> bool:
    """Whether it may have lost writes that it does not name, as a patch that is cut off has."""
    names_none = not any(aim.path or aim.tag for aim in flaw.aims)
    return flaw.fault.code in _OPEN_ENDED and names_none


def _settled(flaws: list[Flaw], added: list[Effect]) -> set[int]:
    """The `id()` of each fault whose writes are all answered. Any effect answers a vague one."""
    roots, settled = Counter(map(_root, added)), set()
    for flaw in sorted(flaws, key=_is_vague):
        named = (aim.path[:1] for aim in flaw.aims if aim.path or aim.tag)
        wanted = Counter([next(iter(roots), ())] if _is_vague(flaw) else named)
        if wanted and wanted <= roots:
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
