"""One turn in a save or a record, with its outcome.

An outcome holds no value that the earlier turns already give.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

import attrs

from yumina.chat.saves.parts import infer_parts, read_parts, without_blanks, write_part
from yumina.chat.saves.values import (
    EffectCodec,
    PathCodec,
    read_diagnostics,
    read_span,
    write_diagnostics,
)
from yumina.chat.steps import Step, TurnResult
from yumina.chat.turns import Role, SentWindow, Summary, Turn, Utterance
from yumina.files.fields import Fields
from yumina.files.values import MISSING, FrozenDict, Missing, Value, freeze, thaw
from yumina.reply.parse import parse_reply
from yumina.state.audio import NO_SOUND, read_sound, write_sound
from yumina.state.changes import Author, StateEdit
from yumina.state.draft import VariablesDraft
from yumina.state.effect_data import DAMAGED
from yumina.state.effects import Effect, named_by
from yumina.state.memory import read_recollection, write_recollection
from yumina.state.refusals import Refusal
from yumina.state.renames import Renames
from yumina.state.values import admit, same
from yumina.state.writer import room_at
from yumina.syntax.messages import phrase
from yumina.world.events import GameEvent, Notice
from yumina.world.world import World

_KINDS = ("changed", "added", "inserted", "removed", "appended")


def write_outcome(result: TurnResult, author: Author) -> dict[str, Any]:
    paths, edits = PathCodec(), []
    removed: Value | Missing = MISSING
    for kind, path, old, new, span, by, rule, clamped in result.edits:
        data: dict[str, Any] = {"kind": kind, "path": paths.write(path)}
        if isinstance(new, dict | list | str) and (new is removed or same(new, removed)):
            data["moved"] = True
        elif kind != "removed":
            data["new"] = thaw(new)
        data |= ({"by": by} if by != author else {}) | ({"rule": rule} if rule else {})
        data |= {"clamped": True} if clamped else {}
        edits.append(data | {"span": span.to_list()} if span else data)
        removed = old if kind == "removed" else MISSING
    return {
        "edits": edits,
        "audio": write_sound(result.sound),
        "memory": write_recollection(result.recollection),
        "refused": list(result.refused),
        "clamped": list(result.clamped),
        "fired": list(result.fired),
        "notices": [notice.to_dict() for notice in result.notices],
        "ruleFaults": write_diagnostics(result.rule_faults),
    }


def read_outcome(
    turn: Fields, draft: VariablesDraft, author: Author, is_new_turn: bool, renames: Renames
) -> TurnResult:
    """The edits are made in `draft`, which checks them and gives their old values."""
    paths, edits = PathCodec(), list[StateEdit]()
    for fields in turn.objects("edits"):
        fields.require("kind")
        kind: Any = fields.choice("kind", _KINDS, "added")
        path = renames.path(paths.read(fields, "path"))
        try:
            if edits and fields.boolean("moved", False):
                new = edits[-1].old
            elif kind != "removed" and "new" not in fields.data:
                new = fields.require("new")
            else:
                new = admit(fields.get("new"), room_at(path))
            if (kind == "appended" and type(new) is not str) or (kind, len(path)) == ("removed", 1):
                raise Refusal(DAMAGED)
            by = fields.choice("by", get_args(Author), author)
            rule, clamped = (
                renames.id("rule", fields.string("rule")) or None,
                fields.boolean("clamped", False),
            )
            edit = StateEdit(kind, path, None, new, read_span(fields), by, rule, clamped)
            edits.append(edit._replace(old=draft.redo(edit)))
        except Refusal as refusal:
            fields.fault(None, refusal.message)
    return TurnResult(
        edits,
        renames.sound(read_sound(turn.child("audio"))) if "audio" in turn.data else NO_SOUND,
        _read_indexes(turn, "refused"),
        is_new_turn,
        recollection=renames.memory(read_recollection(turn.child("memory")))
        if "memory" in turn.data
        else {},
        fired=tuple(renames.id("rule", id) for id in turn.strings("fired")),
        notices=tuple(map(_read_notice, turn.objects("notices"))) if "notices" in turn.data else (),
        rule_faults=read_diagnostics(turn, "ruleFaults"),
        clamped=_read_indexes(turn, "clamped"),
    )


def _read_notice(fields: Fields) -> Notice:
    title, image = fields.string("title"), fields.string("image")
    return Notice(fields.string("text"), fields.string("style", "info"), title, image)


def _read_indexes(turn: Fields, key: str) -> tuple[int, ...]:
    indexes = turn.array(key) if key in turn.data else None
    return tuple(indexes.whole(n, 0) for n in indexes.indexes()) if indexes else ()


ROLES: tuple[Role, ...] = get_args(Role)


def write_turn(
    turn: Turn, codec: EffectCodec, others: Sequence[Utterance] | None = None
) -> dict[str, Any]:
    """`others` are the alternatives to write, if that is not all of them."""
    optional = {
        "refusals": write_diagnostics(turn.refusals),
        **write_outcome(turn.step.result, _author(turn.role)),
        "others": [_write_utterance(e, codec) for e in (turn.others if others is None else others)],
        "choice": turn.choice,
        "window": turn.window and turn.window._asdict(),
        "kept": thaw(turn.kept),
    }
    return _write_utterance(turn, codec) | without_blanks(optional)


def _write_utterance(said: Utterance, codec: EffectCodec) -> dict[str, Any]:
    optional = {
        "at": said.at and said.at.isoformat(),
        "speaker": said.speaker,
        "hidden": said.hidden,
        "reasoning": said.reasoning,
        "effects": list(codec.write(said.effects)),
        "faults": write_diagnostics(said.reading_faults),
        "event": said.event and said.event.to_dict(),
        "summary": said.summary and said.summary._asdict(),
        "parts": [write_part(part, codec) for part in said.parts],
        "unseenTurns": said.unseen_turns,
    }
    text = {} if said.text == said.source else {"text": said.text}
    data = {} if said.data is None else {"data": thaw(said.data)}
    return {"role": said.role, "source": said.source, **text, **without_blanks(optional), **data}


def _author(role: object) -> Author:
    """Who made a turn's edits, unless they say."""
    return "reply" if role == "character" else "host"


