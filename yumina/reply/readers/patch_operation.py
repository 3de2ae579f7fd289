"""Turning one operation object of a JSON Patch, or one call such as `_.set(…)`, into nodes.

The calls are those of MagVarUpdate, a SillyTavern extension. Its cards often keep a variable as a
"described" pair of a value and its description.
"""

from collections.abc import Iterator, Mapping, Sequence

from yumina.files.values import MISSING, Missing, Value
from yumina.reply.builders import members_of
from yumina.reply.cursor import Cursor
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import Literal, PatchOperation, VariablePath
from yumina.snippets.literals import split_path
from yumina.state import numbers
from yumina.state.paths import LIST_END, Path
from yumina.state.schema import is_described
from yumina.state.values import is_number
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.syntax.terminals import COMMON

OPS = ("delta", "replace", "insert", "add", "remove", "move")
_Write = tuple[str, Path, Value | Missing]
"""An operation's `op`, path and value."""

_CALLS = {
    "_.set": ("replace", (2, 3)),
    "_.add": ("delta", (2,)),
    **dict.fromkeys(("_.insert", "_.assign"), ("insert", (2, 3))),
    **dict.fromkeys(("_.remove", "_.unset", "_.delete"), ("remove", (1, 2))),
}
"""For each of MagVarUpdate's calls: its operation, and how many arguments it may have."""


class BadOperation(Exception):
    """An operation or a change is valid JSON, but asks for nothing that can be done."""

    def __init__(self, message: str, help: str | None = None) -> None:
        self.message = message
        self.help = help


def operand_of(
    op: str, path: Path, value: Value | Missing, vocabulary: Vocabulary
) -> Value | Missing:
    """The operand of an operation with this `value`. Raises `BadOperation` if it does not fit.

    The result is the same object, unless a string had to be read as a number.
    """
    if op == "delta":
        amount = numbers.from_text(value, signed=True) if type(value) is str else value
        if type(amount) is not int and type(amount) is not float:
            raise BadOperation(phrase("`delta` needs a number as its `value`"))
        return amount
    if op == "remove" or op == "move":
        return MISSING if value is None or op == "move" else value
    if value is MISSING:
        raise BadOperation(phrase("`{key}` is missing", key="value"))
    if (
        op == "replace"
        and type(value) is str
        and COMMON.MINUS.match(value)
        and vocabulary.table.drifts
    ):
        # `replace` cannot mean a change, so `"-3"` is a number where the world has one.
        number = numbers.from_text(value, signed=True)
        return value if number is None or not is_number(vocabulary.default_at(path)) else number
    return value


def path_to_value(op: str, path: Path, value: Value | Missing, vocabulary: Vocabulary) -> Path:
    """The path of the value itself, if the default is a described pair such as `[30, "her trust"]`.

    Any other path is returned as it is. Two strings may be a real list, so they do not count.
    """
    pairs = vocabulary.names.described if vocabulary.names and vocabulary.table.drifts else ()
    if not pairs:
        return path
    for length in range(1, len(path) + 1):
        pair, inside = path[:length], path[length:]
        if pair not in pairs or inside[:1] in (("0",), ("1",)):
            continue
        if inside:  # the path goes on, so the pair's value must be a container
            is_for_value = isinstance(vocabulary.default_at((*pair, "0")), list | dict)
        else:
            is_for_value = op in ("replace", "delta") and not is_described(value)
        if is_for_value:
            return (*pair, "0", *inside)
    return path


def ambiguous_member(op: str, path: Path, cursor: Cursor, start: int, end: int) -> Span | None:
    """The span of a `+5` in a `replace`, which could be a new value or a change."""
    if op != "replace":
        return None
    return cursor.vocabulary.signed_member(path, cursor.source, start, end)


def operation_to_node(
    fields: Literal, vocabulary: Vocabulary, target: str | None
) -> PatchOperation:
    """The node for an operation's object, with its paths under `target`. Raises `BadOperation`."""
    members = members_of(fields)
    parts = {key.value: value for key, value in members}
    if len(parts) < len(members):
        keys = [key.value for key, _ in members]
        # `parts` has each key once and in order, so the two first differ at a repeated key.
        repeated = next(
            key for key, first in zip(keys, [*parts, None], strict=False) if key != first
        )
        message = phrase("`{key}` is in this operation twice", key=excerpt(str(repeated)))
        raise BadOperation(message, phrase("each operation needs braces of its own"))
    data = fields.value if isinstance(fields.value, dict) else {}
    op = _normalise_op(data.get("op"))
    source = None
    has_prefix = False
    is_to = op == "move" and "path" not in data and "to" in data and vocabulary.table.drifts
    key = "to" if is_to else "path"
    path, is_drifted = _read_pointer(data.get(key), key, vocabulary, target)
    if op == "move":
        source, has_prefix = _read_pointer(data.get("from"), "from", vocabulary, target)
    value = operand_of(op, path, data.get("value", MISSING), vocabulary)
    is_drifted |= is_to or has_prefix or (op == "replace" and value is not data["value"])
    path = path_to_value(op, path, value, vocabulary)
    nowhere = Literal(None, start=fields.start, end=fields.start)
    given = parts.get("value", nowhere)
    return PatchOperation(
        op,
        _path_node(path, parts.get(key, nowhere)),
        None if value is MISSING else _value_node(value, given),
        _path_node(source, parts.get("from", nowhere)) if source else None,
        is_drifted=is_drifted,
        start=fields.start,
        end=fields.end,
    )


