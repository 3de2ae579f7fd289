"""Asking a model to mend its directives, and taking its answer."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

import attrs

from yumina.chat.flaws import Flaw, flaws_of
from yumina.chat.repeats import meaning
from yumina.chat.turns import Turn, Utterance
from yumina.prompt.examples import is_placeholder, right_form
from yumina.prompt.parts import defused
from yumina.reply.audio import AUDIO
from yumina.reply.parse import Reply, find_vocabulary
from yumina.reply.printer import spell_effects
from yumina.state.effects import Effect, Write, placed
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.messages import excerpt, phrase, translate
from yumina.world.visibility import View
from yumina.world.world import World

_MOST_QUOTED = 20
_USE_FORMS = phrase("Answer with only the corrected directives, in this form, and nothing else:")
_HOPELESS = (codes.READ_ONLY, codes.MISSING_PATH, codes.MISSPELT_KEY)
"""A right form would be refused in the same way."""


class Repair:
    """The faults of one reply. `view` is what the model saw when it wrote that."""

    def __init__(self, world: World, turn: Turn, view: View) -> None:
        self._world, self._turn, self._view = world, turn, view
        self._flaws = sorted(flaws_of(turn, find_vocabulary(world, None)), key=lambda f: f.start)

    def _forms(self, flaw: Flaw) -> list[Effect]:
        aims = () if flaw.fault.code in _HOPELESS else flaw.aims
        return [form for aim in aims if (form := right_form(self._world, self._view, *aim))]

    def _spell(self, effects: list[Effect]) -> str:
        return " ".join(spell_effects(effects, self._world.reply_table, skips_unspellable=True))

    def request(self) -> str | None:
        """No fault is asked about twice."""
        flaws = [flaw for flaw in self._flaws if flaw.start >= self._turn.amended_at]
        by_place = {flaw.start: flaw for flaw in reversed(flaws[:_MOST_QUOTED])}
        if not (flaws := [*reversed(by_place.values())]):
            return None
        lines = [phrase("(Out of the story.) Your last reply had these faults:")]
        lines += map(self._explain, flaws)
        if forms := self._spell([form for flaw in flaws for form in self._forms(flaw)]):
            # A small model follows only what comes last.
            lines += _USE_FORMS, forms
        else:
            lines.append(phrase("Answer with only the corrected directives, if there are any."))
        return defused("\n".join(translate(line, self._world.locale) for line in lines))

    def _explain(self, flaw: Flaw) -> str:
        """Neither a fault's help nor the id of a closed variable is passed on: it may be secret."""
        cause, closed = (
            flaw.fault.message,
            self._world.variables.keys() - self._view.writable.keys(),
        )
        if flaw.fault.code == codes.READ_ONLY or any(f"`{excerpt(id)}`" in cause for id in closed):
            cause = phrase("you may not change that")
        is_added_tag = any(aim.tag not in (None, AUDIO.name) for aim in flaw.aims)
        if (
            self._forms(flaw)
            or _is_vague(flaw)
            or is_added_tag
            or flaw.fault.code == codes.MISSPELT_KEY
        ):
            return phrase("- {quote}: {fault}.", quote=flaw.quote, fault=cause)
        return phrase("- {quote}: {fault}. Leave it out.", quote=flaw.quote, fault=cause)

    def amended(self, answer: Reply) -> Utterance:
        """The reply with each correction where its fault stood, and without the settled faults."""
        turn, notes = self._turn, list[Diagnostic]()
        source, added = turn.source, []
        for effect in self._corrections(answer, notes):
            text = self._spell([effect])
            source += f"\n{text}"
            added.append(placed(attrs.evolve(effect), len(source) - len(text), len(source)))
        if len(source) > TEXT_LENGTH:
            raise YuminaError([too_long()])
        settled = _settled(self._flaws, added)
        refused = dict(zip(turn.step.record.refused, turn.refusals, strict=False))
        doubted = sorted(f.span.start for f in turn.reading_faults if id(f) in settled and f.span)
        kept = [
            effect
            for n, effect in enumerate(turn.effects)
            if id(refused.get(n)) not in settled and not _holds_any(effect, doubted)
        ]
        faults = (fault for fault in turn.reading_faults if id(fault) not in settled)
        return attrs.evolve(
            turn,
            source=source,
            effects=_in_place(kept, added, self._flaws),
            reading_faults=(*faults, *notes),
            amended_at=len(turn.source) + 1,
        )

    def _corrections(self, answer: Reply, notes: list[Diagnostic]) -> Iterator[Effect]:
        """Models restate other writes, even those of earlier turns, so no other is taken."""
        flaws, turn = self._flaws, self._turn
        asked = {aim.path[:1] for flaw in flaws for aim in flaw.aims if aim.path or aim.tag}
        is_open = any(map(_is_vague, flaws)) or not (flaws or turn.effects)
        # A fault may be the twin of a write that applied, unless the answer only says both again.
        restated = " ".join(answer.source.split())
        mended = (flaw for flaw in flaws if flaw.quote not in restated)
        owed = Counter(meaning(form) for flaw in mended for form in self._forms(flaw))
        done = set(map(meaning, turn.applied))
        for effect in answer.effects:
            quote, meant = excerpt(self._spell([effect])), meaning(effect)
            if meant in done and owed[meant] <= 0:
                message = phrase("`{quote}` is not done again", quote=quote)
            elif is_placeholder(effect) or not (is_open or _root(effect) in asked):
                message = phrase("`{quote}` corrects no fault, so it was not applied", quote=quote)
            else:
                done.add(meant)
                owed[meant] -= 1
                yield effect
                continue
            notes.append(Diagnostic(codes.SKIPPED_DIRECTIVE, message, severity="note"))


