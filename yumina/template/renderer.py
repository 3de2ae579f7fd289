"""Rendering a render tree.

A body is walked the first time it is needed, since many are needed only once and compiling Python
costs as much as ten walks. From then on it runs as a generated function.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import attrs

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.snippets.literals import Literal, Omitted
from yumina.snippets.snippet import call_with
from yumina.state.abridging import abridged
from yumina.state.values import admit, to_text
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import (
    Diagnostic,
    Report,
    YuminaError,
    extension_failed,
    log_diagnostic,
)
from yumina.syntax.limits import SHOWN_STRING, TEXT_LENGTH
from yumina.syntax.literals import write_number
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node
from yumina.template import evaluator
from yumina.template.codegen.writer import Writer, generate
from yumina.template.context import Context
from yumina.template.evaluator import Fault, Scope, Undecided, as_fault, decide
from yumina.template.macros import TRIM
from yumina.template.nodes import Body, If, Text, When
from yumina.template.operators import check_length
from yumina.template.render_nodes import Expansion, Read, Repetition
from yumina.template.table import Macro

_SAFE = frozenset({str, bool, FrozenDict, FrozenList})
_CONSTANT = frozenset({Literal, Omitted})
_set = dict.__setitem__


def repeat(writer_of: Callable[[Body], Writer], node: Repetition, run: Any, out: list[str]) -> None:
    """A block that fails renders nothing, not even its `else`."""
    first, names = node.branches[0], node.names
    head: Any = first.test
    start, repeats = len(out), run.repeats
    hidden = _hide(names, run) if names else None
    try:
        values = []
        for each in head.arguments:
            values.append(each.value if type(each) in _CONSTANT else decide(each, run))
        for given in call_with(node.block.call, values):
            if names or given:
                _bind(names, given, run.state.variables)
            if run.repeats == repeats:  # the size limit has room for each short text once
                writer_of(first.body)(run, out)
            else:
                _write_again(writer_of(first.body), node, run, out)
            run.repeats += 1
    except Undecided:
        return
    except Exception as error:
        fault = as_fault(node.block.name, error, head)
        if not isinstance(fault, Fault):
            raise
        run.report(fault.diagnostic)
        del out[start:]
        return
    finally:
        if hidden:
            _restore(hidden, run.state.variables)
    if run.repeats == repeats and len(node.branches) > 1:
        writer_of(node.branches[1].body)(run, out)


def _hide(names: Set[str], run: Any) -> list[tuple[str, Value | Missing]]:
    """The variables that local names will cover, in a copy that a render makes once."""
    state = run.state
    if state is run.context.state:
        state = run.state = attrs.evolve(state, variables=FrozenDict(state.variables))
    return [(name, state.variables.get(name, MISSING)) for name in names]


def _bind(names: Set[str], given: Mapping[str, Any], variables: FrozenDict) -> None:
    if not names >= given.keys():
        raise KeyError(f"the block has no local name {min(given.keys() - names)!r}")
    for name in names:
        value = given.get(name)
        _set(variables, name, value if type(value) in _SAFE else admit(value))


def _restore(hidden: list[tuple[str, Value | Missing]], variables: FrozenDict) -> None:
    for name, value in hidden:
        if value is MISSING:
            dict.pop(variables, name, None)
        else:
            _set(variables, name, value)


def _write_again(write: Writer, node: Repetition, run: Any, out: list[str]) -> None:
    if run.repeats >= limits.REPEATS:
        message = phrase("blocks repeat more than {limit} times", limit=f"{limits.REPEATS:,}")
        raise YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, node.span)])
    length, written = run.length, len(out)
    write(run, out)
    run.length = length + len("".join(out[written:]))
    check_length(run.length)


class Run(Scope):
    """One render. `length` counts the long texts so far; `trims` says if it met a `{{trim}}`."""

    __slots__ = ("captures", "context", "length", "renderer", "repeats", "trims")

    def __init__(
        self, context: Context, report: Report | None, captures: Sequence[str], renderer: "Renderer"
    ) -> None:
        self.state = context.state
        self.report = report or log_diagnostic
        self.context = context
        self.captures = captures
        self.renderer = renderer
        self.length = self.unknown = self.repeats = 0
        self.trims = False

    def root(self, node: Read) -> Value | Missing:
        if node.capture is not None:
            return self.captures[node.capture] if node.capture < len(self.captures) else ""
        value = self.state.variables.get(node.name, MISSING) if node.yields else MISSING
        return self._call(node, node.macro) if value is MISSING and node.macro else value

    def expand(self, node: Expansion) -> Value:
        if not node.macro.chooses:
            texts = [self.renderer.text_of(argument, self) for argument in node.arguments]
            return self._call(node, node.macro, *texts)
        index = self.choose(node)
        return None if index is None else self.renderer.text_of(node.arguments[index], self)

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
        if self.context.now is None and not macro.is_cheap:
            self.context = attrs.evolve(self.context, now=datetime.now().astimezone())
        return evaluator.call_extension(node.name, macro.call, node, (self.context, *arguments))


class _Trim(str):
    """What `{{trim}}` leaves in the output: empty, and told from other strings by its type."""


class Renderer:
    def __init__(self, tree: Body, most_tags: int) -> None:
        self.tree = tree
        self.short = min(TEXT_LENGTH // (most_tags + 1), SHOWN_STRING)
        """Texts under this length go uncounted: one for each tag still fits the size limit."""
        self._walked: set[int] = set()
        self._generated: dict[int, Writer] = {}

    def text_of(self, body: Body, run: Run) -> str:
        out: list[str] = []
        (self._generated.get(id(body)) or self._writer(body))(run, out)
        return "".join(each.text for each in _trimmed(out)) if run.trims else "".join(out)

    def _writer(self, body: Body) -> Writer:
        if writer := self._generated.get(id(body)):
            return writer
        if id(body) not in self._walked:
            self._walked.add(id(body))
            return partial(self._walk, body.nodes)
        helpers: dict[str, object] = {"plain": self._plain, "show": show, "walk": self._walk}
        helpers["repeat"] = partial(repeat, self._writer)
        self._generated[id(body)] = generate(body.nodes, helpers)
        return self._generated[id(body)]

    def _walk(self, nodes: Sequence[Node], run: Run, out: list[str]) -> None:
        for node in nodes:
            if type(node) is Text:
                out.append(node.text)
            elif isinstance(node, If | When):
                if branch := evaluator.taken_branch(node, run):
                    self._writer(branch.body)(run, out)
            elif type(node) is Repetition:
                repeat(self._writer, node, run, out)
            elif type(node) is Expansion and node.macro.chooses:
                if (index := run.choose(node)) is not None:
                    self._writer(node.arguments[index])(run, out)
            else:
                out.append(self._show(node, run))

    def _show(self, node: Node, run: Run) -> str:
        return show(node, run)

    def _plain(self, value: Value | Missing) -> str | None:
        """The text of a value, or `None` if only `show` can tell: it is missing, or large."""
        if type(value) is str:
            return value if len(value) < self.short and ";base64," not in value else None
        if type(value) is float:
            return write_number(value)
        return None if value is MISSING or isinstance(value, dict | list) else to_text(value)


class Stretch(NamedTuple):
    """A part of a rendered text: what the author wrote, or with a `tag`, what that inserted."""

    text: str
    tag: Node | None = None


class _Inserted(str):
    """A tag's text in the output, which still knows its tag."""

    tag: Node


