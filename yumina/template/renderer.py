"""Turning a render tree into text. A `Renderer` belongs to a template, and a `Run` to one render.

A body is walked node by node the first time it is needed, since many are needed only once and
compiling Python costs as much as ten walks. From then on it runs as a function from `codegen/`.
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
from yumina.template.codegen.writer import BodyWriter, generate
from yumina.template.context import Context
from yumina.template.evaluator import EvaluationFault, Scope, Undecided, as_fault, decide
from yumina.template.macros import TRIM
from yumina.template.nodes import Body, If, Text, When
from yumina.template.operators import check_length
from yumina.template.render_nodes import Expansion, Read, Repetition
from yumina.template.table import Macro

_ALREADY_VALUES = frozenset({str, bool, FrozenDict, FrozenList})  # these need no `admit`
_CONSTANT_ARGUMENTS = frozenset({Literal, Omitted})
_set_item = dict.__setitem__  # writes to a `FrozenDict`, here always a render's private copy


class Run(Scope):
    """The working state of one render, and the scope of its expressions.

    `length` is the total length of the long texts so far, `repeats` counts the bodies that added
    blocks have rendered, and `trims` says whether a `{{trim}}` has been met.
    """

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
        if value is MISSING and node.macro:
            return self._call(node, node.macro)
        return value

    def expand(self, node: Expansion) -> Value:
        if not node.macro.chooses:
            texts = [self.renderer.text_of(argument, self) for argument in node.arguments]
            return self._call(node, node.macro, *texts)
        index = self.choose(node)
        return None if index is None else self.renderer.text_of(node.arguments[index], self)

    def choose(self, node: Expansion) -> int | None:
        """The index of the argument to render, or `None`, with a report, if the macro fails."""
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
        # The clock is read once, when a macro may first need it, so that all tags agree.
        if self.context.now is None and not macro.is_cheap:
            self.context = attrs.evolve(self.context, now=datetime.now().astimezone())
        return evaluator.call_extension(node.name, macro.call, node, (self.context, *arguments))


class Renderer:
    """The renderer of one render tree. It keeps the function generated for each body."""

    def __init__(self, tree: Body, most_tags: int) -> None:
        self.tree = tree
        self.uncounted_length = min(TEXT_LENGTH // (most_tags + 1), SHOWN_STRING)
        """Texts under this length go uncounted: one for each tag still fits the size limit."""
        self._walked: set[int] = set()
        self._generated: dict[int, BodyWriter] = {}

    def text_of(self, body: Body, run: Run) -> str:
        """Render the tree, or a body within it."""
        out: list[str] = []
        write = self._generated.get(id(body)) or self._writer(body)  # the lookup saves a call
        write(run, out)
        return "".join(each.text for each in _trimmed(out)) if run.trims else "".join(out)

    def _writer(self, body: Body) -> BodyWriter:
        """A function that renders `body`: a walk the first time, and generated code after that."""
        if writer := self._generated.get(id(body)):
            return writer
        if id(body) not in self._walked:
            self._walked.add(id(body))
            return partial(self._walk, body.nodes)
        helpers: dict[str, object] = {"plain": self._plain, "show": _show_tag, "walk": self._walk}
        helpers["repeat"] = partial(_repeat, self._writer)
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
                _repeat(self._writer, node, run, out)
            elif type(node) is Expansion and node.macro.chooses:
                if (index := run.choose(node)) is not None:
                    self._writer(node.arguments[index])(run, out)
            else:
                out.append(self._show(node, run))

    def _show(self, node: Node, run: Run) -> str:
        """The text of a tag in a walk. `StretchRenderer` overrides this."""
        return _show_tag(node, run)

    def _plain(self, value: Value | Missing) -> str | None:
        """A value's text for generated code, or `None` if it is missing or large."""
        if type(value) is str:
            return value if len(value) < self.uncounted_length and ";base64," not in value else None
        if type(value) is float:
            return write_number(value)
        return None if value is MISSING or isinstance(value, dict | list) else to_text(value)


class Stretch(NamedTuple):
    """A part of a rendered text: the author's own words, or what the node `tag` inserted."""

    text: str
    tag: Node | None = None


class _TrimMark(str):
    """What `{{trim}}` leaves in the output: empty, and told from other strings by its type."""


class _InsertedText(str):
    """A tag's text in the output, which still knows its tag."""

    tag: Node


