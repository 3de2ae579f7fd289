"""A grammar, and the lexer that runs its parser on a part of a larger text."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from lark import UnexpectedToken

from yumina.syntax import limits
from yumina.syntax.lark_adapter import END, Placeholders, Tables, Terminal
from yumina.syntax.nodes import Node
from yumina.syntax.partial import Incomplete, Prefixes
from yumina.syntax.spans import Span
from yumina.syntax.terminals import NEVER, Terminals, grammar_source, plain_name, token_span


class Token:
    __slots__ = ("end", "node", "start", "text", "type")
    node: Node

    def __init__(self, type: str, text: str, start: int, end: int) -> None:
        self.type = type
        self.text = text
        self.start = start
        self.end = end


Judge = Callable[[Token, Token | None, frozenset[str]], bool]
"""Whether a token stands, given the one before it and the terminals that the parser could take."""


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


class TerminalChoice:
    """The terminals that one parser state takes, in the order that they are tried."""

    def __init__(self, skip: str, patterns: dict[str, str], may_end: bool) -> None:
        self.patterns = patterns
        self.expected = frozenset(patterns)
        self.must_end = may_end and not patterns
        self._skip = skip

    @cached_property
    def next_token(self) -> re.Pattern[str]:
        options = "|".join(f"(?P<{name}>{pattern})" for name, pattern in self.patterns.items())
        return re.compile(f"{self._skip}(?:{options or NEVER})")

    @cached_property
    def prefixes(self) -> Prefixes:
        return Prefixes("|".join(self.patterns.values()))


class Grammar:
    """A grammar with its transformer. Everything is built on first use."""

    def __init__(
        self,
        source: str,
        starts: tuple[str, ...],
        transformer: object = None,
        placeholders: Placeholders = "none",
    ) -> None:
        self._placeholders: Placeholders = placeholders
        self.source = source
        self.starts = starts
        self._transformer = transformer
        self._choices: dict[object, TerminalChoice] = {}
        self._choices_by_terminals: dict[object, TerminalChoice] = {}
        self.terminals = Terminals(self._all_terminals)

    @classmethod
    def named(
        cls, name: str, starts: tuple[str, ...], transformer: object = None, appendix: str = ""
    ) -> "Grammar":
        return cls(grammar_source(name) + appendix, starts, transformer)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.source, self.starts, self._transformer, self._placeholders)

    def _all_terminals(self) -> dict[str, Terminal]:
        return self.tables.terminals

    @cached_property
    def patterns(self) -> dict[str, str]:
        """The regex of each terminal that a rule names, in the order that they are tried."""
        return {name: _pattern_of(self.tables.terminals[name]) for name in self.tables.preference}

    @cached_property
    def skip(self) -> str:
        """A regex for what may stand between two tokens."""
        ignored = [self.tables.terminals[name].pattern for name in self.tables.ignored]
        if len(ignored) == 1 and re.fullmatch(r"\[[^\]]*\]\+", ignored[0]):
            return ignored[0].removesuffix("+") + "*+"  # the same, and much quicker to match
        return f"(?>(?:{'|'.join(ignored)})*)" if ignored else ""

    @cached_property
    def _skipper(self) -> re.Pattern[str]:
        return re.compile(self.skip)

    @cached_property
    def _depth_change(self) -> dict[str, int]:
        """Terminals named OPEN_… and CLOSE_… count towards the nesting limit."""
        steps = {"OPEN": 1, "CLOSE": -1}
        return {name: steps.get(plain_name(name).partition("_")[0], 0) for name in self.patterns}

    def terminal(self, name: str) -> re.Pattern[str]:
        pattern: re.Pattern[str] = getattr(self.terminals, name)
        return pattern

    def skip_space(self, source: str, position: int, limit: int) -> int:
        skipped = self._skipper.match(source, position, limit)
        return skipped.end() if skipped else position

    def choice(self, state: int, without: frozenset[str] = frozenset()) -> TerminalChoice:
        key = (state, without) if without else state
        if key not in self._choices:
            accepted = self.tables.accepted[state]
            patterns = {
                n: p for n, p in self.patterns.items() if n in accepted and n not in without
            }
            self._choices[key] = self._choices_by_terminals.setdefault(
                (*patterns, END in accepted), TerminalChoice(self.skip, patterns, END in accepted)
            )
        return self._choices[key]

    def first_choice(self, start: str, without: frozenset[str] = frozenset()) -> TerminalChoice:
        """The tokens that a rule can begin with."""
        return self.choice(self.tables.first_state(start), without)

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
        without: frozenset[str] = frozenset(),
        judge: Judge | None = None,
    ) -> tuple[Any, int]:
        """Parse one `start` at `position`, and return it with the offset where it ends.

        If the text is `growing`, `Incomplete` is raised where more of it could change the result.
        An EMBEDDED token stands for the node that `embedded` has at its offset. The lexer never
        gives a terminal in `without`, and takes its next choice for a token that `judge` refuses.
        """
        parser = self.tables.parser(start)
        states, feed, choices = parser.state_stack, parser.feed_token, self._choices
        depth_change, depth = self._depth_change, 0
        last: Token | None = None
        refused = without
        while True:
            choice = (not refused and choices.get(states[-1])) or self.choice(states[-1], refused)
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
            if judge is not None and not judge(token, last, choice.expected):
                refused |= {kind}
                continue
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
            last, position, refused = token, token.end, without
        stop = self.skip_space(source, position, limit)
        if END in self.tables.accepted[states[-1]] and (stop == limit or not to_limit):
            try:
                return feed(Token(END, "", stop, stop), True), position
            except UnexpectedToken:
                pass
        raise SyntaxFault(source, stop, limit, self.choice(states[-1]).expected, last)


def _pattern_of(terminal: Terminal) -> str:
    last = (terminal.literal or " ")[-1]
    is_english_word = last.isascii() and last.isalnum()
    return terminal.pattern + "(?![A-Za-z_-])" if is_english_word else terminal.pattern
