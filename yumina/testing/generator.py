"""Generating whole replies from pieces, with an answer that follows from how they were made.

`Generator.draft` chooses the pieces, and `Generator.case` joins them into a `ReplyCase`. Each table
below gives the makers of pieces with their weights.
"""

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
from yumina.testing.choices import Choices, Stuck
from yumina.testing.scene import GeneratedPiece, Maker, PieceContext, Scene
from yumina.world.world import World

Profile = Literal["documented", "common", "models"]
"""The documented format alone, what any parser meets, or all the drift and damage of models."""

_STORY: dict[Maker, int] = {prose.story: 5, prose.markdown: 1}
_DOCUMENTED: dict[Maker, int] = {
    prose.reasoning: 2,
    patches.patch: 2,
    directives.audio: 2,
    directives.json_directive: 3,
    directives.directive: 9,
}
"""In the order in which the documented format takes each kind of piece out of a reply."""

_COMMON: dict[Maker, int] = {patches.escaped_patch: 1}
_COMMON_STORY: dict[Maker, int] = {prose.aside: 1}

_ADDED: dict[Maker, str] = {
    additions.added_operation: "operations",
    additions.added_tag: "tags",
    additions.added_statement: "statements",
    additions.added_shape: "shapes",
}
"""Each maker of an extension's syntax, with the field of `Language` that it needs."""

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
_DRIFT: dict[Maker, int] = {
    patches.calls: 1,
    patches.bare_patch: 1,
    patches.fenced_actions: 1,
    patches.state_object: 1,
    patches.list_calls: 1,
    patches.held_patch: 1,
    prose.wrapper_tag: 1,
    damage.dressed: 1,
    prose.no_change: 2,
}
_OPENINGS = (channels.whole_object, channels.speaker)
_ENDINGS = (damage.cut_off_directive, damage.cut_off_reasoning, damage.announced)
_GAPS = ("", " ", "\n", "\n\n")
"""What may stand between two pieces, from the narrowest to the widest."""

_LINE_GAPS = ("\n", "\n\n")
_ATTEMPTS = 12
_ATTEMPTS_TO_APPLY = 4
"""After this many attempts, a piece is kept even if the state refuses its effects."""


@attrs.frozen
class ReplyCase:
    """A generated reply, with the answer that a parser must give for it.

    - `source` is the text of the reply, and `world` is the world to read it with.
    - `story`, `reasoning` and `effects` are what was put into it.
    - `codes` are those of the errors and warnings to expect.
    """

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
    """A piece in a draft, with the gap before it. Replaying `tape` to `maker` makes it again."""

    gap: str
    piece: GeneratedPiece
    maker: Maker
    tape: Sequence[int]


class ReplyDraft(NamedTuple):
    """The pieces of a reply before they are joined.

    Any piece may be left out or made again and the answer is still known, which shrinking needs.
    """

    pieces: Sequence[PlacedPiece]
    line_break: str = "\n"