class TurnReader:
    """Reads the turns of one version of the format, which `renames` bring up to date."""

    def __init__(self, world: World, version: int, renames: Renames) -> None:
        self._world, self._version, self.renames = world, version, renames
        self._codec = world.derived(EffectCodec)

    def result(self, fields: Fields, draft: VariablesDraft) -> TurnResult:
        """What a turn did. Its edits are made in `draft`, which checks them."""
        role = fields.get("role")
        return read_outcome(fields, draft, _author(role), role == "user", self.renames)

    def turn(self, fields: Fields, step: Step, others: Sequence[Fields] | None = None) -> Turn:
        """`others` are its alternatives, if the object does not list them all."""
        said = self.utterance(fields)
        if others is None:
            others = list(fields.objects("others")) if "others" in fields.data else ()
        return Turn.of(
            said,
            step=step,
            refusals=read_diagnostics(fields, "refusals"),
            others=tuple(map(self.utterance, others)),
            choice=min(fields.whole("choice", 0, least=0), len(others)),
            window=read_window(fields),
            kept=self._kept(fields, said, step),
        )

    def _kept(self, fields: Fields, said: Utterance, step: Step) -> Mapping[str, Value]:
        if self._version >= 3:
            return read_kept(fields, self.renames, self._world)
        # Older formats have them only as edits by the host that no effect of the turn accounts for.
        written = {id for effect in said.effects for id in named_by(effect)[0]}
        kept = {}
        for edit in step.result.edits:
            variable = self._world.variables.get(edit.path[0])
            is_setup = variable is not None and variable.scope == "setup" and len(edit.path) == 1
            if (
                is_setup
                and edit.by == "host"
                and not (said.role == "host" and edit.path[0] in written)
            ):
                kept[edit.path[0]] = edit.new
        return FrozenDict(kept)

    def utterance(self, fields: Fields) -> Utterance:
        fields.require("role")
        fields.require("source")
        source, given = fields.string("source"), fields.data
        said = Utterance(
            fields.choice("role", ROLES, "user"),
            source,
            fields.string("text", source),
            fields.string("reasoning"),
            self._effects(fields, source),
            read_time(fields),
            fields.boolean("hidden", False),
            read_diagnostics(fields, "faults"),
            read_event(fields),
            read_summary(fields),
            freeze(given.get("data")),
            fields.string("speaker") or None,
            read_parts(fields, self._effects) if "parts" in given else (),
            fields.whole("unseenTurns", 0, least=0) if "unseenTurns" in given else 0,
        )
        if self._version < 3 and said.role == "character":
            parts = infer_parts(said, fields.whole("amendedAt", 0, least=0), self._world)
            return attrs.evolve(said, parts=parts) if parts else said
        return said

    def _effects(self, fields: Fields, source: str) -> tuple[Effect, ...]:
        if "effects" not in fields.data:
            return ()
        effects = self._codec.read(
            fields.objects("effects"),
            lambda: parse_reply(source, self._world).effects,
            self._version,
        )
        return tuple(map(self.renames.effect, effects) if self.renames.current else effects)


def read_time(holder: Fields) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp) if (stamp := holder.string("at")) else None
    except ValueError:
        holder.fault("at", phrase("this is not an ISO 8601 time"))
        return None


def read_event(holder: Fields) -> GameEvent | None:
    if holder.get("event") is None:
        return None
    event = holder.child("event")
    return GameEvent(event.string("type"), event.child("fields").data)


def read_window(holder: Fields) -> SentWindow | None:
    if holder.get("window") is None:
        return None
    window = holder.child("window")
    return SentWindow(window.whole("first", 0), window.number("budget"), window.number("last"))


def read_summary(holder: Fields) -> Summary | None:
    if holder.get("summary") is None:
        return None
    summary = holder.child("summary")
    return Summary(summary.string("text"), summary.whole("through", 0))


def read_kept(holder: Fields, renames: Renames, world: World) -> Mapping[str, Value]:
    if "kept" not in holder.data:
        return FrozenDict()
    kept = renames.keys("variable", holder.child("kept").data)
    return FrozenDict({id: freeze(value) for id, value in kept.items() if id in world.variables})