class StretchRenderer(Renderer):
    """Walks every body, and keeps the author's text apart from what tags insert."""

    def stretches_of(self, run: Run) -> list[Stretch]:
        out: list[str] = []
        self._walk(self.tree.nodes, run, out)
        stretches: list[Stretch] = []
        for is_authored, grouped in groupby(_trimmed(out), key=lambda each: each.tag is None):
            group = list(grouped)
            stretches += [Stretch("".join(each.text for each in group))] if is_authored else group
        return stretches

    def _writer(self, body: Body) -> Writer:
        return partial(self._walk, body.nodes)

    def _show(self, node: Node, run: Run) -> str:
        text = show(node, run)
        if type(text) is _Trim:
            return text
        inserted = _Inserted(text)
        inserted.tag = node
        return inserted


def _trimmed(pieces: Sequence[str]) -> list[Stretch]:
    """Each piece with its tag, less the white space on both sides of a `{{trim}}`."""
    kept: list[Stretch] = []
    is_trimming = False
    for piece in pieces:
        if type(piece) is _Trim:
            while kept and not kept[-1].text.strip():
                kept.pop()
            if kept:
                kept[-1] = Stretch(kept[-1].text.rstrip(), kept[-1].tag)
            is_trimming = True
        else:
            text = piece.lstrip() if is_trimming else str(piece)
            kept.append(Stretch(text, getattr(piece, "tag", None)))
            is_trimming = is_trimming and not text
    return kept


def show(node: Node, run: Run) -> str:
    """The text of a tag. Inserted values are never parsed again."""
    try:
        if type(node) is Read and node.tag is not None:
            value = evaluator.look_up_tag(node, run)
            if node.macro == TRIM and not (node.yields and node.name in run.state.variables):
                run.trims = True
                return _Trim()
            text = node.tag.written if value is MISSING else _printed(value, node, run)
        else:
            text = _printed(evaluator.evaluate(node, run), node, run)
    except Fault as fault:
        run.report(fault.diagnostic)
        return node.written if type(node) is Expansion else ""
    if len(text) >= run.renderer.short:
        run.length += len(text)
        check_length(run.length)
    return text


def _printed(value: Value, node: Node, run: Run) -> str:
    macro = node.macro if isinstance(node, Read | Expansion) else None
    is_abridged = macro is not None and macro.abridges and isinstance(value, str)
    return to_text(abridged(value) if run.context.abridges and not is_abridged else value)