class Generator:
    """A writer of random replies for one world and one profile."""

    def __init__(self, world: World, profile: Profile) -> None:
        self._scene = Scene(world)
        self._is_free = profile == "models"
        self._is_common = profile == "common"
        weights = dict(_DOCUMENTED)
        for maker, field in _ADDED.items():
            if getattr(world.language, field):
                weights[maker] = _WEIGHT_OF_ADDED
        if self._is_common:
            # `_as_documented` sorts pieces by this order, so the patch goes after the reasoning.
            weights = {prose.reasoning: weights[prose.reasoning], **_COMMON, **weights}
        if self._is_free:
            weights |= _FREE
            if world.language.drift:
                weights |= _DRIFT
            if world.images or world.backgrounds:
                weights[channels.picture] = 2
        self._makers = _weighted(weights)
        story_weights = _STORY if profile == "documented" else _STORY | _COMMON_STORY
        self._story_makers = _weighted(story_weights)

    def draft(self, choices: Choices) -> ReplyDraft:
        """Choose and make the pieces of one reply."""
        makers = choices.several(lambda: choices.pick(self._makers), choices.below(4), 8)
        if not self._is_free:
            placed = self._as_documented(choices, makers)
            if self._is_common and choices.one_in(10):
                ending = self.place("\n", damage.cut_off_reasoning, choices)
                if ending:
                    placed.append(ending)
            return ReplyDraft(placed)
        for _ in range(choices.below(5)):
            makers.insert(choices.below(len(makers) + 1), choices.pick(self._story_makers))
        if choices.one_in(6):
            makers.append(choices.pick(_ENDINGS))
        elif self._scene.world.status_tag and choices.one_in(2):
            makers.append(channels.status_block)
        if choices.one_in(6):
            makers.insert(0, choices.pick(_OPENINGS))
        pieces = [self.place(choices.pick(_GAPS), maker, choices) for maker in makers]
        line_break = choices.pick(("\r\n", "\r")) if choices.one_in(6) else "\n"
        return ReplyDraft(list(filter(None, pieces)), line_break)

    def _as_documented(self, choices: Choices, makers: list[Maker]) -> list[PlacedPiece]:
        """Lay pieces out so that every parser that follows the format gives the same answer.

        The format says nothing of the order of effects, or of the spaces around a directive inside
        the story. So the pieces come in the order of its steps, and no such space is written.
        """
        makers.sort(key=self._makers.index)
        pieces: list[PlacedPiece | None] = []
        story_end = choices.below(len(makers) + 1)  # the last story stands before this piece
        for number, maker in enumerate([*makers, None]):
            if number == story_end or (number < story_end and choices.one_in(2)):
                least = 0 if choices.one_in(12) else 1
                story_makers = choices.several(lambda: choices.pick(self._story_makers), least, 3)
                pieces += [
                    self.place(choices.pick(_LINE_GAPS), each, choices) for each in story_makers
                ]
            if maker:
                gaps = _GAPS if number >= story_end else ("", *_LINE_GAPS)
                pieces.append(self.place(choices.pick(gaps), maker, choices))
        return list(filter(None, pieces))

    def place(self, gap: str, maker: Maker, choices: Choices) -> PlacedPiece | None:
        """Make one piece, and prefer one whose effects apply to the initial state.

        Returns `None` if every attempt is stuck, as when the world has no use for the maker.
        """
        made = None
        for attempt in range(_ATTEMPTS):
            start = len(choices.tape)
            with suppress(Stuck):
                piece = self._after_passes(maker(PieceContext(self._scene, choices, self._is_free)))
                made = PlacedPiece(gap, piece, maker, choices.tape[start:])
                outcome = self._scene.state.apply(piece.effects, rng=Random(0))
                is_refused = any(each.code != codes.EXTENSION_ERROR for each in outcome.diagnostics)
                if attempt >= _ATTEMPTS_TO_APPLY or not is_refused:
                    break
        return made

    def _after_passes(self, piece: GeneratedPiece) -> GeneratedPiece:
        """The piece with the effects and the faults that the language's passes leave.

        Passes work on a tree, so they are given the tree that the text was made from.
        """
        if piece.node is None or not self._scene.table.passes:
            return piece
        effects = list[Effect]()
        faults = list[Diagnostic]()
        lower(piece.node, self._scene.vocabulary, effects, faults)
        expected = piece.codes | {fault.code for fault in faults if fault.severity != "note"}
        return attrs.evolve(piece, effects=tuple(effects), codes=expected)

    def case(self, draft: ReplyDraft) -> ReplyCase:
        """Join the pieces of a draft, and work out the answer that a parser must give."""
        source = story = ""
        gaps_since_story = ""
        last_least_gap = ""
        for placed in draft.pieces:
            piece = placed.piece
            gap = ""
            if source:
                gap = max(placed.gap, last_least_gap, piece.least_gap, key=_GAPS.index)
            source += gap + piece.text
            gaps_since_story += gap
            last_least_gap = piece.least_gap
            if piece.story:
                if story:
                    story += _closed_gap(gaps_since_story)
                story += piece.story
                gaps_since_story = ""
        pieces = [placed.piece for placed in draft.pieces]
        effects = tuple(effect for piece in pieces for effect in piece.effects)
        expected = {code for piece in pieces for code in piece.codes}
        written = {effect.path[0] for effect in effects if isinstance(effect, Write)}
        if any(
            piece.resembles_write_to and piece.resembles_write_to not in written for piece in pieces
        ):
            expected.add(codes.POSSIBLE_DIRECTIVE)
        reasoning = "\n\n".join(piece.reasoning for piece in pieces if piece.reasoning)
        source = source.replace("\n", draft.line_break)
        return ReplyCase(source, self._scene.world, story, reasoning, effects, frozenset(expected))


def _closed_gap(gaps: str) -> str:
    """What stays of the white space between two stretches of story: at most one blank line."""
    if "\n" in gaps:
        return "\n" * min(gaps.count("\n"), 2)
    return gaps[:1]


def _weighted(weights: dict[Maker, int]) -> list[Maker]:
    """Each maker as many times as its weight, to pick from."""
    return [maker for maker, weight in weights.items() for _ in range(weight)]
