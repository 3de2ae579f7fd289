"""What each kind of effect does to a `Writer`. `State.apply` finds the function in `WRITES`.

Each function either applies its effect whole, or raises `Refusal` and leaves the state as it was.
"""

from collections.abc import Callable
from random import Random
from typing import Any

import attrs

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.state import effects
from yumina.state.audio import Mixer
from yumina.state.draft import Container, nothing_at, put
from yumina.state.effects import Effect, Insert, Update
from yumina.state.host_effects import SetBackground
from yumina.state.memory import MemoryDraft
from yumina.state.memory_effects import MemoryEffect
from yumina.state.paths import LIST_END, Path, show
from yumina.state.refusals import Refusal, operation_needs, unknown_effect, wrong_type
from yumina.state.values import admit, is_number, same, to_literal, to_text
from yumina.state.writer import Writer, room_at
from yumina.syntax import codes
from yumina.syntax.messages import describe, excerpt, phrase

Apply = Callable[[Writer, Any], None]
"""A function that applies the effects of one class."""

# Examples of a type, for `_typed_target` and for messages.
_A_LIST = FrozenList()
_AN_OBJECT = FrozenDict()


class _Rolled(Update):
    """The result of a `RandomUpdate`, as an update that stores its value with no conversion."""

    def update(self, old: Value) -> Any:
        return self.value


def _roll(writer: Writer, effect: effects.RandomUpdate) -> None:
    if writer.schemas and writer.write_into_defaults(_roll, effect, effect):
        return
    path = writer.permit(effect.path)
    old = writer.look_up(path)
    if writer.rng is None:
        writer.rng = Random()
    rolled = effect.roll(None if old is MISSING else old, writer.rng)
    writer.update(_Rolled(path, rolled), effect)


def _keep_state(writer: Writer, effect: effects.StatefulEffect) -> None:
    variable = effect.variable
    if writer.names is not None and variable.id in writer.names.by_id:
        message = phrase("the world has a variable `{name}` of its own", name=variable.id)
        raise Refusal(message, codes.READ_ONLY, phrase("rename it, or the extension's state"))
    old = writer.variables.get(variable.id, MISSING)
    new = variable.fit(effect.update(variable.default if old is MISSING else old), None)
    writer.replace((variable.id,), old, new, effect)


def _apply_audio(writer: Writer, effect: effects.AudioEffect) -> None:
    """Apply an audio effect through the writer's mixer, which is made on first use.

    The mixer edits in place. As a `StatefulEffect`, each effect would copy all that is playing.
    """
    if writer.mixer is None:
        before = writer.before
        tracks = {} if before.schema is None else before.schema.tracks_by_id
        closed = {id for id, track in tracks.items() if not track.allows_ai} - writer.granted
        writer.mixer = Mixer(before.audio, tracks, closed if writer.by == "reply" else ())
    writer.mixer.apply(effect)


def _memory_of(writer: Writer) -> MemoryDraft:
    if writer.memory is None:
        writer.memory = MemoryDraft(writer.before.memory, writer.before.turn_count)
    return writer.memory


def _remember(writer: Writer, effect: MemoryEffect) -> None:
    effect.remember(_memory_of(writer))


def _set_background(writer: Writer, effect: SetBackground) -> None:
    _memory_of(writer)["backgrounds"] = {effect.id: True}


def _leave_to_host(writer: Writer, effect: Effect) -> None:
    """Do nothing: a plain `Effect` is for the host to act on."""


def _typed_target(writer: Writer, effect: Update, example: Value) -> tuple[Path, Value | Missing]:
    """An effect's permitted path and the value there, which may be missing or null.

    Any other value is refused unless it has the type of `example`.
    """
    path = writer.permit(effect.path)
    old = writer.look_up(path)
    if old is not MISSING and old is not None and type(old) is not type(example):
        raise wrong_type(effect.op, example, old)
    if old is MISSING:
        writer.check_model_faults(path, old, example, effect)
    return path, old


