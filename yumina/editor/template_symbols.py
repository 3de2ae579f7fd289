"""What each word in the tags of a template is."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, zip_longest

from yumina.editor.regions import Region
from yumina.editor.scopes import LOCAL_HELP, ScopedTag, captures, scoped_tags
from yumina.editor.tokens import expression_tokens
from yumina.editor.words import Kind, Symbol, inside_quotes, track_symbol, variable_symbol
from yumina.state.schema import Schema
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.template.expression_parser import ADDED
from yumina.template.lexer import DELIMITER_LENGTH, TEMPLATES, RawTag
from yumina.template.passes.check_dialect import capture_number
from yumina.template.table import TemplateTable

KEYWORD_HELP = {
    "IF": phrase("Renders what follows if the condition holds."),
    "ELSE_IF": phrase("Another condition, tried if no earlier one held."),
    "ELSE": phrase("Renders what follows if no other branch was taken."),
    "END_IF": phrase("Closes an `if`."),
    "WHEN": phrase("Renders the first `case` that fits."),
    "CASE": phrase("Literals or one comparison; with no subject, a condition."),
    "END_WHEN": phrase("Closes a `when`."),
    "EXPR": phrase("Prints the value of an expression."),
}
"""The help text for each kind of tag that starts with a keyword."""

_KINDS_BY_TOKEN: dict[str, Kind] = {
    "STRING": "string",
    "NUMBER": "number",
    "CONSTANT": "keyword",
    "KEY": "property",
    **dict.fromkeys(("NOT", "OR", "AND", "COMPARE", "PLUS", "MINUS", "TIMES"), "operator"),
}
_KEY_KINDS = ("property", "string")
"""The kinds of symbol that can be a key, as in `a.b` and `a["b"]`."""


class TemplateSymbols:
    """An iterable of the symbols in a template's closed tags. They may overlap."""

    def __init__(self, region: Region, schema: Schema, table: TemplateTable) -> None:
        self._region = region
        self._source = region.text
        self._schema = schema
        self._table = table

    def __iter__(self) -> Iterator[Symbol]:
        source, table = self._source, self._table
        for scoped in scoped_tags(source, table):
            tag = scoped.tag
            if not tag.end:  # it is never closed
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
                    yield Symbol(
                        word, "keyword", block.help if block else KEYWORD_HELP.get(tag.kind)
                    )
                words = self._of_reference(scoped) or list(self._of_expression(scoped))
                if self._schema.tracks:
                    yield from self._with_tracks(words)
                else:
                    yield from words

    def _of_reference(self, scoped: ScopedTag) -> list[Symbol]:
        """The symbols of a tag that holds only a known path, or none for any other tag.

        In such a tag, an id such as `slot-1` is one name and not a subtraction.
        """
        tag, source = scoped.tag, self._source
        ids = self._schema.readable.by_id
        path = source[tag.inside : tag.end - DELIMITER_LENGTH].strip()
        if tag.kind != "PLAIN" or not TEMPLATES.REFERENCE.fullmatch(path):
            return []
        root, *keys = TEMPLATES.SEGMENT.finditer(source, tag.inside, tag.end - DELIMITER_LENGTH)
        if root[0] not in ids and path in ids:  # an id that has a dot in it
            return [self._name(Span(root.start(), root.start() + len(path)), scoped)]
        if root[0] not in ids and not self._table.value_macro(root[0]):
            return []
        properties = (Symbol(Span(*key.span()), "property") for key in keys)
        return [self._name(Span(*root.span()), scoped), *properties]

    def _of_expression(self, scoped: ScopedTag) -> Iterator[Symbol]:
        """The symbols of a tag's expression, or of the head of an added block."""
        tag, source = scoped.tag, self._source
        operators = self._table.operators
        block = self._table.blocks.get(tag.block_name(source))
        keywords = {*map(block.snippet.fixed_text, block.snippet.grammar.patterns)} if block else ()
        terminal_at = {each.start: each.terminal for each in scoped.literals}
        for start, end in _between_children(tag):
            tokens = list(expression_tokens(self._table, source, start, end))
            previous_tokens = [None, *tokens][:-1]
            for previous, token, following in zip_longest(previous_tokens, tokens, tokens[1:]):
                span = Span(token.start, token.end)
                # An added operator, such as a pipe, may take a function's bare name.
                operator = operators.get(previous.text) if previous else None
                has_arguments = following and following.type == "OPEN_GROUP"
                is_call = has_arguments or (operator and operator.takes_function)
                if token.type.startswith(ADDED):
                    yield Symbol(span, "operator", operators[token.text].help)
                elif terminal_at.get(token.start) == "LOCAL":
                    yield Symbol(span, "parameter", LOCAL_HELP)
                elif token.type == "NAME" and token.text in keywords:
                    yield Symbol(span, "keyword")
                elif token.type == "NAME" and token.start in terminal_at:
                    yield Symbol(span, "string")
                elif token.type == "NAME" and is_call:
                    function = self._table.functions.get(token.text)
                    yield Symbol(span, "function", function.help if function else None)
                elif token.type == "NAME":
                    yield self._name(span, scoped)
                elif token.type in _KINDS_BY_TOKEN:
                    yield Symbol(span, _KINDS_BY_TOKEN[token.type])

    def _name(self, span: Span, scoped: ScopedTag) -> Symbol:
        """The symbol for a name: a local, a regex's group, a macro or a variable."""
        name = self._source[span.start : span.end]
        if scoped.locals[name]:
            return Symbol(span, "parameter", LOCAL_HELP)
        if self._region.holds == "injection" and (group := capture_number(name)) is not None:
            return Symbol(span, "parameter", self._capture_help.get(group))
        is_declared = name in self._schema.readable.by_id
        macro = self._table.value_macro(name)
        if macro and (self._table.hides(name) or not is_declared):
            return Symbol(span, "macro", macro.help)
        return variable_symbol(self._schema, name if is_declared else None, span)

    @cached_property
    def _capture_help(self) -> dict[int, str]:
        return dict(enumerate(each.help for each in captures(self._region)))

    def _with_tracks(self, words: list[Symbol]) -> Iterator[Symbol]:
        """The same symbols, with those that name an audio track marked as tracks."""
        texts = [self._source[each.span.start : each.span.end] for each in words]
        track_indexes = set()
        for index, (word, member) in enumerate(pairwise(words)):
            is_audio = word.kind == "macro" and texts[index].casefold() == "audio"
            if not is_audio or member.kind not in _KEY_KINDS:
                continue
            if texts[index + 2 : index + 3] == ["contains"]:
                track_indexes.add(index + 3)  # audio.playing contains "rain"
            else:
                track_indexes.add(index + 2)  # audio.playing.rain
            if index > 1 and texts[index - 1].endswith("in") and words[index - 2].kind == "string":
                track_indexes.add(index - 2)  # "rain" in audio.playing
        for index, word in enumerate(words):
            track = None
            if index in track_indexes and word.kind in _KEY_KINDS:
                span = inside_quotes(self._source, word.span)
                track = track_symbol(self._schema, self._source[span.start : span.end], span)
            yield track or word


def _between_children(tag: RawTag) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch inside a tag that is not in a nested tag."""
    start = tag.inside
    for child in tag.children:
        if child.end:
            yield start, child.start
            start = child.end
    yield start, tag.end - DELIMITER_LENGTH
