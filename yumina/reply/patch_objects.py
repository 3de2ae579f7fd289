"""The operation objects of a JSON Patch, and the pass that turns each into an effect."""

from collections.abc import Mapping

from yumina.reply.operations import make_update
from yumina.reply.strict_json import read_data
from yumina.reply.vocabulary import Vocabulary
from yumina.state import numbers
from yumina.state.effects import Add, Delete, Effect, Insert, Move, Set, Subtract
from yumina.state.paths import Path
from yumina.state.values import MISSING, Value, freeze
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest

PATCH_OPS = ("delta", "replace", "insert", "add", "remove", "move")


class BadOperation(Exception):
    """A patch object that is JSON, but not an operation."""

    def __init__(self, message: str, help: str | None = None) -> None:
        self.message = message
        self.help = help


def lower_patch_object(
    fields: Mapping[str, Value],
    written: str | None,
    start: int,
    end: int,
    vocabulary: Vocabulary,
    root: str | None,
) -> Effect:
    op, pointer, value = fields.get("op"), fields.get("path"), fields.get("value", MISSING)
    if op not in PATCH_OPS:
        op = _normalise_op(op)
    path = vocabulary.pointers.get(pointer) if root is None and type(pointer) is str else None
    path = path or _path(fields, "path", vocabulary, root)
    if op == "delta":
        if type(value) is not int and type(value) is not float:
            value = numbers.from_text(value, signed=True) if type(value) is str else None
            if value is None:
                raise BadOperation(phrase("`delta` needs a number as its `value`"))
        if value < 0:
            return make_update(Subtract, path, -value, None, start, end)
        return make_update(Add, path, value, None, start, end)
    if op == "remove":
        return make_update(Delete, path, MISSING, None, start, end)
    if op == "move":
        return Move(path, _path(fields, "from", vocabulary, root), start=start, end=end)
    if value is MISSING:
        raise BadOperation(phrase("`{key}` is missing", key="value"))
    return make_update(Set if op == "replace" else Insert, path, freeze(value), written, start, end)


def needs_spelling(effect: Effect, vocabulary: Vocabulary) -> bool:
    """A string variable takes `3.50` as it was written, which only the grammar can tell."""
    if not isinstance(effect, Set) or type(effect.value) not in (int, float, bool):
        return False
    names = vocabulary.names
    variable = names.by_id.get(effect.path[0]) if names and len(effect.path) == 1 else None
    return variable is not None and variable.type == "string"


def read_flat_patch(
    source: str, start: int, vocabulary: Vocabulary, root: str | None
) -> tuple[list[Effect], int] | None:
    """The fast route: a strict array of operations that hold no containers, decoded at once."""
    found = read_data(source, start)
    if found is None:
        return None
    items, end = found
    effects, position = [], start
    try:
        for fields in items:
            if type(fields) is not dict:
                return None
            opener = source.find("{", position)
            position = source.find("}", position) + 1
            effect = lower_patch_object(fields, None, opener, position, vocabulary, root)
            if type(effect) is not Add and needs_spelling(effect, vocabulary):
                return None
            effects.append(effect)
    except BadOperation:
        return None
    # One closing brace for each object means that the braces found were the objects' own.
    is_flat = "}" not in source[position:end] and "[" not in source[start + 1 : end]
    return (effects, end) if is_flat else None


def _normalise_op(op: Value) -> str:
    if type(op) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key="op"))
    if op.lower() in PATCH_OPS:
        return op.lower()
    known = phrase("the operations are replace, delta, insert, add, remove and move")
    message = phrase("`{op}` is not a patch operation", op=excerpt(op))
    raise BadOperation(message, did_you_mean(nearest(op, PATCH_OPS)) or known)


def _path(fields: Mapping[str, Value], key: str, vocabulary: Vocabulary, root: str | None) -> Path:
    written = fields.get(key)
    if type(written) is not str:
        raise BadOperation(phrase("this needs a string as its `{key}`", key=key))
    path = vocabulary.pointer(written, root)
    if not path:
        raise BadOperation(phrase("`{key}` names no variable", key=key))
    return path
