"""Whole replies from pieces, with an answer that follows from how they were made."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Any, Literal, NamedTuple

import attrs

from yumina.reply.lower import lower
from yumina.state.effects import Effect, Write
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.testing import additions, channels, damage, directives, patches, prose
from yumina.testing.dice import Choices, Stuck
from yumina.testing.scene import GeneratedPiece, Maker, PieceContext, Scene
from yumina.world.world import World

Profile = Literal["documented", "common", "models"]

_STORY: dict[Maker, int] = {prose.story: 5, prose.markdown: 1}
_DOCUMENTED: dict[Maker, int] = {
    prose.reasoning: 2,
    patches.patch: 2,
    directives.audio: 2,
    directives.json_directive: 3,
    directives.directive: 9,
}
"""Each kind of piece with its weight, in the order of the format's steps."""

_COMMON: dict[Maker, int] = {patches.escaped_patch: 1}
_COMMON_STORY: dict[Maker, int] = {prose.aside: 1}

_ADDED: dict[Maker, str] = {
    additions.added_operation: "operations",
    additions.added_tag: "tags",
    additions.added_statement: "statements",
    additions.added_shape: "shapes",
}
_WEIGHT_OF_ADDED = 4
_FREE: dict[Maker, int] = {
    prose.reasoning: 4,
    directives.clauses: 4,
    directives.unquoted_text: 1,
    directives.unknown_root: 1,
    patches.loose_patch: 2,
    patches.broken_patch: 1,
    prose.lookalike: 2,
    prose.echo: 1,
    prose.marker: 1,
    prose.reasoning_by_kind: 2,
    patches.escaped_patch: 1,
    patches.with_analysis: 1,
    damage.menu: 1,
    damage.wrapped: 2,
    damage.mentioned: 1,
    damage.broken: 1,
    damage.doubled_closer: 1,
}
_DRIFT: dict[Maker, int] = dict.fromkeys(
    (
        *(patches.calls, patches.bare_patch, patches.fenced_actions, patches.state_object),
        *(patches.list_calls, patches.held_patch),
        *(prose.wrapper_tag, damage.dressed),
    ),
    1,
) | {prose.no_change: 2}
_OPENINGS = (channels.whole_object, channels.speaker)
_ENDINGS = (damage.cut_off_directive, damage.cut_off_reasoning, damage.announced)
_GAPS = ("", " ", "\n", "\n\n")
_ATTEMPTS = 12
_ATTEMPTS_TO_APPLY = 4


