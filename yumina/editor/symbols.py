"""What each word of a template or a reply is, for highlighting, hovers and definitions."""

from collections.abc import Iterator
from itertools import zip_longest

from yumina.editor.conditions import condition_symbols
from yumina.editor.regions import Region
from yumina.editor.reply_symbols import reply_symbols
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Kind, Symbol, variable_symbol
from yumina.files.documents import JsonDocument
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.template.expression_parser import ADDED
from yumina.template.lexer import BRACKET, TEMPLATES, RawTag, scan

KEYWORDS = {
    "IF": phrase("Renders what follows if the condition holds."),
    "ELSE_IF": phrase("Another condition, tried if no earlier one held."),
    "ELSE": phrase("Renders what follows if no other branch was taken."),
    "END_IF": phrase("Closes an `if`."),
    "WHEN": phrase("Renders the first `case` that fits."),
    "CASE": phrase("Literals or one comparison; with no subject, a condition."),
    "END_WHEN": phrase("Closes a `when`."),
    "EXPR": phrase("Prints the value of an expression."),
}
_KINDS: dict[str, Kind] = {"STRING": "string", "NUMBER": "number", "CONSTANT": "keyword"}
_KINDS |= {"KEY": "property"}
_KINDS |= dict.fromkeys(("NOT", "OR", "AND", "COMPARE", "PLUS", "MINUS", "TIMES"), "operator")


class Symbols:
    def __init__(self, schema: Schema | None, language: Language) -> None:
        self._schema, self._language = schema, language
        self._table = language.template_table

    def of(self, region: Region) -> list[Symbol]:
        """The symbols in source order, with none inside another. The text may be half typed."""
        found = list(self._of_template(region.text)) if region.has_tags else []
        if region.is_condition:
            return list(condition_symbols(region.text, self._language))
        try:
            if region.has_directives:
                found += reply_symbols(region.text, self._schema, self._language)
        except YuminaError:
            return []
        kept: list[Symbol] = []
        for symbol in sorted(found, key=lambda symbol: symbol.span):
            if not kept or symbol.span.start >= kept[-1].span.end:
                kept.append(symbol)
        return kept

    def _of_template(self, source: str) -> Iterator[Symbol]:
        waiting = [tag for tag in scan(source, self._table.blocks) if tag.end]
        while waiting:
            tag = waiting.pop()
            if tag.kind == "COMMENT":
                yield Symbol(Span(tag.start, tag.end), "comment")
                continue
            waiting += (child for child in tag.children if child.end)
            if tag.kind == "CALL":
                macro = self._table.macro_in_any_case(source[slice(*tag.word(source))])
                yield Symbol(Span(*tag.word(source)), "macro", macro.help if macro else None)
            elif tag.kind != "PLAIN":
                block = self._table.blocks.get(tag.block_name(source))
                help = block.help if block else KEYWORDS.get(tag.kind)
                yield Symbol(Span(*tag.word(source)), "keyword", help)
            if tag.kind != "CALL":
                yield from self._of_expression(source, tag)

    def _of_expression(self, source: str, tag: RawTag) -> Iterator[Symbol]:
        whole = TEMPLATES.SEGMENT.search(source, tag.inside, tag.end - BRACKET)
        position, operators = tag.inside, self._table.operators
        block = self._table.blocks.get(tag.block_name(source))
        keywords = (
            set(map(block.snippet.fixed_text, block.snippet.grammar.patterns)) if block else ()
        )
        if tag.kind == "PLAIN" and whole and self._schema and whole[0] in self._schema.names.by_id:
            yield self._name(whole[0], Span(*whole.span()))  # an id such as `slot-1` is one name
            position = whole.end()
        inner = [(child.start, child.end) for child in tag.children if child.end]
        for end, resume in [*inner, (tag.end - BRACKET, 0)]:
            tokens = list(expression_tokens(self._table, source, position, end))
            for before, token, following in zip_longest([None, *tokens][:-1], tokens, tokens[1:]):
                span, piped = Span(token.start, token.end), before and operators.get(before.text)
                is_call = (following and following.type == "OPEN_GROUP") or (
                    piped and piped.takes_function
                )
                if token.type.startswith(ADDED):
                    yield Symbol(span, "operator", operators[token.text].help)
                elif token.type == "NAME" and token.text in keywords:
                    yield Symbol(span, "keyword")
                elif token.type == "NAME" and is_call:
                    function = self._table.functions.get(token.text)
                    yield Symbol(span, "function", function.help if function else None)
                elif token.type == "NAME":
                    yield self._name(token.text, span)
                elif token.type in _KINDS:
                    yield Symbol(span, _KINDS[token.type])
            position = resume

    def _name(self, name: str, span: Span) -> Symbol:
        is_declared = self._schema is not None and name in self._schema.readable.by_id
        macro = self._table.value_macro(name)
        if macro and (self._table.hides(name) or not is_declared):
            return Symbol(span, "macro", macro.help)
        return variable_symbol(self._schema, name if is_declared else None, span)


def find_declaration(world_source: str, symbol: Symbol) -> Span | None:
    """Where the world file declares the variable or track that a symbol names."""
    key = "audioTracks" if symbol.kind == "track" else "variables"
    try:
        document = JsonDocument(world_source)
        ids = [item.get("id") if isinstance(item, dict) else None for item in document.data[key]]
        return document.span((key, ids.index(symbol.declared), "id"))
    except (ValueError, LookupError, TypeError):  # the file is half typed
        return None
