"""What each word in the tags of a template is."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, zip_longest

from yumina.editor.regions import Region
from yumina.editor.scopes import LOCAL, Scoped, captures, scoped_tags
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Kind, Symbol, inside_quotes, track_symbol, variable_symbol
from yumina.state.schema import Schema
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.template.expression_parser import ADDED
from yumina.template.lexer import BRACKET, TEMPLATES
from yumina.template.passes.check_dialect import capture_number
from yumina.template.table import TemplateTable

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
_KEYS = ("property", "string")


class TemplateSymbols:
    def __init__(self, region: Region, schema: Schema, table: TemplateTable) -> None:
        self._region, self._source, self._schema, self._table = region, region.text, schema, table

    def __iter__(self) -> Iterator[Symbol]:
        source, table = self._source, self._table
        for scoped in scoped_tags(source, table):
            if not (tag := scoped.tag).end:
                continue
            word = Span(*tag.word(source))
            if tag.kind == "COMMENT":
                yield Symbol(Span(tag.start, tag.end), "comment")
            elif tag.kind == "CALL":
                macro = table.macro_in_any_case(source[word.start : word.end])
                yield Symbol(word, "macro", macro.help if macro else None)
            else:
                if tag.kind != "PLAIN":
                    block = table.blocks.get(tag.block_name(source))
                    yield Symbol(word, "keyword", block.help if block else KEYWORDS.get(tag.kind))
                words = self._of_reference(scoped) or list(self._of_expression(scoped))
                yield from self._with_tracks(words) if self._schema.tracks else words

    def _of_reference(self, scoped: Scoped) -> list[Symbol]:
        """In a tag that holds only a path, an id such as `slot-1` is one name."""
        tag, source, ids = scoped.tag, self._source, self._schema.readable.by_id
        inside = source[tag.inside : tag.end - BRACKET]
        if tag.kind != "PLAIN" or not TEMPLATES.REFERENCE.fullmatch(path := inside.strip()):
            return []
        root, *keys = TEMPLATES.SEGMENT.finditer(source, tag.inside, tag.end - BRACKET)
        if root[0] not in ids and path in ids:
            return [self._name(Span(root.start(), root.start() + len(path)), scoped)]
        if root[0] not in ids and not self._table.value_macro(root[0]):
            return []
        properties = (Symbol(Span(*key.span()), "property") for key in keys)
        return [self._name(Span(*root.span()), scoped), *properties]

    def _of_expression(self, scoped: Scoped) -> Iterator[Symbol]:
        tag, source, operators = scoped.tag, self._source, self._table.operators
        block = self._table.blocks.get(tag.block_name(source))
        keywords = {*map(block.snippet.fixed_text, block.snippet.grammar.patterns)} if block else ()
        literals = {each.start: each.terminal for each in scoped.literals}
        position, inner = tag.inside, [(each.start, each.end) for each in tag.children if each.end]
        for end, resume in [*inner, (tag.end - BRACKET, 0)]:
            tokens = list(expression_tokens(self._table, source, position, end))
            for before, token, following in zip_longest([None, *tokens][:-1], tokens, tokens[1:]):
                span, piped = Span(token.start, token.end), before and operators.get(before.text)
                has_arguments = following and following.type == "OPEN_GROUP"
                is_call = has_arguments or (piped and piped.takes_function)
                if token.type.startswith(ADDED):
                    yield Symbol(span, "operator", operators[token.text].help)
                elif literals.get(token.start) == "LOCAL":
                    yield Symbol(span, "parameter", LOCAL)
                elif token.type == "NAME" and token.text in keywords:
                    yield Symbol(span, "keyword")
                elif token.type == "NAME" and token.start in literals:
                    yield Symbol(span, "string")
                elif token.type == "NAME" and is_call:
                    function = self._table.functions.get(token.text)
                    yield Symbol(span, "function", function.help if function else None)
                elif token.type == "NAME":
                    yield self._name(span, scoped)
                elif token.type in _KINDS:
                    yield Symbol(span, _KINDS[token.type])
            position = resume

    def _name(self, span: Span, scoped: Scoped) -> Symbol:
        name = self._source[span.start : span.end]
        if scoped.locals[name]:
            return Symbol(span, "parameter", LOCAL)
        if self._region.holds == "injection" and (group := capture_number(name)) is not None:
            return Symbol(span, "parameter", self._captures.get(group))
        is_declared = name in self._schema.readable.by_id
        macro = self._table.value_macro(name)
        if macro and (self._table.hides(name) or not is_declared):
            return Symbol(span, "macro", macro.help)
        return variable_symbol(self._schema, name if is_declared else None, span)

    @cached_property
    def _captures(self) -> dict[int, str]:
        return dict(enumerate(each.help for each in captures(self._region)))

    def _with_tracks(self, words: list[Symbol]) -> Iterator[Symbol]:
        """Finds the track in `audio.playing.rain`, and in `"rain" in audio.playing`."""
        texts = [self._source[each.span.start : each.span.end] for each in words]
        places = set()
        for at, (word, member) in enumerate(pairwise(words)):
            if (word.kind, texts[at].casefold()) == ("macro", "audio") and member.kind in _KEYS:
                places.add(at + 3 if texts[at + 2 : at + 3] == ["contains"] else at + 2)
                if at > 1 and texts[at - 1].endswith("in") and words[at - 2].kind == "string":
                    places.add(at - 2)
        for at, word in enumerate(words):
            span = inside_quotes(self._source, word.span)
            is_key = at in places and word.kind in _KEYS
            track = is_key and track_symbol(self._schema, self._source[span.start : span.end], span)
            yield track or word
