"""Writing a chat as records that a host appends to its database, one for each turn.

A record replaces every earlier one with its number or a higher one. Each has an `id`, and names the
record that it comes `after`, so a lost one cannot go unnoticed. Some are checkpoints, so a chat can
resume from there and need no record before it.

What a prompt needs of a turn stands in its record as plain JSON. The rest, and a checkpoint's
state, are packed into strings, which cost a request next to nothing until they are asked for.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from yumina.chat.saves.packing import compressed, packed
from yumina.chat.saves.parts import without_blanks
from yumina.chat.saves.save import FORMAT, ChatSettings, write_pending
from yumina.chat.saves.turns import write_turn
from yumina.chat.saves.values import EffectCodec
from yumina.chat.steps import Step
from yumina.chat.timeline import Pending, Timeline
from yumina.chat.turns import Summary, Turn
from yumina.state.effects import BUILT_IN
from yumina.world.world import World

OUTLINE_KEYS = ("role", "source", "text", "at", "speaker", "hidden", "event", "summary", "window")
"""The members of a turn that stay unpacked."""

_CHECKPOINT_EVERY = 32
_SMALL_STATE, _SMALL_CHECKPOINT_EVERY = 2000, 4
"""A small state is read sooner than the edits of a few turns are, so it is written more often."""
_MOST_RESTATED = 4
"""A turn with more alternatives refers to its earlier record for those that it had then."""
_ID_BYTES = 8


class Link(NamedTuple):
    """How one turn is stored: the `id` of its newest record, and the record that holds it."""

    id: str | None
    holder: str | None = None
    turn: Turn | None = None


class Stored(NamedTuple):
    """What a chat that resumes knows of its records.

    Unless they `fit_world`, they lack one of its variables or rules, and are all written again.
    """

    links: dict[int, Link]
    fits_world: bool
    state_size: int


class Journal:
    """Remembers what the host's records hold, and writes what they lack."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._links: dict[int, Link] = {}
        self._last: tuple[int, ChatSettings | None, Pending] = -1, None, Pending()
        """The last number, the settings and what was pending, as the records have them."""
        self._state_size = 0

    def resume(self, timeline: Timeline, settings: ChatSettings, stored: Stored) -> None:
        self._links, self._state_size = stored.links, stored.state_size
        if stored.fits_world:
            timeline.untouched = timeline.last.number
            self._last = timeline.last.number, settings, timeline.pending

    def _is_complete(self, timeline: Timeline, settings: ChatSettings) -> bool:
        last = timeline.last.number
        return timeline.untouched >= last and self._last == (last, settings, timeline.pending)

    def ends_in(
        self, record: Mapping[str, Any], timeline: Timeline, settings: ChatSettings
    ) -> bool:
        if not self._is_complete(timeline, settings):
            return False
        id = self._links[timeline.last.number].id
        return id is not None and id == record.get("id")

    def write(
        self, timeline: Timeline, settings: ChatSettings, needed: int, since: int | None
    ) -> list[dict[str, Any]]:
        """The records that are due, and all `since` a number. Prompts read from `needed` on."""
        if since is None and self._is_complete(timeline, settings):
            return []
        start, last = timeline.start, timeline.last
        first = timeline.untouched + 1
        if since is not None:
            first = min(first, since, last.number)
            self._links = {n: Link(link.id) for n, link in self._links.items() if n < first}
        needs = (needed - 1) // _CHECKPOINT_EVERY * _CHECKPOINT_EVERY
        needs = max(needs, start.number) if needed > start.number else needs
        skipped = max(first - start.number - 1, 0)
        summary, bodies = timeline.summary_before(skipped), list[tuple[Step, Turn | None, Any]]()
        if first <= start.number:
            bodies.append((start, None, self._checkpoint(start, summary, settings)))
        for turn in timeline.turns[skipped:]:
            body, summary = {"turn": self._outline(turn, timeline)}, turn.summary or summary
            is_small = self._state_size <= _SMALL_STATE
            if turn.number % (_SMALL_CHECKPOINT_EVERY if is_small else _CHECKPOINT_EVERY) == 0:
                body |= self._checkpoint(turn.step, summary, settings)
            bodies.append((turn.step, turn, body))
        # With no turn to write, a record only says where the game ends now, and how it is set.
        bodies = bodies or [(last, None, {})]
        recorded_last, recorded_settings, _ = self._last
        if first <= recorded_last or settings != recorded_settings:
            bodies[-1][2].update(settings.to_dict())
        bodies[-1][2].update(write_pending(timeline.pending))
        records = [self._linked(*each, min(needs, each[0].number)) for each in bodies]
        for number in range(last.number + 1, recorded_last + 1):
            self._links.pop(number, None)
        timeline.untouched, self._last = last.number, (last.number, settings, timeline.pending)
        return records

    def _linked(
        self, step: Step, turn: Turn | None, body: dict[str, Any], needs: int
    ) -> dict[str, Any]:
        """A record with no turn comes after the one with its own number, and keeps that turn."""
        number = step.number
        earlier = self._links.get(number if turn is None else number - 1, Link(None))
        content = packed([earlier.id, {key: body[key] for key in body if key != "start"}])
        id = blake2b(content.encode(errors="surrogatepass"), digest_size=_ID_BYTES).hexdigest()
        self._links[number] = earlier._replace(id=id) if turn is None else Link(id, id, turn)
        head = {"format": FORMAT, "number": number, "needs": needs, "id": id, "after": earlier.id}
        return head | body

    def _outline(self, turn: Turn, timeline: Timeline) -> dict[str, Any]:
        link = self._links.get(turn.number, Link(None))
        count = _shared_alternatives(link.turn, turn) if link.holder and link.turn else 0
        others = turn.others[count - (turn.choice < count) :] if count else None
        details = write_turn(turn, self._world.derived(EffectCodec), others)
        outline = {key: details.pop(key) for key in OUTLINE_KEYS if key in details}
        if "text" in outline and turn.source.startswith(turn.text):
            outline["textEnd"] = len(outline.pop("text"))
        footprint = turn.step.footprint
        outline |= without_blanks(
            {
                "changed": list(footprint.variables),
                "switched": bool(footprint.switches),
                "keeps": count and {"record": link.holder, "alternatives": count},
            }
        )
        # An extension may be gone by the time that the record is read, and its spelling with it.
        if turn.role == "character" and all(type(each) in BUILT_IN for each in turn.effects):
            text, variables, tracks = timeline.history.recap(turn)
            outline["recap"] = [text, list(variables), list(tracks)]
        return outline | {"details": packed(details)}

    def _checkpoint(
        self, step: Step, summary: Summary | None, settings: ChatSettings
    ) -> dict[str, Any]:
        state = compressed(step.recorded_state().to_dict())
        self._state_size = len(state)
        optional = without_blanks({"summary": summary and summary._asdict()})
        return {**settings.to_dict(), "start": state, **optional}


def _shared_alternatives(old: Turn, new: Turn) -> int:
    """How many of its first alternatives a turn still has, apart from the chosen one."""
    if len(new.others) <= _MOST_RESTATED:
        return 0
    pairs = enumerate(zip(old.alternatives, new.alternatives, strict=False))
    differing = (n for n, (was, now) in pairs if n != new.choice and was is not now and was != now)
    return next(differing, min(len(old.others), len(new.others)) + 1)
