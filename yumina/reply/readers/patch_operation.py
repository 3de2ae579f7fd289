"""What one operation object of a JSON Patch says, or one call that stands for it."""

from collections.abc import Sequence

from yumina.reply.builders import members_of
from yumina.reply.grammars import PATCHES
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import Literal, PatchOperation, VariablePath
from yumina.state import numbers
from yumina.state.paths import Path
from yumina.state.values import MISSING, Missing, Value, is_number
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest

_OPS = ("delta", "replace", "insert", "add", "remove", "move")
_CALLS = {"_.set": ("replace", (2, 3)), "_.add": ("delta", (2,))}
"""For each of MagVarUpdate's calls: its operation, and how many arguments it may have."""


class BadOperation(Exception):
    """It parses, but is not an operation."""

    def __init__(self, message: str, help: str | None = None) -> None:
        self.message = message
        self.help = help


def understand(
    fields: Value, vocabulary: Vocabulary, target: str | None
) -> tuple[str, Path, Path | None, Value | Missing, bool]:
    """An object's op, path, source and value, and whether it took a drifted form to find them."""
    if not isinstance(fields, dict):
        raise BadOperation(phrase("expected an operation object here"))
    op, value, source, key = fields.get("op"), fields.get("value", MISSING), None, "path"
    if op not in _OPS:
        op = _normalise_op(op)
    if op == "move" and key not in fields and "to" in fields and vocabulary.table.drifts:
        key = "to"
    path, is_drifted = _path(fields.get(key), key, vocabulary, target)
    if op == "move":
        source, has_prefix = _path(fields.get("from"), "from", vocabulary, target)
        return op, path, source, MISSING, is_drifted or has_prefix or key == "to"
    if op == "remove":
        return op, path, None, MISSING if value is None else value, is_drifted
    if op == "delta" and type(value) is not int:
        return op, path, None, _amount(value), is_drifted
    if value is MISSING:
        raise BadOperation(phrase("`{key}` is missing", key="value"))
    if op == "replace" and type(value) is str and (number := _negative(value, path, vocabulary)):
        return op, path, None, number, True
    return op, path, None, value, is_drifted


def to_node(fields: Literal, vocabulary: Vocabulary, target: str | None) -> PatchOperation:
    members = members_of(fields)
    parts = {key.value: value for key, value in members}
    if len(parts) < len(members):
        keys = [key.value for key, _ in members]
        repeated = next(
            key for key, first in zip(keys, [*parts, None], strict=False) if key != first
        )
        message = phrase("`{key}` is in this operation twice", key=excerpt(str(repeated)))
        raise BadOperation(message, phrase("each operation needs braces of its own"))
    op, path, source, value, is_drifted = understand(fields.value, vocabulary, target)
    nowhere = Literal(None, start=fields.start, end=fields.start)
    given = parts.get("value", nowhere)
    return PatchOperation(
        op,
        _path_node(path, parts.get("path") or parts.get("to", nowhere)),
        None if value is MISSING else _value_node(value, given),
        _path_node(source, parts.get("from", nowhere)) if source else None,
        is_drifted=is_drifted,
        start=fields.start,
        end=fields.end,
    )


def call_to_node(
    callee: str,
    arguments: Sequence[Literal],
    span: Span,
    vocabulary: Vocabulary,
    target: str | None,
) -> PatchOperation:
    """`_.set(path, old, new)`, `_.set(path, new)` or `_.add(path, n)`."""
    op, counts = _CALLS.get(callee, ("", ()))
    first, last = arguments[0], arguments[-1]
    if len(arguments) not in counts or not isinstance(first.value, str):
        known = phrase(
            "the calls are `_.set(path, old, new)`, `_.set(path, new)`, `_.add(path, n)`"
        )
        raise BadOperation(phrase("this call is not one that is read"), known)
    found = PATCHES.CALL_SEGMENT.finditer(first.value)
    path, _ = vocabulary.rooted(tuple(each[3] or each[2] for each in found), target)
    if not path:
        raise BadOperation(phrase("`{key}` names no variable", key=excerpt(first.value)))
    value = _amount(last.value) if op == "delta" else last.value
    if isinstance(value, str):
        value = _negative(value, path, vocabulary) or value
    return PatchOperation(
        op,
        _path_node(path, first),
        _value_node(value, last),
        is_drifted=True,
        start=span.start,
        end=span.end,
    )


def _path_node(path: Path, written: Literal) -> VariablePath:
    return VariablePath(path, start=written.start, end=written.end, root_end=written.end)


def _value_node(value: Value, written: Literal) -> Literal:
    return Literal(value, written.written, start=written.start, end=written.end)


def _amount(value: Value | Missing) -> Value:
    amount = numbers.from_text(value, signed=True) if type(value) is str else value
    if not is_number(amount):
        raise BadOperation(phrase("`delta` needs a number as its `value`"))
    return amount


def _negative(text: str, path: Path, vocabulary: Vocabulary) -> Value:
    """`replace` cannot mean a change, so `"-3"` is a number where the world has one."""
    is_numeric = vocabulary.table.drifts and is_number(vocabulary.default_at(path))
    number = numbers.from_text(text, signed=True) if is_numeric else None
    return number if number is not None and number < 0 else None


def _normalise_op(op: Value) -> str:
    if type(op) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key="op"))
    if op.lower() in _OPS:
        return op.lower()
    known = phrase("the operations are replace, delta, insert, add, remove and move")
    message = phrase("`{op}` is not a patch operation", op=excerpt(op))
    raise BadOperation(message, did_you_mean(nearest(op, _OPS)) or known)


def _path(
    pointer: Value, key: str, vocabulary: Vocabulary, target: str | None
) -> tuple[Path, bool]:
    """A JSON Pointer, whose first slash is optional."""
    if type(pointer) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key=key))
    inside = pointer.removeprefix("/")
    segments = inside.split("/") if inside else []
    if "~" in inside:
        segments = [each.replace("~1", "/").replace("~0", "~") for each in segments]
    rooted = vocabulary.rooted(tuple(segments), target)
    if not rooted[0]:
        raise BadOperation(phrase("`{key}` names no variable", key=key))
    return rooted
