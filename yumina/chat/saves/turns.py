"""Writing and reading one turn of a save or a record: its utterance, alternatives and outcome.

The outcome is the turn's `TurnResult`. It is stored without the old value of any edit, since the
earlier turns give that.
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
from yumina.state.memory import read_memory_changes, write_memory_changes
from yumina.state.refusals import Refusal
from yumina.state.renames import Renames
from yumina.state.values import admit, same
from yumina.state.writer import room_at
from yumina.syntax.messages import phrase
from yumina.world.events import GameEvent, Notice
from yumina.world.world import World

ROLES: tuple[Role, ...] = get_args(Role)
_EDIT_KINDS = ("changed", "added", "inserted", "removed", "appended")


def _write_outcome(result: TurnResult, author: Author) -> dict[str, Any]:
    """The JSON of a turn's result. An edit names its author only if that is not `author`."""
    paths = PathCodec()
    edits = []
    removed: Value | Missing = MISSING  # what the previous edit removed, which is not stored again
    for kind, path, old, new, span, by, rule, clamped in result.edits:
        data: dict[str, Any] = {"kind": kind, "path": paths.write(path)}
        if isinstance(new, dict | list | str) and (new is removed or same(new, removed)):
            data["moved"] = True
        elif kind != "removed":
            data["new"] = thaw(new)
        if by != author:
            data["by"] = by
        if rule:
            data["rule"] = rule
        if clamped:
            data["clamped"] = True
        if span:
            data["span"] = span.to_list()
        edits.append(data)
        removed = old if kind == "removed" else MISSING
    return {
        "edits": edits,
        "audio": write_sound(result.sound),
        "memory": write_memory_changes(result.recollection),
        "refused": list(result.refused),
        "clamped": list(result.clamped),
        "fired": list(result.fired),
        "notices": [notice.to_dict() for notice in result.notices],
        "ruleFaults": write_diagnostics(result.rule_faults),
    }


def _read_outcome(
    turn: Fields, draft: VariablesDraft, author: Author, is_new_turn: bool, renames: Renames
) -> TurnResult:
    """Read a turn's result. Its edits are made in `draft`, which checks them and has old values."""
    paths = PathCodec()
    edits: list[StateEdit] = []
    for fields in turn.objects("edits"):
        fields.require("kind")
        kind: Any = fields.choice("kind", _EDIT_KINDS, "added")
        path = renames.path(paths.read(fields, "path"))
        try:
            if edits and fields.boolean("moved", False):
                new = edits[-1].old
            elif kind != "removed" and "new" not in fields.data:
                new = fields.require("new")  # reports that it is missing
            else:
                new = admit(fields.get("new"), room_at(path))
            removes_variable = kind == "removed" and len(path) == 1
            if removes_variable or (kind == "appended" and type(new) is not str):
                raise Refusal(DAMAGED)
            by = fields.choice("by", get_args(Author), author)
            rule = renames.id("rule", fields.string("rule")) or None
            clamped = fields.boolean("clamped", False)
            edit = StateEdit(kind, path, None, new, read_span(fields), by, rule, clamped)
            edits.append(edit._replace(old=draft.redo(edit)))
        except Refusal as refusal:
            fields.fault(None, refusal.message)
    # Most turns lack most of these members, and testing for a key is faster than reading it.
    given = turn.data
    sound = renames.sound(read_sound(turn.child("audio"))) if "audio" in given else NO_SOUND
    refused = _read_indexes(turn, "refused")
    memory = renames.memory(read_memory_changes(turn.child("memory"))) if "memory" in given else {}
    return TurnResult(
        edits,
        sound,
        refused,
        is_new_turn,
        recollection=memory,
        fired=tuple(renames.id("rule", id) for id in turn.strings("fired")),
        notices=tuple(map(_read_notice, turn.objects("notices"))) if "notices" in given else (),
        rule_faults=read_diagnostics(turn, "ruleFaults"),
        clamped=_read_indexes(turn, "clamped"),
    )


def _read_notice(fields: Fields) -> Notice:
    title, image = fields.string("title"), fields.string("image")
    return Notice(fields.string("text"), fields.string("style", "info"), title, image)


def _read_indexes(turn: Fields, key: str) -> tuple[int, ...]:
    if key not in turn.data:
        return ()
    items = turn.array(key)
    return tuple(items.whole(n, 0) for n in items.indexes())


def write_turn(
    turn: Turn, codec: EffectCodec, others: Sequence[Utterance] | None = None
) -> dict[str, Any]:
    """The JSON of a turn. `others` are the alternatives to write, if that is not all of them."""
    if others is None:
        others = turn.others
    optional = {
        "refusals": write_diagnostics(turn.refusals),
        **_write_outcome(turn.step.result, _author(turn.role)),
        "others": [_write_utterance(other, codec) for other in others],
        "choice": turn.choice,
        "window": turn.window._asdict() if turn.window else None,
        "kept": thaw(turn.kept),
    }
    return _write_utterance(turn, codec) | without_blanks(optional)


