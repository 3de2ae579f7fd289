"""Running a render tree: its bodies become Python functions on first use."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import attrs

from yumina.state.values import MISSING, Value, to_text
from yumina.syntax.diagnostics import Report, extension_failed, log_diagnostic
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.nodes import Node
from yumina.template import evaluator
from yumina.template.codegen.writer import lower
from yumina.template.context import Context
from yumina.template.evaluator import Fault, Scope
from yumina.template.macros import TRIM
from yumina.template.nodes import Body, Text
from yumina.template.operators import check_length
from yumina.template.render_nodes import Expansion, Read
from yumina.template.table import Macro


class Run(Scope):
    """One render. `length` counts the text that the evaluator has given so far."""

    __slots__ = ("captures", "context", "length", "program")

    def __init__(
        self, context: Context, report: Report | None, captures: Sequence[str], program: "Program"
    ) -> None:
        self.state = context.state
        self.report = report or log_diagnostic
        self.context = context
        self.captures = captures
        self.program = program
        self.length = self.unknown = 0

    def root(self, node: Read) -> Value:
        if node.capture is not None:
            return self.captures[node.capture] if node.capture < len(self.captures) else ""
        value = self.state.variables.get(node.name, MISSING) if node.yields else MISSING
        return self._call(node, node.macro) if value is MISSING and node.macro else value

    def expand(self, node: Expansion) -> Value:
        if not node.macro.chooses:
            texts = [self.program.text_of(argument, self) for argument in node.arguments]
            return self._call(node, node.macro, *texts)
        index = self.choose(node)
        return None if index is None else self.program.text_of(node.arguments[index], self)

    def choose(self, node: Expansion) -> int | None:
        """The index of the argument to render. If the macro fails, there is a report and none."""
        count = len(node.arguments)
        try:
            index = node.macro.call(self.context, count, node.ordinal)
            if type(index) is int and 0 <= index < count:
                return index
            raise IndexError(index)
        except Exception as error:
            self.report(extension_failed(node.name, error, node.span))
            return None

    def _call(self, node: Read | Expansion, macro: Macro, *arguments: str) -> Value:
        if self.context.now is None:
            self.context = attrs.evolve(self.context, now=datetime.now().astimezone())
        return evaluator.call_extension(node.name, macro.call, node, (self.context, *arguments))


Writer = Callable[[Run, list[str]], object]


class _Trim(str):
    """What `{{trim}}` leaves in the output: empty, and told from other strings by its type."""


class Program:
    def __init__(self, tree: Body, source: str) -> None:
        # Strings up to this length need no counting: all of them together stay within the limit.
        short = TEXT_LENGTH // (source.count("{{") + source.count("<<") + 1)

        def plain(value: Value) -> str:
            """The text of a value, or none if only the evaluator can show it."""
            text = value if type(value) is str else "" if value is MISSING else to_text(value)
            return text if len(text) < short else ""

        self._helpers = {"plain": plain, "show": show, "expand": self._expand}
        self._writers: dict[int, Writer] = {}
        self.write = self._writer(tree)
        self.join: Callable[[list[str]], str] = (
            _join_trimmed if "trim" in source.casefold() else "".join
        )

    def _writer(self, body: Body) -> Writer:
        if id(body) not in self._writers:
            self._writers[id(body)] = lower(body.nodes, self._helpers)
        return self._writers[id(body)]

    def _write(self, body: Body, run: Run, out: list[str]) -> None:
        if len(body.nodes) == 1 and type(body.nodes[0]) is Text:
            out.append(body.nodes[0].text)
        elif body.nodes:
            self._writer(body)(run, out)

    def text_of(self, body: Body, run: Run) -> str:
        out: list[str] = []
        self._write(body, run, out)
        return self.join(out)

    def _expand(self, node: Expansion, run: Run, out: list[str]) -> None:
        if (index := run.choose(node)) is not None:
            self._write(node.arguments[index], run, out)


def show(node: Node, run: Run) -> str:
    """The text of a tag. Inserted values are never parsed again."""
    try:
        if type(node) is Read and node.tag is not None:
            value: Any = evaluator.look_up_tag(node, run)
            if node.macro == TRIM and not (node.yields and node.name in run.state.variables):
                return _Trim()
            text = node.tag.written if value is MISSING else to_text(value)
        else:
            text = to_text(evaluator.evaluate(node, run))
    except Fault as fault:
        run.report(fault.diagnostic)
        return node.written if type(node) is Expansion else ""
    run.length += len(text)
    check_length(run.length)
    return text


def _join_trimmed(pieces: Sequence[str]) -> str:
    stretches: list[list[str]] = [[]]
    for piece in pieces:
        if type(piece) is _Trim:
            stretches.append([])
        else:
            stretches[-1].append(piece)
    first, *rest = map("".join, stretches)
    if not rest:
        return first
    return "".join([first.rstrip(), *(text.strip() for text in rest[:-1]), rest[-1].lstrip()])
