"""Writing a chat as records, one for each turn, for `Chat.new_records`. `records.py` reads them.

A host only appends them to its database. A record replaces every earlier one with its number or a
higher one. Each has an `id`, and names the record that it comes `after`, so a lost one cannot go
unnoticed. Some are **checkpoints**: they hold a whole state, so a chat can resume from there and
need no record before it.

What a prompt needs of a turn stands in its record as plain JSON: that is the turn's **outline**.
The rest, and a checkpoint's state, are packed into strings, which cost a request next to nothing
until they are asked for.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from yumina.chat.saves.packing import compressed, packed
from yumina.chat.saves.save import FORMAT, ChatSettings, write_pending
from yumina.chat.saves.turns import write_turn
from yumina.chat.saves.values import EffectCodec
from yumina.chat.steps import Step
from yumina.chat.timeline import Pending, Timeline
from yumina.chat.turns import Summary, Turn
from yumina.state.effects import BUILT_IN
from yumina.world.world import World

_OUTLINE_KEYS = ("role", "source", "text", "at", "speaker", "hidden", "event", "summary", "window")
"""The members of a turn that stay unpacked."""

_CHECKPOINT_EVERY = 32
_SMALL_STATE = 2000
"""The most characters that a small state has, once it is compressed."""
_SMALL_CHECKPOINT_EVERY = 4
"""A small state is read sooner than the edits of a few turns are, so it is written more often."""
_MOST_RESTATED = 4
"""A turn with more alternatives refers to its earlier record for those that it had then."""
_ID_BYTES = 8


class RecordLink(NamedTuple):
    """How one turn number is stored.

    `id` is that of its newest record. `holder` is the id of the record that holds the turn itself,
    and `turn` is the turn as it was written there.
    """

    id: str | None
    holder: str | None = None
    turn: Turn | None = None


class StoredRecords(NamedTuple):
    """What a resumed chat knows of its records: a link for each number, and their state's size.

    `fits_world` is false if they lack one of the world's variables or rules. They are then all
    written again.
    """

    links: dict[int, RecordLink]
    fits_world: bool
    state_size: int


class _RecordsEnd(NamedTuple):
    """How the stored records leave the game: the last turn's number, and what goes with no turn."""

    number: int
    settings: ChatSettings | None
    pending: Pending


class _RecordBody(NamedTuple):
    """A record that has no id yet. It has no `turn` if it holds only a state or the settings."""

    step: Step
    turn: Turn | None
    members: dict[str, Any]


