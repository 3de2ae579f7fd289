"""Writing and reading a whole save, for `Chat.to_dict`, `from_dict`, `save` and `load`.

A save holds the settings, the starting state, every turn with its outcome, and the final state.
Records share several of its pieces, which are here too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs

from yumina.chat.game import schema_for
from yumina.chat.greeting import greeted, recognise_greeting
from yumina.chat.saves.format_1 import recover_results
from yumina.chat.saves.reconcile import reconcile
from yumina.chat.saves.turns import TurnReader, read_kept, read_summary, read_window, write_turn
from yumina.chat.saves.values import EffectCodec
from yumina.chat.steps import Step, TurnResult, redo
from yumina.chat.timeline import Pending, Timeline
from yumina.chat.turns import Summary, Turn
from yumina.files.fields import Fields
from yumina.files.values import FrozenDict, thaw
from yumina.state.draft import VariablesDraft
from yumina.state.renames import Renames
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.state_file import read_format, read_state
from yumina.template.context import Persona
from yumina.world.entries import Entry
from yumina.world.world import World

FORMAT = 3
"""The version that is written. Every earlier one can be read."""


class ChatSettings(NamedTuple):
    """The stored arguments of `Chat`, which belong to the whole game and to none of its turns."""

    seed: int
    persona: Persona | None
    model: str | None
    rules: bool

    def to_dict(self) -> dict[str, Any]:
        persona = None if self.persona is None else attrs.asdict(self.persona)
        data = {"seed": self.seed, "persona": persona, "model": self.model}
        if not self.rules:
            data["rules"] = False
        return data

    @classmethod
    def read(cls, fields: Fields, rules: bool | None) -> "ChatSettings":
        """Read the settings of a save or a record. `rules`, unless `None`, overrides its own."""
        given = fields.child("persona")
        return cls(
            fields.whole("seed", 0),
            Persona(*map(given.string, attrs.fields_dict(Persona))) if given.data else None,
            fields.string("model") or None,
            fields.boolean("rules", True) if rules is None else bool(rules),
        )


class Save(NamedTuple):
    """A game that has been read from a save or from records, ready for a `Chat` to take over.

    `summary` is the one in force at the `start`.
    """

    settings: ChatSettings
    pending: Pending
    start: Step
    summary: Summary | None
    turns: Sequence[Turn]


def write_pending(pending: Pending) -> dict[str, Any]:
    """The members of a save or a record for what the chat holds for its next turn."""
    data: dict[str, Any] = {}
    if pending.kept:
        data["kept"] = thaw(pending.kept)
    if pending.window is not None:
        data["window"] = pending.window._asdict()
    if pending.asked_after is not None:
        data["askedAfter"] = pending.asked_after
    return data


def read_pending(fields: Fields, renames: Renames, world: World) -> Pending:
    """Read what `write_pending` wrote."""
    asked_after = fields.whole("askedAfter", 0, least=0) if "askedAfter" in fields.data else None
    return Pending(read_kept(fields, renames, world), read_window(fields), asked_after)


def write_save(timeline: Timeline, settings: ChatSettings, world: World) -> dict[str, Any]:
    """The whole game as JSON data."""
    codec = world.derived(EffectCodec)
    start = timeline.start
    data = {
        "format": FORMAT,
        **settings.to_dict(),
        **write_pending(timeline.pending),
        "start": start.recorded_state().to_dict(),
    }
    if start.number:
        data["number"] = start.number
    if summary := timeline.summary_before(0):
        data["summary"] = summary._asdict()
    data["turns"] = [write_turn(turn, codec) for turn in timeline.turns]
    data["state"] = timeline.last.state.to_dict()
    return data


def read_checkpoint(fields: Fields, schema: Schema, renames: Renames) -> State:
    """A state as it was recorded, with the defaults of the variables that came later."""
    state = State(**read_state(fields, None, renames), schema=schema)
    if schema.readable.by_id.keys() <= state.variables.keys():
        return state
    return attrs.evolve(
        state, variables=FrozenDict(State.initial(schema).variables | state.variables)
    )


def forgotten_greeting(world: World, start: State, first: Fields | None) -> Entry | None:
    """The greeting that a game opened with, guessed from its `first` stored turn.

    It is `None` unless the world has come to depend on the greeting since the game began, when the
    `start` state did not record it.
    """
    is_forgotten = world.needs_greeting and not start.memory.greetings
    if is_forgotten and first is not None and first.get("role") == "character":
        return recognise_greeting(world, first.text_at("source"))
    return None


def read_save(root: Fields, world: World, rules: bool | None) -> Save:
    """Read a save of any format. `rules`, unless `None`, overrides the saved setting.

    Raises `YuminaError` if it is damaged, or if its state no longer fits the world's types.
    """
    version = read_format(root, FORMAT)
    for key in ("seed", "start", "turns", "state"):
        root.require(key)
    root.finish()
    renames = world.schema.renames.since(root.child("start"))
    read_state(root.child("state"), world.schema, renames)  # only to check its types
    saved = State(**read_state(root.child("state"), None, renames))
    settings = ChatSettings.read(root, rules)
    pending = read_pending(root, renames, world)
    summary = read_summary(root)
    number = root.whole("number", 0, least=0)
    start = read_checkpoint(root.child("start"), schema_for(world, settings.rules), renames)

    # Each turn gets a stand-in step at first, since its result may still be amended.
    reader = TurnReader(world, version, renames)
    draft = VariablesDraft(start.variables)
    stored = list(root.objects("turns"))
    results = [reader.result(fields, draft) for fields in stored]
    turns = [
        reader.turn(fields, Step(None, result, start))
        for fields, result in zip(stored, results, strict=True)
    ]
    root.finish()
    if version == 1:
        results = list(recover_results(turns, start, saved))
    greeting = None if number else forgotten_greeting(world, start, next(iter(stored), None))
    start = greeted(start, world, greeting)
    saved = greeted(saved, world, greeting)
    start = reconcile(start, results, [turn.effects for turn in turns], redo(start, results), saved)

    first = Step(None, TurnResult(), start, is_loaded=True, first_number=number)
    step = first
    for turn, result in zip(turns, results, strict=True):
        step = Step(step, result, None, is_loaded=True)
        vars(turn)["step"] = step  # a turn is frozen
    return Save(settings, pending, first, summary, turns)