@attrs.frozen
class ReplyCase:
    """A reply, and what was put into it. `codes` are those of the errors and warnings to expect."""

    source: str
    world: World = attrs.field(repr=False)
    story: str
    reasoning: str
    effects: tuple[Effect, ...]
    codes: frozenset[str]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would print every field of the world, which fills twenty screens."""
        printer.text(repr(self))


class PlacedPiece(NamedTuple):
    """A piece after its gap. Its maker gives it again from its tape."""

    gap: str
    piece: GeneratedPiece
    maker: Maker
    tape: Sequence[int]


class ReplyDraft(NamedTuple):
    """Any of its pieces may be left out or made again, and it still has a known answer."""

    pieces: Sequence[PlacedPiece]
    line_break: str = "\n"


class Generator:
    def __init__(self, world: World, profile: Profile) -> None:
        self._scene, self._is_free = Scene(world), profile == "models"
        self._is_common = profile == "common"
        weights = _DOCUMENTED | {
            maker: _WEIGHT_OF_ADDED
            for maker, kind in _ADDED.items()
            if getattr(world.language, kind)
        }
        if self._is_common:  # the order of the weights is that of the steps
            weights = {prose.reasoning: weights[prose.reasoning], **_COMMON, **weights}
        if self._is_free:
            weights |= _FREE | (_DRIFT if world.language.drift else {})
            weights |= {channels.picture: 2} if world.images or world.backgrounds else {}
        tellers = _STORY | ({} if profile == "documented" else _COMMON_STORY)
        self._makers, self._tellers = _weighted(weights), _weighted(tellers)

    def draft(self, dice: Choices) -> ReplyDraft:
        makers = dice.several(lambda: dice.pick(self._makers), dice.below(4), 8)
        if not self._is_free:
            placed = self._as_documented(dice, makers)
            is_cut_off = self._is_common and dice.one_in(10)
            ending = self.place("\n", damage.cut_off_reasoning, dice) if is_cut_off else None
            return ReplyDraft([*placed, ending] if ending else placed)
        for _ in range(dice.below(5)):
            makers.insert(dice.below(len(makers) + 1), dice.pick(self._tellers))
        if dice.one_in(6):
            makers.append(dice.pick(_ENDINGS))
        elif self._scene.world.status_tag and dice.one_in(2):
            makers.append(channels.status_block)
        if dice.one_in(6):
            makers.insert(0, dice.pick(_OPENINGS))
        pieces = [self.place(dice.pick(_GAPS), maker, dice) for maker in makers]
        line_break = dice.pick(("\r\n", "\r")) if dice.one_in(6) else "\n"
        return ReplyDraft(list(filter(None, pieces)), line_break)

    def _as_documented(self, dice: Choices, makers: list[Maker]) -> list[PlacedPiece]:
        """The format says nothing of order, or of the spaces around a directive inside the story.

        So its steps and the text have the same order, and no such space is written.
        """
        makers.sort(key=self._makers.index)
        pieces, told = list[PlacedPiece | None](), dice.below(len(makers) + 1)
        for number, maker in enumerate([*makers, None]):
            if number == told or (number < told and dice.one_in(2)):
                tellers = dice.several(lambda: dice.pick(self._tellers), not dice.one_in(12), 3)
                pieces += [self.place(dice.pick(_GAPS[2:]), each, dice) for each in tellers]
            gaps = _GAPS if number >= told else ("", "\n", "\n\n")
            pieces += [self.place(dice.pick(gaps), maker, dice)] if maker else []
        return list(filter(None, pieces))

    def place(self, gap: str, maker: Maker, dice: Choices) -> PlacedPiece | None:
        """A piece, and if it can, one whose effects apply. A world may have no use for a maker."""
        made = None
        for attempt in range(_ATTEMPTS):
            start = len(dice.tape)
            with suppress(Stuck):
                piece = self._after_passes(maker(PieceContext(self._scene, dice, self._is_free)))
                made = PlacedPiece(gap, piece, maker, dice.tape[start:])
                outcome = self._scene.state.apply(piece.effects, rng=Random(0))
                is_refused = any(each.code != codes.EXTENSION_ERROR for each in outcome.diagnostics)
                if attempt >= _ATTEMPTS_TO_APPLY or not is_refused:
                    break
        return made

    def _after_passes(self, piece: GeneratedPiece) -> GeneratedPiece:
        """Passes work on a tree, so they are given the one that the text was made from."""
        if piece.node is None or not self._scene.table.passes:
            return piece
        effects, faults = list[Effect](), list[Diagnostic]()
        lower(piece.node, self._scene.vocabulary, effects, faults)
        faulty = piece.codes | {fault.code for fault in faults if fault.severity != "note"}
        return attrs.evolve(piece, effects=tuple(effects), codes=faulty)

    def case(self, draft: ReplyDraft) -> ReplyCase:
        source = story = owed = room = ""
        pieces = [placed.piece for placed in draft.pieces]
        for gap, piece, *_ in draft.pieces:
            gap = max(gap, room, piece.room, key=_GAPS.index) if source else ""
            source, owed, room = source + gap + piece.text, owed + gap, piece.room
            if piece.story:
                between = "\n" * min(owed.count("\n"), 2) or owed[:1]
                story, owed = story + between * bool(story) + piece.story, ""
        effects = tuple(effect for piece in pieces for effect in piece.effects)
        expected = {code for piece in pieces for code in piece.codes}
        written = {"", *(effect.path[0] for effect in effects if isinstance(effect, Write))}
        if any(piece.suspect not in written for piece in pieces):
            expected.add(codes.POSSIBLE_DIRECTIVE)
        reasoning = "\n\n".join(piece.thought for piece in pieces if piece.thought)
        source = source.replace("\n", draft.line_break)
        return ReplyCase(source, self._scene.world, story, reasoning, effects, frozenset(expected))


def _weighted(weights: dict[Maker, int]) -> list[Maker]:
    return [maker for maker, weight in weights.items() for _ in range(weight)]
