"""JSON Schemas for a hosted model: of a tool call's arguments, and of a whole reply.

Both keep to the subset that OpenAI's strict mode takes: every object is closed, and requires all
of its keys. So a new key of an object is written by its path, and never as a part of a whole.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from yumina.decoding.regexes import DECODING
from yumina.decoding.slots import Slot, writable_slots
from yumina.reply.audio import ACTIONS
from yumina.reply.object_printer import spell_key
from yumina.reply.readers.object_members import AUDIO_EFFECTS, CHANGES, IMAGES, NARRATIVE
from yumina.reply.staging import BACKGROUND, IMAGE, stands_for
from yumina.state.effects import SetVolume
from yumina.state.state import State
from yumina.state.value_schema import type_of
from yumina.world.world import World

Json = dict[str, Any]

_MOST_LISTED = 250
"""Strict mode takes 1,000 listed values in all. With more paths than this, they are patterns."""
_DEEPEST_VALUE = 3
_SCALAR: Json = {"type": ["string", "number", "boolean"]}
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")


class JsonSchemas(NamedTuple):
    """`tool` is for the arguments of the tool, and `reply` for a whole reply."""

    tool: Json
    reply: Json


def json_schemas(world: World, state: State | None = None) -> JsonSchemas:
    """The schemas under which a model can name only what it may write.

    With a `state`, they have the variables that are active in it, and the keys that those hold.
    Read what the model wrote with `parse_tool_call`, or as any other reply.
    """
    view = world.view(state)
    members: Json = {}
    if changes := _changes(writable_slots(world, view)):
        members[CHANGES] = _list_of(changes)
    if view.tracks:
        members[AUDIO_EFFECTS] = _list_of(_audio(list(view.tracks)))
    images, backgrounds, _ = world.schema.staging
    if stands_for(world.reply_table, IMAGE):
        members[IMAGES] = {"type": "array", "items": _one_of([each.id for each in images])}
    if stands_for(world.reply_table, BACKGROUND):
        members["background"] = _one_of([*(each.id for each in backgrounds), None])
    speakers = world.speakers_in(world.view(state or world.initial_state()))
    opening = {"speaker": _one_of(speakers)} if speakers else {}
    return JsonSchemas(
        _object(members), _object({**opening, NARRATIVE: {"type": "string"}, **members})
    )


def _object(members: Json) -> Json:
    return {
        "type": "object",
        "properties": members,
        "required": list(members),
        "additionalProperties": False,
    }


def _one_of(values: Sequence[Any]) -> Json:
    types = list(dict.fromkeys(map(type_of, values)))
    return {"type": types if len(types) > 1 else types[0], "enum": list(dict.fromkeys(values))}


def _list_of(kinds: list[Json]) -> Json:
    return {"type": "array", "items": {"anyOf": kinds} if len(kinds) > 1 else kinds[0]}


def _audio(ids: list[str]) -> list[Json]:
    others = [action for action in ACTIONS if action != SetVolume.action]
    fade = {"type": ["number", "null"], "minimum": 0}
    volume = {"type": "number", "minimum": 0, "maximum": 1}
    return [
        _object({"trackId": _one_of(ids), "action": _one_of(others), "fadeDuration": fade}),
        _object({"trackId": _one_of(ids), "action": _one_of([SetVolume.action]), "volume": volume}),
    ]


class _Place(NamedTuple):
    """A path as a pattern, and its `text` if it has only one."""

    pattern: str
    text: str | None

    def at_key(self, key: str) -> "_Place":
        spelt = spell_key(key, is_first=not self.pattern)
        text = None if self.text is None else self.text + spelt
        return _Place(self.pattern + _SPECIAL.sub(r"\\\g<0>", spelt), text)

    def at_any(self, terminal: str) -> "_Place":
        return _Place(self.pattern + DECODING.defined[terminal].pattern, None)


def _changes(slots: Mapping[str, Slot]) -> list[Json]:
    """The paths that take the same operations and values share one kind of change."""
    places: dict[str, list[_Place]] = defaultdict(list)
    for id, slot in slots.items():
        for place, operations, value in _writes(_Place("", "").at_key(id), slot):
            places[json.dumps([operations, value])].append(place)
    may_list = sum(map(len, places.values())) <= _MOST_LISTED
    changes = []
    for key, alike in places.items():
        operations, value = json.loads(key)
        texts = [each.text for each in alike if each.text is not None and may_list]
        patterns = [each.pattern for each in alike if each.text is None or not may_list]
        paths = [_one_of(texts)] if texts else []
        if patterns:
            paths.append({"type": "string", "pattern": f"^({'|'.join(patterns)})$"})
        path = {"anyOf": paths} if len(paths) > 1 else paths[0]
        changes.append(
            _object({"variableId": path, "operation": _one_of(operations), "value": value})
        )
    return changes


_Write = tuple[_Place, list[str], Json]


def _writes(place: _Place, slot: Slot) -> Iterator[_Write]:
    if not slot.has_room:
        return
    if slot.kind == "ARRAY" and slot.item is not None:
        if not slot.is_full and (item := _value(slot.item, _DEEPEST_VALUE)):
            yield place, ["push"], item
        if slot.item.has_room and not slot.is_new:
            yield place, ["delete"], {"type": ["string", "integer"]}
        if slot.item.kind == "OBJECT" and not slot.item.is_new:
            yield from _writes(place.at_any("INDEX_IN_PATH"), slot.item)
    elif slot.kind == "OBJECT":
        yield from _writes_inside(place, slot)
    elif value := _value(slot, 0):
        is_amount = slot.kind in ("NUMBER", "NULL") and not slot.schema.enum
        if slot.kind == "NULL" and is_amount:
            yield place, ["set"], value
            yield place, ["add", "subtract"], {"type": "number"}
        else:
            yield place, ["add", "subtract", "set"] if is_amount else ["set"], value


def _writes_inside(place: _Place, slot: Slot) -> Iterator[_Write]:
    if slot.needs_members:
        if whole := _value(slot, _DEEPEST_VALUE):
            yield place, ["set"], whole
        return
    # A pattern cannot leave the known keys out, so an object that declares some gets no others.
    other = None if slot.schema.properties else slot.other_members
    stands_for_all = other is not None and bool(other.schema.types) and not other.needs_members
    for key, member in () if stands_for_all else slot.members:
        yield from _writes(place.at_key(key), member)
    if other is not None:
        yield from _writes(
            place.at_any("KEY_IN_PATH" if other.schema.types else "KEYS_IN_PATH"), other
        )
    removable = [key for key, member in slot.members if not member.must_stay]
    if removable and not slot.is_new and other is not None:
        is_free = len(removable) == len(slot.members)
        yield place, ["delete"], {"type": "string"} if is_free else _one_of(removable)


def _value(slot: Slot, room: int) -> Json | None:
    """The schema of a whole value for a slot, if strict mode can say it."""
    if not slot.has_room:
        return None
    if slot.stays_true or slot.schema.enum:
        return _one_of(slot.schema.enum or [True])
    if slot.kind == "ARRAY":
        item = room and slot.item and _value(slot.item, room - 1)
        most = {} if slot.schema.max_items is None else {"maxItems": slot.schema.max_items}
        return {"type": "array", "items": item, **most} if item else None
    if slot.kind != "OBJECT":
        scalars = [each for each in slot.schema.types if each not in ("object", "array")]
        if slot.kind == "NUMBER" or not scalars:  # a change is never null
            scalars = ["integer" if slot.schema.is_integer else slot.kind.lower()]
        return _SCALAR if slot.kind == "NULL" else {"type": scalars if scalars[1:] else scalars[0]}
    inner = {key: room and _value(member, room - 1) for key, member in slot.whole_members}
    members = {key: value for key, value in inner.items() if value}
    return _object(members) if members else None
