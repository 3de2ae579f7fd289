"""Writing and reading the small values in a save: paths, spans, diagnostics and effects.

An effect is saved as data, as `{"op": "add", "path": ["hp"], "value": 5, "span": [4, 12]}`. Only an
extension's effect that JSON cannot hold is saved as `{"reread": N, …}`, and parsed again from the
reply. docs/state.md describes the whole format.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, get_args

from yumina.files.fields import Fields
from yumina.files.values import MISSING, thaw
from yumina.state.effect_data import DAMAGED, class_of, is_well_typed, make_effect
from yumina.state.effects import BUILT_IN, Effect, Unreadable, Update
from yumina.state.host_effects import HOST_EFFECTS
from yumina.state.memory_effects import MEMORY_EFFECTS
from yumina.state.paths import Path
from yumina.state.refusals import Refusal, unknown_effect
from yumina.state.values import admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Related, Severity
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import field_names
from yumina.syntax.spans import Span
from yumina.world.world import World

_WORTH_SHARING = 40
"""A start that a path shares with the one before it is left out if its JSON is longer than this."""
_SEGMENT_PUNCTUATION = len('"", ')
_PATH_KEYS = ("path", "from")
_RESERVED_KEYS = {"op", "span", "reread", "lists"}
"""An extension's effect with a field of one of these names would clash with a save's own keys."""


class PathCodec:
    """Writes or reads the paths of one list, in order, leaving out long repeated starts.

    `[3, "x"]` means the first three segments of the previous path, and then `x`. The directive
    `[long.path: push 1, 2, 3]` spells its path once, so a save must not spell it for each item.
    """

    def __init__(self) -> None:
        self._last: Path = ()

    def write(self, path: Path) -> list[int | str]:
        shared = shared_size = 0
        for segment, previous in zip(path, self._last, strict=False):
            if segment != previous:
                break
            shared += 1
            shared_size += len(segment) + _SEGMENT_PUNCTUATION
        self._last = path
        return [shared, *path[shared:]] if shared_size > _WORTH_SHARING else list(path)

    def read(self, fields: Fields, key: str) -> Path:
        items = fields.array(key)
        indexes = items.indexes()
        shared = 0
        if items.data and type(items.data[0]) is int:
            shared = items.data[0]
            indexes = indexes[1:]
        previous = self._last
        self._last = previous[:shared] + tuple(map(items.string, indexes))
        if not self._last or not 0 <= shared <= len(previous):
            fields.fault(key, phrase("this is not a path"))
        return self._last or ("",)  # a stand-in, so that reading can go on and find other faults


def read_span(fields: Fields, key: str | int = "span") -> Span | None:
    """The span that is stored as `[start, end]` under a key, or `None` if there is none."""
    span = fields.get(key)
    if type(span) is list and len(span) == 2 and type(span[0]) is int and type(span[1]) is int:
        return Span(*span)
    if span is not None:
        fields.fault(key, phrase("a span is a list of two whole numbers"))
    return None


def read_spans(fields: Fields, key: str) -> tuple[Span, ...]:
    spans = fields.array(key)
    return tuple(filter(None, (read_span(spans, index) for index in spans.indexes())))


def write_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [_write_diagnostic(each) for each in diagnostics]


def _write_diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    """A diagnostic's JSON. An extension may have put any value in a field, so they are coerced."""
    data = diagnostic.to_dict()
    for key in ("code", "fix"):
        if key in data:
            data[key] = str(data[key])
    data["severity"] = diagnostic.severity if diagnostic.severity in get_args(Severity) else "error"
    return data


def read_diagnostics(fields: Fields, key: str) -> tuple[Diagnostic, ...]:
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


def _is_data(effect: Effect) -> bool:
    """Whether JSON can hold all of an effect's fields exactly. It cannot hold infinity, say."""
    names = field_names(type(effect))
    try:
        for value in (getattr(effect, name) for name in names):
            if type(value) is not str and value is not MISSING:
                admit(value, limits.NESTING + 1)
    except Refusal:
        return False
    return _RESERVED_KEYS.isdisjoint(names) and is_well_typed(effect)