def _write_utterance(utterance: Utterance, codec: EffectCodec) -> dict[str, Any]:
    optional = {
        "at": utterance.at.isoformat() if utterance.at else None,
        "speaker": utterance.speaker,
        "hidden": utterance.hidden,
        "reasoning": utterance.reasoning,
        "effects": list(codec.write(utterance.effects)),
        "faults": write_diagnostics(utterance.reading_faults),
        "event": utterance.event.to_dict() if utterance.event else None,
        "summary": utterance.summary._asdict() if utterance.summary else None,
        "parts": [write_part(part, codec) for part in utterance.parts],
        "unseenTurns": utterance.unseen_turns,
    }
    text = {} if utterance.text == utterance.source else {"text": utterance.text}
    data = {} if utterance.data is None else {"data": thaw(utterance.data)}
    return {
        "role": utterance.role,
        "source": utterance.source,
        **text,
        **without_blanks(optional),
        **data,
    }


def _author(role: object) -> Author:
    """The author of the edits of a turn with this role, unless an edit names another."""
    return "reply" if role == "character" else "host"


class TurnReader:
    """A reader of stored turns in one version of the format. It applies `renames` to their ids."""

    def __init__(self, world: World, version: int, renames: Renames) -> None:
        self._world, self._version, self.renames = world, version, renames
        self._codec = world.derived(EffectCodec)

    def result(self, fields: Fields, draft: VariablesDraft) -> TurnResult:
        """What a turn did. Its edits are made in `draft`, which checks them."""
        role = fields.get("role")
        return _read_outcome(fields, draft, _author(role), role == "user", self.renames)

    def turn(self, fields: Fields, step: Step, others: Sequence[Fields] | None = None) -> Turn:
        """Read a turn, which gets this `step`.

        `others` are its other alternatives, for a record that does not list them all itself.
        """
        utterance = self.utterance(fields)
        if others is None:
            others = list(fields.objects("others")) if "others" in fields.data else ()
        return Turn.of(
            utterance,
            step=step,
            refusals=read_diagnostics(fields, "refusals"),
            others=tuple(map(self.utterance, others)),
            choice=min(fields.whole("choice", 0, least=0), len(others)),
            window=read_window(fields),
            kept=self._kept(fields, utterance, step),
        )

    def _kept(self, fields: Fields, utterance: Utterance, step: Step) -> Mapping[str, Value]:
        """The values of `setup` variables that a rewind had kept when the turn was played."""
        if self._version >= 3:
            return read_kept(fields, self.renames, self._world)
        # Older formats have them only as edits by the host that no effect of the turn accounts for.
        written: set[str] = set()
        if utterance.role == "host":
            for effect in utterance.effects:
                variable_ids, _ = named_by(effect)
                written.update(variable_ids)
        kept = {}
        for edit in step.result.edits:
            id = edit.path[0]
            variable = self._world.variables.get(id)
            is_setup = variable is not None and variable.scope == "setup" and len(edit.path) == 1
            if is_setup and edit.by == "host" and id not in written:
                kept[id] = edit.new
        return FrozenDict(kept)

    def utterance(self, fields: Fields) -> Utterance:
        fields.require("role")
        fields.require("source")
        source = fields.string("source")
        given = fields.data
        utterance = Utterance(
            role=fields.choice("role", ROLES, "user"),
            source=source,
            text=fields.string("text", source),
            reasoning=fields.string("reasoning"),
            effects=self._effects(fields, source),
            at=_read_time(fields),
            hidden=fields.boolean("hidden", False),
            reading_faults=read_diagnostics(fields, "faults"),
            event=_read_event(fields),
            summary=read_summary(fields),
            data=freeze(given.get("data")),
            speaker=fields.string("speaker") or None,
            parts=read_parts(fields, self._effects) if "parts" in given else (),
            unseen_turns=fields.whole("unseenTurns", 0, least=0) if "unseenTurns" in given else 0,
        )
        if self._version < 3 and utterance.role == "character":
            parts = infer_parts(utterance, fields.whole("amendedAt", 0, least=0), self._world)
            return attrs.evolve(utterance, parts=parts) if parts else utterance
        return utterance

    def _effects(self, fields: Fields, source: str) -> tuple[Effect, ...]:
        if "effects" not in fields.data:
            return ()
        effects = self._codec.read(
            fields.objects("effects"),
            lambda: parse_reply(source, self._world).effects,
            self._version,
        )
        if self.renames.current:
            return tuple(map(self.renames.effect, effects))
        return tuple(effects)


def _read_time(holder: Fields) -> datetime | None:
    try:
        return datetime.fromisoformat(stamp) if (stamp := holder.string("at")) else None
    except ValueError:
        holder.fault("at", phrase("this is not an ISO 8601 time"))
        return None


def _read_event(holder: Fields) -> GameEvent | None:
    if holder.get("event") is None:
        return None
    event = holder.child("event")
    return GameEvent(event.string("type"), event.child("fields").data)


def read_window(holder: Fields) -> SentWindow | None:
    """The `window` of a stored turn, or the pending one of a save or a record, if it has one."""
    if holder.get("window") is None:
        return None
    window = holder.child("window")
    return SentWindow(window.whole("first", 0), window.number("budget"), window.number("last"))


def read_summary(holder: Fields) -> Summary | None:
    """The `summary` of a stored turn, a save or a checkpoint, if it has one."""
    if holder.get("summary") is None:
        return None
    summary = holder.child("summary")
    return Summary(summary.string("text"), summary.whole("through", 0))


def read_kept(holder: Fields, renames: Renames, world: World) -> Mapping[str, Value]:
    """The stored values that a rewind has kept, less those of variables that the world has lost."""
    if "kept" not in holder.data:
        return FrozenDict()
    kept = renames.keys("variable", holder.child("kept").data)
    return FrozenDict({id: freeze(value) for id, value in kept.items() if id in world.variables})
