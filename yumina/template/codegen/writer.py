"""Generating the Python function that renders a body's text and branches.

Authors' text and names never become source: the code is made of generated names only, and the
data is put under them afterwards. The code reads and prints each variable once, and compares
strings and integers with literals. Everything else goes to the evaluator.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, takewhile
from types import CodeType, FunctionType
from typing import Any, TypeGuard

from yumina.files.values import MISSING, Missing, Value
from yumina.state.paths import member
from yumina.syntax.nodes import Node
from yumina.template import evaluator
from yumina.template.codegen.inliner import KNOWN, Inliner
from yumina.template.expression_nodes import Arithmetic, Key
from yumina.template.nodes import If, Output, Text, When
from yumina.template.render_nodes import Expansion, Read, Repetition

Writer = Callable[[Any, list[str]], None]
"""`write(run, out)` appends a body's text to the list `out`."""

_PIECES_PER_FUNCTION = 1600
_PIECES_PER_STRING = 30  # CPython builds a longer f-string through a list
_LONGEST_CHAIN = 64  # Python's compiler recurses for each `elif`
_DEEPEST_INDENT = 12


@lru_cache(maxsize=256)  # many templates differ only in their data
def _compile(source: str) -> CodeType:
    module = compile(source, "<template>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def _fetch(value: Value | Missing, keys: tuple[str, ...]) -> Value | Missing:
    for key in keys:
        value = member(value, key)
    return value


def _printed(node: Node) -> Node:
    return node.expression if type(node) is Output else node


def _is_slot(node: Node) -> TypeGuard[Read]:
    """Whether reading a name ahead of its use is cheap, and changes nothing."""
    if type(node) is not Read or node.capture is not None:
        return False
    if node.macro is not None:
        return node.macro.is_cheap and not node.yields and not node.steps
    return all(type(step) is Key for step in node.steps)


def _is_plain(node: Node) -> bool:
    return type(node) is Text or _is_slot(_printed(node))


_NAMES = {
    "__builtins__": {},
    "type": type,
    "int": int,
    "str": str,
    "KNOWN": KNOWN,
    "MISSING": MISSING,
    "fetch": _fetch,
    "decide": evaluator.decide,
    "Undecided": evaluator.Undecided,
}


def generate(nodes: Sequence[Node], helpers: Mapping[str, Any]) -> Writer:
    """`helpers` are the renderer's `plain`, `show`, `walk` and `repeat`, which the code calls."""
    function = _Function(helpers)
    function.sequence(nodes, 1)
    return function.finish()


class _Function:
    """The source of one function. It starts by reading each name into a slot, and printing it.

    Where that gives no text, since the value is missing or long, each use asks the evaluator.
    """

    def __init__(self, helpers: Mapping[str, Any]) -> None:
        self._helpers = helpers
        self._data: dict[str, Any] = {}
        self._constants: dict[object, object] = {}
        self._lines: list[str] = []
        self._slots: dict[object, int] = {}
        self._loads: list[str] = []
        self._prints: dict[str, str] = {}
        self._pieces = 0

    def finish(self) -> Writer:
        lines = ["def write(run, out):", " context = run.context"]
        lines += [" get = run.state.variables.get", *self._loads, *self._prints.values()]
        code = _compile("\n".join(lines + self._lines))
        constants = tuple(self._constants.get(each, each) for each in code.co_consts)
        names = {**_NAMES, **self._helpers, **self._data}
        return FunctionType(code.replace(co_consts=constants), names)

    def _placeholder(self, text: str) -> str:
        """The text of a string literal that `finish` swaps for this one. Constants load fastest."""
        placeholder = f"c{len(self._constants)}"
        self._constants[placeholder] = text
        return placeholder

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
        """Write the nodes from `index` until the function is full. Returns where it stopped."""
        while index < len(nodes) and self._pieces < _PIECES_PER_FUNCTION:
            node = nodes[index]
            start = index if _is_plain(node) else index + 1
            plain = list(takewhile(_is_plain, nodes[start : start + _PIECES_PER_STRING]))
            if type(node) is If and len(node.branches) <= 2:
                self._block(node, indent, plain)
            else:
                if start > index:
                    self._statement(node, indent)
                self._string(plain, indent)
            index = start + len(plain)
        return index

    def _string(self, nodes: list[Node], indent: int) -> None:
        """Write a run of text and slots as one f-string."""
        self._pieces += len(nodes)
        code = ""
        for is_text, run in groupby(nodes, lambda node: type(node) is Text):
            if is_text:
                code += self._placeholder("".join(node.to_source() for node in run))
            else:
                code += "".join(map(self._field, run))
        if code:
            self._line(indent, f"out.append(f'{code}')")

    def _field(self, node: Node) -> str:
        slot = self._slot(_printed(node))
        value, text = f"v{slot}", f"t{slot}"
        self._prints[text] = f" {text} = f'{{{value}}}' if type({value}) is int else plain({value})"
        return f"{{show({self._name(node)}, run) if {text} is None else {text}}}"

    def _slot(self, node: Node) -> int | None:
        """The number of the local that holds a name's value, if it can be read ahead of its use."""
        if not _is_slot(node):
            return None
        keys = tuple(step.name for step in node.steps if isinstance(step, Key))
        if (node.name, keys) not in self._slots:
            name = self._name(node.macro.call if node.macro else node.name)
            load = f"{name}(context)" if node.macro else f"get({name}, MISSING)"
            load = f"fetch({load}, {self._name(keys)})" if keys else load
            self._loads.append(f" v{len(self._slots)} = {load}")
        return self._slots.setdefault((node.name, keys), len(self._slots))

    def _statement(self, node: Node, indent: int) -> None:
        self._pieces += 1
        is_block = isinstance(node, If | When)
        is_choice = type(node) is Expansion and node.macro.chooses
        if type(node) is Repetition:
            self._line(indent, f"repeat({self._name(node)}, run, out)")
        elif (is_block or is_choice) and len(node.children()) > _LONGEST_CHAIN:
            self._line(indent, f"walk({self._name([node])}, run, out)")
        elif isinstance(node, If | When):
            self._block(node, indent)
        elif type(node) is Expansion and is_choice:
            self._options(node, indent)
        else:
            inliner = Inliner(self._local, self._name)
            is_sum = isinstance(node, Output) and isinstance(node.expression, Arithmetic)
            number = inliner.integer(node.children()[0]) if is_sum else None
            text = inliner.guarded(number and f"str({number[0]})", f"show({self._name(node)}, run)")
            self._line(indent, f"out.append({text})")

    def _options(self, node: Expansion, indent: int) -> None:
        """Only the chosen argument is rendered."""
        self._line(indent, f"chosen = run.choose({self._name(node)})")
        for index, argument in enumerate(node.arguments):
            self._pieces += 1
            self._line(indent, f"{'elif' if index else 'if'} chosen == {index}:")
            self.sequence(argument.nodes, indent + 1)

    def _block(self, node: If | When, indent: int, tail: Sequence[Node] = ()) -> None:
        """`tail` is the text after the block. Writing it into each branch saves a string."""
        subject = None
        self._line(indent, "try:")
        if isinstance(node, When) and node.subject is not None:
            subject, slot = f"s{indent}", self._slot(node.subject)
            known = "" if slot is None else f"v{slot} if type(v{slot}) in KNOWN else "
            self._line(indent + 1, f"{subject} = {known}decide({self._name(node.subject)}, run)")
        for index, branch in enumerate(node.branches):
            self._pieces += 1
            test = "True" if branch.test is None else self._test(branch.test, subject)
            self._line(indent + 1, f"{'elif' if index else 'if'} {test}:")
            self.sequence((*branch.body.nodes, *tail), indent + 2)
        if tail and node.branches[-1].test is not None:
            self._line(indent + 1, "else:")
            self.sequence(tail, indent + 2)
        self._line(indent, f"except Undecided: walk({self._name(tail)}, run, out)")

    def _test(self, test: Node, subject: str | None) -> str:
        inliner = Inliner(self._local, self._name)
        code = inliner.test(test) if subject is None else inliner.case(test, subject)
        return inliner.guarded(code, f"decide({self._name(test)}, run, {subject})")

    def _local(self, node: Node) -> str | None:
        slot = self._slot(node)
        return None if slot is None else f"v{slot}"
