"""`Grammar`, which parses a part of a larger text by a Lark grammar, with a lexer of our own.

The lexer is contextual: at each step it tries only the terminals that the parser can take next.
Lark's LALR parser, wrapped by `lark_adapter.py`, is fed those tokens one at a time.
"""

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
    """One match of the terminal named `type`, at `source[start:end]`.

    `node` is set only on a token that stands for syntax which another parser has read.
    """

    __slots__ = ("end", "node", "start", "text", "type")
    node: Node

    def __init__(self, type: str, text: str, start: int, end: int) -> None:
        self.type = type
        self.text = text
        self.start = start
        self.end = end


Judge = Callable[[Token, Token | None, frozenset[str]], bool]
"""A callback that lets a caller refuse a token, by returning false.

It is given the token, the token before that, and the terminals that the parser could take.
"""


class SyntaxFault(Exception):
    """The exception raised when a text does not parse. `snippets/faults.py` puts it into words.

    The parser stopped at `position`, where it needed one of the `expected` terminals. `limit` is
    the end of the text that it could read, and `after` is the last token that it took. `too_deep`
    means that it stopped at the nesting limit.
    """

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
    """The terminals that one parser state takes, with the regexes that look for them.

    `patterns` has each terminal's regex by name, in the order that they are tried. `must_end` means
    that the rule is complete and no token can follow.
    """

    def __init__(self, skip: str, patterns: dict[str, str], may_end: bool) -> None:
        self.patterns = patterns
        self.expected = frozenset(patterns)
        self.must_end = may_end and not patterns
        self._skip = skip

    @cached_property
    def next_token(self) -> re.Pattern[str]:
        """A regex that skips space and matches one token. `lastgroup` names the terminal."""
        options = "|".join(f"(?P<{name}>{pattern})" for name, pattern in self.patterns.items())
        return re.compile(f"{self._skip}(?:{options or NEVER})")

    @cached_property
    def prefixes(self) -> Prefixes:
        """The test of whether an unfinished text could still become one of these tokens."""
        return Prefixes("|".join(self.patterns.values()))


class Grammar:
    """A Lark grammar that is ready to parse. Its tables and regexes are built on first use.

    `source` is the grammar's text, and `starts` are the rules that a parse may begin with.
    `transformer` has a method for each rule that builds its result; any other rule gives a Lark
    tree.
    """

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
        """The grammar in `grammars/<name>.lark`, with the text of `appendix` added at its end."""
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
            # For a lone `[…]+`, `[…]*+` means the same as the form below and is much quicker.
            return ignored[0].removesuffix("+") + "*+"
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
        """The compiled regex of the terminal called `name`."""
        pattern: re.Pattern[str] = getattr(self.terminals, name)
        return pattern

    def skip_space(self, source: str, position: int, limit: int) -> int:
        """The offset after any ignored text, such as white space, at `position`."""
        skipped = self._skipper.match(source, position, limit)
        return skipped.end() if skipped else position

    def choice(self, state: int, without: frozenset[str] = frozenset()) -> TerminalChoice:
        """The terminals that a parser state takes, except those in `without`."""
        key = (state, without) if without else state
        if key not in self._choices:
            accepted = self.tables.accepted[state]
            may_end = END in accepted
            patterns = {
                name: pattern
                for name, pattern in self.patterns.items()
                if name in accepted and name not in without
            }
            # States that take the same terminals share a choice, so its regex is compiled once.
            self._choices[key] = self._choices_by_terminals.setdefault(
                (*patterns, may_end), TerminalChoice(self.skip, patterns, may_end)
            )
        return self._choices[key]

    def first_choice(self, start: str, without: frozenset[str] = frozenset()) -> TerminalChoice:
        """The terminals that the rule `start` can begin with, except those in `without`."""
        return self.choice(self.tables.first_state(start), without)

    def parse(
        self,
        start: str,
        source: str,
        position: int = 0,
        limit: int | None = None,
        embedded: Mapping[int, Node] | None = None,
    ) -> Any:
        """Parse all of `source[position:limit]` as the rule `start`, or raise `SyntaxFault`.

        Returns what the transformer built. Spans count from the start of `source`.
        """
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
        """Parse the rule `start` at `position`, and return its result and the offset of its end.

        Raises `SyntaxFault` if the text does not parse. Nothing at or past `limit` is read.

        - `to_limit`: the rule must take all the text up to `limit`.
        - `growing`: more text may come, so raise `Incomplete` where that could change the result.
        - `embedded`: nodes by offset. An EMBEDDED token stands for the node at its offset.
        - `without`: terminals that the lexer never gives.
        - `judge`: may refuse a token, and the lexer then tries its next choice at that place.
        """
        parser = self.tables.parser(start)
        # The loop runs once for each token, so what it uses is looked up beforehand.
        states = parser.state_stack
        feed = parser.feed_token
        choices = self._choices
        depth_change = self._depth_change
        depth = 0
        last: Token | None = None
        refused = without  # the terminals that may not be the next token
        while True:
            choice = None if refused else choices.get(states[-1])  # usually saves the call below
            if choice is None:
                choice = self.choice(states[-1], refused)
            if choice.must_end:
                break
            if growing:
                token_start = self.skip_space(source, position, limit)
                if choice.prefixes.may_grow(source, token_start):
                    raise Incomplete(token_start)
            found = choice.next_token.match(source, position, limit)
            if found is None:
                break
            kind: Any = found.lastgroup  # never `None`, since each terminal has a named group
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
            last = token
            position = token.end
            refused = without
        # No more tokens can be taken, so the rule has either ended here or failed.
        stop = self.skip_space(source, position, limit)
        if END in self.tables.accepted[states[-1]] and (stop == limit or not to_limit):
            try:
                return feed(Token(END, "", stop, stop), True), position
            except UnexpectedToken:
                pass
        raise SyntaxFault(source, stop, limit, self.choice(states[-1]).expected, last)


def _pattern_of(terminal: Terminal) -> str:
    """A terminal's regex. A keyword such as `set` must not match the start of a longer word."""
    last = (terminal.literal or " ")[-1]
    is_english_word = last.isascii() and last.isalnum()
    return terminal.pattern + "(?![A-Za-z_-])" if is_english_word else terminal.pattern
