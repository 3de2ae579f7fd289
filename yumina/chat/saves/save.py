"""Writing and reading a whole save."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, get_args

import attrs

from yumina.chat.greeting import greeted, recognise_greeting
from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.format_1 import recover_records
from yumina.chat.saves.places import read_span
from yumina.chat.saves.reconcile import reconcile
from yumina.chat.saves.records import read_record, write_record
from yumina.chat.turns import Record, Role, Step, Turn, redo
from yumina.files.fields import Fields
from yumina.language.language import Language
from yumina.reply.parse import parse_reply
from yumina.rules.events import GameEvent
from yumina.state.changes import Author
from yumina.state.draft import Draft
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.state_file import read_format, read_state
from yumina.state.values import FrozenDict, Value, freeze, thaw
from yumina.syntax.diagnostics import Diagnostic, Related, Severity
from yumina.syntax.messages import phrase
from yumina.template.context import Persona
from yumina.world.world import World

FORMAT = 2


class Save(NamedTuple):
    seed: int
    persona: Persona | None
    model: str | None
    start: Step
    turns: Sequence[Turn]
    kept: Mapping[str, Value]


def write_save(save: Save, language: Language) -> dict[str, Any]:
    codec = EffectCodec(language)
    return {
        "format": FORMAT,
        "seed": save.seed,
        "persona": save.persona and attrs.asdict(save.persona),
        "model": save.model,
        "start": save.start.recorded_state().to_dict(),
        "turns": [_write_turn(turn, codec) for turn in save.turns],
        "state": (save.turns[-1].step if save.turns else save.start).state.to_dict(),
        **({"kept": thaw(save.kept)} if save.kept else {}),
    }


def _write_turn(turn: Turn, codec: EffectCodec) -> dict[str, Any]:
    optional = {
        "at": turn.at and turn.at.isoformat(),
        "hidden": turn.hidden,
        "reasoning": turn.reasoning,
        "effects": list(codec.write(turn.effects)),
        "faults": list(map(_write_diagnostic, turn.reading_faults)),
        "refusals": list(map(_write_diagnostic, turn.refusals)),
        "ruleFaults": list(map(_write_diagnostic, turn.step.record.rule_faults)),
        "event": turn.event and turn.event.to_dict(),
        **write_record(turn.step.record, _author(turn)),
    }
    text = {} if turn.text == turn.source else {"text": turn.text}
    given = {key: value for key, value in optional.items() if value}
    return {"role": turn.role, "source": turn.source, **text, **given}


def _author(turn: Turn) -> Author:
    """Who made a turn's edits, unless they say."""
    return "reply" if turn.role == "character" else "host"


def _write_diagnostic(found: Diagnostic) -> dict[str, Any]:
    """An extension may have put any value in a field, so the fields are coerced."""
    data = found.to_dict()
    data |= {key: str(data[key]) for key in ("code", "fix") if key in data}
    return data | {"severity": found.severity if found.severity in get_args(Severity) else "error"}


def read_save(root: Fields, world: World, schema: Schema) -> Save:
    """Raises `YuminaError` if it is damaged, or if its state no longer fits the world's types."""
    version = read_format(root, FORMAT)
    for key in ("seed", "start", "turns", "state"):
        root.require(key)
    root.finish()
    start, saved = (State(**read_state(root.child(key), None)) for key in ("start", "state"))
    read_state(root.child("state"), world.schema)
    root.finish()
    initial = State.initial(schema)
    start = attrs.evolve(
        start, variables=FrozenDict(initial.variables | start.variables), schema=schema
    )
    codec, blank = EffectCodec(world.language), Step.first(start)
    saved_turns = list(root.objects("turns"))
    turns = [_read_turn(fields, world, codec, version, blank) for fields in saved_turns]
    draft = Draft(start.variables)
    records = [
        read_record(fields, draft, _author(turn))._replace(
            rule_faults=_read_diagnostics(fields, "ruleFaults")
        )
        for fields, turn in zip(saved_turns, turns, strict=True)
    ]
    kept = {
        id: freeze(value) for id, value in root.child("kept").data.items() if id in world.variables
    }
    given = root.child("persona")
    persona = Persona(*map(given.string, attrs.fields_dict(Persona))) if given.data else None
    seed, model = root.whole("seed", 0), root.string("model") or None
    root.finish()
    if version == 1:
        records = list(recover_records(turns, start, saved))
    lacks_greeting = world.mechanics.gates.needs_greeting and not start.memory.greetings
    if lacks_greeting and turns and turns[0].role == "character":
        greeting = recognise_greeting(world, turns[0].source)
        start, saved = greeted(start, world, greeting), greeted(saved, world, greeting)
    return Save(seed, persona, model, *_link(start, turns, records, saved), kept)


def _link(
    start: State, turns: list[Turn], records: list[Record], saved: State
) -> tuple[Step, list[Turn]]:
    """The first step, and the turns with their steps."""
    records = [
        r._replace(is_new_turn=t.role == "user") for t, r in zip(turns, records, strict=True)
    ]
    start = reconcile(start, records, [t.effects for t in turns], redo(start, records), saved)
    steps = [Step(None, Record(), start, is_loaded=True)]
    for record in records:
        steps.append(Step(steps[-1], record, None, is_loaded=True))
    return steps[0], [attrs.evolve(t, step=step) for t, step in zip(turns, steps[1:], strict=True)]


def _read_turn(fields: Fields, world: World, codec: EffectCodec, version: int, step: Step) -> Turn:
    fields.require("role")
    fields.require("source")
    role: Role = fields.choice("role", get_args(Role), "user")
    source, at = fields.string("source"), None
    if stamp := fields.string("at"):
        try:
            at = datetime.fromisoformat(stamp)
        except ValueError:
            fields.fault("at", phrase("this is not an ISO 8601 time"))
    effects = tuple(
        codec.read(fields.objects("effects"), lambda: parse_reply(source, world).effects, version)
    )
    faults, refusals = _read_diagnostics(fields, "faults"), _read_diagnostics(fields, "refusals")
    text, reasoning = fields.string("text", source), fields.string("reasoning")
    hidden = fields.boolean("hidden", False)
    raised = fields.child("event") if "event" in fields.data else None
    event = GameEvent(raised.string("type"), raised.child("fields").data) if raised else None
    return Turn(role, source, text, reasoning, effects, at, hidden, faults, refusals, step, event)


def _read_diagnostics(fields: Fields, key: str) -> tuple[Diagnostic, ...]:
    return tuple(map(_read_diagnostic, fields.objects(key))) if key in fields.data else ()


def _read_diagnostic(fields: Fields) -> Diagnostic:
    severity: Severity = fields.choice("severity", get_args(Severity), "error")
    related = ((read_span(each), each.string("message")) for each in fields.objects("related"))
    return Diagnostic(
        fields.string("code"),
        fields.string("message"),
        read_span(fields),
        severity,
        fields.string("help") or None,
        fields.string("pointer") or None,
        fix=fields.string("fix") if "fix" in fields.data else None,
        fix_is_certain=fields.boolean("fixIsCertain", False),
        related=tuple(Related(span, message) for span, message in related if span),
    )
