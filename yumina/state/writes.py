"""What each kind of effect does. Each one checks everything before it changes anything."""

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

_A_LIST, _AN_OBJECT = FrozenList(), FrozenDict()


class _Rolled(Update):
    def update(self, old: Value) -> Any:
        return self.value


def _roll(writer: Writer, effect: effects.RandomUpdate) -> None:
    if writer.schemas and writer.write_into_defaults(_roll, effect, effect):
        return
    path = writer.permit(effect.path)
    old = writer.look_up(path)
    writer.rng = writer.rng or Random()
    writer.update(_Rolled(path, effect.roll(None if old is MISSING else old, writer.rng)), effect)


def _keep_state(writer: Writer, effect: effects.StatefulEffect) -> None:
    variable = effect.variable
    if writer.names is not None and variable.id in writer.names.by_id:
        message = phrase("the world has a variable `{name}` of its own", name=variable.id)
        raise Refusal(message, codes.READ_ONLY, phrase("rename it, or the extension's state"))
    old = writer.variables.get(variable.id, MISSING)
    new = variable.fit(effect.update(variable.default if old is MISSING else old), None)
    writer.replace((variable.id,), old, new, effect)


def _mix(writer: Writer, effect: effects.AudioEffect) -> None:
    """Audio is edited in place. As a `StatefulEffect`, each effect would copy all of it."""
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
    """A plain effect changes no state."""


def _target(writer: Writer, effect: Update, example: Value) -> tuple[Path, Value | Missing]:
    """The path of an effect and what it holds, which is like `example` or is missing."""
    path = writer.permit(effect.path)
    old = writer.look_up(path)
    if old is not MISSING and old is not None and type(old) is not type(example):
        raise wrong_type(effect.op, example, old)
    if old is MISSING:
        writer.check_slips(path, old, example, effect)
    return path, old


def _append(writer: Writer, effect: effects.Append) -> None:
    if writer.schemas and writer.write_into_defaults(_append, effect, effect):
        return
    path = _target(writer, effect, "")[0]  # holding the old text would make each append copy it
    if effect.value is None or effect.value is MISSING or isinstance(effect.value, dict | list):
        raise _wrong_operand(effect, "")
    added = effect.written or to_text(admit(effect.value))
    writer.without_markers(added, MISSING)
    if not _takes_any_text(writer, path):
        old = writer.look_up(path)
        writer.update(effects.Set(path, f"{old if type(old) is str else ''}{added}"), effect)
    elif added or type(writer.look_up(path)) is not str:
        writer.extend_text(path, added)
        writer.edits.append(("appended", path, None, added, effect))


def _takes_any_text(writer: Writer, path: Path) -> bool:
    variable = writer.open.get(path[0])
    if variable is None or variable.type != "json":
        return variable is None or writer.by != "reply" or not variable.model_schema.enum
    return str in writer.schema_at(path).free_types


def _add_item(writer: Writer, path: Path, item: Value, effect: Update, cause: Effect) -> None:
    if path[0] in writer.schemas:
        if path[-1] == LIST_END and isinstance(items := writer.look_up(path[:-1]), list):
            path = (*path[:-1], str(len(items)))  # so that a refusal names the item
        item = writer.fit(path, MISSING, item, cause, effect.written)
    writer.add(path, item, cause)


def _push(writer: Writer, effect: effects.Push) -> None:
    if writer.schemas and writer.write_into_defaults(_push, effect, effect):
        return
    path = (*_target(writer, effect, _A_LIST)[0], LIST_END)
    _add_item(writer, path, admit(effect.value, room_at(path)), effect, effect)


def _merge(writer: Writer, effect: effects.Merge) -> None:
    if writer.schemas and writer.write_into_defaults(_merge, effect, effect):
        return
    path, held = _target(writer, effect, _AN_OBJECT)
    if not isinstance(effect.value, dict):
        raise _wrong_operand(effect, _AN_OBJECT)
    members = admit(effect.value, room_at(path))
    if type(held) is not FrozenDict:
        writer.replace(path, held, members, effect)
        return
    writes = []
    for at, new in effect.members(path, held, members):
        old = writer.look_up(at)
        new = writer.without_markers(new, old)
        if path[0] in writer.schemas and not same(new, old):
            new = writer.fit(at, old, new, effect)
        writes.append((at, old, new))
    for write in writes:
        writer.check_slips(*write, effect)
    for write in writes:
        writer.replace(*write, effect)


