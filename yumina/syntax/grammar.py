"""Loading a Lark grammar and running its LALR parser on part of a larger text.

Lark builds the tables, drives the parser and calls the transformer. The tokens come from here,
because Lark's own lexer cannot start in the middle of a text without counting its lines, stop
where a rule ends, or say that more input might complete a token.
"""

import re
import sys
from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from operator import itemgetter
from pathlib import Path
from typing import Any

from lark import Lark
from lark.exceptions import UnexpectedToken
from lark.grammar import Terminal
from lark.lexer import Lexer, PatternStr, TerminalDef
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from yumina.syntax import limits
from yumina.syntax.nodes import Node
from yumina.syntax.prefixes import Incomplete, Prefixes
from yumina.syntax.spans import Span

GRAMMARS = Path(import_module("yumina.grammars").__path__[0])
END = "$END"

Stack = tuple[int, ...]


class Token:
    __slots__ = ("end", "node", "start", "text", "type")
    node: Node

    def __init__(self, type: str, text: str, start: int, end: int) -> None:
        self.type = type
        self.text = text
        self.start = start
        self.end = end


class SyntaxFault(Exception):
    """The parser stopped at `position`, where it needed one of the `expected` terminals."""

    def __init__(
        self,
        source: str,
        position: int,
        limit: int,
        expected: frozenset[str],
        after: Token | None,
        too_deep: bool = False,
    ) -> None:
        self.source = source
        self.position = position
        self.limit = limit
        self.expected = expected
        self.after = after
        self.too_deep = too_deep

    @property
    def at_end(self) -> bool:
        return self.position >= self.limit

    @property
    def span(self) -> Span:
        """The token at fault, or the last good one if the text ran out."""
        if self.at_end and self.after is not None:
            return Span(self.after.start, self.after.end)
        return token_span(self.source, self.position, self.limit)


def token_span(source: str, position: int, limit: int) -> Span:
    """The string, word or single character that starts at `position`."""
    found = COMMON.STRING.match(source, position, limit) or COMMON.WORD.match(
        source, position, limit
    )
    return Span(position, found.end() if found else min(position + 1, limit))


class _NoLexer(Lexer):
    """Keeps Lark from building a lexer that would go unused."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, lexer_state: Any, parser_state: Any) -> Any:
        raise NotImplementedError


class Terminals:
    """The terminals of a grammar's `landmark` rule, as compiled patterns: `terminals.NAME`."""

    def __init__(self, grammar: "Grammar | str") -> None:
        self._grammar = (
            Grammar.named(grammar, ("landmark",)) if isinstance(grammar, str) else grammar
        )

    def __getattr__(self, terminal: str) -> re.Pattern[str]:
        if not terminal.isupper():
            raise AttributeError(terminal)
        pattern = vars(self)[terminal] = self._grammar.terminal(terminal)
        return pattern


class Choice:
    """The terminals that one parser state takes, in the order that they are tried."""

    def __init__(self, skip: str, patterns: dict[str, str], may_end: bool) -> None:
        self.patterns = patterns
        self.expected = frozenset(patterns)
        self.must_end = may_end and not patterns
        self._skip = skip

    @cached_property
    def next_token(self) -> re.Pattern[str]:
        options = "|".join(f"(?P<{name}>{pattern})" for name, pattern in self.patterns.items())
        return re.compile(f"{self._skip}(?:{options})")

    @cached_property
    def prefixes(self) -> Prefixes:
        return Prefixes("|".join(self.patterns.values()))


