"""A chat as records that a host appends to its database, one for each turn.

A record replaces every earlier one with its number or a higher one. Some hold a checkpoint, so a
chat can resume from there and need no record before it.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.save import FORMAT, Save, Settings, read_history, write_start
from yumina.chat.saves.turns import write_turn
from yumina.files.fields import Fields
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.state_file import fields_of, read_format
from yumina.syntax.messages import phrase
from yumina.world.world import World

_CHECKPOINT_EVERY = 32


def write_records(
    save: Save, first: int, needed: int, ends_in_checkpoint: bool, language: Language
) -> Iterator[dict[str, Any]]:
    """Those from the number `first` on. The next prompt reads the turns from `needed` on."""
    codec, summary = EffectCodec(language), save.summary
    last = save.start.number + len(save.turns)
    needs = max((needed - 1) // _CHECKPOINT_EVERY * _CHECKPOINT_EVERY, save.start.number)
    for number, turn in enumerate([None, *save.turns], save.start.number):
        summary = (turn and turn.summary) or summary
        if number < first:
            continue
        record: dict[str, Any] = {"format": FORMAT, "number": number, "needs": min(needs, number)}
        if turn is not None:
            record["turn"] = write_turn(turn, codec)
        if (
            turn is None
            or number % _CHECKPOINT_EVERY == 0
            or (ends_in_checkpoint and number == last)
        ):
            settings = save.settings if number == last else save.settings.lasting
            record |= settings.to_dict() | write_start(turn.step if turn else save.start, summary)
        yield record


def read_records(given: Iterable[Mapping[str, Any]], world: World, schema: Schema) -> Save:
    """They are in the order written. Those before the first checkpoint are not used."""
    root = fields_of({"records": list(given)})
    records, turns = _standing(root)
    checkpoints = [n for n, record in enumerate(records) if "start" in record.data]
    if not checkpoints:
        advice = phrase("give every record whose `number` is at least the `needs` of the last")
        root.fault(
            None, phrase("none of these records holds a state"), "missing-field", help=advice
        )
    root.finish()
    settings = Settings.read(records[checkpoints[-1]], world)
    if checkpoints[-1] < len(records) - 1:
        settings = settings.lasting
    first = checkpoints[0]
    later = [holder.child("turn") for holder in turns[first + 1 :] if holder.require("turn")]
    save = read_history(records[first], later, settings, None, world, schema)
    last = (save.turns[-1].step if save.turns else save.start).recorded_state()
    State.from_dict(last.to_dict(), world)  # refuses a value that no longer fits its type
    return save


def _standing(root: Fields) -> tuple[list[Fields], list[Fields]]:
    """The records that no later one has replaced, and for each the one that holds its turn."""
    standing: list[tuple[int, Fields, Fields]] = []
    for record in root.objects("records"):
        if record.get("format") != FORMAT:
            read_format(record, FORMAT)
        number = record.whole("number", 0, least=0) if record.require("number") else 0
        holder = record
        while standing and standing[-1][0] >= number:
            replaced, _, earlier = standing.pop()
            # A chat that has resumed from a checkpoint restates it without its turn.
            holder = earlier if replaced == number and "turn" not in record.data else record
        standing.append((number, record, holder))
    for (before, _, _), (number, record, _) in pairwise(standing):
        if number != before + 1:
            record.fault("number", phrase("the record {number} is missing", number=before + 1))
    return [record for _, record, _ in standing], [holder for _, _, holder in standing]