def _append(writer: Writer, effect: effects.Append) -> None:
    if writer.schemas and writer.write_into_defaults(_append, effect, effect):
        return
    # Only the path is kept: a reference to the old text would make each append copy it.
    path = _typed_target(writer, effect, "")[0]
    if effect.value is None or effect.value is MISSING or isinstance(effect.value, dict | list):
        raise _wrong_operand(effect, "")
    added = effect.written or to_text(admit(effect.value))
    writer.without_markers(added, MISSING)  # called only to refuse a marker
    if not _takes_any_text(writer, path):
        old = writer.look_up(path)
        old_text = old if type(old) is str else ""
        writer.update(effects.Set(path, old_text + added), effect)
    elif added or type(writer.look_up(path)) is not str:
        writer.extend_text(path, added)
        writer.edits.append(("appended", path, None, added, effect))


def _takes_any_text(writer: Writer, path: Path) -> bool:
    """Whether every string is valid at a path, so that the result of an append needs no check."""
    variable = writer.writable.get(path[0])
    if variable is None:
        return True
    if variable.type == "json":
        return str in writer.schema_at(path).free_types
    return writer.by != "reply" or not variable.model_schema.enum


def _add_item(writer: Writer, path: Path, item: Value, effect: Update, cause: Effect) -> None:
    if path[0] in writer.schemas:
        if path[-1] == LIST_END and isinstance(items := writer.look_up(path[:-1]), list):
            path = (*path[:-1], str(len(items)))  # so that a refusal names the item
        item = writer.fit(path, MISSING, item, cause, effect.written)
    writer.add(path, item, cause)


def _push(writer: Writer, effect: effects.Push) -> None:
    if writer.schemas and writer.write_into_defaults(_push, effect, effect):
        return
    list_path, _ = _typed_target(writer, effect, _A_LIST)
    path = (*list_path, LIST_END)
    _add_item(writer, path, admit(effect.value, room_at(path)), effect, effect)


def _merge(writer: Writer, effect: effects.Merge) -> None:
    if writer.schemas and writer.write_into_defaults(_merge, effect, effect):
        return
    path, held = _typed_target(writer, effect, _AN_OBJECT)
    if not isinstance(effect.value, dict):
        raise _wrong_operand(effect, _AN_OBJECT)
    members = admit(effect.value, room_at(path))
    if type(held) is not FrozenDict:
        writer.replace(path, held, members, effect)
        return
    # Every member is checked before any is written, so that a refusal changes nothing.
    writes = []
    for member_path, new in effect.members(path, held, members):
        old = writer.look_up(member_path)
        new = writer.without_markers(new, old)
        if path[0] in writer.schemas and not same(new, old):
            new = writer.fit(member_path, old, new, effect)
        writes.append((member_path, old, new))
    for member_path, old, new in writes:
        writer.check_model_faults(member_path, old, new, effect)
    for member_path, old, new in writes:
        writer.replace(member_path, old, new, effect)


def _insert(writer: Writer, effect: Insert, cause: Effect | None = None) -> None:
    if writer.schemas and writer.write_into_defaults(_insert, effect, cause or effect):
        return
    path = writer.permit(effect.path)
    if type(writer.look_up(path[:-1], may_append=True)) is FrozenList:
        writer.look_up(path, may_append=True)  # called only to refuse a bad index
        _add_item(writer, path, writer.admit(effect.value, path), effect, cause or effect)
    else:
        writer.update(effect, cause)


def _delete(writer: Writer, effect: effects.Delete) -> None:
    path = writer.permit(effect.path)
    if isinstance(effect.value, dict) and path[0] in writer.schemas:
        # A pushed item gains its schema's defaults, so the item to look for needs them too.
        defaults = writer.schema_at(path).item.new_object
        effect = attrs.evolve(effect, value=defaults | effect.value)
    if effect.value is not MISSING:
        holder = writer.look_up(path)
        if isinstance(effect, effects.Remove):
            path += _removed_member(effect, path, holder)
        else:
            path += _named_member(effect, path, holder)
    parent, _ = writer.take(path, effect)
    if type(parent) is FrozenDict:
        dict.__delitem__(parent, path[-1])


