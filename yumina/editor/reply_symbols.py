"""What each word of a reply is."""

from collections.abc import Iterator

from yumina.editor.words import Symbol, variable_symbol
from yumina.language.language import Language
from yumina.reply import nodes
from yumina.reply.parse import parse_reply_tree
from yumina.state.schema import Schema
from yumina.state.values import is_number
from yumina.syntax.grammar import COMMON
from yumina.syntax.nodes import walk
from yumina.syntax.spans import Span


def reply_symbols(source: str, schema: Schema | None, language: Language) -> Iterator[Symbol]:
    table, tracks = language.reply_table, schema.tracks_by_id if schema else {}
    pieces = parse_reply_tree(source, schema, language=language).pieces
    for node in (n for piece in pieces if not isinstance(piece, nodes.Shaped) for n in walk(piece)):
        match node:
            case _ if node.start == node.end:
                continue
            case nodes.VariablePath(segments=(root, *_)):
                id = schema.names.resolve(root) if schema else None
                yield variable_symbol(schema, id, Span(node.start, node.root_end))
                if node.root_end < node.end:
                    yield Symbol(Span(node.root_end, node.end), "property")
            case nodes.Operator(text):
                yield Symbol(node.span, "keyword", table.by_operator[text.lower()].help)
            case nodes.PatchStatement(name):
                span = Span(node.start, node.start + len(name))
                yield Symbol(span, "function", table.statements_by_name[name].help)
            case nodes.BracketTag(name) if word := COMMON.NAME.search(source, node.start, node.end):
                yield Symbol(Span(*word.span()), "macro", table.tags_by_name[name.casefold()].help)
            case nodes.Literal(str(id)) if id in tracks:
                yield Symbol(
                    node.span, "track", f"`{id}` ({tracks[id].name}): {tracks[id].type}", id
                )
            case nodes.Literal(value) if not isinstance(value, dict | list):
                yield Symbol(node.span, "number" if is_number(value) else "string")
            case nodes.Unquoted():
                yield Symbol(node.span, "string")
            case nodes.Removed("reasoning" | "echo"):
                yield Symbol(node.span, "comment")
