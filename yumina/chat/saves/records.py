"""Reading the records that `journal.py` writes, for `Chat.from_records`.

This runs on every request of a server, so it is lazy. Only each turn's outline (its unpacked
members) is read at once, with the last checkpoint and the edits since. The rest of a turn or of a
state is decoded when it is asked for.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeGuard

import attrs

from yumina.chat.game import schema_for
from yumina.chat.greeting import greeted
from yumina.chat.saves.journal import RecordLink, StoredRecords
from yumina.chat.saves.packing import decompressed, unpacked
from yumina.chat.saves.save import (
    FORMAT,
    ChatSettings,
    Save,
    forgotten_greeting,
    read_checkpoint,
    read_pending,
)
from yumina.chat.saves.turns import (
    ROLES,
    TurnReader,
    read_summary,
)
from yumina.chat.steps import Step, TurnChanges, TurnResult
from yumina.chat.turns import Recap, SentWindow, Turn
from yumina.files.documents import PlainDocument
from yumina.files.fields import Fields
from yumina.state.draft import VariablesDraft
from yumina.state.renames import UNNAMED_RULES, Renames
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.state_file import check_fit, read_format
from yumina.syntax import codes
from yumina.syntax.messages import phrase
from yumina.world.entries import Entry
from yumina.world.world import World

_USUAL = {"hidden": False, "event": None, "summary": None, "covers": None}
"""The values of these fields of `Turn` in a plain message, whose outline has none of the keys."""
_RARE_KEYS = frozenset(_USUAL)


@attrs.define
class _CurrentRecord:
    """What the records hold for one turn number, once later records have replaced earlier ones.

    A record with no turn keeps the rest of the record that it replaces. So `turn`, `checkpoint` and
    `settings` are each the record that holds that part, which need not be the `newest`.
    """

    number: int
    newest: Fields
    turn: Fields | None
    checkpoint: Fields | None
    settings: Fields | None
    is_linked: bool
    """Whether it names the record that comes before it. If not, a record has been lost."""


def read_records(
    given: Iterable[Mapping[str, Any]], world: World, rules: bool | None
) -> tuple[Save, StoredRecords]:
    """Read the game from its first checkpoint on, and what a journal needs to go on writing it.

    `rules` overrides the stored setting. Raises `YuminaError` if a record is missing or damaged.
    """
    root = Fields.of(PlainDocument({"records": list(given)}))
    records = list(root.objects("records"))
    current = _current_records(records)
    first = next((n for n, each in enumerate(current) if each.checkpoint), -1)
    if first < 0:
        advice = phrase("give every record whose `number` is at least the `needs` of the last")
        message = phrase("none of these records holds a state")
        root.fault(None, message, codes.MISSING_FIELD, help=advice)
    root.finish()
    opening, *later = current[first:]
    # The record that holds each later turn. A missing turn has been reported already.
    holders = [each.turn or each.newest for each in later]
    with_settings = next(each.settings for each in reversed(current) if each.settings)
    settings = ChatSettings.read(with_settings, rules)
    schema = schema_for(world, settings.rules)

    assert opening.checkpoint is not None
    checkpoint = _Checkpoint(opening.checkpoint, schema, world)
    greeting = None
    if world.needs_greeting and holders and not opening.number:
        greeting = forgotten_greeting(world, checkpoint.state(), holders[0].child("turn"))
        checkpoint.greeting = greeting
    start = Step(None, TurnResult(), checkpoint.state, is_loaded=True, first_number=opening.number)
    by_id = {record.text_at("id"): record for record in records}
    links = {each.number: RecordLink(each.newest.get("id")) for each in current[: first + 1]}
    turns = []
    step = start
    for each, holder in zip(later, holders, strict=True):
        stored = _StoredTurn(holder, checkpoint, _earlier_holders(holder, by_id))
        if each.checkpoint:
            checkpoint = _Checkpoint(each.checkpoint, schema, world, greeting)
        state = checkpoint.state if each.checkpoint else None
        step = Step(step, stored.result, state, is_loaded=True, footprint=stored.footprint())
        turns.append(stored.turn(step))
        links[each.number] = RecordLink(each.newest.get("id"), holder.get("id"), turns[-1])
    pending = read_pending(current[-1].newest, checkpoint.renames, world)
    summary = read_summary(opening.checkpoint)
    root.finish()
    check_fit(step.recorded_state(), checkpoint.fields)
    save = Save(settings, pending, start, summary, turns)
    return save, StoredRecords(links, checkpoint.fits_world, checkpoint.size)


def _turn_of(record: Fields) -> Mapping[str, Any]:
    """The raw outline of a record's turn, or nothing if it has none."""
    turn = record.data.get("turn")
    return turn if type(turn) is dict else {}


