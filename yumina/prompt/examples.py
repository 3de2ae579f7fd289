"""Choosing the directives that a model is shown. Models copy them, so they use real names."""

from collections.abc import Iterator

from yumina.files.values import MISSING, Value
from yumina.prompt import wording
from yumina.reply.audio import AUDIO
from yumina.reply.parse import find_vocabulary
from yumina.state import effects
from yumina.state.abridging import abridged
from yumina.state.declarations import EMPTY, Variable
from yumina.state.paths import Path
from yumina.state.values import is_number, to_literal
from yumina.syntax.literals import read_number
from yumina.world.visibility import View
from yumina.world.world import World

_LONGEST = 80
_SOMETHING = "…"


def examples_for(variable: Variable, rules: str, shows_values: bool) -> list[effects.Update]:
    """Writes that the author's rules, which are prose, do not seem to forbid."""
    if wording.RESTRICTION.search(rules or variable.description):
        return []
    default = variable.default
    if not shows_values:
        default = [] if isinstance(default, list) else EMPTY[variable.type]
    writes = _writes(variable, default)
    return [write for write in writes if not rules or _is_invited(write, variable, rules)]


def _is_invited(write: effects.Update, variable: Variable, rules: str) -> bool:
    """A rule that names an amount other than the example's may allow only that one."""
    amounts = {read_number(text) for text in wording.AMOUNT.findall(rules)}
    if is_number(write.value) and not amounts <= {write.value, variable.minimum, variable.maximum}:
        return False
    return wording.INVITATIONS[write.op].search(rules) is not None


def _writes(variable: Variable, default: Value) -> Iterator[effects.Update]:
    id = variable.id
    if variable.type == "number":
        yield from (effects.Add(id, 1), effects.Subtract(id, 5))
    elif variable.type == "boolean":
        yield effects.Set(id, variable.once_true or not default)
    elif isinstance(default, list):
        item = _short(default[0] if default else None)
        yield from (effects.Push(id, item), effects.Delete(id, item if type(item) is str else 0))
    elif isinstance(default, dict):
        path, value = next(_leaves((id,), default), ((id, "note"), _SOMETHING))
        yield effects.Add(path, 1) if is_number(value) else effects.Set(path, value)
    else:
        yield effects.Set(id, _short(default))


def _is_short(value: Value) -> bool:
    return len(to_literal(value)) < _LONGEST and abridged(value) is value


def _short(value: Value) -> Value:
    return value if value and _is_short(value) else _SOMETHING


def _leaves(path: Path, value: Value) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves((*path, key), item)
    elif _is_short(value):
        yield path, value


def right_form(
    world: World, view: View, path: Path, tag: str | None, quote: str
) -> effects.Effect | None:
    """What a faulty directive may have meant. With no value to go by, it `is_placeholder`."""
    if tag is not None:
        usable = (id for id in view.tracks if id in quote)
        track = max(usable, key=len, default=None) if tag == AUDIO.name else None
        action = effects.StopAudio if wording.GIVEN_OFF.search(quote) else effects.PlayAudio
        return action(track) if track else None
    if not path or path[0] not in view.writable:
        return None
    held = find_vocabulary(world, None).default_at(path)
    number, string = wording.GIVEN_NUMBER.search(quote), wording.GIVEN_STRING.search(quote)
    number = number if len(wording.ANY_NUMBER.findall(quote)) == 1 else None
    text = string["text"] if string else _SOMETHING
    if number and (is_number(held) or (held is MISSING and not string)):
        change = effects.Subtract if number["minus"] else effects.Add if number["plus"] else None
        return (change or effects.Set)(path, read_number(number["amount"]))
    if is_number(held):
        return effects.Add(path, 0)
    if isinstance(held, bool):
        return effects.Set(path, not wording.GIVEN_OFF.search(quote))
    if isinstance(held, list):
        kind = effects.Delete if wording.INVITATIONS["delete"].search(quote) else effects.Push
        return kind(path, text)
    if isinstance(held, dict):
        return effects.Merge(path, {_SOMETHING: _SOMETHING})
    return effects.Set(path, text)


def is_placeholder(effect: effects.Effect) -> bool:
    value = getattr(effect, "value", MISSING)
    is_nothing = type(effect) is effects.Add and value == 0
    return is_nothing or (value is not MISSING and to_literal(_SOMETHING) in to_literal(value))