class Journal:
    """The writer of one chat's records. It tracks what the host has, and writes what it lacks."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._links: dict[int, RecordLink] = {}
        self._end = _RecordsEnd(-1, None, Pending())
        self._state_size = 0

    def resume(self, timeline: Timeline, settings: ChatSettings, stored: StoredRecords) -> None:
        """Take note of the records that the timeline was just read from."""
        self._links, self._state_size = stored.links, stored.state_size
        if stored.fits_world:
            timeline.stored_through = timeline.last.number
            self._end = _RecordsEnd(timeline.last.number, settings, timeline.pending)

    def _is_complete(self, timeline: Timeline, settings: ChatSettings) -> bool:
        """Whether the records that were written hold the whole game as it is now."""
        last = timeline.last.number
        if timeline.stored_through < last:
            return False
        return self._end == (last, settings, timeline.pending)

    def ends_in(
        self, record: Mapping[str, Any], timeline: Timeline, settings: ChatSettings
    ) -> bool:
        """Whether `record` is the last one that was written, and nothing has changed since."""
        if not self._is_complete(timeline, settings):
            return False
        id = self._links[timeline.last.number].id
        return id is not None and id == record.get("id")

    def write(
        self, timeline: Timeline, settings: ChatSettings, needed: int, since: int | None
    ) -> list[dict[str, Any]]:
        """The records that the host lacks, and also all those from the number `since` on.

        `needed` is the number of the first turn that the next prompts will read.
        """
        if since is None and self._is_complete(timeline, settings):
            return []
        start, last = timeline.start, timeline.last
        first = timeline.stored_through + 1
        if since is not None:
            first = min(first, since, last.number)
            self._links = {n: RecordLink(link.id) for n, link in self._links.items() if n < first}
        # To resume, a chat needs the last sure checkpoint before the first turn that it reads.
        needs = (needed - 1) // _CHECKPOINT_EVERY * _CHECKPOINT_EVERY
        if needed > start.number:
            needs = max(needs, start.number)

        bodies = self._bodies(timeline, settings, first)
        if first <= self._end.number or settings != self._end.settings:
            bodies[-1].members.update(settings.to_dict())
        bodies[-1].members.update(write_pending(timeline.pending))
        records = [self._linked(body, min(needs, body.step.number)) for body in bodies]

        for number in range(last.number + 1, self._end.number + 1):  # the turns that were rewound
            self._links.pop(number, None)
        timeline.stored_through = last.number
        self._end = _RecordsEnd(last.number, settings, timeline.pending)
        return records

    def _bodies(self, timeline: Timeline, settings: ChatSettings, first: int) -> list[_RecordBody]:
        """The contents of the records from the number `first` on. There is always at least one."""
        start = timeline.start
        skipped = max(first - start.number - 1, 0)
        summary = timeline.summary_before(skipped)
        bodies = []
        if first <= start.number:
            bodies.append(_RecordBody(start, None, self._checkpoint(start, summary, settings)))
        for turn in timeline.turns[skipped:]:
            members = {"turn": self._outline(turn, timeline)}
            summary = turn.summary or summary
            is_small = self._state_size <= _SMALL_STATE
            if turn.number % (_SMALL_CHECKPOINT_EVERY if is_small else _CHECKPOINT_EVERY) == 0:
                members |= self._checkpoint(turn.step, summary, settings)
            bodies.append(_RecordBody(turn.step, turn, members))
        if not bodies:
            # With no turn to write, a record only says where the game ends now, and how it is set.
            bodies.append(_RecordBody(timeline.last, None, {}))
        return bodies

    def _linked(self, body: _RecordBody, needs: int) -> dict[str, Any]:
        """The whole record for a body. Its id is a hash of its members and of the id before it.

        A record with no turn comes after the one with its own number, and keeps that turn.
        """
        step, turn, members = body
        number = step.number
        earlier = self._links.get(number if turn is None else number - 1, RecordLink(None))
        content = packed([earlier.id, {key: members[key] for key in members if key != "start"}])
        id = blake2b(content.encode(errors="surrogatepass"), digest_size=_ID_BYTES).hexdigest()
        self._links[number] = earlier._replace(id=id) if turn is None else RecordLink(id, id, turn)
        head = {"format": FORMAT, "number": number, "needs": needs, "id": id, "after": earlier.id}
        return head | members

    def _outline(self, turn: Turn, timeline: Timeline) -> dict[str, Any]:
        """A record's `turn`: the outline, with all the rest packed as its `details`."""
        link = self._links.get(turn.number, RecordLink(None))
        shared = _shared_alternatives(link.turn, turn) if link.holder and link.turn else 0
        others = None
        if shared:
            # The chosen alternative counts among the shared ones, but is not in `others`.
            shared_others = shared - 1 if turn.choice < shared else shared
            others = turn.others[shared_others:]
        details = write_turn(turn, self._world.derived(EffectCodec), others)
        outline = {key: details.pop(key) for key in _OUTLINE_KEYS if key in details}
        if "text" in outline and turn.source.startswith(turn.text):
            outline["textEnd"] = len(outline.pop("text"))
        footprint = turn.step.footprint
        if footprint.variables:
            outline["changed"] = list(footprint.variables)
        if footprint.switches:
            outline["switched"] = True
        if shared:
            outline["keeps"] = {"record": link.holder, "alternatives": shared}
        # An extension may be gone by the time that the record is read, and its spelling with it.
        if turn.role == "character" and all(type(each) in BUILT_IN for each in turn.effects):
            text, variables, tracks = timeline.history.recap(turn)
            outline["recap"] = [text, list(variables), list(tracks)]
        return outline | {"details": packed(details)}

    def _checkpoint(
        self, step: Step, summary: Summary | None, settings: ChatSettings
    ) -> dict[str, Any]:
        """The members that make a record a checkpoint: settings, state and any summary."""
        state = compressed(step.recorded_state().to_dict())
        self._state_size = len(state)
        members = {**settings.to_dict(), "start": state}
        if summary is not None:
            members["summary"] = summary._asdict()
        return members


def _shared_alternatives(old: Turn, new: Turn) -> int:
    """How many of its first alternatives a turn shares with its stored version.

    The chosen one is always written anew, so it may differ. A turn with few alternatives shares
    none.
    """
    if len(new.others) <= _MOST_RESTATED:
        return 0
    for index, (was, now) in enumerate(zip(old.alternatives, new.alternatives, strict=False)):
        if index != new.choice and was is not now and was != now:
            return index
    return min(len(old.others), len(new.others)) + 1