class Grammar:
    """A grammar with its transformer. Everything is built on first use."""

    def __init__(self, source: str, starts: tuple[str, ...], transformer: object = None) -> None:
        self.source = source
        self.starts = starts
        self._transformer = transformer
        self._choices: dict[int, Choice] = {}
        self._choices_by_terminals: dict[object, Choice] = {}
        self._compiled: dict[str, re.Pattern[str]] = {}

    @classmethod
    def named(
        cls, name: str, starts: tuple[str, ...], transformer: object = None, appendix: str = ""
    ) -> "Grammar":
        return cls(grammar_source(name) + appendix, starts, transformer)

    def build_lark(self, **options: Any) -> Lark:
        return Lark(
            self.source,
            source_path=str(GRAMMARS / "grammar.lark"),  # where `%import .name` looks
            parser="lalr",
            start=list(self.starts),
            maybe_placeholders=False,
            **options,
        )

    @cached_property
    def lark(self) -> Lark:
        return self.build_lark(lexer=_NoLexer, transformer=self._transformer)

    @cached_property
    def patterns(self) -> dict[str, str]:
        """Each terminal as a regex, in Lark's order of preference, but with keywords first."""
        ranked = sorted(
            self.lark.terminals,
            key=lambda t: (
                -t.priority,
                not _is_keyword(t),
                -t.pattern.max_width,
                -len(t.pattern.value),
            ),
        )
        return {terminal.name: _pattern_of(terminal) for terminal in ranked}

    @cached_property
    def skip(self) -> str:
        """A regex for what may stand between two tokens."""
        ignored = [self.patterns[name] for name in self.lark.ignore_tokens]
        if len(ignored) == 1 and re.fullmatch(r"\[[^\]]*\]\+", ignored[0]):
            return ignored[0].removesuffix("+") + "*+"  # the same, and much quicker to match
        return f"(?>(?:{'|'.join(ignored)})*)" if ignored else ""

    @cached_property
    def _skipper(self) -> re.Pattern[str]:
        return re.compile(self.skip)

    @cached_property
    def tables(self) -> dict[str, ParseConf[int]]:
        tables = {
            s: self.lark.parse_interactive("", s).parser_state.parse_conf for s in self.starts
        }
        _streamline(self.lark, tables[self.starts[0]])
        return tables

    @cached_property
    def _depth_change(self) -> dict[str, int]:
        """Terminals named OPEN_… and CLOSE_… count towards the nesting limit."""
        steps = {"OPEN": 1, "CLOSE": -1}
        names = map(str, self.patterns)  # Lark's `Token` compares in Python
        return {name: steps.get(plain_name(name).partition("_")[0], 0) for name in names}

    @cached_property
    def kept(self) -> frozenset[str]:
        """The terminals whose tokens reach the tree."""
        return frozenset(
            symbol.name
            for rule in self.lark.rules
            for symbol in rule.expansion
            if isinstance(symbol, Terminal)
            and (rule.options.keep_all_tokens or not symbol.filter_out)
        )

    def step(self, start: str, stack: Stack, terminal: str) -> Stack | None:
        """The parser's states after one more terminal, or `None` if it cannot come next."""
        table = ParseConf(self.tables[start].parse_table, {}, start)
        parser: Any = ParserState(table, None, list(stack), [None] * len(stack))  # type: ignore[arg-type]
        try:
            parser.feed_token(Token(terminal, "", 0, 0))
        except UnexpectedToken:
            return None
        return tuple(parser.state_stack)

    def terminal(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile(self.patterns[name])
        return self._compiled[name]

    def skip_space(self, source: str, position: int, limit: int) -> int:
        skipped = self._skipper.match(source, position, limit)
        return skipped.end() if skipped else position

    def choice(self, state: int) -> Choice:
        if state not in self._choices:
            accepted = self.tables[self.starts[0]].states[state]
            patterns = {name: text for name, text in self.patterns.items() if name in accepted}
            self._choices[state] = self._choices_by_terminals.setdefault(
                (*patterns, END in accepted), Choice(self.skip, patterns, END in accepted)
            )
        return self._choices[state]

    def first_choice(self, start: str) -> Choice:
        """The tokens that a rule can begin with."""
        return self.choice(self.tables[start].start_state)

    def parse(
        self,
        start: str,
        source: str,
        position: int = 0,
        limit: int | None = None,
        embedded: Mapping[int, Node] | None = None,
    ) -> Any:
        """Parse all of `source[position:limit]`. Spans count from the start of `source`."""
        limit = len(source) if limit is None else limit
        return self.read(start, source, position, limit, to_limit=True, embedded=embedded)[0]

    def read(
        self,
        start: str,
        source: str,
        position: int,
        limit: int,
        *,
        to_limit: bool = False,
        growing: bool = False,
        embedded: Mapping[int, Node] | None = None,
    ) -> tuple[Any, int]:
        """Parse one `start` at `position`, and return it with the offset where it ends.

        If the text is `growing`, `Incomplete` is raised where more of it could change the result.
        An EMBEDDED token stands for the node that `embedded` has at its offset.
        """
        parser: Any = ParserState(self.tables[start], None)  # type: ignore[arg-type]
        states, feed, choices = parser.state_stack, parser.feed_token, self._choices
        depth_change, depth = self._depth_change, 0
        last: Token | None = None
        while True:
            choice = choices.get(states[-1]) or self.choice(states[-1])
            if choice.must_end:
                break
            if growing:
                token_start = self.skip_space(source, position, limit)
                if choice.prefixes.may_grow(source, token_start):
                    raise Incomplete(token_start)
            found = choice.next_token.match(source, position, limit)
            if found is None:
                break
            kind: Any = found.lastgroup
            token = Token(kind, found[kind], found.start(kind), found.end())
            if kind == "EMBEDDED":
                if not embedded or token.start not in embedded:
                    break
                token.node = embedded[token.start]
                token.end = token.node.end
            depth += depth_change[kind]
            if depth > limits.NESTING:
                raise SyntaxFault(source, token.start, limit, frozenset(), last, too_deep=True)
            try:
                feed(token)
            except UnexpectedToken:
                break
            last, position = token, token.end
        stop = self.skip_space(source, position, limit)
        if END in parser.parse_conf.states[states[-1]] and (stop == limit or not to_limit):
            try:
                return feed(Token(END, "", stop, stop), True), position
            except UnexpectedToken:
                pass
        raise SyntaxFault(source, stop, limit, self.choice(states[-1]).expected, last)


def _streamline(lark: Lark, table: ParseConf[int]) -> None:
    """Take two Python calls out of each of the parser's reductions, a third of its time."""
    for rule in lark.rules:
        rule.origin.name = sys.intern(str(rule.origin.name))  # Lark's `Token` compares in Python
        # Each level of precedence just passes its one child up.
        only = rule.expansion[0] if len(rule.expansion) == 1 else None
        is_kept = only and not only.name.startswith("_") and not getattr(only, "filter_out", False)
        if rule.options.expand1 and not rule.alias and is_kept:
            table.callbacks[rule] = itemgetter(0)  # type: ignore[index]
    for state, actions in table.states.items():
        table.states[state] = {sys.intern(str(name)): action for name, action in actions.items()}


def plain_name(name: str) -> str:
    """A rule or terminal without the prefixes that Lark's `%import` adds."""
    return name.rpartition("__")[2].lstrip("_")


def grammar_source(name: str) -> str:
    return (GRAMMARS / f"{name}.lark").read_text(encoding="utf-8")


def word_list(terminal: str, words: tuple[str, ...]) -> str:
    """Grammar text that redefines a terminal as any of the words, in either ASCII case."""

    def spell(character: str) -> str:
        if character.isascii() and character.isalpha():
            return f"[{character.lower()}{character.upper()}]"
        return re.escape(character)

    longest_first = sorted(words, key=len, reverse=True)
    options = "|".join("".join(map(spell, word)) for word in longest_first)
    return f"\n%override {terminal}: /(?:{options})/\n"


def _is_keyword(terminal: TerminalDef) -> bool:
    last = terminal.pattern.value[-1:]
    return isinstance(terminal.pattern, PatternStr) and last.isalnum()


def _pattern_of(terminal: TerminalDef) -> str:
    pattern = terminal.pattern.to_regexp()
    is_english_word = _is_keyword(terminal) and terminal.pattern.value[-1].isascii()
    return pattern + "(?![A-Za-z_-])" if is_english_word else pattern


COMMON = Terminals("common")
