"""What one operation object of a JSON Patch says, or one call that stands for it."""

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
_CALLS = {
    "_.set": ("replace", (2, 3)),
    "_.add": ("delta", (2,)),
    **dict.fromkeys(("_.insert", "_.assign"), ("insert", (2, 3))),
    **dict.fromkeys(("_.remove", "_.unset", "_.delete"), ("remove", (1, 2))),
}
"""For each of MagVarUpdate's calls: its operation, and how many arguments it may have."""


class BadOperation(Exception):
    """It parses, but is not an operation."""

    def __init__(self, message: str, help: str | None = None) -> None:
        self.message = message
        self.help = help


def operand_of(
    op: str, path: Path, value: Value | Missing, vocabulary: Vocabulary
) -> Value | Missing:
    """What an operation does with its `value`. It is the same object unless it had to be read."""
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


def described(op: str, path: Path, value: Value | Missing, vocabulary: Vocabulary) -> Path:
    """The path of the value itself, if the default is a pair such as `[30, "her trust"]`.

    Two strings may be a real list, so they do not count.
    """
    pairs = vocabulary.names.described if vocabulary.names and vocabulary.table.drifts else ()
    for length in range(1, len(path) + 1) if pairs else ():
        pair, inside = path[:length], path[length:]
        if pair not in pairs or inside[:1] in (("0",), ("1",)):
            continue
        holds_more = isinstance(vocabulary.default_at((*pair, "0")), list | dict)
        is_for_value = op in ("replace", "delta") and not is_described(value)
        if holds_more if inside else is_for_value:
            return (*pair, "0", *inside)
    return path


def doubtful_sign(op: str, path: Path, cursor: Cursor, start: int, end: int) -> Span | None:
    """A `+5` in an operation's text that could be a new value or a change."""
    return (
        cursor.vocabulary.signed_member(path, cursor.source, start, end)
        if op == "replace"
        else None
    )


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
    data = fields.value if isinstance(fields.value, dict) else {}
    op, source, has_prefix = _normalise_op(data.get("op")), None, False
    is_to = op == "move" and "path" not in data and "to" in data and vocabulary.table.drifts
    key = "to" if is_to else "path"
    path, is_drifted = _path(data.get(key), key, vocabulary, target)
    if op == "move":
        source, has_prefix = _path(data.get("from"), "from", vocabulary, target)
    value = operand_of(op, path, data.get("value", MISSING), vocabulary)
    is_drifted |= is_to or has_prefix or (op == "replace" and value is not data["value"])
    path = described(op, path, value, vocabulary)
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
    """A call's first argument is its path, and its last one its value."""
    op, counts = _CALLS.get(callee, ("", ()))
    first, last = arguments[0], arguments[-1]
    if len(arguments) not in counts or not isinstance(first.value, str):
        known = phrase("the calls are {calls}", calls=either(f"`{name}`" for name in _CALLS))
        raise BadOperation(phrase("this call is not one that is read"), known)
    path, _ = vocabulary.rooted(tuple(split_path(first.value)), target)
    if not path:
        raise BadOperation(phrase("`{key}` names no variable", key=excerpt(first.value)))
    value = operand_of(op, path, last.value if arguments[1:] else MISSING, vocabulary)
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
            path = described(op, path, value, vocabulary)
    writes = _insertions(path, arguments[1:], held) if op == "insert" else [(op, path, value)]
    if op == "insert":
        writes = [_past_description(*each, vocabulary) for each in writes]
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
) -> Sequence[tuple[str, Path, Value | Missing]]:
    """At an index or a key; else at the end of a list, or merged into an object."""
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
) -> tuple[str, Path, Value | Missing]:
    """A member that is assigned over a described value replaces only the value."""
    inner = described("replace", path, value, vocabulary)
    return ("replace" if inner == (*path, "0") else op), inner, value


def _leaves(path: Path, members: Mapping[str, Value]) -> Iterator[tuple[Path, Value]]:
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


def _path(
    pointer: Value, key: str, vocabulary: Vocabulary, target: str | None
) -> tuple[Path, bool]:
    if type(pointer) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key=key))
    rooted = vocabulary.pointer(pointer, target)
    if not rooted[0]:
        raise BadOperation(phrase("`{key}` names no variable", key=key))
    return rooted