class StretchRenderer(Renderer):
    """A renderer that keeps the author's text apart from what tags insert. It generates no code."""

    def stretches_of(self, run: Run) -> list[Stretch]:
        out: list[str] = []
        self._walk(self.tree.nodes, run, out)
        stretches: list[Stretch] = []
        for is_authored, grouped in groupby(_trimmed(out), key=lambda each: each.tag is None):
            if is_authored:
                stretches.append(Stretch("".join(each.text for each in grouped)))
            else:
                stretches.extend(grouped)
        return stretches

    def _writer(self, body: Body) -> BodyWriter:
        return partial(self._walk, body.nodes)

    def _show(self, node: Node, run: Run) -> str:
        text = _show_tag(node, run)
        if type(text) is _TrimMark:
            return text
        inserted = _InsertedText(text)
        inserted.tag = node
        return inserted


def _trimmed(pieces: Sequence[str]) -> list[Stretch]:
    """Each piece with its tag, less the white space on both sides of a `{{trim}}`."""
    kept: list[Stretch] = []
    is_trimming = False
    for piece in pieces:
        if type(piece) is _TrimMark:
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


def _show_tag(node: Node, run: Run) -> str:
    """The text of a tag, counted against the size limit. Inserted values are never parsed again."""
    try:
        if type(node) is Read and node.tag is not None:
            value = evaluator.look_up_tag(node, run)
            if node.macro == TRIM and not (node.yields and node.name in run.state.variables):
                run.trims = True
                return _TrimMark()
            text = node.tag.written if value is MISSING else _printed(value, node, run)
        else:
            text = _printed(evaluator.evaluate(node, run), node, run)
    except EvaluationFault as fault:
        run.report(fault.diagnostic)
        return node.written if type(node) is Expansion else ""
    if len(text) >= run.renderer.uncounted_length:
        run.length += len(text)
        check_length(run.length)
    return text


def _printed(value: Value, node: Node, run: Run) -> str:
    """A value's text, abridged if the context asks for that and the macro has not done it."""
    macro = node.macro if isinstance(node, Read | Expansion) else None
    is_abridged = macro is not None and macro.abridges and isinstance(value, str)
    return to_text(abridged(value) if run.context.abridges and not is_abridged else value)


def _repeat(
    writer_of: Callable[[Body], BodyWriter], node: Repetition, run: Run, out: list[str]
) -> None:
    """Render a `Language`'s block: its body once for each mapping that it gives, or else its
    `else`.

    A block that fails renders nothing, not even its `else`.
    """
    first = node.branches[0]
    names = node.names
    head: Any = first.test  # a `BlockHead`
    start = len(out)
    repeats_before = run.repeats
    shadowed = _save_shadowed(names, run) if names else None
    try:
        values = []
        for argument in head.arguments:
            values.append(
                argument.value if type(argument) in _CONSTANT_ARGUMENTS else decide(argument, run)
            )
        for bindings in call_with(node.block.call, values):
            if names or bindings:
                _bind_locals(names, bindings, run.state.variables)
            if run.repeats == repeats_before:  # the size limit has room for each short text once
                writer_of(first.body)(run, out)
            else:
                _write_again(writer_of(first.body), node, run, out)
            run.repeats += 1
    except Undecided:
        return
    except Exception as error:
        fault = as_fault(node.block.name, error, head)
        if not isinstance(fault, EvaluationFault):
            raise
        run.report(fault.diagnostic)
        del out[start:]
        return
    finally:
        if shadowed:
            _restore_shadowed(shadowed, run.state.variables)
    if run.repeats == repeats_before and len(node.branches) > 1:
        writer_of(node.branches[1].body)(run, out)


def _save_shadowed(names: Set[str], run: Run) -> list[tuple[str, Value | Missing]]:
    """The variables that local `names` will shadow, with their values.

    Local names are bound among the variables, in a copy of the state that a render makes once.
    """
    state = run.state
    if state is run.context.state:
        state = run.state = attrs.evolve(state, variables=FrozenDict(state.variables))
    return [(name, state.variables.get(name, MISSING)) for name in names]


def _bind_locals(names: Set[str], bindings: Mapping[str, Any], variables: FrozenDict) -> None:
    if not names >= bindings.keys():
        raise KeyError(f"the block has no local name {min(bindings.keys() - names)!r}")
    for name in names:
        value = bindings.get(name)
        _set_item(variables, name, value if type(value) in _ALREADY_VALUES else admit(value))


def _restore_shadowed(shadowed: list[tuple[str, Value | Missing]], variables: FrozenDict) -> None:
    for name, value in shadowed:
        if value is MISSING:
            dict.pop(variables, name, None)
        else:
            _set_item(variables, name, value)


def _write_again(write: BodyWriter, node: Repetition, run: Run, out: list[str]) -> None:
    """Render a block's body a further time, counting it against the limits on repeats and size."""
    if run.repeats >= limits.REPEATS:
        message = phrase("blocks repeat more than {limit} times", limit=f"{limits.REPEATS:,}")
        raise YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, node.span)])
    length = run.length
    written = len(out)
    write(run, out)
    run.length = length + len("".join(out[written:]))
    check_length(run.length)
