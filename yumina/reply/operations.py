"""The operations that a directive can name, such as `add`, and quick makers of their effects."""

from collections.abc import Callable
from functools import cache
from typing import Any

import attrs

from yumina.files.values import MISSING, Missing, Value
from yumina.reply.nodes import Clause, Operand, Unquoted
from yumina.snippets.literals import OperandKind
from yumina.state import effects
from yumina.state.effects import BUILT_IN, Update
from yumina.state.paths import Path
from yumina.syntax.messages import phrase
from yumina.syntax.unfrozen import unfrozen_twin

VALUE_KINDS = ("NUMBER", "STRING", "BOOLEAN", "NULL", "OBJECT", "ARRAY", "TEXT")
_KINDS: dict[type, OperandKind] = {
    int: "NUMBER",
    float: "NUMBER",
    str: "STRING",
    bool: "BOOLEAN",
    type(None): "NULL",
}


@attrs.frozen
class Operation:
    """The verb of a directive: `[path: word operand]` makes `effect(path, value)`.

        cap = Operation("cap", "NUMBER", Cap, help="Limit a number.")  # reads [hp: cap 50]
        language = Language(operations=[cap])

    `effect` is a subclass of `Update`, and `help` describes the operation to the model.

    `takes` lists operand kinds with `|` between them: NUMBER, STRING, BOOLEAN, NULL, OBJECT, ARRAY,
    TEXT (with no quotes), VALUE (any of those) and NOTHING. Or it is a grammar with a rule `start`,
    and `value` is the list of its values.

    Each character of `signs` stands for the word before a number. If the operation `repeats`, a
    lone literal after a comma does it again.
    """

    word: str
    takes: str
    effect: type[Update]
    help: str = ""
    repeats: bool = attrs.field(default=False, kw_only=True)
    signs: str = attrs.field(default="", kw_only=True)
    kinds: frozenset[str] = attrs.field(init=False, repr=False)
    """The kinds that `takes` lists, or only `OWN` if it is a grammar."""

    @kinds.default
    def _read_kinds(self) -> frozenset[str]:
        if ":" in self.takes:
            return frozenset({"OWN"})
        named = {kind.strip() for kind in self.takes.split("|")}
        if "VALUE" in named:
            named.remove("VALUE")
            named.update(VALUE_KINDS)
        return frozenset(named)


def kind_of(value: Value) -> OperandKind:
    """The kind of operand that a value would be, as a literal."""
    return _KINDS.get(type(value)) or ("OBJECT" if isinstance(value, dict) else "ARRAY")


def operand_kind(clause: Clause) -> OperandKind:
    """The kind of a clause's operand, in the words of `Operation.takes`."""
    if clause.operand is None:
        return "NOTHING"
    if isinstance(clause.operand, Operand):
        return "OWN"
    return "TEXT" if isinstance(clause.operand, Unquoted) else kind_of(clause.operand.value)


def operation_of(clause: Clause, last: Operation | None, table: dict[str, Operation]) -> Operation:
    """The operation of a clause, from a `table` by operator.

    A clause with no operator sets its path or, with no path either, repeats the `last` operation.
    """
    if clause.operator is not None:
        return table[clause.operator.text.lower()]
    return SET if clause.path is not None or last is None else last


Maker = Callable[[Path, Value | Missing, str | None, int, int], Update]
"""A function that makes an update from a path, a frozen value, its spelling, a start and an end."""


_MutableUpdate = unfrozen_twin(Update)


def _maker_of(effect_class: Any) -> Maker:
    """The quickest `Maker` for a class of update.

    A frozen class's constructor is slow, so where it can, the maker fills in a mutable twin and
    then changes its class.
    """
    # One class for all that can share it keeps the assignments below quick.
    blank = _MutableUpdate if effect_class in BUILT_IN else unfrozen_twin(effect_class)

    def fill(path: Path, value: Any, written: str | None, start: int, end: int) -> Any:
        effect = blank()
        effect.path = path
        effect.value = value
        effect.written = written
        effect.start = start
        effect.end = end
        effect.__class__ = effect_class
        return effect

    def construct(path: Path, value: Any, written: str | None, start: int, end: int) -> Any:
        arguments = (path,) if value is MISSING else (path, value)
        return effect_class(*arguments, written=written, start=start, end=end)

    # An extension's class may add fields or validators.
    return fill if effect_class.__init__ is Update.__init__ else construct


maker_of: Callable[[Any], Maker] = cache(_maker_of)

SET = Operation("set", "VALUE", effects.Set, phrase("Give the path a new value."))

STANDARD_OPERATIONS: tuple[Operation, ...] = (
    SET,
    Operation("add", "NUMBER", effects.Add, phrase("Add to a number."), signs="+＋"),
    Operation(
        "subtract", "NUMBER", effects.Subtract, phrase("Subtract from a number."), signs="-－−"
    ),
    Operation("multiply", "NUMBER", effects.Multiply, phrase("Multiply a number."), signs="*＊"),
    Operation("toggle", "NOTHING", effects.Toggle, phrase("Flip a boolean.")),
    Operation("append", "VALUE", effects.Append, phrase("Add text to a string."), repeats=True),
    Operation("merge", "OBJECT", effects.Merge, phrase("Set several keys of an object.")),
    Operation("push", "VALUE", effects.Push, phrase("Add one item to a list."), repeats=True),
    Operation(
        "delete", "VALUE | NOTHING", effects.Delete, phrase("Remove a key, an item or the path.")
    ),
)