def call_to_nodes(
    callee: str,
    arguments: Sequence[Literal],
    span: Span,
    vocabulary: Vocabulary,
    target: str | None,
) -> list[PatchOperation]:
    """The operations that a call stands for. Raises `BadOperation`.

    A call's first argument is its path, and its last one its value.
    """
    op, counts = _CALLS.get(callee, ("", ()))
    first, last = arguments[0], arguments[-1]
    if len(arguments) not in counts or not isinstance(first.value, str):
        known = phrase("the calls are {calls}", calls=either(f"`{name}`" for name in _CALLS))
        raise BadOperation(phrase("this call is not one that is read"), known)
    path, _ = vocabulary.rooted(tuple(split_path(first.value)), target)
    if not path:
        raise BadOperation(phrase("`{key}` names no variable", key=excerpt(first.value)))
    value = operand_of(op, path, last.value if len(arguments) > 1 else MISSING, vocabulary)
    held = vocabulary.default_at(path)
    match held:  # MagVarUpdate keeps a value with its description
        case [str(), str()] if (
            path[1:] and op == "replace" and isinstance(value, str | int | float)
        ):
            path += ("0",)
        case [list() | dict() as held, str()] if op == "insert" or (
            op == "remove" and arguments[1:]
        ):
            path += ("0",)
        case _:
            path = path_to_value(op, path, value, vocabulary)
    writes: list[_Write] = [(op, path, value)]
    if op == "insert":
        insertions = _insertions(path, arguments[1:], held)
        writes = [_past_description(*each, vocabulary) for each in insertions]
    return [
        PatchOperation(
            op,
            _path_node(path, first),
            None if value is MISSING else _value_node(value, last),
            is_drifted=True,
            start=span.start,
            end=span.end,
        )
        for op, path, value in writes
    ]


def _insertions(
    path: Path, arguments: Sequence[Literal], held: Value | Missing
) -> Sequence[_Write]:
    """The writes of `_.insert`: at an index or a key, at a list's end, or merged into an object.

    `arguments` are those after the path, and `held` is the path's default.
    """
    *place, value = (argument.value for argument in arguments)
    if place and (type(place[0]) is int or type(place[0]) is str):
        return [("insert", (*path, str(place[0])), value)]
    if place:
        raise BadOperation(phrase("expected an index or a key before the value"))
    if isinstance(held, list) or not isinstance(value, dict):
        return [("insert", (*path, LIST_END), value)]
    return [("replace", at, leaf) for at, leaf in _leaves(path, value)]


def _past_description(
    op: str, path: Path, value: Value | Missing, vocabulary: Vocabulary
) -> _Write:
    """The write, changed to replace only the value of a described pair, if it meets one."""
    inner = path_to_value("replace", path, value, vocabulary)
    return ("replace" if inner == (*path, "0") else op), inner, value


def _leaves(path: Path, members: Mapping[str, Value]) -> Iterator[tuple[Path, Value]]:
    """The path and the value of each member that is not itself an object with members."""
    for key, member in members.items():
        if isinstance(member, dict) and member:
            yield from _leaves((*path, key), member)
        else:
            yield (*path, key), member


def _path_node(path: Path, written: Literal) -> VariablePath:
    return VariablePath(path, start=written.start, end=written.end, root_end=written.end)


def _value_node(value: Value, written: Literal) -> Literal:
    return Literal(value, written.written, start=written.start, end=written.end)


def _normalise_op(op: Value) -> str:
    if type(op) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key="op"))
    if op.lower() in OPS:
        return op.lower()
    known = phrase("the operations are replace, delta, insert, add, remove and move")
    message = phrase("`{op}` is not a patch operation", op=excerpt(op))
    raise BadOperation(message, did_you_mean(nearest(op, OPS)) or known)


def _read_pointer(
    pointer: Value, key: str, vocabulary: Vocabulary, target: str | None
) -> tuple[Path, bool]:
    """As `Vocabulary.pointer`, for the member `key`. Raises `BadOperation`."""
    if type(pointer) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key=key))
    rooted = vocabulary.pointer(pointer, target)
    if not rooted[0]:
        raise BadOperation(phrase("`{key}` names no variable", key=key))
    return rooted
