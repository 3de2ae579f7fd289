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


def undressed(text: str) -> str:
    """A name without the Markdown that a model may put in it, as in `enemy\\_hp`."""
    return BRACKETS.DRESSING_MARK.sub("", text)


def _tracks_in(piece: Node) -> Iterator[Node]:
    """The `trackId` of each audio effect in a reply's JSON object."""
    for write in piece.writes if isinstance(piece, nodes.Members) else ():
        if isinstance(write, nodes.BracketTag) and write.name == AUDIO.name:
            yield write.arguments[0]


class ReplySymbols:
    def __init__(self, source: str, schema: Schema | None, language: Language) -> None:
        self._source, self._schema, self._language = source, schema, language
        self._table = find_table(schema, language)

    def __iter__(self) -> Iterator[Symbol]:
        for piece in parse_reply_tree(self._source, self._schema, language=self._language).pieces:
            placeless = set()
            for node in walk(piece):
                if isinstance(node, nodes.VariablePath) and node.root_end <= node.start:
                    placeless.add(node.segments[0])
                elif node.start < node.end and not isinstance(piece, nodes.Shaped):
                    yield from self._of_node(node, piece)
            yield from self._spellings(placeless, piece.span) if placeless else ()

    def _of_node(self, node: Node, piece: Node) -> Iterator[Symbol]:
        source, table = self._source, self._table
        match node:
            case nodes.VariablePath():
                yield from self._of_path(node)
            case nodes.AttemptedWrite():
                yield from self._of_aim(node)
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
                plain = Symbol(node.span, "number" if is_number(value) else "string")
                yield track if track and is_track else plain
            case nodes.Unquoted():
                yield Symbol(node.span, "string")
            case nodes.Removed("reasoning" | "echo"):
                yield Symbol(node.span, "comment")

    def _of_path(self, path: nodes.VariablePath) -> Iterator[Symbol]:
        """A patch's path may have a prefix, or may leave its variable out."""
        whole, root = inside_quotes(self._source, path.span), path.segments[0]
        head = Span(path.start, path.root_end)
        if not (self._schema and root in self._schema.names.by_id):
            found: Symbol | None = Symbol(head, "variable")
        elif self._resolve(undressed(self._source[head.start : head.end])) == root:
            found = variable_symbol(self._schema, root, head)
        else:
            first = COMMON.SEGMENT.search(self._source, whole.start, whole.end)
            found = next(self._spellings({root}, whole), None)
            if found and first and found.span.start > first.start() and first[0] in path.segments:
                found = None
        yield from [found] if found else ()
        if (rest := found.span.end if found else whole.start) < whole.end:
            yield Symbol(Span(rest, whole.end), "property")

    def _spellings(self, ids: set[str], within: Span) -> Iterator[Symbol]:
        for word in COMMON.SEGMENT.finditer(self._source, within.start, within.end):
            span = inside_quotes(self._source, Span(*word.span()))
            if (id := self._resolve(self._source[span.start : span.end])) in ids:
                yield variable_symbol(self._schema, id, span)

    def _resolve(self, name: str) -> str | None:
        return self._schema.names.resolve(name) if self._schema else None

    def _of_aim(self, aim: nodes.AttemptedWrite) -> Iterator[Symbol]:
        """A directive that is taught often has a placeholder or a tag in it, and does not parse."""
        head = self._source[aim.start : aim.action_start]
        if aim.is_declared and undressed(head) != head:
            yield from islice(self._spellings({aim.path.segments[0]}, aim.span), 1)
        elif aim.is_declared:
            yield from self._of_path(aim.path)
        elif aim.tag == AUDIO.name:
            yield from self._tracks(aim.words)

    def _tracks(self, words: tuple[Span, ...]) -> Iterator[Symbol]:
        for word in words:
            span = inside_quotes(self._source, word)
            if track := track_symbol(self._schema, self._source[span.start : span.end], span):
                yield track
