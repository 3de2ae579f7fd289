"""Asking a model to mend its faulty directives, and taking corrections from its answer.

`Repair` is behind `Chat.needs_repair`, `repair_request` and `amend`. It finds the writes that each
fault has lost, shows the model their right form, and pairs the answer's writes with them.
"""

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
from yumina.prompt.examples import corrected_effect, is_placeholder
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
"""Faults that are about no write, so that a model has nothing to correct."""
_LEFT_AS_TEXT = (codes.POSSIBLE_DIRECTIVE, codes.DIRECTIVE_IN_MENU)
"""Faults in text that looks like a directive, and has stayed in the story."""
_HOPELESS = (codes.READ_ONLY, codes.MISSING_PATH, codes.MISSPELT_KEY, codes.LIST_FULL)
"""Faults for which a write in the right form would be refused in the same way."""
_LONGEST_QUOTE = 160
_MOST_QUOTED = 20
_USE_FORMS = phrase("Answer with only the corrected directives, in this form, and nothing else:")


class LostWrite(NamedTuple):
    """A write that a fault has lost: its path or its tag, as far as can be told, and its text."""

    path: Path
    tag: str | None
    text: str


class FaultyWrite(NamedTuple):
    """A faulty directive: its diagnostic, its span, its text to quote, and the writes it lost."""

    fault: Diagnostic
    span: Span
    quote: str
    lost: list[LostWrite]


def _find_faulty_writes(turn: Turn, parts: Sequence[Part], world: World) -> Iterator[FaultyWrite]:
    """The faults of a turn that a model could mend.

    A write that the reply only mentions, as in a menu of choices, is not among them.
    """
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
    # Padding keeps their offsets those of the turn's source.
    in_fixes = outline_of(turn.source[len(story) :].rjust(len(turn.source)), world)
    for fault, place in faults:
        outline = in_story if place.start <= len(story) else in_fixes
        if fault.code in _LEFT_AS_TEXT and outline.is_hypothetical(place.start):
            continue
        if outline.is_rule_block(place):  # a status block restates values, and is no request
            continue
        attempt = outline.write_at(place.start)
        span = outline.extent_of(place)
        text = turn.source[span.start : min(span.end, span.start + _LONGEST_QUOTE)]
        lost = list(_lost_in(attempt, fault, turn.source)) if attempt else []
        if not lost:  # guess from the variables that the text mentions
            named = dict.fromkeys(find_vocabulary(world, None).mentions.named_in(text))
            lost = [LostWrite((id,), None, text) for id in named] or [LostWrite((), None, text)]
        yield FaultyWrite(fault, span, " ".join(text.split()), lost)


def _lost_in(attempt: Attempt, fault: Diagnostic, source: str) -> Iterator[LostWrite]:
    """The writes that a fault has lost: all the clauses of a broken bracket, or else just one."""
    if attempt.form != "bracket":
        end = max(attempt.end, fault.span.end if fault.span else 0)
        text = source[attempt.start : min(end, attempt.start + _LONGEST_QUOTE)]
        yield from (LostWrite(write.meant, None, text) for write in attempt.writes if write.meant)
        return
    # After the first, only a declared name starts a clause. Each runs up to the next.
    clauses = [write for n, write in enumerate(attempt.writes) if n == 0 or write.is_declared]
    ends = [*(clause.start for clause in clauses[1:]), attempt.end]
    is_broken = fault.code in (codes.INVALID_DIRECTIVE, codes.UNCLOSED_DIRECTIVE)
    for clause, end in zip(clauses, ends, strict=True):
        if is_broken or (fault.span and fault.span.start < end):
            yield LostWrite(clause.meant, clause.tag, source[clause.start : end])
            if not is_broken:
                return