def _list_fields(effect: Effect) -> list[str]:
    """The fields of an extension's effect that are lists. Other arrays are read back as tuples.

    An operand, which is the field `value`, is always read back as JSON.
    """
    names = () if type(effect) in BUILT_IN else field_names(type(effect))
    return [name for name in names if name != "value" and isinstance(getattr(effect, name), list)]


class EffectCodec:
    """Writes effects as JSON and reads them back, for the effect classes of one world's language.

    An effect that JSON cannot hold is stored as `reread`: its index among the effects of its
    source, which is parsed again on loading. One that cannot be made any more becomes `Unreadable`,
    and keeps its JSON.
    """

    def __init__(self, world: World) -> None:
        self._added = world.language.effect_classes
        self._known = BUILT_IN | MEMORY_EFFECTS | HOST_EFFECTS | set(self._added)

    def check(self, effects: Iterable[Effect]) -> None:
        """Raise `TypeError` unless each effect can be stored as data.

        A host's effects must be, since they have no source to be read from again.
        """
        for effect in effects:
            is_plain = is_well_typed(effect) if type(effect) in BUILT_IN else _is_data(effect)
            if type(effect) not in self._known or not is_plain:
                raise TypeError(
                    f"{effect!r} could not be saved: it needs fields of the right types, and a "
                    "place in the world's Language"
                )

    def write(self, effects: Sequence[Effect]) -> Iterator[dict[str, Any]]:
        """The JSON of each effect of one list."""
        paths = PathCodec()
        for index, effect in enumerate(effects):
            if isinstance(effect, Unreadable):
                data = thaw(effect.data)
            elif type(effect) in self._known and _is_data(effect):
                data = effect.to_dict()
                if isinstance(effect, Update) and effect.written is not None:
                    data["written"] = effect.written
                if lists := _list_fields(effect):
                    data["lists"] = lists
            else:
                data = {"op": str(effect.op), "reread": index}
                if effect.span and is_well_typed(effect):
                    data["span"] = effect.span.to_list()
            for key in _PATH_KEYS:
                if _is_path(data.get(key)):
                    short = paths.write(tuple(data[key]))
                    if short != data[key]:  # a `+` marks a shortened path
                        del data[key]
                        data[f"{key}+"] = short
            yield data

    def read(
        self,
        saved: Iterable[Fields],
        reparse: Callable[[], Sequence[Effect]],
        version: int,
    ) -> Iterator[Effect]:
        """The effects of a stored list. `reparse` parses their source, if one must be `reread`.

        A save of format 1 must apply its effects again to load, so in one of those an effect that
        cannot be made is a fault.
        """
        paths = PathCodec()
        reparse = cache(reparse)
        for fields in saved:
            data = dict(fields.data)
            for key in _PATH_KEYS:
                if data.pop(f"{key}+", None) is not None:
                    data[key] = list(paths.read(fields, f"{key}+"))
                elif _is_path(data.get(key)):
                    paths.read(fields, key)  # the next path may share its start
            if "reread" in data:
                effect = _reread(fields, reparse(), version)
            else:
                effect = self._make(fields, data)
                if effect is None and version == 1:
                    cause = unknown_effect(data.get("op"))
                    fields.fault("op", cause.message, help=cause.help)
            yield effect or Unreadable(data, **_place(fields))

    def _make(self, fields: Fields, data: dict[str, Any]) -> Effect | None:
        """The effect that `data` describes, or `None` if the language cannot make it any more."""
        fields.string("op")  # these two calls only report a member of the wrong type
        read_span(fields)
        if (effect_class := class_of(data, self._added)) is None:
            return None
        effect = make_effect(effect_class, data)
        if effect is None and effect_class in BUILT_IN:
            fields.fault(None, DAMAGED)
            return Unreadable(data)
        return effect


def _is_path(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(type(each) is str for each in value)


def _place(fields: Fields) -> dict[str, Any]:
    span = read_span(fields)
    return {"start": span.start, "end": span.end} if span else {}


def _reread(fields: Fields, parsed: Sequence[Effect], version: int) -> Effect | None:
    """The effect that the reply gives today, if it is still the one that was saved."""
    index = fields.whole("reread", 0, least=0)
    if index >= len(parsed):
        return None
    effect = parsed[index]
    is_same = effect.op == fields.string("op") and read_span(fields) in (effect.span, None)
    return effect if is_same or version == 1 else None
