"""An extension's grammar, whose rule `start` gives a row of values."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from yumina.files.values import MISSING
from yumina.snippets.literals import Omitted, SnippetBuilder, flatten, reader_for
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.lark_adapter import END, Placeholders
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import plain_name, words_of
from yumina.syntax.unroll import RegexStep, TokenPath, Unrolled

START = "whole_snippet"
CLOSER = "_SNIPPET_END"
PROVIDED = (
    *("NAME", "NUMBER", "STRING", "BOOLEAN", "NULL", "TEXT", "container", "value"),
    *("QUOTED_PATH", "EXPRESSION", "LOCAL", "TERM"),
)
_STRINGS_AND_COMMENTS = re.compile(r'"(?:\\.|[^"\\])*"|//.*|/(?:\\.|[^/\\\n])+/')
_FULL_WIDTH: dict[Any, str] = dict(zip(",:;()", "，：；（）", strict=True))
_MOST_ATTEMPTS = 24

Embed = Callable[[str, int, int], tuple[Node, int]]
"""Reads what an EXPRESSION stands for, from a position and within a limit."""


class SnippetContext(NamedTuple):
    """Where a snippet stands. `closer` is the regex of one character that ends it, if any does."""

    closer: str = ""
    sample_closer: str = ""
    after: str = ""
    """A regex that the fast route needs to match past the end."""
    is_operand: bool = False


def with_provided_rules(source: str, is_operand: bool = False) -> str:
    """A grammar with imports for the names of snippets.lark that it uses and leaves undefined."""
    code = _STRINGS_AND_COMMENTS.sub("", source)
    wanted = [
        name
        for name in PROVIDED
        if re.search(rf"(?<!-> )\b{name}\b", code)
        and not re.search(rf"(?m)^\s*(?:[?!]?{name}(?:\.-?\d+)?\s*:|%import.*\b{name}\b)", code)
    ]
    lines = [source, "%import .snippets.WS -> SNIPPET_SPACE", "%ignore SNIPPET_SPACE"]
    for name in wanted:
        given = "CLAUSE_TEXT" if name == "TEXT" and is_operand else name
        lines.append(f"%import .snippets.{given} -> {name}")
    if "NUMBER" in wanted and not any(comma in source for comma in ",，"):
        lines += ["%import .snippets.GROUPED -> SNIPPET_GROUPED", "%extend NUMBER: SNIPPET_GROUPED"]
    return "\n".join(lines) + "\n"


class SnippetGrammar(Grammar):
    """A terminal of plain words ends with its word, and punctuation may be full-width."""

    @cached_property
    def patterns(self) -> dict[str, str]:
        patterns = dict(super().patterns)
        for name, pattern in patterns.items():
            literal = self.tables.terminals[name].literal
            if literal and literal in _FULL_WIDTH:
                patterns[name] = f"[{re.escape(literal + _FULL_WIDTH[literal])}]"
            elif literal is None and words_of(pattern):
                patterns[name] = f"(?:{pattern})(?![A-Za-z_](?<=[A-Za-z].))"
        return patterns


def builder_for(written: str) -> SnippetBuilder:
    return SnippetBuilder(re.search(r"(?m)^\s*[?!]?container\s*:", written) is not None)


class Snippet:
    def __init__(
        self, written: str, setting: SnippetContext, placeholders: Placeholders = "all"
    ) -> None:
        self.written, self.setting = written, setting
        ending = f"{START}: start\n"
        if setting.closer:
            ending = f"{START}: start {CLOSER}\n{CLOSER}.-2: /{setting.closer}/\n"
        source = with_provided_rules(written, setting.is_operand) + ending
        self.grammar = SnippetGrammar(source, (START,), builder_for(written), placeholders)

    def read(
        self, source: str, position: int, limit: int, embed: Embed | None = None, **options: Any
    ) -> tuple[list[Any], int]:
        """A node for each value, and where the snippet ends. `options` are `Grammar.read`'s."""
        tree, end, _ = self.read_tokens(source, position, limit, embed, **options)
        return flatten(tree), end

    def read_tokens(
        self, source: str, position: int, limit: int, embed: Embed | None = None, **options: Any
    ) -> tuple[Any, int, list[Token]]:
        """Where two terminals match, the second is tried if the first leads nowhere."""
        refused: set[tuple[int, str]] = set()
        taken: list[tuple[Token, frozenset[str]]] = []
        faults: list[SyntaxFault] = []

        def judge(token: Token, last: Token | None, expected: frozenset[str]) -> bool:
            if (token.start, token.type) in refused:
                return False
            if embed is not None and token.type == "EXPRESSION":
                token.node, token.end = embed(source, token.start, limit)
            taken.append((token, expected))
            return True

        for _ in range(_MOST_ATTEMPTS):
            try:
                tree, end = self.grammar.read(
                    START, source, position, limit, judge=judge, **options
                )
                return tree, end, [token for token, _ in taken]
            except SyntaxFault as fault:
                faults.append(fault)
            token = next(
                (t for t, rest in reversed(taken) if self._has_rival(t, rest, source, limit)), None
            )
            if token is None:
                break
            refused = {each for each in refused if each[0] <= token.start}
            refused.add((token.start, token.type))
            taken.clear()
        raise max(faults, key=lambda fault: fault.position)

    def _has_rival(self, token: Token, expected: frozenset[str], source: str, limit: int) -> bool:
        rivals = (self.grammar.terminal(name) for name in expected - {token.type})
        return any(rival.match(source, token.start, limit) for rival in rivals)

    def expected_after(self, text: str, embed: Embed | None = None) -> list[str]:
        """The terminals that may follow a text, if it is a good start."""
        try:
            self.read(text, 0, len(text), embed, to_limit=True)
        except SyntaxFault as fault:
            if fault.position == len(text):
                return [name for name in self.grammar.patterns if name in fault.expected]
        return []

    def fixed_text(self, terminal: str) -> str | None:
        if terminal == CLOSER:
            return self.setting.sample_closer
        return self.grammar.tables.terminals[terminal].literal

    @cached_property
    def openers(self) -> list[str]:
        """The terminals that start a container."""
        return [n for n in self.grammar.patterns if plain_name(n) in ("OPEN_OBJECT", "OPEN_ARRAY")]

    @cached_property
    def _stride(self) -> RegexStep[list[tuple[Any, int]] | None]:
        return Unrolled(self.grammar, START, self._plan, after=self.setting.after).first

    def _plan(self, route: TokenPath) -> list[tuple[Any, int]] | None:
        """The group of each value, with what decodes it. The parser says where one is absent."""
        if route.onward or any(name in (*self.openers, "QUOTED_PATH") for name, _ in route.tokens):
            return None
        parser = self.grammar.tables.parser(START)
        for name in route.terminals:
            parser.feed_token(Token(name, "", 0, 0))
        leaves = flatten(parser.feed_token(Token(END, "", 0, 0), True), decodes=False)
        readers = ((reader_for(name), group) for name, group in route.tokens)
        return [(_absent, 0) if type(leaf) is Omitted else next(readers) for leaf in leaves]

    def match(self, source: str, position: int) -> tuple[list[Any], int] | None:
        """The fast route, which may decline: the values, and where the snippet ends."""
        stride = self._stride
        found = stride.match(source, position)
        readers = found and stride.plans[found.lastindex]
        if found is None or readers is None:
            return None
        values = []
        for read, group in readers:
            values.append(read(found[group]))
        return values, found.end()


def _absent(text: str) -> object:
    return MISSING


snippet_of = lru_cache(maxsize=256)(Snippet)


def call_with(call: Callable[..., Any], values: Sequence[Any], *first: object) -> Any:
    """An absent value is `None`, or its parameter's default if that has one."""
    if MISSING not in values:
        return call(*first, *values)
    defaults = defaults_of(call)[len(first) :] + (None,) * len(values)
    return call(*first, *(d if v is MISSING else v for v, d in zip(values, defaults, strict=False)))


def _defaults_of(call: Callable[..., Any]) -> tuple[Any, ...]:
    parameters = inspect.signature(call).parameters.values()
    named = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return tuple(None if p.default is p.empty else p.default for p in named)


defaults_of: Callable[[Any], tuple[Any, ...]] = lru_cache(maxsize=256)(_defaults_of)