class Repair:
    """The repair of one reply: the request about its faults, and the reply as an answer amends it.

    `view` is what the model could see when it wrote the reply.
    """

    def __init__(self, world: World, turn: Turn, view: View) -> None:
        self._world, self._turn, self._view = world, turn, view
        self._parts = parts_of(turn, world)
        self._faulty_writes = sorted(
            _find_faulty_writes(turn, self._parts, world), key=lambda faulty: faulty.span.start
        )
        self._story = story_of(self._parts)
        attachments = (part for part in self._parts if isinstance(part, Attachment))
        self._attached = [effect for part in attachments for effect in part.effects]

    def _right_forms(self, faulty: FaultyWrite) -> list[Effect]:
        """What a faulty directive probably meant, as effects to show to the model."""
        if faulty.fault.code in _HOPELESS and not self._is_through_parent(faulty):
            return []
        forms = (corrected_effect(self._world, self._view, *write) for write in faulty.lost)
        return [form for form in forms if form]

    def _is_through_parent(self, faulty: FaultyWrite) -> bool:
        """Whether a write to an object was refused only for one of its read-only members."""
        if faulty.fault.code != codes.READ_ONLY or not faulty.lost[0].path:
            return False
        id, *keys = faulty.lost[0].path
        variable = self._view.writable.get(id)
        schema = variable.value_schema.at(keys) if variable else None
        return bool(schema and not schema.read_only and "object" in schema.types)

    def _spell(self, effects: list[Effect]) -> str:
        style = STYLES["patch" if self._world.settings.writes == "patch" else "brackets"]
        return style.spell(effects, self._world.reply_table)

    def _open_faults(self) -> list[FaultyWrite]:
        """The faults that no request has asked about yet, and that no attached write answers."""
        answered = set(map(id, _settled(self._faulty_writes, self._attached)))
        return [
            faulty
            for faulty in self._faulty_writes
            if self._is_new(faulty) and id(faulty) not in answered
        ]

    def _may_be_mended(self, faulty: FaultyWrite) -> bool:
        """Whether it is worth asking for a correction, or the write can only be left out."""
        is_added_tag = any(write.tag not in (None, AUDIO.name) for write in faulty.lost)
        is_misspelt = faulty.fault.code == codes.MISSPELT_KEY
        return is_added_tag or is_misspelt or _is_vague(faulty) or bool(self._right_forms(faulty))

    def may_mend(self) -> bool:
        """Whether an answer to the request could mend any fault."""
        return any(map(self._may_be_mended, self._open_faults()))

    def request(self) -> str | None:
        """The text that asks the model for corrections, or `None` if there is nothing to ask."""
        # A directive is quoted once, with its first fault.
        quoted = self._open_faults()[:_MOST_QUOTED]
        by_place = {faulty.span.start: faulty for faulty in reversed(quoted)}
        faulty_writes = list(reversed(by_place.values()))
        if not faulty_writes:
            return None
        lines = [phrase("(Out of the story.) Your last reply had these faults:")]
        lines += map(self._explain, faulty_writes)
        effects = [form for faulty in faulty_writes for form in self._right_forms(faulty)]
        if forms := self._spell(effects):
            # A small model follows only what comes last.
            lines += _USE_FORMS, forms
        else:
            lines.append(phrase("Answer with only the corrected directives, if there are any."))
        return defused("\n".join(translate(line, self._world.locale) for line in lines))

    def _is_new(self, faulty: FaultyWrite) -> bool:
        """Whether a fault came after the last request: in a continuation, or in that answer."""
        corrections = corrections_in(self._parts)
        if not corrections:
            return True
        if faulty.span.start <= len(self._story):
            return faulty.span.start >= corrections[-1].asked
        # The lines of the last correction end the turn's source.
        size_of_lines = sum(len(fix.source) + 1 for fix in corrections[-1].fixes)
        return faulty.span.start > len(self._turn.source) - size_of_lines

    def _explain(self, faulty: FaultyWrite) -> str:
        """The line of the request that describes one fault.

        Neither the diagnostic's help nor the id of a variable that the model may not write is
        passed on, since it may be secret. An unknown name gets the same words as such a variable,
        so the model cannot tell them apart.
        """
        cause = faulty.fault.message
        closed = self._world.variables.keys() - self._view.writable.keys()
        is_about_access = faulty.fault.code in (codes.READ_ONLY, codes.UNKNOWN_VARIABLE)
        is_barred = is_about_access and not self._right_forms(faulty)
        if is_barred or any(f"`{excerpt(id)}`" in cause for id in closed):
            cause = phrase("you may not change that")
        if self._may_be_mended(faulty):
            return phrase("- {quote}: {fault}.", quote=faulty.quote, fault=cause)
        return phrase("- {quote}: {fault}. Leave it out.", quote=faulty.quote, fault=cause)

    def amended(self, answer: Reply) -> Utterance:
        """The reply with each correction where its fault stood, and without the settled faults."""
        notes: list[Diagnostic] = []
        added = list(self._corrections(answer, notes))
        settled = _settled(self._faulty_writes, added)
        replaced = self._replaced_spans(settled)
        # A fault is in the story, or else in the line of an earlier fix.
        lines = {line: fix for fix, line in placed_fixes(self._parts, self._story)}
        settled_in_story = (each.span for each in settled if each.span.start <= len(self._story))
        places = _FixPlaces(self._faulty_writes, added, lines)
        correction = Correction(
            fixes=tuple(fix_of(effect, places.take(effect), self._world) for effect in added),
            settled=tuple(dict.fromkeys(settled_in_story)),
            replaced=tuple(sorted(replaced - lines.keys())),
            notes=tuple(notes),
            asked=len(self._story),
        )
        gone = {id(lines[line]) for line in replaced & lines.keys()}
        parts = [_without_fixes(part, gone) for part in self._parts]
        return with_writes(self._turn.utterance, [*parts, correction], self._world)

    def _replaced_spans(self, settled: Sequence[FaultyWrite]) -> set[Span]:
        """The spans of the corrected writes that were refused, or applied with a warning."""
        turn = self._turn
        settled_ids = {id(faulty.fault) for faulty in settled}
        refusals = dict(zip(turn.step.result.refused, turn.refusals, strict=False))
        warning_starts = sorted(
            fault.span.start
            for fault in turn.reading_faults
            if id(fault) in settled_ids and fault.span
        )
        replaced: set[Span] = set()
        standing: set[Span] = set()
        for index, effect in enumerate(turn.effects):
            span = effect.span
            if span is None:
                continue
            if id(refusals.get(index)) in settled_ids or starts_within(span, warning_starts):
                replaced.add(span)
            else:
                standing.add(span)
        return replaced - standing  # several effects may share one span

    def _corrections(self, answer: Reply, notes: list[Diagnostic]) -> Iterator[Effect]:
        """The answer's writes that correct a fault. Each other write adds a note to `notes`.

        Models restate other writes, even those of earlier turns, and those must not apply again.
        """
        faulty_writes, turn = self._faulty_writes, self._turn
        asked = {
            write.path[:1]
            for faulty in faulty_writes
            for write in faulty.lost
            if write.path or write.tag
        }
        takes_any = any(map(_is_vague, faulty_writes)) or not (faulty_writes or turn.effects)
        # A lost write may equal one that did apply, and is then still owed. It is not owed if the
        # answer only repeats the faulty text.
        restated = " ".join(answer.source.split())
        mended = (faulty for faulty in faulty_writes if faulty.quote not in restated)
        owed = Counter(meaning(form) for faulty in mended for form in self._right_forms(faulty))
        owed -= Counter(map(meaning, self._attached))
        done = set(map(meaning, turn.applied))
        for effect in answer.effects:
            quote = excerpt(self._spell([effect]))
            meant = meaning(effect)
            if meant in done and owed[meant] <= 0:
                message = phrase("`{quote}` is not done again", quote=quote)
            elif is_placeholder(effect) or not (takes_any or root_of(effect) in asked):
                message = phrase("`{quote}` corrects no fault, so it was not applied", quote=quote)
            else:
                done.add(meant)
                owed[meant] -= 1
                yield effect
                continue
            notes.append(Diagnostic(codes.SKIPPED_DIRECTIVE, message, severity="note"))


