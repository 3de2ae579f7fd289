"""The small values in a save: paths, spans, diagnostics and effects.

Effects are saved as data, so a save does not depend on how replies are parsed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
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


class PathCodec:
    """The paths of one list. A long start that two share is written as its count of segments.

    `[long.path: push 1, 2, 3]` spells its path once, so a save must not spell it for each item.
    """

    def __init__(self) -> None:
        self._last: Path = ()

    def write(self, path: Path) -> list[int | str]:
        pairs, self._last = zip(path, self._last, strict=False), path
        shared = [len(mine) + 4 for mine, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        return [len(shared), *path[len(shared) :]] if sum(shared) > _WORTH_SHARING else list(path)

    def read(self, fields: Fields, key: str) -> Path:
        items = fields.array(key)
        count = items.data[0] if items.data and type(items.data[0]) is int else None
        rest = tuple(map(items.string, items.indexes()[count is not None :]))
        self._last, had = self._last[: count or 0] + rest, len(self._last)
        if not self._last or not 0 <= (count or 0) <= had:
            fields.fault(key, phrase("this is not a path"))
        return self._last or ("",)


def read_span(fields: Fields, key: str | int = "span") -> Span | None:
    span = fields.get(key)
    if type(span) is list and len(span) == 2 and type(span[0]) is int is type(span[1]):
        return Span(*span)
    if span is not None:
        fields.fault(key, phrase("a span is a list of two whole numbers"))
    return None


def read_spans(fields: Fields, key: str) -> tuple[Span, ...]:
    spans = fields.array(key)
    return tuple(filter(None, (read_span(spans, index) for index in spans.indexes())))


def write_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [_write_diagnostic(each) for each in diagnostics]


def _write_diagnostic(found: Diagnostic) -> dict[str, Any]:
    """An extension may have put any value in a field, so the fields are coerced."""
    data = found.to_dict()
    data |= {key: str(data[key]) for key in ("code", "fix") if key in data}
    return data | {"severity": found.severity if found.severity in get_args(Severity) else "error"}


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


_PATH_KEYS = ("path", "from")
_OWN_KEYS = {"op", "span", "reread", "lists"}


def _is_data(effect: Effect) -> bool:
    """Whether JSON holds all its fields exactly. An infinite operand, for one, it does not."""
    names = field_names(type(effect))
    try:
        for value in (getattr(effect, name) for name in names):
            if type(value) is not str and value is not MISSING:
                admit(value, limits.NESTING + 1)
    except Refusal:
        return False
    return _OWN_KEYS.isdisjoint(names) and is_well_typed(effect)


def _list_fields(effect: Effect) -> list[str]:
    """An array is read back as a tuple, unless it is the `value` or is named here."""
    names = () if type(effect) in BUILT_IN else field_names(type(effect))
    return [name for name in names if name != "value" and isinstance(getattr(effect, name), list)]


class EffectCodec:
    def __init__(self, world: World) -> None:
        self._added = world.language.effect_classes
        self._known = BUILT_IN | MEMORY_EFFECTS | HOST_EFFECTS | set(self._added)

    def check(self, effects: Iterable[Effect]) -> None:
        """A host's effect has no source to be read from again, so it must be known and plain."""
        for effect in effects:
            is_plain = is_well_typed(effect) if type(effect) in BUILT_IN else _is_data(effect)
            if type(effect) not in self._known or not is_plain:
                raise TypeError(
                    f"{effect!r} could not be saved: it needs fields of the right types, and a "
                    "place in the world's Language"
                )

    def write(self, effects: Sequence[Effect]) -> Iterator[dict[str, Any]]:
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
            for key in (key for key in _PATH_KEYS if _is_path(data.get(key))):
                if (short := paths.write(tuple(data[key]))) != data[key]:
                    del data[key]
                    data[f"{key}+"] = short
            yield data

    def read(
        self,
        saved: Iterable[Fields],
        reparse: Callable[[], Sequence[Effect]],
        version: int,
    ) -> Iterator[Effect]:
        """Format 1 has no outcomes, so there an effect that cannot be made is a fault."""
        paths, reparse = PathCodec(), cache(reparse)
        for fields in saved:
            data = dict(fields.data)
            for key in _PATH_KEYS:
                if data.pop(f"{key}+", None) is not None:
                    data[key] = list(paths.read(fields, f"{key}+"))
                elif _is_path(data.get(key)):
                    paths.read(fields, key)
            if "reread" in data:
                effect = _reread(fields, reparse(), version)
            elif (effect := self._make(fields, data)) is None and version == 1:
                cause = unknown_effect(data.get("op"))
                fields.fault("op", cause.message, help=cause.help)
            yield effect or Unreadable(data, **_place(fields))

    def _make(self, fields: Fields, data: dict[str, Any]) -> Effect | None:
        fields.string("op")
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
