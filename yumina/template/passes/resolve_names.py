"""The pass that turns the names of a syntax tree into the reads and calls of a render tree."""

from functools import partial

import attrs

from yumina.files.values import Value
from yumina.syntax.nodes import Node, Transformer
from yumina.template.expression_nodes import Binary, Call, FunctionName, Key, Lookup
from yumina.template.lexer import TEMPLATES, hides_text
from yumina.template.nodes import BlockHead, BlockTag, Body, If, MacroCall, Reference
from yumina.template.passes.base import CompilerPass
from yumina.template.passes.check_dialect import capture_number
from yumina.template.render_nodes import Application, Expansion, Read, Repetition
from yumina.template.table import Function, Infix, Macro


class ResolveNames(CompilerPass):
    """The pass that binds each name to a macro, a function or a capture. The rest are variables.

    It runs after `CheckDialect`, so each macro and function that is called exists.
    """

    def apply(self, tree: Body) -> Body:
        self._uses: dict[str, int] = {}  # the calls of each macro so far
        return super().apply(tree)

    def _meaning(self, name: str) -> tuple[Macro | None, bool, int | None]:
        """The `macro`, `yields` and `capture` fields of a `Read` of this name."""
        macro = self.table.value_macro(name)
        capture = capture_number(name) if self.is_injection else None
        yields = macro is None or not self.table.hides(name)
        return macro, yields, capture

    def visit_Lookup(self, node: Lookup) -> Node:
        return Read(
            node.name, node.steps, *self._meaning(node.name), start=node.start, end=node.end
        )

    def visit_Reference(self, node: Reference) -> Node:
        # Most names are one plain word, which needs no regex.
        name, *keys = [node.name] if node.name.isalnum() else TEMPLATES.SEGMENT.findall(node.name)
        fallback = None
        if self.is_injection and node.as_expression is not None:
            fallback = self.transform(node.as_expression)
        start = node.start + node.written.find(node.name)
        end = start + len(node.name)
        steps = tuple([Key(key, start=start, end=end) for key in keys]) if keys else ()
        return Read(
            name, steps, *self._meaning(name), tag=node, fallback=fallback, start=start, end=end
        )

    def visit_MacroCall(self, node: MacroCall) -> Node:
        macro = self.table.macro_in_any_case(node.name)
        assert macro is not None
        ordinal = self._uses.get(node.name.casefold(), 0)
        self._uses[node.name.casefold()] = ordinal + 1
        written = "" if macro.chooses else self.source[node.start : node.end]
        if hides_text(written, self.table.blocks):
            written = ""  # should the macro fail, its source must not be printed
        return Expansion(
            node.name, macro, node.arguments, ordinal, written, start=node.start, end=node.end
        )

    def visit_Call(self, node: Call) -> Node:
        function = self.table.functions[node.name]
        return Application(node.name, function, node.arguments, start=node.start, end=node.end)

    def visit_Binary(self, node: Binary) -> Node:
        operator = self.table.operators[node.symbol]
        right = node.right
        function = Function(operator.call)
        arguments: tuple[Node, ...] = (node.left, right)
        if isinstance(right, FunctionName):
            named = self.table.functions[right.name]
            call = partial(_with_function, operator, named)
            function = Function(call, takes_unknown=named.takes_unknown)
            arguments = (node.left, *right.arguments)
        return Application(node.symbol, function, arguments, start=node.start, end=node.end)

    def visit_BlockTag(self, node: BlockTag) -> Node:
        first, *rest = node.branches
        block = self.table.blocks[node.name]
        if not isinstance(first.test, BlockHead):
            # The head is broken. `FailClosed` will drop an `If` whose first test is broken.
            return If(node.branches, start=node.start, end=node.end)
        names = frozenset({*first.test.locals, *block.names})
        first = attrs.evolve(first, body=_BindLocals(names).transform(first.body))
        return Repetition(block, names, (first, *rest), start=node.start, end=node.end)


def _with_function(operator: Infix, function: Function, left: Value, *rest: Value) -> object:
    """Apply an operator whose right side is a `function`, with the further arguments `rest`."""
    return operator.call(left, lambda value: function.call(value, *rest))


class _BindLocals(Transformer):
    """A rewrite of a block's body, which puts its local names before any macro or capture."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def visit_Read(self, node: Read) -> Node:
        if node.fallback is not None:
            node = attrs.evolve(node, fallback=self.transform(node.fallback))
        if node.name not in self._names:
            return node
        return attrs.evolve(node, macro=None, yields=True, capture=None, is_local=True)
