"""JSON Schemas for a hosted model: of a tool call's arguments, and of a whole reply.

Both keep to the subset that OpenAI's strict mode takes: every object is closed, and requires all
of its keys. So a model adds a key by setting its path, as `npcs.Tom.trust`, and cannot merge.

A change is `{"variableId": "hp", "operation": "subtract", "value": 5}`. Its schema is made from the
slots of `slots.py`: a slot is a place in the state that may be written, with the kind of value that
it holds and the slots inside it.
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
"""Strict mode takes 1,000 listed values in all. Operations and choices count too, so past this
many paths they are given as regexes."""
_DEEPEST_VALUE = 3
_SCALAR: Json = {"type": ["string", "number", "boolean"]}
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")


class JsonSchemas(NamedTuple):
    """The two JSON Schemas of a world: `tool` for a tool call's arguments, `reply` for a reply."""

    tool: Json
    reply: Json


def json_schemas(world: World, state: State | None = None) -> JsonSchemas:
    """Return the JSON Schemas under which a model can name only what it may write.

    With a `state`, they have the variables that are active in it, and the keys that those hold.
    Read what the model wrote with `parse_tool_call`, or as any other reply.

        schemas = yumina.json_schemas(world, chat.state)
        tool = {"name": "update_state", "parameters": schemas.tool, "strict": True}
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
    # With no state, offer the speakers of the start: a view of every state may have none.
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
    """The schema of a list whose items each fit one of these schemas."""
    return {"type": "array", "items": {"anyOf": kinds} if len(kinds) > 1 else kinds[0]}


def _audio(ids: list[str]) -> list[Json]:
    """The schemas of an audio effect on one of these tracks."""
    others = [action for action in ACTIONS if action != SetVolume.action]
    fade = {"type": ["number", "null"], "minimum": 0}
    volume = {"type": "number", "minimum": 0, "maximum": 1}
    return [
        _object({"trackId": _one_of(ids), "action": _one_of(others), "fadeDuration": fade}),
        _object({"trackId": _one_of(ids), "action": _one_of([SetVolume.action]), "volume": volume}),
    ]


class _PathPattern(NamedTuple):
    """A path, or a family of paths, as a regex. `text` is the path, if there is only one."""

    pattern: str
    text: str | None

    def at_key(self, key: str) -> "_PathPattern":
        spelt = spell_key(key, is_first=not self.pattern)
        text = None if self.text is None else self.text + spelt
        return _PathPattern(self.pattern + _SPECIAL.sub(r"\\\g<0>", spelt), text)

    def at_any(self, terminal: str) -> "_PathPattern":
        """The paths that go on with any text of a terminal in patterns/decoding.lark."""
        return _PathPattern(self.pattern + DECODING.defined[terminal].pattern, None)


def _changes(slots: Mapping[str, Slot]) -> list[Json]:
    """The schemas of a change. Paths that take the same operations and values share one."""
    places: dict[str, list[_PathPattern]] = defaultdict(list)
    for id, slot in slots.items():
        for place, operations, value in _writes(_PathPattern("", "").at_key(id), slot):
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


_Write = tuple[_PathPattern, list[str], Json]
"""A place, the operations that it takes, and the schema of their value."""


def _writes(place: _PathPattern, slot: Slot) -> Iterator[_Write]:
    """Every write that is allowed at a slot or inside it."""
    if not slot.is_writable:
        return
    if slot.kind == "ARRAY" and slot.item is not None:
        if not slot.is_full and (item := _value(slot.item, _DEEPEST_VALUE)):
            yield place, ["push"], item
        if slot.item.is_writable and not slot.is_new:
            yield place, ["delete"], {"type": ["string", "integer"]}
        if slot.item.kind == "OBJECT" and not slot.item.is_new:
            yield from _writes(place.at_any("INDEX_IN_PATH"), slot.item)
    elif slot.kind == "OBJECT":
        yield from _writes_inside(place, slot)
    elif value := _value(slot, 0):
        # A place that holds null may yet become a number, so it takes arithmetic too.
        is_amount = slot.kind in ("NUMBER", "NULL") and not slot.schema.enum
        if not is_amount:
            yield place, ["set"], value
        elif slot.kind == "NULL":
            yield place, ["set"], value
            yield place, ["add", "subtract"], {"type": "number"}
        else:
            yield place, ["add", "subtract", "set"], value


def _writes_inside(place: _PathPattern, slot: Slot) -> Iterator[_Write]:
    """The writes to an object's known members and to its other keys, and the deletions."""
    if slot.needs_members:
        if whole := _value(slot, _DEEPEST_VALUE):
            yield place, ["set"], whole
        return
    # A pattern cannot leave the known keys out, so an object that declares some gets no others.
    other = None if slot.schema.properties else slot.other_members
    # If the other keys have a type, their pattern covers the known keys too.
    covers_known = other is not None and bool(other.schema.types) and not other.needs_members
    if not covers_known:
        for key, member in slot.members:
            yield from _writes(place.at_key(key), member)
    if other is not None:
        terminal = "KEY_IN_PATH" if other.schema.types else "KEYS_IN_PATH"
        yield from _writes(place.at_any(terminal), other)
    removable = [key for key, member in slot.members if not member.must_stay]
    if removable and not slot.is_new and other is not None:
        is_free = len(removable) == len(slot.members)
        yield place, ["delete"], {"type": "string"} if is_free else _one_of(removable)


def _value(slot: Slot, depth_left: int) -> Json | None:
    """The schema of a whole value for a slot, if strict mode can say it."""
    if not slot.is_writable:
        return None
    if slot.stays_true or slot.schema.enum:
        return _one_of(slot.schema.enum or [True])
    if slot.kind == "ARRAY":
        item = _value(slot.item, depth_left - 1) if depth_left and slot.item else None
        most = {} if slot.schema.max_items is None else {"maxItems": slot.schema.max_items}
        return {"type": "array", "items": item, **most} if item else None
    if slot.kind != "OBJECT":
        if slot.kind == "NULL":
            return _SCALAR
        scalars = [each for each in slot.schema.types if each not in ("object", "array")]
        if slot.kind == "NUMBER" or not scalars:  # a change is never null
            scalars = ["integer" if slot.schema.is_integer else slot.kind.lower()]
        return {"type": scalars if len(scalars) > 1 else scalars[0]}
    if not depth_left:
        return None
    inner = {key: _value(member, depth_left - 1) for key, member in slot.whole_members}
    members = {key: value for key, value in inner.items() if value}
    return _object(members) if members else None
