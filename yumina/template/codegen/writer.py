"""Generating the Python function that renders a body. The renderer calls `generate`.

The code reads and prints each variable once, and compares strings and integers with literals.
Everything else goes to the evaluator. Authors' text and names never become source: the code has
only generated names, and the data is put under them afterwards. The names are:

- `v0`, a slot: a local that holds the value of a variable or a cheap macro.
- `t0`, that slot's text, or `None` if the value is missing or large.
- `s1`, the subject of a `when`.
- `d0`, a global that holds a node, a name or a constant.
- `c0`, a string literal that stands for a piece of the author's text.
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

BodyWriter = Callable[[Any, list[str]], None]
"""`write(run, out)` appends a body's text to the list `out`."""

_PIECES_PER_FUNCTION = 1600  # a piece is a text, a tag or a branch
_PIECES_PER_STRING = 30  # CPython builds a longer f-string through a list
_LONGEST_CHAIN = 64  # Python's compiler recurses for each `elif`
_DEEPEST_INDENT = 12


def _fetch(value: Value | Missing, keys: tuple[str, ...]) -> Value | Missing:
    for key in keys:
        value = member(value, key)
    return value


_GLOBALS = {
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
"""The names that all generated code can use, besides the renderer's helpers."""


def generate(nodes: Sequence[Node], helpers: Mapping[str, Any]) -> BodyWriter:
    """Compile `nodes` to a function that renders them.

    `helpers` are the renderer's `plain`, `show`, `walk` and `repeat`, which the code calls.
    """
    function = _FunctionBuilder(helpers)
    function.sequence(nodes, 1)
    return function.finish()


class _FunctionBuilder:
    """The source of one generated function, and the data that its names stand for.

    The function starts by reading each name into a slot, and making the slot's text. Where there is
    no text, since the value is missing or long, each use asks the evaluator.
    """

    def __init__(self, helpers: Mapping[str, Any]) -> None:
        self._helpers = helpers
        self._data: dict[str, object] = {}  # what each `d0` holds
        self._constants: dict[object, object] = {}  # the text for each `c0`
        self._slots: dict[object, int] = {}  # the number of the slot for each name and path
        self._loads: list[str] = []  # the lines that set each `v0`
        self._prints: dict[str, str] = {}  # the line that sets each `t0`
        self._lines: list[str] = []  # the lines after those
        self._pieces = 0

    def finish(self) -> BodyWriter:
        """Compile the source, and bind its names and placeholders to their data."""
        lines = ["def write(run, out):", " context = run.context"]
        lines += [" get = run.state.variables.get", *self._loads, *self._prints.values()]
        code = _compile("\n".join(lines + self._lines))
        constants = tuple(self._constants.get(each, each) for each in code.co_consts)
        names = {**_GLOBALS, **self._helpers, **self._data}
        return FunctionType(code.replace(co_consts=constants), names)

    def _placeholder(self, text: str) -> str:
        """A stand-in for `text` in a literal, which `finish` swaps back. Constants load fastest."""
        placeholder = f"c{len(self._constants)}"
        self._constants[placeholder] = text
        return placeholder

    def _global_name(self, datum: object) -> str:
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
            other = _FunctionBuilder(self._helpers)
            done = other._fill(nodes, done, 1)
            others.append(other.finish())
        if others:
            self._line(indent, f"for other in {self._global_name(others)}: other(run, out)")

    def _fill(self, nodes: Sequence[Node], index: int, indent: int) -> int:
        """Write the nodes from `index` until the function is full. Returns where it stopped."""
        while index < len(nodes) and self._pieces < _PIECES_PER_FUNCTION:
            node = nodes[index]
            # Each round writes at most one node that is not plain, and the plain run after it.
            start = index if _is_plain(node) else index + 1
            plain = list(takewhile(_is_plain, nodes[start : start + _PIECES_PER_STRING]))
            if type(node) is If and len(node.branches) <= 2:
                self._block(node, indent, plain)
            else:
                if start > index:
                    self._statement(node, indent)
                self._fstring(plain, indent)
            index = start + len(plain)
        return index

    def _fstring(self, nodes: list[Node], indent: int) -> None:
        """Write a run of text and slots as one f-string."""
        self._pieces += len(nodes)
        code = ""
        for is_text, run in groupby(nodes, lambda node: type(node) is Text):
            if is_text:
                code += self._placeholder("".join(node.to_source() for node in run))
            else:
                code += "".join(map(self._fstring_field, run))
        if code:
            self._line(indent, f"out.append(f'{code}')")

    def _fstring_field(self, node: Node) -> str:
        """The `{…}` of an f-string that prints a slot, and calls `show` if the slot has no text."""
        slot = self._slot(_unwrap_output(node))
        value, text = f"v{slot}", f"t{slot}"
        self._prints[text] = f" {text} = f'{{{value}}}' if type({value}) is int else plain({value})"
        return f"{{show({self._global_name(node)}, run) if {text} is None else {text}}}"

    def _slot(self, node: Node) -> int | None:
        """The number of the local that holds a name's value, if it can be read ahead of its use."""
        if not _is_slot(node):
            return None
        keys = tuple(step.name for step in node.steps if isinstance(step, Key))
        if (node.name, keys) not in self._slots:
            name = self._global_name(node.macro.call if node.macro else node.name)
            load = f"{name}(context)" if node.macro else f"get({name}, MISSING)"
            if keys:
                load = f"fetch({load}, {self._global_name(keys)})"
            self._loads.append(f" v{len(self._slots)} = {load}")
        return self._slots.setdefault((node.name, keys), len(self._slots))

    def _statement(self, node: Node, indent: int) -> None:
        """Write a node that cannot be a part of an f-string."""
        self._pieces += 1
        is_block = isinstance(node, If | When)
        is_choice = type(node) is Expansion and node.macro.chooses
        if type(node) is Repetition:
            self._line(indent, f"repeat({self._global_name(node)}, run, out)")
        elif (is_block or is_choice) and len(node.children()) > _LONGEST_CHAIN:
            self._line(indent, f"walk({self._global_name([node])}, run, out)")
        elif isinstance(node, If | When):
            self._block(node, indent)
        elif type(node) is Expansion and is_choice:
            self._choice(node, indent)
        else:
            inliner = Inliner(self._local, self._global_name)
            code = None
            if isinstance(node, Output) and isinstance(node.expression, Arithmetic):
                number = inliner.integer(node.expression)
                code = None if number is None else f"str({number.code})"
            text = inliner.guarded(code, f"show({self._global_name(node)}, run)")
            self._line(indent, f"out.append({text})")

    def _choice(self, node: Expansion, indent: int) -> None:
        """Write a macro such as `random`, of whose arguments only the chosen one is rendered."""
        self._line(indent, f"chosen = run.choose({self._global_name(node)})")
        for index, argument in enumerate(node.arguments):
            self._pieces += 1
            self._line(indent, f"{'elif' if index else 'if'} chosen == {index}:")
            self.sequence(argument.nodes, indent + 1)

    def _block(self, node: If | When, indent: int, tail: Sequence[Node] = ()) -> None:
        """Write an `if` or a `when` as a chain of Python's `if`s.

        `tail` is the plain run after the block. Writing it into each branch saves a string. If a
        test is undecided, only the tail is rendered.
        """
        subject = None
        self._line(indent, "try:")
        if isinstance(node, When) and node.subject is not None:
            subject = f"s{indent}"
            slot = self._slot(node.subject)
            known = "" if slot is None else f"v{slot} if type(v{slot}) in KNOWN else "
            self._line(
                indent + 1, f"{subject} = {known}decide({self._global_name(node.subject)}, run)"
            )
        for index, branch in enumerate(node.branches):
            self._pieces += 1
            test = "True" if branch.test is None else self._test(branch.test, subject)
            self._line(indent + 1, f"{'elif' if index else 'if'} {test}:")
            self.sequence((*branch.body.nodes, *tail), indent + 2)
        if tail and node.branches[-1].test is not None:
            self._line(indent + 1, "else:")
            self.sequence(tail, indent + 2)
        self._line(indent, f"except Undecided: walk({self._global_name(tail)}, run, out)")

    def _test(self, test: Node, subject: str | None) -> str:
        inliner = Inliner(self._local, self._global_name)
        code = inliner.test(test) if subject is None else inliner.case(test, subject)
        return inliner.guarded(code, f"decide({self._global_name(test)}, run, {subject})")

    def _local(self, node: Node) -> str | None:
        slot = self._slot(node)
        return None if slot is None else f"v{slot}"


@lru_cache(maxsize=256)  # many templates differ only in their data
def _compile(source: str) -> CodeType:
    """The code object of the one function that `source` defines."""
    module = compile(source, "<template>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def _unwrap_output(node: Node) -> Node:
    return node.expression if type(node) is Output else node


def _is_slot(node: Node) -> TypeGuard[Read]:
    """Whether reading a name ahead of its use is cheap, and changes nothing."""
    if type(node) is not Read or node.capture is not None:
        return False
    if node.macro is not None:
        return node.macro.is_cheap and not node.yields and not node.steps
    return all(type(step) is Key for step in node.steps)


def _is_plain(node: Node) -> bool:
    """Whether a node can be a part of an f-string: it is text, or prints a slot."""
    return type(node) is Text or _is_slot(_unwrap_output(node))
