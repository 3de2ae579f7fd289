"""Lowering a render tree's text and branches to Python functions.

Authors' text and names never become source: the code is made of generated names only, and the
data is looked up under them. The code reads and prints each variable once, and compares strings and
integers with literals. Everything else goes to the evaluator.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial
from types import CodeType, FunctionType
from typing import Any, TypeGuard, TypeVar

from yumina.state.values import Value
from yumina.syntax.nodes import Node
from yumina.template import evaluator
from yumina.template.expression_nodes import (
    Arithmetic,
    Key,
)
from yumina.template.inlining import KNOWN, Inliner
from yumina.template.nodes import Branch, Broken, If, Output, Text, When
from yumina.template.render_nodes import Expansion, Read

_T = TypeVar("_T")
_PIECES_PER_FUNCTION = 800
_PIECES_PER_STRING = 30  # CPython builds a longer f-string through a list
_LONGEST_CHAIN = 16
_DEEPEST_INDENT = 12


@lru_cache(maxsize=256)  # many templates differ only in their data
def _compile(source: str) -> CodeType:
    module = compile(source, "<template>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


_NUMERALS = {number: str(number) for number in range(-100, 1001)}  # a game's usual numbers


class Unusual(Exception):
    """A value cannot be printed ahead of its use: it is missing, null or long."""


def _fetch(value: Value, keys: tuple[str, ...]) -> Value:
    for key in keys:
        value = evaluator.member(value, key)
    return value


def _is_slot(node: Node) -> TypeGuard[Read]:
    """Whether reading a name ahead of its use is cheap, and changes nothing."""
    if type(node) is not Read or node.capture is not None:
        return False
    if node.macro is not None:
        return node.macro.is_cheap and not node.yields and not node.steps
    return all(type(step) is Key for step in node.steps)


def _joined(pieces: list[str]) -> str:
    if len(pieces) < 2:
        return pieces[0] if pieces else "''"
    return "f'{" + "}{".join(pieces) + "}'"


_NAMES = {
    "__builtins__": {},
    "type": type,
    "int": int,
    "str": str,
    "Unusual": Unusual,
    "KNOWN": KNOWN,
}
_NAMES |= {"numeral": _NUMERALS.get, "fetch": _fetch}
_NAMES |= {"value_of": evaluator.value_of, "holds": evaluator.holds}


def lower(nodes: Sequence[Node], helpers: Mapping[str, Any]) -> Callable[..., Any]:
    """A function `write(run, out)` that appends the nodes' text to the list `out`."""
    return _build(helpers, lambda function: function.sequence(nodes, 1))[0]


def _build(
    helpers: Mapping[str, Any], fill: Callable[["_Function"], _T]
) -> tuple[Callable[..., Any], _T]:
    @cache
    def careful() -> Callable[..., Any]:
        function = _Function(helpers, prints_ahead=False)
        fill(function)
        return function.finish(None)

    function = _Function(helpers, prints_ahead=True)
    filled = fill(function)
    return function.finish(careful), filled


