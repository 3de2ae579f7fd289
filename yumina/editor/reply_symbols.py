"""What each word of a reply is, or of the directives that a template teaches."""

from collections.abc import Iterator
from itertools import islice

from yumina.editor.words import Symbol, inside_quotes, track_symbol, variable_symbol
from yumina.language.language import Language
from yumina.reply import nodes
from yumina.reply.audio import AUDIO
from yumina.reply.grammars import BRACKETS
from yumina.reply.parse import find_table, parse_reply_tree
from yumina.state.schema import Schema
from yumina.state.values import is_number
from yumina.syntax.nodes import Node, walk
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON


def without_markdown(text: str) -> str:
    """A name without the Markdown that a model may put in it, as in `enemy\\_hp`."""
    return BRACKETS.DRESSING_MARK.sub("", text)


def _tracks_in(piece: Node) -> Iterator[Node]:
    """The `trackId` of each audio effect in a reply's JSON object."""
    if not isinstance(piece, nodes.Members):
        return
    for write in piece.writes:
        if isinstance(write, nodes.BracketTag) and write.name == AUDIO.name:
            yield write.arguments[0]


class ReplySymbols:
    """An iterable of the symbols in a reply's text. They may overlap, and are not sorted."""

    def __init__(self, source: str, schema: Schema | None, language: Language) -> None:
        self._source, self._schema, self._language = source, schema, language
        self._table = find_table(schema, language)

    def __iter__(self) -> Iterator[Symbol]:
        for piece in parse_reply_tree(self._source, self._schema, language=self._language).pieces:
            unplaced_ids = set()  # of the paths that do not say where their variable is spelt
            for node in walk(piece):
                if isinstance(node, nodes.VariablePath) and node.root_end <= node.start:
                    unplaced_ids.add(node.segments[0])
                elif node.start < node.end and not isinstance(piece, nodes.Shaped):
                    yield from self._of_node(node, piece)
            if unplaced_ids:
                yield from self._spellings(unplaced_ids, piece.span)

    def _of_node(self, node: Node, piece: Node) -> Iterator[Symbol]:
        source, table = self._source, self._table
        match node:
            case nodes.VariablePath():
                yield from self._of_path(node)
            case nodes.AttemptedWrite():
                yield from self._of_attempted_write(node)
            case nodes.Operator(text):
                yield Symbol(node.span, "keyword", table.by_operator[text.lower()].help)
            case nodes.PatchStatement(name):
                span = Span(node.start, node.start + len(name))
                yield Symbol(span, "function", table.statements_by_name[name].help)
            case nodes.BracketTag() if isinstance(piece, nodes.Members):
                pass  # its name is not written
            case nodes.BracketTag(name) if word := COMMON.NAME.search(source, node.start, node.end):
                yield Symbol(Span(*word.span()), "macro", table.tags_by_name[name.casefold()].help)
            case nodes.Literal(value) if not isinstance(value, dict | list):
                is_audio = isinstance(piece, nodes.BracketTag) and piece.name == AUDIO.name
                is_audio = is_audio or node in _tracks_in(piece)
                is_track = node.terminal == "TRACK" or (is_audio and node.terminal == "STRING")
                track = track_symbol(self._schema, value, inside_quotes(source, node.span))
                if track and is_track:
                    yield track
                else:
                    yield Symbol(node.span, "number" if is_number(value) else "string")
            case nodes.Unquoted():
                yield Symbol(node.span, "string")
            case nodes.Removed("reasoning" | "echo"):
                yield Symbol(node.span, "comment")

    def _of_path(self, path: nodes.VariablePath) -> Iterator[Symbol]:
        """The variable of a path, and then the rest of the path as one property."""
        whole = inside_quotes(self._source, path.span)
        root, root_span = path.segments[0], Span(path.start, path.root_end)
        if not (self._schema and root in self._schema.names.by_id):
            variable: Symbol | None = Symbol(root_span, "variable")
        elif self._resolve(without_markdown(self._source[path.start : path.root_end])) == root:
            variable = variable_symbol(self._schema, root, root_span)
        else:
            # A patch's path may have a prefix, or may leave its variable out.
            first = COMMON.SEGMENT.search(self._source, whole.start, whole.end)
            variable = next(self._spellings({root}, whole), None)
            is_first_a_key = first is not None and first[0] in path.segments
            if variable and first and is_first_a_key and variable.span.start > first.start():
                variable = None  # it was left out, and a later key only looks like it
        rest_start = whole.start
        if variable:
            yield variable
            rest_start = variable.span.end
        if rest_start < whole.end:
            yield Symbol(Span(rest_start, whole.end), "property")

    def _spellings(self, ids: set[str], within: Span) -> Iterator[Symbol]:
        """A symbol for each word in a span that names one of these variables."""
        for word in COMMON.SEGMENT.finditer(self._source, within.start, within.end):
            span = inside_quotes(self._source, Span(*word.span()))
            if (id := self._resolve(self._source[span.start : span.end])) in ids:
                yield variable_symbol(self._schema, id, span)

    def _resolve(self, name: str) -> str | None:
        return self._schema.names.resolve(name) if self._schema else None

    def _of_attempted_write(self, write: nodes.AttemptedWrite) -> Iterator[Symbol]:
        """The names in a directive that does not parse, such as an example with a placeholder."""
        head = self._source[write.start : write.action_start]
        if write.is_declared and without_markdown(head) != head:
            yield from islice(self._spellings({write.path.segments[0]}, write.span), 1)
        elif write.is_declared:
            yield from self._of_path(write.path)
        elif write.tag == AUDIO.name:
            yield from self._tracks(write.words)

    def _tracks(self, words: tuple[Span, ...]) -> Iterator[Symbol]:
        for word in words:
            span = inside_quotes(self._source, word)
            if track := track_symbol(self._schema, self._source[span.start : span.end], span):
                yield track