def _current_records(records: Sequence[Fields]) -> list[_CurrentRecord]:
    """One entry for each turn number that no later record has dropped. A gap is reported."""
    current: list[_CurrentRecord] = []
    for record in records:
        data = record.data
        # For speed, the raw data is tested first. The checked readers run only to report a fault.
        if data.get("format") != FORMAT:
            read_format(record, FORMAT)
        number = data.get("number")
        if type(number) is not int or number < 0:
            number = record.whole("number", 0, least=0) if record.require("number") else 0
        replaced = None
        while current and current[-1].number >= number:
            replaced = current.pop()
        new = _CurrentRecord(
            number,
            newest=record,
            turn=record if "turn" in data else None,
            checkpoint=record if "start" in data else None,
            settings=record if "seed" in data or "start" in data else None,
            is_linked=not current or _follows(record, current[-1]),
        )
        if replaced and replaced.number == number and new.turn is None:
            # A record with no turn keeps what the replaced record had. If it holds a state of its
            # own, it does not matter which record it names as the one before.
            is_linked = new.checkpoint is not None or _follows(record, replaced)
            new.is_linked = replaced.is_linked and is_linked
            new.turn = replaced.turn
            new.checkpoint = new.checkpoint or replaced.checkpoint
            new.settings = new.settings or replaced.settings
        current.append(new)
    for before, each in pairwise(current):
        if each.number != before.number + 1 or each.turn is None:
            _report_missing(each.newest, before.number + 1)
        elif not each.is_linked:
            _report_missing(each.newest, before.number)
    return current


def _follows(record: Fields, before: _CurrentRecord) -> bool:
    """Whether a record names `before` as the one it comes after. Format 2 has no ids."""
    return bool(record.data.get("after") == before.newest.data.get("id"))


def _report_missing(record: Fields, number: int) -> None:
    advice = phrase("append `new_records(since=N)`, where N is the first number of the lost write")
    record.fault("number", phrase("the record {number} is missing", number=number), help=advice)


def _earlier_holders(record: Fields, by_id: Mapping[str, Fields]) -> list[Fields]:
    """The replaced records from which a turn keeps alternatives, the oldest first."""
    earlier: list[Fields] = []
    while "keeps" in _turn_of(record):
        kept_from = by_id.get(record.child("turn").child("keeps").string("record"))
        if kept_from is None or len(earlier) > len(by_id):  # lost, or a cycle
            _report_missing(record, record.whole("number", 0))
            break
        earlier.append(kept_from)
        record = kept_from
    return earlier[::-1]


class _Checkpoint:
    """A record that holds a whole state, which is decoded only when it is needed.

    The turns up to the next checkpoint were written under the same world, so its `renames` apply to
    them too.
    """

    def __init__(
        self, record: Fields, schema: Schema, world: World, greeting: Entry | None = None
    ) -> None:
        self._record = record
        self._schema = schema
        self.world = world
        self.greeting = greeting
        """The greeting that the game opened with, if the stored state has not recorded it."""

    @cached_property
    def fields(self) -> Fields:
        return decompressed(self._record, "start")

    @cached_property
    def renames(self) -> Renames:
        return self._schema.renames.since(self.fields)

    @property
    def size(self) -> int:
        """The length of the compressed state."""
        return len(self._record.text_at("start"))

    def state(self) -> State:
        state = read_checkpoint(self.fields, self._schema, self.renames)
        self.fields.finish()
        return greeted(state, self.world, self.greeting)

    @property
    def fits_world(self) -> bool:
        """Whether the state has all that today's world needs, so that it need not be rewritten."""
        held = self.renames.keys("variable", self.fields.child("variables").data).keys()
        has_same_rules = self.fields.child(UNNAMED_RULES).data == self._schema.renames.unnamed_rules
        is_greeted = self.greeting is None
        return is_greeted and has_same_rules and self._schema.readable.by_id.keys() <= held