def _removed_member(effect: Update, path: Path, holder: Value | Missing) -> Path:
    """The segment that a `Remove` adds to its path, or `()` if its value can name no member.

    Unlike `Delete`, it takes a number for an item of a list first, and only then for an index.
    """
    named = effect.value
    if type(holder) is FrozenList and (index := _find_item(named, holder)):
        return index
    names_member = isinstance(holder, Container) and (type(named) is str or is_number(named))
    return _named_member(effect, path, holder) if names_member else ()


def _named_member(effect: Update, path: Path, holder: Value | Missing) -> Path:
    """The key or index that an effect's value names in `holder`, as a path of one segment."""
    named = effect.value
    if holder is MISSING or holder is None:
        raise nothing_at(path)
    if type(holder) is FrozenDict:
        if isinstance(named, dict | list):
            raise _wrong_operand(effect, "")
        if effect.written:
            return (effect.written,)
        return (named if isinstance(named, str) else to_literal(named),)
    if type(holder) is not FrozenList:
        kind = describe(holder)
        raise Refusal(phrase("`delete` works on an object or a list, not on {found}", found=kind))
    if is_number(named):
        return (to_literal(admit(named)),)
    if index := _find_item(named, holder):
        return index
    item = excerpt(to_literal(admit(named)))
    raise Refusal(
        phrase("`{path}` holds no {item}", path=show(path), item=item), codes.MISSING_PATH
    )


def _find_item(item: Value, items: FrozenList) -> Path:
    """The index of the first equal item, as a path of one segment, or `()` if there is none."""
    for index, each in enumerate(items):
        if each == item and same(each, item):  # `==` is the quick test
            return (str(index),)
    return ()


def _move(writer: Writer, effect: effects.Move) -> None:
    source = writer.permit(effect.source)
    destination_parent = writer.permit(effect.path)[:-1]
    if destination_parent[: len(source)] == source:
        raise Refusal(phrase("`{path}` cannot move into itself", path=show(source)))
    schema = writer.schemas.get(source[0])
    parent, value = writer.take(source, effect)
    writer.release(value)
    writer.moved_value = value
    writer.moved_from_depth = len(source)
    writer.moved_from_schema = None if schema is None else schema.at(source[1:])
    insert = Insert(effect.path)
    object.__setattr__(insert, "value", value)  # its converter would copy the value
    try:
        _insert(writer, insert, effect)
    except Refusal:  # undo the removal
        writer.edits.pop()
        if type(parent) is FrozenList:
            list.insert(parent, int(source[-1]), value)
        else:
            put(parent, source[-1], value)
        raise
    if type(parent) is FrozenDict and parent[source[-1]] is MISSING:
        dict.__delitem__(parent, source[-1])


def _refuse_unreadable(writer: Writer, effect: effects.Unreadable) -> None:
    raise unknown_effect(effect.data.get("op"))


def _wrong_operand(effect: Update, example: Value) -> Refusal:
    found = None if effect.value is MISSING else effect.value
    return Refusal(operation_needs(effect.op, describe(example), found))


class _ByClass(dict[type, Apply]):
    """The function for each class of effects: that of its nearest base, found on first use."""

    def __missing__(self, effect_class: type) -> Apply:
        if not issubclass(effect_class, Effect):
            raise TypeError(f"expected an effect, got {effect_class.__name__}")
        nearest_base = next(base for base in effect_class.__mro__ if base in _BY_BASE_CLASS)
        self[effect_class] = _BY_BASE_CLASS[nearest_base]
        return self[effect_class]


_BY_BASE_CLASS: dict[type, Apply] = {
    Effect: _leave_to_host,
    Update: Writer.update,
    effects.RandomUpdate: _roll,
    effects.StatefulEffect: _keep_state,
    effects.AudioEffect: _apply_audio,
    MemoryEffect: _remember,
    SetBackground: _set_background,
    effects.Append: _append,
    effects.Push: _push,
    effects.Merge: _merge,
    Insert: _insert,
    effects.Delete: _delete,
    effects.Move: _move,
    effects.Unreadable: _refuse_unreadable,
}
WRITES = _ByClass()