def _without_fixes(part: Part, gone: Container[int]) -> Part:
    """A part without the fixes whose `id()` is in `gone`, which a later answer has corrected."""
    if not isinstance(part, Correction):
        return part
    return attrs.evolve(part, fixes=tuple(fix for fix in part.fixes if id(fix) not in gone))


def _is_vague(faulty: FaultyWrite) -> bool:
    """Whether a fault may have lost writes that it does not name, as a cut-off patch has."""
    return faulty.fault.code == codes.INVALID_PATCH and not any(write.path for write in faulty.lost)


class _PairingKeys:
    """Gives the key that pairs a correction with a lost write.

    The key is the whole path if both sides have it, and otherwise only the variable.
    """

    def __init__(self, faulty_writes: Sequence[FaultyWrite], added: Sequence[Effect]) -> None:
        given = {effect.path for effect in added if isinstance(effect, Write)}
        self._shared = given & {write.path for faulty in faulty_writes for write in faulty.lost}

    def of_path(self, path: Path) -> Path:
        return path if path in self._shared else path[:1]

    def of_effect(self, effect: Effect) -> Path:
        return self.of_path(effect.path) if isinstance(effect, Write) else root_of(effect)


def _settled(faulty_writes: list[FaultyWrite], added: list[Effect]) -> list[FaultyWrite]:
    """The faults whose lost writes `added` has all answered. Any effect answers a vague fault."""
    keys = _PairingKeys(faulty_writes, added)
    answers = Counter(map(keys.of_effect, added))
    places = set()
    # This is lazy. Vague faults come last, so it gives only what the others have left over.
    unused = (key for key in answers for _ in range(answers[key]))
    for faulty in sorted(faulty_writes, key=_is_vague):
        if _is_vague(faulty):
            wanted = Counter([next(unused, ())])
        else:
            wanted = Counter(
                keys.of_path(write.path) for write in faulty.lost if write.path or write.tag
            )
        if wanted and all(count <= answers[key] for key, count in wanted.items()):
            answers.subtract(wanted)
            places.add(faulty.span.start)
    return [faulty for faulty in faulty_writes if faulty.span.start in places]


class _FixPlaces:
    """Hands out the place in the story at which each correction applies.

    The nth correction of a path goes where its nth fault stood, or else where its last did. A fault
    in one of the `lines` of earlier fixes stands where that fix does.
    """

    def __init__(
        self,
        faulty_writes: Sequence[FaultyWrite],
        added: Sequence[Effect],
        lines: Mapping[Span, Fix],
    ) -> None:
        self._keys = _PairingKeys(faulty_writes, added)
        self._waiting: dict[Path, list[Span | None]] = {}
        for faulty in reversed(faulty_writes):
            place = lines[faulty.span].place if faulty.span in lines else faulty.span
            for write in faulty.lost:
                self._waiting.setdefault(self._keys.of_path(write.path), []).append(place)

    def take(self, effect: Effect) -> Span | None:
        places = self._waiting.get(self._keys.of_effect(effect))
        if not places:
            return None
        return places.pop() if len(places) > 1 else places[0]
