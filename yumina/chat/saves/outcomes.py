"""A turn's outcome in a save. It holds no value that the earlier turns already give."""

from typing import Any, get_args

from yumina.chat.saves.diagnostics import read_diagnostics, write_diagnostics
from yumina.chat.saves.places import Paths, read_span
from yumina.chat.steps import TurnResult
from yumina.files.fields import Fields
from yumina.files.values import MISSING, Missing, Value, thaw
from yumina.state.audio import NO_SOUND, read_sound, write_sound
from yumina.state.changes import Author, Edit
from yumina.state.draft import Draft
from yumina.state.effect_data import DAMAGED
from yumina.state.memory import read_recollection, write_recollection
from yumina.state.refusals import Refusal
from yumina.state.renames import Renames
from yumina.state.values import admit, same
from yumina.state.writer import room_at
from yumina.world.events import Notice

_KINDS = ("changed", "added", "inserted", "removed", "appended")


def write_outcome(result: TurnResult, author: Author) -> dict[str, Any]:
    paths, edits = Paths(), []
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
    turn: Fields, draft: Draft, author: Author, is_new_turn: bool, renames: Renames
) -> TurnResult:
    """The edits are made in `draft`, which checks them and gives their old values."""
    paths, edits = Paths(), list[Edit]()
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
            edit = Edit(kind, path, None, new, read_span(fields), by, rule, clamped)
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
