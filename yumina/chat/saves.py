"""The save format. It holds effects as data, so it does not depend on how replies are parsed."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, get_args, get_origin

import attrs

from yumina.chat.turns import Role, Step, Turn
from yumina.files.fields import Fields
from yumina.language.language import Language
from yumina.reply.reply import parse_reply
from yumina.state.effects import BUILT_IN, RENAMED, Effect, Update
from yumina.state.refusals import Refusal
from yumina.state.state import FORMAT, State
from yumina.state.state_file import check_format, read_state
from yumina.state.values import MISSING, admit, freeze
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, Related, Severity
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import field_names
from yumina.syntax.spans import Span
from yumina.template.context import Persona
from yumina.world.world import World


class Save(NamedTuple):
    seed: int
    persona: Persona | None
    model: str | None
    start: State
    turns: Sequence[Turn]
    state: State


def _key_of(effect_class: Any) -> tuple[str, str]:
    action = getattr(effect_class, "action", "") if effect_class.op == "audio" else ""
    return effect_class.op, action


def _classes(language: Language) -> dict[tuple[str, str], type[Effect]]:
    return {_key_of(each): each for each in (*BUILT_IN, *language.effect_classes)}


def _is_data(effect: Effect) -> bool:
    """Whether JSON holds all its fields exactly. An infinite operand, for one, it does not."""
    try:
        for name in field_names(type(effect)):
            value = getattr(effect, name)
            if type(value) is not str and value is not MISSING:
                admit(value, limits.NESTING + 1)
    except Refusal:
        return False
    return True


def check_savable(effects: Iterable[Effect], language: Language) -> None:
    """A host's own effect has no source to be read from again, so it must be known and plain."""
    for effect in effects:
        is_known = type(effect) in language.effect_classes and _is_data(effect)
        if type(effect) not in BUILT_IN and not is_known:
            raise TypeError(
                f"{effect!r} could not be saved: it needs JSON fields, and a place in the "
                "world's Language"
            )


def write_save(save: Save, language: Language) -> dict[str, Any]:
    known = frozenset(_classes(language).values())
    return {
        "format": FORMAT,
        "seed": save.seed,
        "persona": save.persona and attrs.asdict(save.persona),
        "model": save.model,
        "start": save.start.to_dict(),
        "turns": [_write_turn(turn, known) for turn in save.turns],
        "state": save.state.to_dict(),
    }


def _write_turn(turn: Turn, known: frozenset[type[Effect]]) -> dict[str, Any]:
    effects = []
    for index, effect in enumerate(turn.effects):
        if type(effect) in known and _is_data(effect):
            written = effect.written if isinstance(effect, Update) else None
            effects.append(effect.to_dict() | ({} if written is None else {"written": written}))
        elif turn.role != "host":  # the host's was refused, since no state can hold it
            effects.append({"reread": index})
    optional = {
        "at": turn.at and turn.at.isoformat(),
        "reasoning": turn.reasoning,
        "effects": effects,
        "faults": [found.to_dict() for found in turn.reading_faults],
        "refusals": [found.to_dict() for found in turn.refusals],
    }
    text = {} if turn.text == turn.source else {"text": turn.text}
    return {
        "role": turn.role,
        "source": turn.source,
        **text,
        **{k: v for k, v in optional.items() if v},
    }


def read_save(root: Fields, world: World) -> tuple[Save, Step]:
    """The save, and the start of its chain of states. Raises `YuminaError` if it is damaged."""
    check_format(root)
    for key in ("seed", "start", "turns", "state"):
        root.require(key)
    root.finish()
    start, state = (read_state(root.child(key), world.schema) for key in ("start", "state"))
    first = step = Step.first(start)
    classes, turns = _classes(world.language), []
    for fields in root.objects("turns"):
        turns.append(_read_turn(fields, step, world, classes))
        step = turns[-1].step
    step.pin(state)
    given = root.child("persona")
    persona = Persona(*map(given.string, attrs.fields_dict(Persona))) if given.data else None
    save = Save(root.whole("seed", 0), persona, root.string("model") or None, start, turns, state)
    root.finish()
    return save, first


def _read_turn(
    fields: Fields, previous: Step, world: World, classes: dict[tuple[str, str], type[Effect]]
) -> Turn:
    fields.require("role")
    fields.require("source")
    role: Any = fields.choice("role", get_args(Role), "user")
    source, at = fields.string("source"), None
    if stamp := fields.string("at"):
        try:
            at = datetime.fromisoformat(stamp)
        except ValueError:
            fields.fault("at", phrase("this is not an ISO 8601 time"))
    saved = list(fields.objects("effects"))
    reread = (
        parse_reply(source, world).effects if any("reread" in each.data for each in saved) else ()
    )
    effects = tuple(filter(None, [_read_effect(each, classes, reread) for each in saved]))
    faults, refusals = (
        tuple(map(_read_diagnostic, fields.objects(key))) for key in ("faults", "refusals")
    )
    text, reasoning = fields.string("text", source), fields.string("reasoning")
    return Turn(
        role, source, text, reasoning, effects, at, faults, refusals, Step(previous, role, effects)
    )


def _read_effect(
    fields: Fields, classes: dict[tuple[str, str], type[Effect]], reread: Sequence[Effect]
) -> Effect | None:
    index = fields.whole("reread", -1)
    if 0 <= index < len(reread):
        return reread[index]
    op = fields.string("op")
    effect_class = classes.get((op, fields.string("action") if op == "audio" else ""))
    if effect_class is None:
        advice = phrase("load the world with the language that the save was made with")
        fields.fault("op", phrase("the language has no effect `{op}`", op=excerpt(op)), help=advice)
        return None
    span = _read_span(fields)
    arguments: dict[str, Any] = {"start": span.start, "end": span.end} if span else {}
    for field in attrs.fields(effect_class):
        key = RENAMED.get(field.name, field.name) if effect_class in BUILT_IN else field.name
        if key in fields.data and field.init and field.name not in ("start", "end"):
            arguments[field.alias] = _read_field(
                fields, key, field.type if effect_class in BUILT_IN else None
            )
    try:
        return effect_class(**arguments)
    except Exception as error:  # a field is missing, or an extension's validator refuses one
        fields.fault(None, phrase("this effect is damaged: {reason}", reason=str(error)))
        return None


def _read_field(fields: Fields, key: str, hint: Any) -> Any:
    if hint is str or key == "written":
        return fields.string(key)
    if get_origin(hint) is tuple or key == "path":
        return fields.strings(key)
    value = fields.data[key]
    return tuple(map(freeze, value)) if type(value) is list and key != "value" else freeze(value)


def _read_span(fields: Fields) -> Span | None:
    span = fields.get("span")
    if type(span) is list and len(span) == 2 and type(span[0]) is int is type(span[1]):
        return Span(*span)
    if span is not None:
        fields.fault("span", phrase("a span is a list of two whole numbers"))
    return None


def _read_diagnostic(fields: Fields) -> Diagnostic:
    severity: Any = fields.choice("severity", get_args(Severity), "error")
    related = ((_read_span(each), each.string("message")) for each in fields.objects("related"))
    return Diagnostic(
        fields.string("code"),
        fields.string("message"),
        _read_span(fields),
        severity,
        fields.string("help") or None,
        fix=fields.string("fix") if "fix" in fields.data else None,
        fix_is_certain=fields.boolean("fixIsCertain", False),
        related=tuple(Related(span, message) for span, message in related if span),
    )
