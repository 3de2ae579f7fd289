"""A turn's outcome in a save. It holds no value that the earlier turns already give."""

from typing import Any, get_args

from yumina.chat.saves.places import Paths, read_span
from yumina.chat.turns import Record
from yumina.files.fields import Fields
from yumina.files.values import MISSING, Missing, Value, thaw
from yumina.state.audio import NO_SOUND, read_sound, write_sound
from yumina.state.changes import Author, Edit
from yumina.state.draft import Draft
from yumina.state.memory import read_recollection, write_recollection
from yumina.state.refusals import Refusal
from yumina.state.renames import Renames
from yumina.state.values import admit, same
from yumina.state.writer import room_at
from yumina.syntax.messages import phrase

_KINDS = ("changed", "added", "inserted", "removed", "appended")


def write_outcome(record: Record, author: Author) -> dict[str, Any]:
    paths, edits = Paths(), []
    removed: Value | Missing = MISSING
    for kind, path, old, new, span, by, rule, clamped in record.edits:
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
        "audio": write_sound(record.sound),
        "memory": write_recollection(record.recollection),
        "refused": list(record.refused),
        "clamped": list(record.clamped),
        "fired": list(record.fired),
    }


def read_outcome(turn: Fields, draft: Draft, author: Author, renames: Renames) -> Record:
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
                raise Refusal(phrase("this effect is damaged"))
            by = fields.choice("by", get_args(Author), author)
            rule, clamped = (
                renames.id("rule", fields.string("rule")) or None,
                fields.boolean("clamped", False),
            )
            edit = Edit(kind, path, None, new, read_span(fields), by, rule, clamped)
            edits.append(edit._replace(old=draft.redo(edit)))
        except Refusal as refusal:
            fields.fault(None, refusal.message)
    return Record(
        edits,
        renames.sound(read_sound(turn.child("audio"))) if "audio" in turn.data else NO_SOUND,
        _read_indexes(turn, "refused"),
        recollection=renames.memory(read_recollection(turn.child("memory")))
        if "memory" in turn.data
        else {},
        fired=tuple(renames.id("rule", id) for id in turn.strings("fired")),
        clamped=_read_indexes(turn, "clamped"),
    )


def _read_indexes(turn: Fields, key: str) -> tuple[int, ...]:
    indexes = turn.array(key) if key in turn.data else None
    return tuple(indexes.whole(n, 0) for n in indexes.indexes()) if indexes else ()
