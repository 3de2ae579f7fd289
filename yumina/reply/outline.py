"""Listing the writes of a reply's tree in one form, whether they parsed or were only attempted.

Repair, the editor and the lints get an `Outline` from `parse.outline_of`.
"""

from bisect import bisect_right
from collections.abc import Iterator

from yumina.reply import nodes
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import Attempt, AttemptedWrite, ReplyTree, VariablePath
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span, overlaps

_DEEPEST_NESTING = 8


class Outline:
    """The writes of one reply, and ways to look them up by their place.

    `writes` has an `Attempt` for each directive, tag and patch operation, in text order.
    """

    def __init__(self, tree: ReplyTree, source: str, vocabulary: Vocabulary) -> None:
        self._source, self._vocabulary = source, vocabulary
        self._hypothetical = tree.hypothetical
        self._blocks = {block.span for block in tree.blocks}
        writes = (write for node in walk(tree) for write in self._attempts_of(node))
        self.writes = sorted(writes, key=lambda write: write.start)

    def write_at(self, offset: int) -> Attempt | None:
        """The innermost bracket around a place, or else the operation around it."""
        end = bisect_right(self.writes, offset, key=lambda write: write.start)
        near = self.writes[max(end - _DEEPEST_NESTING, 0) : end]
        around = [write for write in near if offset < write.end]
        brackets = [write for write in around if write.form == "bracket"]
        return next(reversed(brackets or around), None)

    def extent_of(self, fault: Span) -> Span:
        """The write that a fault is in, or else the fault itself."""
        write = self.write_at(fault.start)
        return Span(write.start, max(write.end, fault.end)) if write else fault

    def is_hypothetical(self, offset: int) -> bool:
        """Whether a place is in a quotation or a choice, where a write is only spoken of."""
        return overlaps(self._hypothetical, Span(offset, offset + 1))

    def is_rule_block(self, span: Span) -> bool:
        """Whether a span is all that a reply rule matched."""
        return span in self._blocks

    def _attempts_of(self, node: Node) -> Iterator[Attempt]:
        text = self._source[node.start : node.end] if isinstance(node, nodes.EffectNode) else ""
        match node:
            case Attempt():
                yield node
            case nodes.Directive():
                writes = tuple(self._writes_of_directive(node))
                yield Attempt("bracket", text, writes, start=node.start, end=node.end)
            case nodes.PatchOperation():
                write = self._write_to(node.path, node, is_standard=not node.is_drifted)
                yield Attempt("operation", text, (write,), start=node.start, end=node.end)
            case nodes.BracketTag() if type(node) is nodes.BracketTag:
                yield Attempt(
                    "bracket", text, (_write_of_tag(node),), start=node.start, end=node.end
                )

    def _writes_of_directive(self, directive: nodes.Directive) -> Iterator[AttemptedWrite]:
        for clause in directive.clauses:
            if clause.path is not None:
                yield self._write_to(clause.path, clause, is_standard=not directive.is_drifted)

    def _write_to(
        self, path: VariablePath, write: nodes.Clause | nodes.PatchOperation, is_standard: bool
    ) -> AttemptedWrite:
        names = self._vocabulary.names
        is_declared = self._vocabulary.declares(path.segments)
        is_clause = isinstance(write, nodes.Clause)
        return AttemptedWrite(
            path=path,
            meant=self._vocabulary.path_meant(path.segments) if is_clause or is_declared else (),
            is_declared=is_declared,
            is_misspelt=bool(names and not is_declared and names.misspelt(path.segments[0])),
            is_standard=is_standard,
            has_operator=not isinstance(write, nodes.Clause) or write.operator is not None,
            has_operand=not isinstance(write, nodes.Clause) or not _is_prose(write),
            action_start=path.end,
            start=write.start,
            end=write.end,
        )


def _is_prose(clause: nodes.Clause) -> bool:
    """Whether a clause's operand is only English words, as in `[Style: add more detail]`."""
    text = clause.operand
    return isinstance(text, nodes.Unquoted) and text.text.isascii() and len(text.text) > 1


def _write_of_tag(tag: nodes.BracketTag) -> AttemptedWrite:
    words = tuple(argument.span for argument in tag.arguments)
    return AttemptedWrite(
        path=VariablePath((tag.name,), start=tag.start, end=tag.start),
        meant=(),
        tag=tag.name,
        words=words,
        action_start=words[0].start if words else tag.end,
        start=tag.start,
        end=tag.end,
    )
