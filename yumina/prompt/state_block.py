"""The values that a prompt shows.

A state shares what it did not change, so a value's JSON is remembered by identity. That of a nested
value is made from its members', and a write into a large one prints only what it touched.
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
_TAG_TOKENS = estimate_tokens(block("game-state", ""))


class _Line(NamedTuple):
    text: str
    tokens: int
    value: Value


def state_block(state: State, view: View) -> PromptPart:
    """A line for each value that the model may see. `<` is escaped, so none can hold a tag."""
    shown, values, memo = view.schema.variables_to_ai, state.variables, view.schema.memo
    texts, tokens = [], 0
    for name, variable in view.variables.items():
        value = values[name]
        if shown == "all" or (shown == "changed" and not same(value, variable.default)):
            line = memo.recall((name, id(value))) or _keep_line(name, value, memo)
            texts.append(line.text)
            tokens += line.tokens
    text = block("game-state", "\n".join(texts)) if texts else ""
    return PromptPart("state", "system", text, stable=False, tokens=tokens + _TAG_TOKENS)


def _keep_line(name: str, value: Value, memo: Memo) -> _Line:
    text, size, _ = _printed(value, _SHARED_LEVELS, memo)
    if isinstance(value, dict | list) and len(text) > limits.SHOWN_VALUE:
        text = write_json(TOO_LONG)
    text = f"{write_json(name)[1:-1]}: {text}"
    if has_angle(text):
        text = PROMPTS.ANGLE.sub(lambda angle: f"\\u{ord(angle[0]):04x}", text)
    return memo.keep((name, id(value)), _Line(text, estimate_tokens(f"{text}\n"), value), size)


class _Printed(NamedTuple):
    """A `value` as JSON `text` with markers. Without those it would have about this `size`."""

    text: str
    size: int
    value: Value


def _printed(value: Value, levels: int, memo: Memo) -> _Printed:
    """A text that passes the limit is given up there, since it will not be shown."""
    if not (levels and _is_nested(value)):
        text = write_json(value)
        shown = write_json(with_markers(value)) if may_need_markers(text) else text
        return _Printed(shown, len(text), value)
    members = value.items() if isinstance(value, dict) else zip(repeat(None), value)
    texts, length, size = [], 0, 0
    for key, member in members:
        each = memo.recall((id(member), key)) or _keep_member(key, member, levels - 1, memo)
        texts.append(each.text)
        length += len(each.text)
        size += each.size
        if length > limits.SHOWN_VALUE:
            size = size * len(value) // len(texts)
            break
    opener, closer = "{}" if isinstance(value, dict) else "[]"
    return _Printed(f"{opener}{','.join(texts)}{closer}", size, value)


def _is_nested(value: Value) -> TypeGuard[dict[str, Value] | list[Value]]:
    """Whether it begins with a container. A flat one is printed sooner in one piece."""
    members = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    return isinstance(next(iter(members), None), dict | list)


def _keep_member(key: str | None, member: Value, levels: int, memo: Memo) -> _Printed:
    text, size, _ = _printed(member, levels, memo)
    text = text if key is None else f"{write_json(key)}:{text}"
    return memo.keep((id(member), key), _Printed(text, size, member), size)