def _root(effect: Effect) -> Path:
    return effect.path[:1] if isinstance(effect, Write) else ()


def _holds_any(effect: Effect, places: list[int]) -> bool:
    """A write that applied with a warning gives way to its correction. `places` are in order."""
    return bisect_left(places, effect.start or 0) < bisect_left(places, effect.end or 0)


def _is_vague(flaw: Flaw) -> bool:
    """Whether it may have lost writes that it does not name, as a patch that is cut off has."""
    return flaw.fault.code == codes.INVALID_PATCH and not any(aim.path for aim in flaw.aims)


def _settled(flaws: list[Flaw], added: list[Effect]) -> set[int]:
    """The `id()` of each fault whose writes are all answered. Any effect answers a vague one."""
    roots, places = Counter(map(_root, added)), set()
    unused = (root for root in roots for _ in range(roots[root]))  # by the named, who go first
    for flaw in sorted(flaws, key=_is_vague):
        named = (aim.path[:1] for aim in flaw.aims if aim.path or aim.tag)
        wanted = Counter([next(unused, ())] if _is_vague(flaw) else named)
        if wanted and all(count <= roots[root] for root, count in wanted.items()):
            roots.subtract(wanted)
            places.add(flaw.start)
    return {id(flaw.fault) for flaw in flaws if flaw.start in places}


def _in_place(kept: list[Effect], added: list[Effect], flaws: list[Flaw]) -> tuple[Effect, ...]:
    """The nth correction of a variable goes where its nth fault stood, or else its last."""
    places: dict[Path, list[int]] = {}
    for flaw in reversed(flaws):
        for aim in flaw.aims:
            places.setdefault(aim.path[:1], []).append(flaw.start)
    ordered = [(effect.start or 0, effect) for effect in kept]
    for n in reversed(range(len(ordered) - 1)):  # an earlier correction's span lies at the end
        ordered[n] = min(ordered[n][0], ordered[n + 1][0]), ordered[n][1]
    for effect in added:
        starts = places.get(_root(effect)) or [effect.start or 0]
        ordered.append((starts.pop() if starts[1:] else starts[0], effect))
    return tuple(effect for _, effect in sorted(ordered, key=lambda pair: pair[0]))
