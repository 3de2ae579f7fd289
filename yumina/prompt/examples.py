"""Choosing the directives that a model is shown: examples in the guide, corrections in a repair.

Models copy them, so they use the world's real names, and only writes that the world allows.
"""

from collections.abc import Iterator
from itertools import chain, islice

import attrs

from yumina.files.values import MISSING, Missing, Value
from yumina.prompt import wording
from yumina.reply.audio import AUDIO
from yumina.reply.parse import find_vocabulary
from yumina.state import effects
from yumina.state.abridging import abridged
from yumina.state.declarations import EMPTY, Variable
from yumina.state.paths import Path
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.value_schema import ANYTHING, EMPTY_OF_TYPE, ValueSchema
from yumina.state.values import is_number, to_literal
from yumina.syntax.literals import read_number
from yumina.world.visibility import View
from yumina.world.world import World

_LONGEST_VALUE = 80
_MOST_MEMBERS_TRIED = 20
_PLACEHOLDER = "…"
_SOME_KEY = "Name"
"""What an example has as a key, where a schema allows any."""


def examples_for(variable: Variable, rules: str, shows_values: bool) -> list[effects.Update]:
    """The example writes for a variable that its author's `rules`, in prose, seem to allow.

    Unless the prompt `shows_values`, no example gives away the variable's default.
    """
    if wording.RESTRICTION.search(rules or variable.description):
        return []
    default = variable.default
    if not shows_values:
        default = [] if isinstance(default, list) else EMPTY[variable.type]
    writes = (
        write for write in _candidate_writes(variable, default) if _is_allowed(write, variable)
    )
    return [write for write in writes if not rules or _is_invited(write, variable, rules)]


def _is_allowed(write: effects.Update, variable: Variable) -> bool:
    """Whether a write keeps to the variable's largest steps, its options and its schema."""
    if variable.type == "number":
        step = variable.delta_up if type(write) is effects.Add else variable.delta_down
        return step is None or 0 < write.value <= abs(step)
    if variable.schema is None and not variable.model_schema.enum:
        return True
    return not _refusal_of(write, variable)


def _refusal_of(write: effects.Update, variable: Variable) -> str | None:
    """The code with which a model's write would be refused at the start, if it would be."""
    alone = attrs.evolve(variable, activation=None, worldbook="", enabled=True)
    outcome = State.initial(Schema((alone,))).apply([write])
    return outcome.refusals[0].code if outcome.refusals else None


def _is_invited(write: effects.Update, variable: Variable, rules: str) -> bool:
    """Whether an author's rules ask for a write's operation.

    Rules that name an amount other than the example's may allow only that amount, so they do not.
    """
    amounts = {read_number(text) for text in wording.AMOUNT.findall(rules)}
    if is_number(write.value) and not amounts <= {write.value, variable.minimum, variable.maximum}:
        return False
    return wording.INVITATIONS[write.op].search(rules) is not None


def _candidate_writes(variable: Variable, default: Value) -> Iterator[effects.Update]:
    """One or two typical writes for a variable, by its type and the shape of its `default`."""
    id = variable.id
    if variable.type == "number":
        yield effects.Add(id, 1)
        yield effects.Subtract(id, min(5, abs(variable.delta_down or 5)))
    elif variable.type == "boolean":
        yield effects.Set(id, variable.once_true or not default)
    elif isinstance(default, list):
        shape = variable.value_schema.item
        item = _short_or_placeholder(
            default[0] if default and not shape.properties else _sample(shape)
        )
        yield effects.Push(id, item)
        yield effects.Delete(id, item if type(item) is str else 0)  # by its text, else by index
    elif isinstance(default, dict):
        leaves = chain(_leaves((id,), default), _declared_leaves((id,), variable.value_schema))
        writes = (effects.Add(at, 1) if is_number(v) else effects.Set(at, v) for at, v in leaves)
        allowed = (
            write for write in islice(writes, _MOST_MEMBERS_TRIED) if _is_allowed(write, variable)
        )
        yield next(allowed, effects.Set((id, "note"), _PLACEHOLDER))
    else:
        yield effects.Set(id, _short_or_placeholder(default or _sample(variable.model_schema)))


