"""One turn in a save or a record."""

from datetime import datetime
from typing import Any, get_args

from yumina.chat.saves.effects import EffectCodec
from yumina.chat.saves.outcomes import read_outcome, write_outcome
from yumina.chat.saves.places import read_span
from yumina.chat.turns import Record, Role, Summary, Turn, Utterance, Window
from yumina.files.fields import Fields
from yumina.files.values import freeze, thaw
from yumina.reply.parse import parse_reply
from yumina.state.changes import Author
from yumina.state.draft import Draft
from yumina.state.renames import Renames
from yumina.syntax.diagnostics import Diagnostic, Related, Severity
from yumina.syntax.messages import phrase
from yumina.world.events import GameEvent
from yumina.world.world import World


def write_turn(turn: Turn, codec: EffectCodec) -> dict[str, Any]:
    optional = {
        "refusals": list(map(_write_diagnostic, turn.refusals)),
        "ruleFaults": list(map(_write_diagnostic, turn.step.record.rule_faults)),
        **write_outcome(turn.step.record, _author(turn)),
        "others": [_write_utterance(each, codec) for each in turn.others],
        "choice": turn.choice,
        "window": turn.window and turn.window._asdict(),
    }
    return _write_utterance(turn, codec) | _given(optional)


def _write_utterance(said: Utterance, codec: EffectCodec) -> dict[str, Any]:
    optional = {
        "at": said.at and said.at.isoformat(),
        "hidden": said.hidden,
        "reasoning": said.reasoning,
        "effects": list(codec.write(said.effects)),
        "faults": list(map(_write_diagnostic, said.reading_faults)),
        "event": said.event and said.event.to_dict(),
        "summary": said.summary and said.summary._asdict(),
        "amendedAt": said.amended_at,
    }
    text = {} if said.text == said.source else {"text": said.text}
    data = {} if said.data is None else {"data": thaw(said.data)}
    return {"role": said.role, "source": said.source, **text, **_given(optional), **data}


def _given(optional: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in optional.items() if value}


def _author(turn: Utterance) -> Author:
    """Who made a turn's edits, unless they say."""
    return "reply" if turn.role == "character" else "host"


def _write_diagnostic(found: Diagnostic) -> dict[str, Any]:
    """An extension may have put any value in a field, so the fields are coerced."""
    data = found.to_dict()
    data |= {key: str(data[key]) for key in ("code", "fix") if key in data}
    return data | {"severity": found.severity if found.severity in get_args(Severity) else "error"}


class TurnReader:
    """Reads turns in order. Each one's edits are made in `draft`, which checks them."""

    def __init__(self, world: World, version: int, draft: Draft) -> None:
        self._world, self._version, self._draft = world, version, draft
        self._codec = EffectCodec(world.language)

    def read(self, fields: Fields, renames: Renames) -> tuple[Utterance, Record, dict[str, Any]]:
        """What was said, what it did, and the other fields of its `Turn`."""
        said = self._utterance(fields, renames)
        record = read_outcome(fields, self._draft, _author(said), renames)._replace(
            is_new_turn=said.role == "user", rule_faults=_read_diagnostics(fields, "ruleFaults")
        )
        placed: dict[str, Any] = {"refusals": _read_diagnostics(fields, "refusals")}
        if "others" in fields.data:
            placed["others"] = others = tuple(
                self._utterance(each, renames) for each in fields.objects("others")
            )
            placed["choice"] = min(fields.whole("choice", 0, least=0), len(others))
        placed["window"] = read_window(fields)
        return said, record, placed

    def _utterance(self, fields: Fields, renames: Renames) -> Utterance:
        fields.require("role")
        fields.require("source")
        source, at = fields.string("source"), None
        if stamp := fields.string("at"):
            try:
                at = datetime.fromisoformat(stamp)
            except ValueError:
                fields.fault("at", phrase("this is not an ISO 8601 time"))
        effects = "effects" in fields.data and self._codec.read(
            fields.objects("effects"),
            lambda: parse_reply(source, self._world).effects,
            self._version,
            renames,
        )
        raised = fields.child("event") if "event" in fields.data else None
        return Utterance(
            fields.choice("role", get_args(Role), "user"),
            source,
            fields.string("text", source),
            fields.string("reasoning"),
            tuple(effects or ()),
            at,
            fields.boolean("hidden", False),
            _read_diagnostics(fields, "faults"),
            GameEvent(raised.string("type"), raised.child("fields").data) if raised else None,
            read_summary(fields),
            freeze(fields.get("data")),
            fields.whole("amendedAt", 0) if "amendedAt" in fields.data else 0,
        )


def read_window(holder: Fields) -> Window | None:
    if holder.get("window") is None:
        return None
    window = holder.child("window")
    return Window(window.whole("first", 0), window.number("budget"), window.number("last"))


def read_summary(holder: Fields) -> Summary | None:
    if holder.get("summary") is None:
        return None
    summary = holder.child("summary")
    return Summary(summary.string("text"), summary.whole("through", 0))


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
