"""The passes from a checked syntax tree to a render tree."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile

import attrs

from yumina.state.values import to_text
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.nodes import Node, Transformer, walk
from yumina.template.context import Context
from yumina.template.dialects import Dialect, capture_number
from yumina.template.evaluator import Fault, Run, evaluate
from yumina.template.expression_nodes import Call, Constant, Key, Lookup
from yumina.template.nodes import (
    Body,
    Branch,
    Broken,
    Comment,
    If,
    MacroCall,
    Output,
    Reference,
    Text,
    When,
    Withheld,
)
from yumina.template.render_nodes import AllKnown, Application, Expansion, Read
from yumina.template.scanner import PATTERNS, TEMPLATES
from yumina.template.table import Macro, TemplateTable
from yumina.template.typos import may_mean_else

_INDENT = " \t\u3000"


class DropLoneTagLines(Transformer):
    """A line that holds only block tags and comments leaves no line behind."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._starts: list[int] = []
        self._ends: list[int] = []

    def apply(self, tree: Body) -> Body:
        source, first, last = self._source, -1, -1
        for start, end in (
            sorted(_silent_tags(tree)) if PATTERNS.TAG_STARTS_LINE.search(source) else ()
        ):
            if last < 0 or source[last:start].strip(_INDENT):
                self._note(source, first, last)
                first = start
            last = max(last, end)
        self._note(source, first, last)
        return self.transform(tree) if self._starts else tree

    def _note(self, source: str, start: int, end: int) -> None:
        if start < 0:
            return
        while start and source[start - 1] in _INDENT:
            start -= 1
        rest = PATTERNS.REST_OF_LINE.match(source, end)
        if rest and (start == 0 or source[start - 1] == "\n"):
            self._starts.append(start)
            self._ends.append(rest.end())

    def visit_Text(self, node: Text) -> Node | None:
        start, end = node.start, node.end
        index = bisect_left(self._ends, start + 1)
        if index < len(self._starts) and self._starts[index] <= start:
            start, index = self._ends[index], index + 1
        if index < len(self._starts):
            end = min(end, self._starts[index])
        if (start, end) == (node.start, node.end):
            return node
        text = node.text[start - node.start : end - node.start]
        return Text(text, start=start, end=end) if text else None


def _silent_tags(tree: Body) -> Iterator[tuple[int, int]]:
    for node in walk(tree):
        if isinstance(node, Comment | Withheld):
            yield node.start, node.end
        elif isinstance(node, If | When):
            bodies = [node.preamble] if isinstance(node, When) else []
            position = node.start
            for body in (*bodies, *(branch.body for branch in node.branches)):
                yield position, body.start
                position = body.end
            if position < node.end:
                yield position, node.end


class ResolveNames(Transformer):
    """Binds each name to a macro, a function or a capture. The rest are variables."""

    def __init__(self, source: str, dialect: Dialect, table: TemplateTable) -> None:
        self._source = source
        self._is_injection = dialect == "injection"
        self._table = table
        self._uses: Counter[str] = Counter()

    def _meaning(self, name: str) -> tuple[Macro | None, bool, int | None]:
        """The macro of this name in any case, whether a variable comes first, and its capture."""
        macro = self._table.value_macro(name)
        capture = capture_number(name) if self._is_injection else None
        return macro, macro is None or name not in self._table.macros, capture

    def visit_Lookup(self, node: Lookup) -> Node:
        return Read(
            node.name, node.steps, *self._meaning(node.name), start=node.start, end=node.end
        )

    def visit_Reference(self, node: Reference) -> Node:
        name, *keys = [node.name] if node.name.isalnum() else TEMPLATES.SEGMENT.findall(node.name)
        fallback = (
            self.transform(node.as_expression)
            if node.as_expression and self._is_injection
            else None
        )
        start = node.start + node.written.find(node.name)
        end = start + len(node.name)
        steps = tuple([Key(key, start=start, end=end) for key in keys]) if keys else ()
        return Read(
            name, steps, *self._meaning(name), tag=node, fallback=fallback, start=start, end=end
        )

    def visit_MacroCall(self, node: MacroCall) -> Node:
        macro = self._table.macro_in_any_case(node.name)
        assert macro is not None
        ordinal = self._uses[node.name.casefold()]
        self._uses[node.name.casefold()] += 1
        written = "" if macro.chooses else self._source[node.start : node.end]
        written = "" if PATTERNS.HIDES_TEXT.search(written) else written
        return Expansion(
            node.name, macro, node.arguments, ordinal, written, start=node.start, end=node.end
        )

    def visit_Call(self, node: Call) -> Node:
        function = self._table.functions[node.name]
        return Application(node.name, function, node.arguments, start=node.start, end=node.end)


class FailClosed(Transformer):
    """Drops the text that a fault leaves in doubt, since it may be meant to stay hidden."""

    def visit_Withheld(self, node: Withheld) -> None:
        return None

    def visit_If(self, node: If | When) -> Node | None:
        branches = tuple(takewhile(lambda branch: type(branch.test) is not Broken, node.branches))
        if not branches or (isinstance(node, When) and isinstance(node.subject, Broken)):
            return None
        return (
            node if len(branches) == len(node.branches) else attrs.evolve(node, branches=branches)
        )

    visit_When = visit_If

    def visit_Body(self, node: Body) -> Node:
        kept = [child for child in node.nodes if not _is_faulty_with_secrets(child)]
        return node if len(kept) == len(node.nodes) else attrs.evolve(node, nodes=tuple(kept))

    def visit_Branch(self, node: Branch) -> Node:
        """`{{elze}}` may be a variable. If it turns out not to be, the branch ends there."""
        nodes = node.body.nodes
        doubts = [
            (index, child)
            for index, child in enumerate(nodes)
            if type(child) is Read and child.tag and may_mean_else(child.tag.name)
        ]
        if not doubts:
            return node
        first, test = doubts[0][0], AllKnown(tuple(read for _, read in doubts))
        rest = If((Branch(test, Body(nodes[first:])),))
        return attrs.evolve(node, body=Body((*nodes[:first], rest)))


def _is_faulty_with_secrets(node: Node) -> bool:
    return type(node) is Broken and PATTERNS.HIDES_TEXT.search(node.text) is not None


class FoldConstants(Transformer):
    """Works out operators on literals, and joins text. A macro or function is never folded."""

    def _fold(self, node: Node) -> Node:
        if not all(type(child) is Constant for child in node.children()):
            return node
        try:
            value = evaluate(node, Run(Context(), None, (), None))
        except (Fault, YuminaError):
            return node  # it is reported if it is ever rendered
        return Constant(value, start=node.start, end=node.end)

    visit_Negative = visit_Arithmetic = visit_Comparison = visit_Not = _fold
    visit_Logic = visit_Conditional = visit_ListOf = _fold

    def visit_Body(self, node: Body) -> Node:
        if not any(type(child) in (Broken, Comment, Output) for child in node.nodes):
            return node
        nodes: list[Node] = []
        for is_text, group in groupby(node.nodes, lambda child: _constant_text(child) is not None):
            run = list(group)
            nodes += [Text("".join(filter(None, map(_constant_text, run))))] if is_text else run
        return attrs.evolve(node, nodes=tuple(nodes))


def _constant_text(node: Node) -> str | None:
    if isinstance(node, Text | Broken):
        return node.text
    if isinstance(node, Output) and isinstance(node.expression, Constant):
        value = node.expression.value
        return to_text(value) if isinstance(value, str | bool | list) else None
    return "" if isinstance(node, Comment) else None
