"""A turn's outcome in a save. It holds no value that the earlier turns already give."""

from typing import Any

from yumina.chat.saves.places import Paths, read_span
from yumina.chat.turns import Record
from yumina.files.fields import Fields
from yumina.state.audio import NO_SOUND, read_sound, write_sound
from yumina.state.changes import Edit
from yumina.state.draft import Draft
from yumina.state.refusals import Refusal
from yumina.state.values import MISSING, Missing, Value, admit, same, thaw
from yumina.state.writes import room_at
from yumina.syntax.messages import phrase

_KINDS = ("changed", "added", "inserted", "removed", "appended")


def write_record(record: Record) -> dict[str, Any]:
    paths, edits = Paths(), []
    removed: Value | Missing = MISSING
    for kind, path, old, new, span in record.edits:
        data: dict[str, Any] = {"kind": kind, "path": paths.write(path)}
        if isinstance(new, dict | list | str) and (new is removed or same(new, removed)):
            data["moved"] = True
        elif kind != "removed":
            data["new"] = thaw(new)
        edits.append(data | {"span": span.to_list()} if span else data)
        removed = old if kind == "removed" else MISSING
    return {"edits": edits, "audio": write_sound(record.sound), "refused": list(record.refused)}


def read_record(turn: Fields, draft: Draft) -> Record:
    """The edits are made in `draft`, which checks them and gives their old values."""
    paths, edits = Paths(), list[Edit]()
    for fields in turn.objects("edits"):
        fields.require("kind")
        kind: Any = fields.choice("kind", _KINDS, "added")
        path = paths.read(fields, "path")
        try:
            if edits and fields.boolean("moved", False):
                new = edits[-1].old
            elif kind != "removed" and "new" not in fields.data:
                new = fields.require("new")
            else:
                new = admit(fields.get("new"), room_at(path))
            if (kind == "appended" and type(new) is not str) or (kind, len(path)) == ("removed", 1):
                raise Refusal(phrase("this effect is damaged"))
            edit = Edit(kind, path, None, new, read_span(fields))
            edits.append(edit._replace(old=draft.redo(edit)))
        except Refusal as refusal:
            fields.fault(None, refusal.message)
    refused = turn.array("refused")
    return Record(
        edits,
        read_sound(turn.child("audio")) if "audio" in turn.data else NO_SOUND,
        tuple(refused.whole(index, 0) for index in refused.indexes()),
    )
