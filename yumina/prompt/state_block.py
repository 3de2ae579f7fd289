"""The `game-state` block of a prompt, which shows the variables' values.

A state shares what it did not change, so a value's JSON is remembered by the value's identity. A
nested value's JSON is joined from its members', so after a write only what it touched is printed.
"""

from itertools import repeat
from typing import NamedTuple, TypeGuard

from yumina.files.values import Value
from yumina.prompt.parts import PROMPTS, PromptPart, block, has_angle
from yumina.prompt.sizes import estimate_tokens
from yumina.state.abridging import TOO_LONG, may_need_markers, with_markers
from yumina.state.state import State
from yumina.state.values import same
from yumina.syntax import limits
from yumina.syntax.literals import write_json
from yumina.syntax.memo import Memo
from yumina.world.visibility import View

_SHARED_LEVELS = 2
"""How many levels of a nested value have their members' JSON remembered."""
_TAG_TOKENS = estimate_tokens(block("game-state", ""))


class _StateLine(NamedTuple):
    """One variable's line of the block. `value` is kept so that its `id` cannot pass to another."""

    text: str
    tokens: int
    value: Value


def state_block(state: State, view: View) -> PromptPart:
    """The part with a line for each value that the model may see. No line can hold a tag."""
    shown = view.schema.variables_to_ai
    values = state.variables
    memo = view.schema.memo
    texts = []
    tokens = 0
    for name, variable in view.variables.items():
        value = values[name]
        if shown == "all" or (shown == "changed" and not same(value, variable.default)):
            line = memo.recall((name, id(value)))
            if line is None:
                line = _keep_line(name, value, memo)
            texts.append(line.text)
            tokens += line.tokens
    text = block("game-state", "\n".join(texts)) if texts else ""
    return PromptPart("state", "system", text, stable=False, tokens=tokens + _TAG_TOKENS)


def _keep_line(name: str, value: Value, memo: Memo) -> _StateLine:
    """Print a variable's line, with `<` escaped, and remember it."""
    text, size, _ = _printed(value, _SHARED_LEVELS, memo)
    if isinstance(value, dict | list) and len(text) > limits.SHOWN_VALUE:
        text = write_json(TOO_LONG)
    text = f"{write_json(name)[1:-1]}: {text}"  # the name is escaped, but has no quotes
    if has_angle(text):
        text = PROMPTS.ANGLE.sub(lambda angle: f"\\u{ord(angle[0]):04x}", text)
    return memo.keep((name, id(value)), _StateLine(text, estimate_tokens(f"{text}\n"), value), size)


class _Printed(NamedTuple):
    """A `value` as JSON `text`, with markers in place of files and of what is too long.

    `size` is about how long the text would be without markers: the room that it takes in the memo.
    """

    text: str
    size: int
    value: Value


def _printed(value: Value, levels: int, memo: Memo) -> _Printed:
    """Print a value, reusing the JSON of its members for so many `levels` down.

    A text that passes the limit is cut off there, since it will not be shown.
    """
    if not (levels and _is_nested(value)):
        text = write_json(value)
        shown = write_json(with_markers(value)) if may_need_markers(text) else text
        return _Printed(shown, len(text), value)
    members = value.items() if isinstance(value, dict) else zip(repeat(None), value)
    texts = []
    length = size = 0
    for key, member in members:
        printed = memo.recall((id(member), key))
        if printed is None:
            printed = _keep_member(key, member, levels - 1, memo)
        texts.append(printed.text)
        length += len(printed.text)
        size += printed.size
        if length > limits.SHOWN_VALUE:
            size = size * len(value) // len(texts)  # the rest are taken to be alike
            break
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    return _Printed(f"{opener}{','.join(texts)}{closer}", size, value)


def _is_nested(value: Value) -> TypeGuard[dict[str, Value] | list[Value]]:
    """Whether a value's first member is a container. A flat value prints faster in one piece."""
    if isinstance(value, dict):
        first = next(iter(value.values()), None)
    elif isinstance(value, list):
        first = next(iter(value), None)
    else:
        return False
    return isinstance(first, dict | list)


def _keep_member(key: str | None, member: Value, levels: int, memo: Memo) -> _Printed:
    """Print a member of an object, or with no `key` an item of a list, and remember it."""
    text, size, _ = _printed(member, levels, memo)
    text = text if key is None else f"{write_json(key)}:{text}"
    return memo.keep((id(member), key), _Printed(text, size, member), size)
