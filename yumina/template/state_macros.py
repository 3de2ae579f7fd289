"""The macros `{{stateYaml}}` and `{{stateJson}}`, for a world that lays out its own prompt.

They print only what the model may see, and leave out any id or key that starts with `$`.
"""

from yumina.files.values import MISSING, FrozenDict, FrozenList, Value
from yumina.files.yaml import write_yaml
from yumina.state.abridging import abridged
from yumina.state.paths import value_at
from yumina.state.state import State
from yumina.state.values import to_text
from yumina.syntax.messages import excerpt, phrase
from yumina.template.context import Context
from yumina.template.lexer import PATTERNS
from yumina.template.table import Unfit

_PRIVATE_PREFIX = "$"
_DEEPEST_INDENT = 99


def state_yaml(context: Context, path: str = "", indent: str = "0") -> str:
    """The visible state at `path` as YAML. Lines after the first get `indent` spaces."""
    if not (indent.isdecimal() and int(indent[:3]) <= _DEEPEST_INDENT):
        raise Unfit(phrase("`{found}` is not a number of spaces", found=excerpt(indent)))
    value = _shown(context, path)
    text = write_yaml(value) if isinstance(value, dict | list) else to_text(value)
    return text.replace("\n", "\n" + " " * int(indent))


def state_json(context: Context, path: str = "") -> str:
    """The visible state at `path` as JSON. A string is printed with no quotes."""
    return to_text(_shown(context, path))


def _shown(context: Context, path: str) -> Value:
    """The value at a dotted path of the visible state, or all of it. A missing one is null."""
    visible = _visible_values(context.state)
    if not path.strip():
        return FrozenDict({id: _printable(value, context) for id, value in visible.items()})
    dotted = PATTERNS.BRACKETED_STEP.sub(r".\1", path).strip().removeprefix(".")  # `a[0]` is `a.0`
    value = value_at(visible, dotted)
    return None if value is MISSING else _printable(value, context)


def _printable(value: Value, context: Context) -> Value:
    value = _without_private_keys(value)
    return abridged(value) if context.abridges else value


def _visible_values(state: State) -> dict[str, Value]:
    shown = state.shown_to_model()
    values = state.variables.items()
    return {id: value for id, value in values if id in shown and not id.startswith(_PRIVATE_PREFIX)}


def _without_private_keys(value: Value) -> Value:
    if isinstance(value, dict):
        kept = (key for key in value if not key.startswith(_PRIVATE_PREFIX))
        return FrozenDict({key: _without_private_keys(value[key]) for key in kept})
    return FrozenList(map(_without_private_keys, value)) if isinstance(value, list) else value