class _StoredTurn:
    """One record's turn, decoded on demand. It keeps alternatives from the `earlier` records."""

    def __init__(self, record: Fields, checkpoint: _Checkpoint, earlier: Sequence[Fields]) -> None:
        self._record, self._checkpoint, self._earlier = record, checkpoint, earlier
        self._outline = _turn_of(record)

    def _reader(self) -> TurnReader:
        return TurnReader(
            self._checkpoint.world, self._record.data["format"], self._checkpoint.renames
        )

    def result(self, draft: VariablesDraft) -> TurnResult:
        fields = _whole_turn(self._record)
        result = self._reader().result(fields, draft)
        fields.finish()
        return result

    def footprint(self) -> TurnChanges | None:
        """The turn's footprint, from its outline. `None` if the result must be decoded for it.

        That is so if it switched a text, or may name a variable that has been renamed since.
        """
        outline = self._outline
        has_renames = self._checkpoint.world.schema.renames.current
        changed = outline.get("changed", [])
        if "details" not in outline or "switched" in outline or (has_renames and changed):
            return None
        return TurnChanges(changed) if _are_strings(changed) else None

    def turn(self, step: Step) -> Turn:
        """The turn. A plain message is deferred, and any other turn is decoded at once."""
        if known := _plain_message(self._outline):
            return Turn.deferred(known | {"step": step}, partial(self._decode, step))
        return self._decode(step)

    def _decode(self, step: Step) -> Turn:
        fields = _whole_turn(self._record)
        others = _kept_alternatives([*map(_whole_turn, self._earlier), fields])
        turn = self._reader().turn(fields, step, others)
        fields.finish()
        return turn


def _plain_message(outline: Mapping[str, Any]) -> dict[str, Any] | None:
    """The fields of `Turn` that a prompt reads, taken straight from a plain message's outline.

    Any other turn gives `None`. So does a damaged one, and decoding it in full then reports why.
    This runs for each record of each request, so it tests raw types and avoids `Fields`.
    """
    get = outline.get
    role = get("role")
    source = get("source")
    speaker = get("speaker")
    if "details" not in outline or not _RARE_KEYS.isdisjoint(outline) or type(source) is not str:
        return None
    end = get("textEnd")
    if type(end) is int and end >= 0:
        text = source[:end]
    elif end:
        return None
    else:
        text = get("text", source)
    if role not in ROLES or type(text) is not str or type(speaker or "") is not str:
        return None
    try:
        at = datetime.fromisoformat(outline["at"])
        window = SentWindow(**outline["window"]) if "window" in outline else None
    except (KeyError, TypeError, ValueError):
        return None
    if window and type(window.first) is not int:
        return None
    known = {"role": role, "source": source, "text": text, "at": at, "speaker": speaker or None}
    return known | _USUAL | {"window": window, "stored_recap": _read_recap(get("recap"))}


def _are_strings(given: object) -> TypeGuard[list[str]]:
    return type(given) is list and {*map(type, given)} <= {str}


def _read_recap(given: object) -> Recap | None:
    """A stored recap. It only saves work, so a damaged one is passed over."""
    match given:
        case [str(text), variables, tracks] if _are_strings(variables) and _are_strings(tracks):
            return Recap(text, variables, tracks)
    return None


def _whole_turn(record: Fields) -> Fields:
    """A record's turn as a save would have it."""
    outline = record.child("turn")
    if "details" not in outline.data:
        return outline
    source = outline.string("source")
    end = outline.whole("textEnd", len(source), least=0)
    text = outline.string("text", source[:end])
    return unpacked(outline, "details", {**outline.data, "text": text})


def _kept_alternatives(versions: Sequence[Fields]) -> list[Fields]:
    """A turn's other alternatives, from each version of it that was stored, oldest first."""
    alternatives: list[Fields] = []
    for fields in versions:
        # A version keeps the first so many alternatives. It lists the rest, and is itself the
        # chosen one.
        kept = fields.child("keeps").whole("alternatives", 0, least=0)
        choice = fields.whole("choice", 0, least=0)
        del alternatives[kept:]
        if choice < len(alternatives):
            del alternatives[choice]
        alternatives += fields.objects("others")
        alternatives.insert(choice, fields)
    return [each for each in alternatives if each is not versions[-1]]