def _insert(writer: Writer, effect: Insert, cause: Effect | None = None) -> None:
    if writer.schemas and writer.write_into_defaults(_insert, effect, cause or effect):
        return
    path = writer.permit(effect.path)
    if type(writer.look_up(path[:-1], may_append=True)) is FrozenList:
        writer.look_up(path, may_append=True)
        _add_item(writer, path, writer.admit(effect.value, path), effect, cause or effect)
    else:
        writer.update(effect, cause)


def _delete(writer: Writer, effect: effects.Delete) -> None:
    path = writer.permit(effect.path)
    if isinstance(effect.value, dict) and path[0] in writer.schemas:  # as it would be pushed
        defaults = writer.schema_at(path).item.new_object
        effect = attrs.evolve(effect, value=defaults | effect.value)
    if effect.value is not MISSING:
        name = _removed_member if isinstance(effect, effects.Remove) else _member
        path += name(effect, path, writer.look_up(path))
    parent, _ = writer.take(path, effect)
    if type(parent) is FrozenDict:
        dict.__delitem__(parent, path[-1])


def _removed_member(effect: Update, path: Path, holder: Value | Missing) -> Path:
    """An item comes before an index. A value that can name no member leaves the path as it is."""
    named = effect.value
    if type(holder) is FrozenList and (index := _index_of(named, holder)):
        return index
    names_member = isinstance(holder, Container) and (type(named) is str or is_number(named))
    return _member(effect, path, holder) if names_member else ()


def _member(effect: Update, path: Path, holder: Value | Missing) -> Path:
    """The key or index that the effect's value names in `holder`, which is at `path`."""
    named = effect.value
    if holder is MISSING or holder is None:
        raise nothing_at(path)
    if type(holder) is FrozenDict:
        if isinstance(named, dict | list):
            raise _wrong_operand(effect, "")
        return (effect.written or (named if isinstance(named, str) else to_literal(named)),)
    if type(holder) is not FrozenList:
        kind = describe(holder)
        raise Refusal(phrase("`delete` works on an object or a list, not on {found}", found=kind))
    if is_number(named):
        return (to_literal(admit(named)),)
    if index := _index_of(named, holder):
        return index
    item = excerpt(to_literal(admit(named)))
    raise Refusal(
        phrase("`{path}` holds no {item}", path=show(path), item=item), codes.MISSING_PATH
    )


def _index_of(item: Value, items: FrozenList) -> Path:
    found = ((str(n),) for n, each in enumerate(items) if each == item and same(each, item))
    return next(found, ())


def _move(writer: Writer, effect: effects.Move) -> None:
    source = writer.permit(effect.source)
    if writer.permit(effect.path)[:-1][: len(source)] == source:
        raise Refusal(phrase("`{path}` cannot move into itself", path=show(source)))
    schema = writer.schemas.get(source[0])
    parent, value = writer.take(source, effect)
    writer.moving_from = schema and schema.at(source[1:])
    writer.release(value)
    writer.moving = value, len(source)
    insert = Insert(effect.path)
    object.__setattr__(insert, "value", value)  # its converter would copy the value
    try:
        _insert(writer, insert, effect)
    except Refusal:
        writer.edits.pop()
        if type(parent) is FrozenList:
            list.insert(parent, int(source[-1]), value)
        else:
            put(parent, source[-1], value)
        raise
    if type(parent) is FrozenDict and parent[source[-1]] is MISSING:
        dict.__delitem__(parent, source[-1])


def _refuse(writer: Writer, effect: effects.Unreadable) -> None:
    raise unknown_effect(effect.data.get("op"))


def _wrong_operand(effect: Update, example: Value) -> Refusal:
    found = None if effect.value is MISSING else effect.value
    return Refusal(operation_needs(effect.op, describe(example), found))


Apply = Callable[[Writer, Any], None]


class _ByClass(dict[type, Apply]):
    """A class with no row of its own takes that of its nearest base."""

    def __missing__(self, effect_class: type) -> Apply:
        if not issubclass(effect_class, Effect):
            raise TypeError(f"expected an effect, got {effect_class.__name__}")
        apply = self[effect_class] = next(_ROWS[b] for b in effect_class.__mro__ if b in _ROWS)
        return apply


_ROWS: dict[type, Apply] = {
    Effect: _leave_to_host,
    Update: Writer.update,
    effects.RandomUpdate: _roll,
    effects.StatefulEffect: _keep_state,
    effects.AudioEffect: _mix,
    MemoryEffect: _remember,
    SetBackground: _set_background,
    effects.Append: _append,
    effects.Push: _push,
    effects.Merge: _merge,
    Insert: _insert,
    effects.Delete: _delete,
    effects.Move: _move,
    effects.Unreadable: _refuse,
}
WRITES = _ByClass()
