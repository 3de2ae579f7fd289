"""Asking a model to mend its directives, and taking its answer."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from yumina.chat.parts import (
    Attachment,
    Correction,
    Fix,
    Part,
    corrections_in,
    placed_fixes,
    starts_in_reasoning,
    starts_within,
    story_of,
)
from yumina.chat.repeats import meaning, root_of
from yumina.chat.replies import parts_of, with_writes
from yumina.chat.revision import fix_of
from yumina.chat.turns import Turn, Utterance
from yumina.prompt.examples import is_placeholder, right_form
from yumina.prompt.parts import defused
from yumina.prompt.styles import STYLES
from yumina.reply.audio import AUDIO
from yumina.reply.nodes import Attempt
from yumina.reply.parse import Reply, find_vocabulary, outline_of
from yumina.state.effects import Effect, Write
from yumina.state.paths import Path
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase, translate
from yumina.syntax.spans import Span
from yumina.world.visibility import View
from yumina.world.world import World

_NO_DIRECTIVE = (codes.UNCLOSED_REASONING, codes.UNOPENED_REASONING, codes.REGEX_TIMEOUT)
_LEFT_AS_TEXT = (codes.POSSIBLE_DIRECTIVE, codes.DIRECTIVE_IN_MENU)
_LONGEST_QUOTE = 160


class LostWrite(NamedTuple):
    """Its path or its tag, as far as they can be told, and its text."""

    path: Path
    tag: str | None
    text: str


class FaultyWrite(NamedTuple):
    """A fault, with the `span` and the text of the directive that it is in."""

    fault: Diagnostic
    span: Span
    quote: str
    aims: list[LostWrite]


def flaws_of(turn: Turn, parts: Sequence[Part], world: World) -> Iterator[FaultyWrite]:
    """The faults of a turn that a model could mend. A write that it only spoke of is none."""
    faults = [
        (fault, fault.span)
        for fault in (*turn.reading_faults, *turn.refusals)
        if fault.span and fault.severity != "note" and fault.code not in _NO_DIRECTIVE
    ]
    if not faults:
        return
    story = story_of(parts)
    in_story = outline_of(story, world, in_reasoning=starts_in_reasoning(parts))
    # The lines of fixes are read apart, since the story may end inside a block or a directive.
    in_fixes = outline_of(turn.source[len(story) :].rjust(len(turn.source)), world)
    for fault, place in faults:
        outline = in_story if place.start <= len(story) else in_fixes
        if fault.code in _LEFT_AS_TEXT and outline.is_hypothetical(place.start):
            continue
        if outline.is_rule_block(place):  # a status block restates values, and is no request
            continue
        attempt, span = outline.write_at(place.start), outline.extent_of(place)
        text = turn.source[span.start : min(span.end, span.start + _LONGEST_QUOTE)]
        lost = list(_lost_in(attempt, fault, turn.source)) if attempt else []
        if not lost:
            named = dict.fromkeys(find_vocabulary(world, None).mentions.named_in(text))
            lost = [LostWrite((id,), None, text) for id in named] or [LostWrite((), None, text)]
        yield FaultyWrite(fault, span, " ".join(text.split()), lost)


def _lost_in(attempt: Attempt, fault: Diagnostic, source: str) -> Iterator[LostWrite]:
    """A broken bracket loses all its clauses. Any other fault is about one of them."""
    if attempt.form != "bracket":
        end = max(attempt.end, fault.span.end if fault.span else 0)
        text = source[attempt.start : min(end, attempt.start + _LONGEST_QUOTE)]
        yield from (LostWrite(aim.meant, None, text) for aim in attempt.aims if aim.meant)
        return
    aims = [aim for n, aim in enumerate(attempt.aims) if aim.is_declared or not n]
    is_broken = fault.code in (codes.INVALID_DIRECTIVE, codes.UNCLOSED_DIRECTIVE)
    for aim, end in zip(aims, [*(each.start for each in aims[1:]), attempt.end], strict=True):
        if is_broken or (fault.span and fault.span.start < end):
            yield LostWrite(aim.meant, aim.tag, source[aim.start : end])
            if not is_broken:
                return


_MOST_QUOTED = 20
_USE_FORMS = phrase("Answer with only the corrected directives, in this form, and nothing else:")
_HOPELESS = (codes.READ_ONLY, codes.MISSING_PATH, codes.MISSPELT_KEY, codes.LIST_FULL)
"""A right form would be refused in the same way."""


class Repair:
    """The faults of one reply. `view` is what the model saw when it wrote that."""

    def __init__(self, world: World, turn: Turn, view: View) -> None:
        self._world, self._turn, self._view = world, turn, view
        self._parts = parts_of(turn, world)
        self._flaws = sorted(flaws_of(turn, self._parts, world), key=lambda flaw: flaw.span.start)
        self._story = story_of(self._parts)
        self._attached = [e for p in self._parts if isinstance(p, Attachment) for e in p.effects]

    def _forms(self, flaw: FaultyWrite) -> list[Effect]:
        is_hopeless = flaw.fault.code in _HOPELESS and not self._is_through_parent(flaw)
        aims = () if is_hopeless else flaw.aims
        return [form for aim in aims if (form := right_form(self._world, self._view, *aim))]

    def _is_through_parent(self, flaw: FaultyWrite) -> bool:
        """Whether a write to an object was refused only for one of its read-only members."""
        if flaw.fault.code != codes.READ_ONLY or not flaw.aims[0].path:
            return False
        id, *keys = flaw.aims[0].path
        variable = self._view.writable.get(id)
        schema = variable.value_schema.at(keys) if variable else None
        return bool(schema and not schema.read_only and "object" in schema.types)

    def _spell(self, effects: list[Effect]) -> str:
        style = STYLES["patch" if self._world.settings.writes == "patch" else "brackets"]
        return style.spell(effects, self._world.reply_table)

    def _open_flaws(self) -> list[FaultyWrite]:
        """No fault is asked about twice."""
        made = set(map(id, _settled(self._flaws, self._attached)))
        return [flaw for flaw in self._flaws if self._is_new(flaw) and id(flaw) not in made]

    def _may_be_mended(self, flaw: FaultyWrite) -> bool:
        is_added_tag = any(aim.tag not in (None, AUDIO.name) for aim in flaw.aims)
        is_misspelt = flaw.fault.code == codes.MISSPELT_KEY
        return is_added_tag or is_misspelt or _is_vague(flaw) or bool(self._forms(flaw))

    def may_mend(self) -> bool:
        return any(map(self._may_be_mended, self._open_flaws()))

    def request(self) -> str | None:
        flaws = self._open_flaws()
        by_place = {flaw.span.start: flaw for flaw in reversed(flaws[:_MOST_QUOTED])}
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

    def _is_new(self, flaw: FaultyWrite) -> bool:
        """Whether it came after the last request: in a continuation, or in the answer to that."""
        corrections = corrections_in(self._parts)
        if not corrections:
            return True
        if flaw.span.start <= len(self._story):
            return flaw.span.start >= corrections[-1].asked
        newest = sum(len(fix.source) + 1 for fix in corrections[-1].fixes)
        return flaw.span.start > len(self._turn.source) - newest

    def _explain(self, flaw: FaultyWrite) -> str:
        """Neither a fault's help nor the id of a closed variable is passed on: it may be secret.

        An unknown name gets the same answer as a closed one, so the model cannot tell them apart.
        """
        cause, closed = (
            flaw.fault.message,
            self._world.variables.keys() - self._view.writable.keys(),
        )
        is_barred = flaw.fault.code in (codes.READ_ONLY, codes.UNKNOWN_VARIABLE)
        is_barred = is_barred and not self._forms(flaw)
        if is_barred or any(f"`{excerpt(id)}`" in cause for id in closed):
            cause = phrase("you may not change that")
        if self._may_be_mended(flaw):
            return phrase("- {quote}: {fault}.", quote=flaw.quote, fault=cause)
        return phrase("- {quote}: {fault}. Leave it out.", quote=flaw.quote, fault=cause)

    def amended(self, answer: Reply) -> Utterance:
        """The reply with each correction where its fault stood, and without the settled faults."""
        notes: list[Diagnostic] = []
        added = list(self._corrections(answer, notes))
        settled = _settled(self._flaws, added)
        given_way = self._giving_way(settled)
        lines = {line: fix for fix, line in placed_fixes(self._parts, self._story)}
        places = _FixPlaces(self._flaws, added, lines)
        correction = Correction(
            tuple(fix_of(effect, places.take(effect), self._world) for effect in added),
            tuple(dict.fromkeys(f.span for f in settled if f.span.start <= len(self._story))),
            tuple(sorted(given_way - lines.keys())),
            tuple(notes),
            len(self._story),
        )
        gone = {id(lines[line]) for line in given_way & lines.keys()}
        parts = [_without_fixes(part, gone) for part in self._parts]
        return with_writes(self._turn.utterance, [*parts, correction], self._world)

    def _giving_way(self, settled: Sequence[FaultyWrite]) -> set[Span]:
        """The spans of the corrected writes that were refused, or applied with a warning."""
        turn, faults = self._turn, {id(flaw.fault) for flaw in settled}
        refused = dict(zip(turn.step.result.refused, turn.refusals, strict=False))
        doubted = sorted(f.span.start for f in turn.reading_faults if id(f) in faults and f.span)
        going, staying = set[Span](), set[Span]()
        for index, effect in enumerate(turn.effects):
            if span := effect.span:
                goes = id(refused.get(index)) in faults or starts_within(span, doubted)
                (going if goes else staying).add(span)
        return going - staying

    def _corrections(self, answer: Reply, notes: list[Diagnostic]) -> Iterator[Effect]:
        """Models restate other writes, even those of earlier turns, so no other is taken."""
        flaws, turn = self._flaws, self._turn
        asked = {aim.path[:1] for flaw in flaws for aim in flaw.aims if aim.path or aim.tag}
        is_open = any(map(_is_vague, flaws)) or not (flaws or turn.effects)
        # A fault may be the twin of a write that applied, unless the answer only says both again.
        restated = " ".join(answer.source.split())
        mended = (flaw for flaw in flaws if flaw.quote not in restated)
        owed = Counter(meaning(form) for flaw in mended for form in self._forms(flaw))
        owed -= Counter(map(meaning, self._attached))
        done = set(map(meaning, turn.applied))
        for effect in answer.effects:
            quote, meant = excerpt(self._spell([effect])), meaning(effect)
            if meant in done and owed[meant] <= 0:
                message = phrase("`{quote}` is not done again", quote=quote)
            elif is_placeholder(effect) or not (is_open or root_of(effect) in asked):
                message = phrase("`{quote}` corrects no fault, so it was not applied", quote=quote)
            else:
                done.add(meant)
                owed[meant] -= 1
                yield effect
                continue
            notes.append(Diagnostic(codes.SKIPPED_DIRECTIVE, message, severity="note"))


def _without_fixes(part: Part, gone: Container[int]) -> Part:
    """An earlier correction loses the fixes that a later one has corrected in turn."""
    if not isinstance(part, Correction):
        return part
    return attrs.evolve(part, fixes=tuple(fix for fix in part.fixes if id(fix) not in gone))


def _is_vague(flaw: FaultyWrite) -> bool:
    """Whether it may have lost writes that it does not name, as a patch that is cut off has."""
    return flaw.fault.code == codes.INVALID_PATCH and not any(aim.path for aim in flaw.aims)


class _Keys:
    """Pairs corrections with lost writes: by the whole path if both have it, else by variable."""

    def __init__(self, flaws: Sequence[FaultyWrite], added: Sequence[Effect]) -> None:
        given = {effect.path for effect in added if isinstance(effect, Write)}
        self._shared = given & {aim.path for flaw in flaws for aim in flaw.aims}

    def of_path(self, path: Path) -> Path:
        return path if path in self._shared else path[:1]

    def of_effect(self, effect: Effect) -> Path:
        return self.of_path(effect.path) if isinstance(effect, Write) else root_of(effect)


def _settled(flaws: list[FaultyWrite], added: list[Effect]) -> list[FaultyWrite]:
    """The flaws whose writes are all answered. Any effect answers a vague one."""
    keys = _Keys(flaws, added)
    answers, places = Counter(map(keys.of_effect, added)), set()
    unused = (key for key in answers for _ in range(answers[key]))  # by the named, who go first
    for flaw in sorted(flaws, key=_is_vague):
        named = (keys.of_path(aim.path) for aim in flaw.aims if aim.path or aim.tag)
        wanted = Counter([next(unused, ())] if _is_vague(flaw) else named)
        if wanted and all(count <= answers[key] for key, count in wanted.items()):
            answers.subtract(wanted)
            places.add(flaw.span.start)
    return [flaw for flaw in flaws if flaw.span.start in places]


class _FixPlaces:
    """The nth correction of a path goes where its nth fault stood, or else its last.

    A fault in one of the `lines` of earlier fixes stands where that fix does.
    """

    def __init__(
        self, flaws: Sequence[FaultyWrite], added: Sequence[Effect], lines: Mapping[Span, Fix]
    ) -> None:
        self._keys = _Keys(flaws, added)
        self._waiting: dict[Path, list[Span | None]] = {}
        for flaw in reversed(flaws):
            place = lines[flaw.span].place if flaw.span in lines else flaw.span
            for aim in flaw.aims:
                self._waiting.setdefault(self._keys.of_path(aim.path), []).append(place)

    def take(self, effect: Effect) -> Span | None:
        places = self._waiting.get(self._keys.of_effect(effect)) or [None]
        return places.pop() if len(places) > 1 else places[0]
