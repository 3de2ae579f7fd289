"""Lowering a render tree's text and branches to Python functions.

Authors' text and names never become source: the code is made of generated names only, and the
data is looked up under them. The code reads and prints each variable once, and compares strings and
integers with literals. Everything else goes to the evaluator.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeGuard

from yumina.state.values import Value
from yumina.syntax.nodes import Node
from yumina.template import evaluator
from yumina.template.codegen.inliner import KNOWN, Inliner
from yumina.template.expression_nodes import (
    Arithmetic,
    Key,
)
from yumina.template.nodes import Branch, If, Output, Text, When
from yumina.template.render_nodes import Expansion, Read

_PIECES_PER_FUNCTION = 800
_PIECES_PER_STRING = 30  # CPython builds a longer f-string through a list
_LONGEST_CHAIN = 16
_DEEPEST_INDENT = 12


@lru_cache(maxsize=256)  # many templates differ only in their data
def _compile(source: str) -> CodeType:
    module = compile(source, "<template>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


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


_NAMES = {
    "__builtins__": {},
    "type": type,
    "int": int,
    "str": str,
    "KNOWN": KNOWN,
    "fetch": _fetch,
    "decide": evaluator.decide,
    "Undecided": evaluator.Undecided,
}


def lower(nodes: Sequence[Node], helpers: Mapping[str, Any]) -> Callable[..., Any]:
    """A function `write(run, out)` that appends the nodes' text to the list `out`."""
    function = _Function(helpers)
    function.sequence(nodes, 1)
    return function.finish()


class _Function:
    """The source of one function. It starts by reading each name into a slot, and printing it.

    Where that gives no text, since the value is missing, null or long, each use asks the evaluator.
    """

    def __init__(self, helpers: Mapping[str, Any]) -> None:
        self._helpers = helpers
        self._data: dict[str, Any] = {}
        self._lines: list[str] = []
        self._slots: dict[object, int] = {}
        self._loads: list[str] = []
        self._prints: dict[int, str] = {}
        self._pieces = 0

    def finish(self) -> Callable[..., Any]:
        lines = ["def write(run, out, subject=None):", " context = run.context"]
        lines += [" get = run.state.variables.get", *self._loads, *self._prints.values()]
        # Its own copy of the code lets Python specialise it for its own data.
        code = _compile("\n".join(lines + self._lines)).replace()
        return FunctionType(code, {**_NAMES, **self._helpers, **self._data}, None, (None,))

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
            other = _Function(self._helpers)
            done = other._fill(nodes, done, 1)
            others.append(other.finish())
        if others:
            self._line(indent, f"for other in {self._name(others)}: other(run, out)")

    def _fill(self, nodes: Sequence[Node], index: int, indent: int) -> int:
        pieces: list[str] = []
        while index < len(nodes) and self._pieces < _PIECES_PER_FUNCTION:
            node = nodes[index]
            index, self._pieces = index + 1, self._pieces + 1
            if piece := self._plain_piece(node):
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
            text = pieces[0] if len(pieces) == 1 else "f'{" + "}{".join(pieces) + "}'"
            self._line(indent, f"out.append({text})")
        pieces.clear()

    def _plain_piece(self, node: Node) -> str | None:
        """An expression for the text of a node that is plain text or a slot."""
        if isinstance(node, Text):
            return self._name(node.text)
        read = node.expression if isinstance(node, Output) else node
        if (slot := self._slot(read)) is None:
            return None
        self._prints[slot] = (
            f" t{slot} = f'{{v{slot}}}' if type(v{slot}) is int else plain(v{slot})"
        )
        return f"t{slot} or show({self._name(node)}, run)"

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
        self._line(indent, "try:")
        if isinstance(node, When) and node.subject is not None:
            subject, slot = f"s{indent}", self._slot(node.subject)
            known = "" if slot is None else f"v{slot} if type(v{slot}) in KNOWN else "
            self._line(indent + 1, f"{subject} = {known}decide({self._name(node.subject)}, run)")
        self._chain(branches[:_LONGEST_CHAIN], subject, indent + 1)
        rest = range(_LONGEST_CHAIN, len(branches), _LONGEST_CHAIN)
        if others := [self._links(branches[at : at + _LONGEST_CHAIN], subject) for at in rest]:
            self._line(indent + 1, "else:")
            self._line(indent + 2, f"for other in {self._name(others)}:")
            self._line(indent + 3, f"if other(run, out, {subject}): break")
        self._line(indent, "except Undecided: pass")

    def _links(self, branches: Sequence[Branch], subject: str | None) -> Callable[..., Any]:
        """More of a long chain, as a function that says whether it took a branch."""
        other = _Function(self._helpers)
        other._chain(branches, subject and "subject", 1)
        other._lines += [" else: return False", " return True"]
        return other.finish()

    def _chain(self, branches: Sequence[Branch], subject: str | None, indent: int) -> None:
        for index, branch in enumerate(branches):
            self._pieces += 1
            test = "True" if branch.test is None else self._test(branch.test, subject)
            self._line(indent, f"{'elif' if index else 'if'} {test}:")
            self.sequence(branch.body.nodes, indent + 1)

    def _test(self, test: Node, subject: str | None) -> str:
        inliner = Inliner(self._local, self._name)
        code = inliner.test(test) if subject is None else inliner.case(test, subject)
        return inliner.guarded(code, f"decide({self._name(test)}, run, {subject})")

    def _local(self, node: Node) -> str | None:
        slot = self._slot(node)
        return None if slot is None else f"v{slot}"