class _Function:
    """If a value is `Unusual`, a function hands over to a twin that prints nothing ahead."""

    def __init__(self, helpers: Mapping[str, Any], prints_ahead: bool) -> None:
        self._helpers = helpers
        self._prints_ahead = prints_ahead
        self._data: dict[str, Any] = {}
        self._lines: list[str] = []
        self._slots: dict[object, int] = {}
        self._loads: list[str] = []
        self._prints: dict[int, str] = {}
        self._pieces = 0

    def finish(self, careful: Callable[[], Any] | None) -> Callable[..., Any]:
        lines = ["def write(run, out, subject=None):", " context = run.context"]
        lines += [" get = context.state.variables.get", *self._loads]
        if self._prints:
            lines += [" try:", *self._prints.values()]
            lines += [" except Unusual: return careful()(run, out, subject)"]
        names = {**_NAMES, **self._helpers, **self._data, "careful": careful}
        # Its own copy of the code lets Python specialise it for its own data.
        code = _compile("\n".join(lines + self._lines)).replace()
        return FunctionType(code, names, None, (None,))

    def _name(self, datum: object) -> str:
        name = f"d{len(self._data)}"
        self._data[name] = datum
        return name

    def _line(self, indent: int, code: str) -> None:
        self._lines.append(" " * indent + code)

    def sequence(self, nodes: Sequence[Node], indent: int) -> None:
        """Write as many nodes as fit this function, and hand the rest to others."""
        if not nodes:
            self._line(indent, "pass")
        done = self._fill(nodes, 0, indent) if indent <= _DEEPEST_INDENT else 0
        others = []
        while done < len(nodes):
            other, done = _build(
                self._helpers, partial(_Function._fill, nodes=nodes, index=done, indent=1)
            )
            others.append(other)
        if others:
            self._line(indent, f"for other in {self._name(others)}: other(run, out)")

    def _fill(self, nodes: Sequence[Node], index: int, indent: int) -> int:
        pieces: list[str] = []
        while index < len(nodes) and self._pieces < _PIECES_PER_FUNCTION:
            node = nodes[index]
            index, self._pieces = index + 1, self._pieces + 1
            if isinstance(node, If) and (choice := self._choice(node)):
                self._line(indent, f"p{self._pieces} = {choice}")
                pieces.append(f"p{self._pieces}")
            elif piece := self._plain_piece(node):
                pieces.append(piece)
            else:
                self._flush(pieces, indent)
                self._statement(node, indent)
            if len(pieces) == _PIECES_PER_STRING:
                self._flush(pieces, indent)
        self._flush(pieces, indent)
        return index

    def _flush(self, pieces: list[str], indent: int) -> None:
        if pieces:
            self._line(indent, f"out.append({_joined(pieces)})")
        pieces.clear()

    def _plain_piece(self, node: Node) -> str | None:
        """The name that holds a node's text, if that is known before the node is reached."""
        if isinstance(node, Text):
            return self._name(node.text)
        read = node.expression if isinstance(node, Output) else node
        if not self._prints_ahead or (slot := self._slot(read)) is None:
            return None
        is_variable = isinstance(read, Read) and read.macro is None
        number = f"type(v{slot}) is int and numeral(v{slot}) or " if is_variable else ""
        self._prints[slot] = f"  t{slot} = {number}plain(v{slot})"
        return f"t{slot}"

    def _choice(self, node: If) -> str | None:
        """A short `if` of plain pieces, as one expression."""
        bodies = [branch.body.nodes for branch in node.branches]
        if len(bodies) + sum(map(len, bodies)) > _LONGEST_CHAIN:
            return None
        if not all(type(child) is Text or _is_slot(child) for body in bodies for child in body):
            return None
        texts = [[self._plain_piece(child) for child in body] for body in bodies]
        if any(None in pieces for pieces in texts):
            return None
        code = ""
        for branch, pieces in zip(node.branches, texts, strict=True):
            self._pieces += len(pieces)
            code += _joined(list(filter(None, pieces)))
            if branch.test is None:
                return code
            code += f" if {self._test(branch.test, None)} else "
        return code + "''"

    def _slot(self, node: Node) -> int | None:
        """The number of the local that holds a name's value, if it can be read ahead of its use."""
        if not _is_slot(node):
            return None
        keys = tuple(step.name for step in node.steps if isinstance(step, Key))
        if (node.name, keys) not in self._slots:
            load = (
                f"{self._name(node.macro.call)}(context)"
                if node.macro
                else f"get({self._name(node.name)})"
            )
            load = f"fetch({load}, {self._name(keys)})" if keys else load
            self._loads.append(f" v{len(self._slots)} = {load}")
        return self._slots.setdefault((node.name, keys), len(self._slots))

    def _statement(self, node: Node, indent: int) -> None:
        if isinstance(node, If | When):
            self._block(node, indent)
        elif isinstance(node, Expansion) and node.macro.chooses:
            self._options(node, indent)
        else:
            inliner = Inliner(self._local, self._name)
            is_sum = isinstance(node, Output) and isinstance(node.expression, Arithmetic)
            number = inliner.integer(node.children()[0]) if is_sum else None
            text = inliner.guarded(number and f"str({number[0]})", f"show({self._name(node)}, run)")
            self._line(indent, f"out.append({text})")

    def _options(self, node: Expansion, indent: int) -> None:
        """Only the chosen argument is rendered."""
        if len(node.arguments) > _LONGEST_CHAIN:
            self._line(indent, f"expand({self._name(node)}, run, out)")
            return
        self._line(indent, f"chosen = run.choose({self._name(node)})")
        for index, argument in enumerate(node.arguments):
            self._pieces += 1
            self._line(indent, f"{'elif' if index else 'if'} chosen == {index}:")
            self.sequence(argument.nodes, indent + 1)

    def _block(self, node: If | When, indent: int) -> None:
        branches, subject = node.branches, None
        if isinstance(node, When) and isinstance(node.subject, Broken):
            branches = tuple(branch for branch in branches if branch.test is None)
        elif isinstance(node, When) and node.subject is not None:
            subject, slot = f"s{indent}", self._slot(node.subject)
            value = f"value_of({self._name(node.subject)}, run)"
            known = "" if slot is None else f"v{slot} if type(v{slot}) in KNOWN else "
            self._line(indent, f"{subject} = {known}{value}")
        self._chain(branches[:_LONGEST_CHAIN], subject, indent)
        rest = range(_LONGEST_CHAIN, len(branches), _LONGEST_CHAIN)
        if others := [self._links(branches[at : at + _LONGEST_CHAIN], subject) for at in rest]:
            self._line(indent, "else:")
            self._line(indent + 1, f"for other in {self._name(others)}:")
            self._line(indent + 2, f"if other(run, out, {subject}): break")
        elif not branches:
            self._line(indent, "pass")

    def _links(self, branches: Sequence[Branch], subject: str | None) -> Callable[..., Any]:
        """More of a long chain, as a function that says whether it took a branch."""

        def fill(other: _Function) -> None:
            other._chain(branches, subject and "subject", 1)
            other._lines += [" else: return False", " return True"]

        return _build(self._helpers, fill)[0]

    def _chain(self, branches: Sequence[Branch], subject: str | None, indent: int) -> None:
        for index, branch in enumerate(branches):
            self._pieces += 1
            test = "True" if branch.test is None else self._test(branch.test, subject)
            self._line(indent, f"{'elif' if index else 'if'} {test}:")
            self.sequence(branch.body.nodes, indent + 1)

    def _test(self, test: Node, subject: str | None) -> str:
        inliner = Inliner(self._local, self._name)
        if subject is None:
            return inliner.guarded(inliner.test(test), f"value_of({self._name(test)}, run)")
        return inliner.guarded(
            inliner.case(test, subject), f"holds({self._name(test)}, {subject}, run)"
        )

    def _local(self, node: Node) -> str | None:
        slot = self._slot(node)
        return None if slot is None else f"v{slot}"