def _sample(schema: ValueSchema) -> Value:
    """A value that fits a schema, with a placeholder wherever any text would do."""
    if schema.enum:
        return next(filter(None, schema.enum), schema.enum[0])
    if "object" in schema.types:
        writable = [key for key, member in schema.properties.items() if not member.read_only]
        keys = schema.required or writable[:1]
        return {key: _sample(schema.member(key) or ANYTHING) for key in keys}
    return _PLACEHOLDER if schema.allows("string") else EMPTY_OF_TYPE[schema.types[0]]


def _declared_leaves(path: Path, schema: ValueSchema) -> Iterator[tuple[Path, Value]]:
    """The path and a sample value of each member that a schema declares, innermost first."""
    members = dict(schema.properties)
    if isinstance(schema.additional_properties, ValueSchema):
        members[_SOME_KEY] = schema.additional_properties
    for key, member in members.items():
        yield from _declared_leaves((*path, key), member)
        yield (*path, key), _sample(member)


def _is_short(value: Value) -> bool:
    return len(to_literal(value)) < _LONGEST_VALUE and abridged(value) is value


def _short_or_placeholder(value: Value) -> Value:
    return value if value and _is_short(value) else _PLACEHOLDER


def _leaves(path: Path, value: Value) -> Iterator[tuple[Path, Value]]:
    """The path and the value of each short member, at any depth, that is not an object."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    elif _is_short(value):
        yield path, value


def corrected_effect(
    world: World, view: View, path: Path, tag: str | None, quote: str
) -> effects.Effect | None:
    """Guess the effect that a faulty directive meant, or `None` if there is none to offer.

    `quote` is the directive as the model wrote it. `path` is what it wrote to, unless it was a
    `tag` such as `audio`. If the quote has no usable value, the result `is_placeholder`.
    """
    if tag is not None:
        if tag != AUDIO.name:
            return None
        quoted_tracks = (id for id in view.tracks if id in quote)
        track = max(quoted_tracks, key=len, default=None)
        action = effects.StopAudio if wording.GIVEN_OFF.search(quote) else effects.PlayAudio
        return action(track) if track else None
    if not path or path[0] not in view.writable:
        return None
    variable = view.writable[path[0]]
    if (schema := variable.model_schema.at(path[1:])) is None:
        return None
    if schema.types and schema.allows("null") and wording.GIVEN_NOTHING.search(quote):
        return effects.Set(path, None)
    form = _form_for(path, find_vocabulary(world, None).default_at(path), quote)
    if schema.is_integer and type(form.value) is float:
        return effects.Add(path, 0)
    if type(form) is effects.Set and schema.enum and _refusal_of(form, variable):
        return effects.Set(path, _PLACEHOLDER)
    if type(form) is effects.Push and schema.items and not schema.items.allows("string"):
        return effects.Push(path, _sample(schema.items) if schema.items.required else _PLACEHOLDER)
    if type(form) is effects.Push and schema.item.enum and form.value not in schema.item.enum:
        return effects.Push(path, _PLACEHOLDER)
    return form


def _form_for(path: Path, held: Value | Missing, quote: str) -> effects.Update:
    """The write that suits the value `held` at a path, with the operand that `quote` gives."""
    has_one_number = len(wording.ANY_NUMBER.findall(quote)) == 1
    number = wording.GIVEN_NUMBER.search(quote) if has_one_number else None
    string = wording.GIVEN_STRING.search(quote)
    text = string["text"] if string else _PLACEHOLDER
    if number and (is_number(held) or (held is MISSING and not string)):
        amount = read_number(number["amount"])
        if number["minus"]:
            return effects.Subtract(path, amount)
        if number["plus"]:
            return effects.Add(path, amount)
        return effects.Set(path, amount)
    if is_number(held):
        return effects.Add(path, 0)
    if isinstance(held, bool):
        return effects.Set(path, not wording.GIVEN_OFF.search(quote))
    if isinstance(held, list):
        kind = effects.Delete if wording.INVITATIONS["delete"].search(quote) else effects.Push
        return kind(path, text)
    if isinstance(held, dict):
        return effects.Merge(path, {_PLACEHOLDER: _PLACEHOLDER})
    return effects.Set(path, text)


def is_placeholder(effect: effects.Effect) -> bool:
    """Whether an effect from `corrected_effect` is only a form, with `…` or `+0` as its value."""
    value = getattr(effect, "value", MISSING)
    adds_nothing = type(effect) is effects.Add and value == 0
    return adds_nothing or (value is not MISSING and to_literal(_PLACEHOLDER) in to_literal(value))
