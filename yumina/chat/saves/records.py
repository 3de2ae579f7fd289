"""Resuming a chat from its records. `journal.py` describes them.

Only the outline of each turn is read at once, with the last checkpoint and the edits since. The
rest of a turn or of a state is decoded when it is asked for.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeGuard

import attrs

from yumina.chat.game import schema_for
from yumina.chat.greeting import greeted
from yumina.chat.saves.journal import Link, Stored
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
_RARE_KEYS = frozenset(_USUAL)


@attrs.define
class _Standing:
    """One number as the records leave it: its `newest` record, and those that hold its parts."""

    number: int
    newest: Fields
    turn: Fields | None
    checkpoint: Fields | None
    settings: Fields | None
    is_linked: bool


def read_records(
    given: Iterable[Mapping[str, Any]], world: World, rules: bool | None
) -> tuple[Save, Stored]:
    """The game from the first checkpoint on. Raises `YuminaError` if a record is missing."""
    root = Fields.of(PlainDocument({"records": list(given)}))
    records = list(root.objects("records"))
    standing = _standing(records)
    first = next((n for n, each in enumerate(standing) if each.checkpoint), -1)
    if first < 0:
        advice = phrase("give every record whose `number` is at least the `needs` of the last")
        message = phrase("none of these records holds a state")
        root.fault(None, message, codes.MISSING_FIELD, help=advice)
    root.finish()
    opening, *later = standing[first:]
    holders = [each.turn or each.newest for each in later]
    settings = ChatSettings.read(next(e.settings for e in reversed(standing) if e.settings), rules)
    schema = schema_for(world, settings.rules)

    assert opening.checkpoint is not None
    era = _Era(opening.checkpoint, schema, world)
    greeting = None
    if world.needs_greeting and holders and not opening.number:
        greeting = era.greeting = forgotten_greeting(world, era.state(), holders[0].child("turn"))
    start = step = Step(None, TurnResult(), era.state, True, opening.number)
    by_id = {record.text_at("id"): record for record in records}
    turns, links = [], {each.number: Link(each.newest.get("id")) for each in standing[: first + 1]}
    for each, holder in zip(later, holders, strict=True):
        stored = _StoredTurn(holder, era, _earlier_holders(holder, by_id))
        if each.checkpoint:
            era = _Era(each.checkpoint, schema, world, greeting)
        state = era.state if each.checkpoint else None
        step = Step(step, stored.result, state, is_loaded=True, footprint=stored.footprint())
        turns.append(stored.turn(step))
        links[each.number] = Link(each.newest.get("id"), holder.get("id"), turns[-1])
    pending = read_pending(standing[-1].newest, era.renames, world)
    summary = read_summary(opening.checkpoint)
    root.finish()
    check_fit(step.recorded_state(), era.fields)
    return Save(settings, pending, start, summary, turns), Stored(links, era.fits_world, era.size)


def _turn_of(record: Fields) -> Mapping[str, Any]:
    turn = record.data.get("turn")
    return turn if type(turn) is dict else {}


def _standing(records: Sequence[Fields]) -> list[_Standing]:
    """What no later record has replaced. A gap in that is reported."""
    standing: list[_Standing] = []
    for record in records:
        data = record.data
        if data.get("format") != FORMAT:
            read_format(record, FORMAT)
        number = data.get("number")
        if type(number) is not int or number < 0:
            number = record.whole("number", 0, least=0) if record.require("number") else 0
        replaced = None
        while standing and standing[-1].number >= number:
            replaced = standing.pop()
        new = _Standing(
            number,
            record,
            record if "turn" in data else None,
            record if "start" in data else None,
            record if "seed" in data or "start" in data else None,
            not standing or _follows(record, standing[-1]),
        )
        if replaced and replaced.number == number and new.turn is None:
            # It keeps what the record that it replaces had. Its own state needs nothing of that.
            is_linked = new.checkpoint is not None or _follows(record, replaced)
            new.turn, new.is_linked = replaced.turn, replaced.is_linked and is_linked
            new.checkpoint = new.checkpoint or replaced.checkpoint
            new.settings = new.settings or replaced.settings
        standing.append(new)
    for before, each in pairwise(standing):
        if each.number != before.number + 1 or each.turn is None:
            _report_missing(each.newest, before.number + 1)
        elif not each.is_linked:
            _report_missing(each.newest, before.number)
    return standing


def _follows(record: Fields, before: _Standing) -> bool:
    """Records of format 2 have no ids, and name none."""
    return bool(record.data.get("after") == before.newest.data.get("id"))


def _report_missing(record: Fields, number: int) -> None:
    advice = phrase("append `new_records(since=N)`, where N is the first number of the lost write")
    record.fault("number", phrase("the record {number} is missing", number=number), help=advice)


def _earlier_holders(record: Fields, by_id: Mapping[str, Fields]) -> list[Fields]:
    """The replaced records from which a turn keeps alternatives, the oldest first."""
    earlier: list[Fields] = []
    while "keeps" in _turn_of(record):
        kept_from = by_id.get(record.child("turn").child("keeps").string("record"))
        if kept_from is None or len(earlier) > len(by_id):
            _report_missing(record, record.whole("number", 0))
            break
        earlier.append(record := kept_from)
    return earlier[::-1]


class _Era:
    """A checkpoint, and the turns up to the next. They were written under the same world."""

    def __init__(
        self, record: Fields, schema: Schema, world: World, greeting: Entry | None = None
    ) -> None:
        self._record, self._schema, self.world, self.greeting = record, schema, world, greeting

    @cached_property
    def fields(self) -> Fields:
        return decompressed(self._record, "start")

    @cached_property
    def renames(self) -> Renames:
        return self._schema.renames.since(self.fields)

    @property
    def size(self) -> int:
        return len(self._record.text_at("start"))

    def state(self) -> State:
        state = read_checkpoint(self.fields, self._schema, self.renames)
        self.fields.finish()
        return greeted(state, self.world, self.greeting)

    @property
    def fits_world(self) -> bool:
        held = self.renames.keys("variable", self.fields.child("variables").data).keys()
        has_same_rules = self.fields.child(UNNAMED_RULES).data == self._schema.renames.unnamed_rules
        is_greeted = self.greeting is None
        return is_greeted and has_same_rules and self._schema.readable.by_id.keys() <= held


class _StoredTurn:
    """The turn in a record. `earlier` are the records whose alternatives it keeps."""

    def __init__(self, record: Fields, era: _Era, earlier: Sequence[Fields]) -> None:
        self._record, self._era, self._earlier = record, era, earlier
        self._outline = _turn_of(record)

    def _reader(self) -> TurnReader:
        return TurnReader(self._era.world, self._record.data["format"], self._era.renames)

    def result(self, draft: VariablesDraft) -> TurnResult:
        fields = _whole_turn(self._record)
        result = self._reader().result(fields, draft)
        fields.finish()
        return result

    def footprint(self) -> TurnChanges | None:
        """`None` if only its result can tell: it may name something that has been renamed."""
        outline, has_renames = self._outline, self._era.world.schema.renames.current
        changed = outline.get("changed", [])
        if "details" not in outline or "switched" in outline or (has_renames and changed):
            return None
        return TurnChanges(changed) if _are_strings(changed) else None

    def turn(self, step: Step) -> Turn:
        """A plain message is decoded when more than its outline is asked for, any other at once."""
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
    """What a prompt reads of a turn. One that is damaged gives `None`, and decoding tells why."""
    get = outline.get
    role, source, speaker, end = get("role"), get("source"), get("speaker"), get("textEnd")
    if "details" not in outline or not _RARE_KEYS.isdisjoint(outline) or type(source) is not str:
        return None
    text = source[:end] if type(end) is int and end >= 0 else end or get("text", source)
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
    """It only saves work, so a damaged one is passed over."""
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
    text = outline.string("text", source[: outline.whole("textEnd", len(source), least=0)])
    return unpacked(outline, "details", {**outline.data, "text": text})


def _kept_alternatives(versions: Sequence[Fields]) -> list[Fields]:
    """The other alternatives of a turn, from its records in order."""
    alternatives: list[Fields] = []
    choice = 0
    for fields in versions:
        kept, choice = (
            fields.child("keeps").whole("alternatives", 0, 0),
            fields.whole("choice", 0, 0),
        )
        del alternatives[kept:]
        if choice < len(alternatives):
            del alternatives[choice]
        alternatives += fields.objects("others")
        alternatives.insert(choice, fields)
    return [each for each in alternatives if each is not versions[-1]]
