"""Writing and reading a whole save."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from yumina.chat.game import schema_for
from yumina.chat.greeting import greeted, recognise_greeting
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.format_1 import recover_records
from yumina.chat.saves.reconcile import reconcile
from yumina.chat.saves.turns import TurnReader, read_summary, read_window, write_turn
from yumina.chat.turns import Record, Step, Summary, Turn, Window, redo
from yumina.files.fields import Fields
from yumina.files.values import FrozenDict, Value, freeze, thaw
from yumina.language.language import Language
from yumina.state.draft import Draft
from yumina.state.renames import Renames
from yumina.state.state import State
from yumina.state.state_file import read_format, read_state
from yumina.template.context import Persona
from yumina.world.world import World

FORMAT = 2


class Settings(NamedTuple):
    """What belongs to a chat, and to none of its turns. No reply has taken the `window` yet."""

    seed: int
    persona: Persona | None
    model: str | None
    rules: bool
    kept: Mapping[str, Value]
    window: Window | None

    def to_dict(self) -> dict[str, Any]:
        persona = self.persona and attrs.asdict(self.persona)
        pending = {"kept": thaw(self.kept), "window": self.window and self.window._asdict()}
        always = {"format": FORMAT, "seed": self.seed, "persona": persona, "model": self.model}
        always |= {} if self.rules else {"rules": False}
        return always | {key: value for key, value in pending.items() if value}

    @property
    def lasting(self) -> "Settings":
        """What still holds once another turn has been played."""
        return self._replace(kept={}, window=None)

    @classmethod
    def read(cls, fields: Fields, world: World, rules: bool | None) -> "Settings":
        given = fields.child("persona")
        kept = world.schema.renames.keys("variable", fields.child("kept").data)
        return cls(
            fields.whole("seed", 0),
            Persona(*map(given.string, attrs.fields_dict(Persona))) if given.data else None,
            fields.string("model") or None,
            fields.boolean("rules", True) if rules is None else bool(rules),
            {id: freeze(value) for id, value in kept.items() if id in world.variables},
            read_window(fields),
        )


class Save(NamedTuple):
    """`summary` is the one in force at the `start`."""

    settings: Settings
    start: Step
    summary: Summary | None
    turns: Sequence[Turn]


def write_save(save: Save, language: Language) -> dict[str, Any]:
    codec = EffectCodec(language)
    return {
        **save.settings.to_dict(),
        **write_start(save.start, save.summary),
        "turns": [write_turn(turn, codec) for turn in save.turns],
        "state": (save.turns[-1].step if save.turns else save.start).state.to_dict(),
    }


def write_start(step: Step, summary: Summary | None) -> dict[str, Any]:
    return {
        "start": step.recorded_state().to_dict(),
        **({"number": step.number} if step.number else {}),
        **({"summary": summary._asdict()} if summary else {}),
    }


def read_save(root: Fields, world: World, rules: bool | None) -> Save:
    """Raises `YuminaError` if it is damaged, or if its state no longer fits the world's types."""
    read_format(root, FORMAT)
    for key in ("seed", "start", "turns", "state"):
        root.require(key)
    root.finish()
    renames = world.schema.renames.since(root.child("start"))
    read_state(root.child("state"), world.schema, renames)
    saved = State(**read_state(root.child("state"), None, renames))
    settings = Settings.read(root, world, rules)
    turns = ((fields, renames) for fields in root.objects("turns"))
    return read_history(root, turns, settings, world, saved)


def read_history(
    opening: Fields,
    later: Iterable[tuple[Fields, Renames]],
    settings: Settings,
    world: World,
    saved: State | None = None,
    gained: Mapping[str, Value] = FrozenDict(),
) -> Save:
    """The start that `opening` holds, and the turns after it. They end in `saved`, if known."""
    schema = schema_for(world, settings.rules)
    version, summary = read_format(opening, FORMAT), read_summary(opening)
    number = opening.whole("number", 0, least=0)
    renames = schema.renames.since(opening.child("start"))
    start = State(**read_state(opening.child("start"), None, renames))
    variables = FrozenDict({**State.initial(schema).variables, **gained, **start.variables})
    start = attrs.evolve(start, variables=variables, schema=schema)
    reader = TurnReader(world, version, Draft(variables))
    read = [reader.read(*turn) for turn in later]
    opening.finish()
    records = [record for _, record, _ in read]
    if version == 1 and saved is not None:
        played = [Turn.of(said, step=Step.first(start), **placed) for said, _, placed in read]
        records = list(recover_records(played, start, saved))
    lacks_greeting = world.needs_greeting and not start.memory.greetings
    if lacks_greeting and read and read[0][0].role == "character" and not number:
        greeting = recognise_greeting(world, read[0][0].source)
        start, saved = greeted(start, world, greeting), saved and greeted(saved, world, greeting)
    if saved is not None:
        effects = [said.effects for said, _, _ in read]
        start = reconcile(start, records, effects, redo(start, records), saved)
    first = step = Step(None, Record(), start, is_loaded=True, first_number=number)
    turns = []
    for (said, _, placed), record in zip(read, records, strict=True):
        step = Step(step, record, None, is_loaded=True)
        turns.append(Turn.of(said, step=step, **placed))
    return Save(settings, first, summary, turns)
