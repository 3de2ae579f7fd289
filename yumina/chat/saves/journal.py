"""A chat as records that a host appends to its database, one for each turn.

A record replaces every earlier one with its number or a higher one. Some hold a checkpoint, so a
chat can resume from there and need no record before it.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.save import FORMAT, Save, Settings, read_history, write_start
from yumina.chat.saves.turns import write_turn
from yumina.chat.timeline import Timeline
from yumina.files.fields import Fields
from yumina.files.values import freeze
from yumina.language.language import Language
from yumina.state.renames import UNNAMED_RULES
from yumina.state.state import State
from yumina.state.state_file import fields_of, read_format
from yumina.syntax import codes
from yumina.syntax.messages import phrase
from yumina.world.world import World

_CHECKPOINT_EVERY = 32


def write_records(
    timeline: Timeline,
    settings: Settings,
    first: int,
    needed: int,
    ends_in_checkpoint: bool,
    language: Language,
) -> list[dict[str, Any]]:
    """Those from the number `first` on. The next prompt reads the turns from `needed` on."""
    start, last, skipped = timeline.start, timeline.last, max(first - timeline.start.number - 1, 0)
    needs = (needed - 1) // _CHECKPOINT_EVERY * _CHECKPOINT_EVERY
    needs = max(needs, start.number) if needed > start.number else needs
    codec, summary, records = EffectCodec(language), timeline.summary_before(skipped), []
    for turn in [None] * (first <= start.number) + timeline.turns[skipped:]:
        step, summary = (turn.step, turn.summary or summary) if turn else (start, summary)
        record = {"format": FORMAT, "number": step.number, "needs": min(needs, step.number)}
        records.append(record | ({"turn": write_turn(turn, codec)} if turn else {}))
        is_due = step.number % _CHECKPOINT_EVERY == 0 or (ends_in_checkpoint and step is last)
        if is_due or turn is None:
            records[-1] |= (settings if step is last else settings.lasting).to_dict()
            records[-1] |= write_start(step, summary)
    return records


def read_records(
    given: Iterable[Mapping[str, Any]], world: World, rules: bool | None
) -> tuple[Save, bool]:
    """The game from the first checkpoint on, and whether the records still describe the world."""
    root = fields_of({"records": list(given)})
    records, turns = _standing(root)
    checkpoints = [n for n, record in enumerate(records) if "start" in record.data]
    if not checkpoints:
        advice = phrase("give every record whose `number` is at least the `needs` of the last")
        message = phrase("none of these records holds a state")
        root.fault(None, message, codes.MISSING_FIELD, help=advice)
    root.finish()
    settings = Settings.read(records[checkpoints[-1]], world, rules)
    if checkpoints[-1] < len(records) - 1:
        settings = settings.lasting
    # A variable that the world gained later starts as the first checkpoint that holds it has it.
    states = {n: records[n].child("start") for n in checkpoints}
    since = {n: world.schema.renames.since(state) for n, state in states.items()}
    held = [since[n].keys("variable", states[n].child("variables").data) for n in checkpoints]
    gained = {id: freeze(each[id]) for each in reversed(held) for id in each if id not in held[0]}
    first = checkpoints[0]
    later, renames = [], since[first]
    for n in range(first + 1, len(records)):
        if turns[n].require("turn"):
            later.append((turns[n].child("turn"), renames))
        renames = since.get(n, renames)
    save = read_history(records[first], later, settings, world, gained=gained)
    last = (save.turns[-1].step if save.turns else save.start).recorded_state()
    State.from_dict(last.to_dict(), world)  # refuses a value that no longer fits its type
    unnamed_rules = states[checkpoints[-1]].child(UNNAMED_RULES).data
    has_same_rules = unnamed_rules == world.schema.renames.unnamed_rules
    return save, has_same_rules and last.variables.keys() <= held[0].keys()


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
