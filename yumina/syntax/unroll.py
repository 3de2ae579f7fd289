"""Compiling the start of a grammar's rules into one regex.

The regex is the LALR automaton, unrolled for as many tokens as stay cheap. In each state it commits
to the token that the lexer would choose, then goes on as the parser would, so whatever it accepts
the parser reads the same way. It declines anything longer.
"""

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import Stack
from yumina.syntax.partial import Incomplete, Prefixes

_DECLINE = "(?!)"
_ONE_CHARACTER = re.compile(r"\\?.|\[(?:\\.|[^\]\\])+\]")
_MOST_GROUPS = 64
_MOST_TOKENS = 12

Route = tuple[tuple[str, int], ...]
"""The terminals that a match went through and that the tree keeps, each with its group."""


class Shortcut:
    """Matches the first of the rules that fits. `routes[match.lastindex]` is the way it went.

    The match stops after a terminal in `stop_at`, for the caller to read on from there. `before`
    and `after` are regexes to put around it.
    """

    def __init__(
        self,
        grammar: Grammar,
        *rules: str,
        stop_at: Collection[str] = (),
        before: str = "",
        after: str = "",
    ) -> None:
        for tokens in range(1, _MOST_TOKENS + 1):
            unroller = _Unroller(grammar, stop_at, _count_groups(before))
            body = "|".join(unroller.rule(rule, tokens) for rule in rules)
            if tokens > 1 and unroller.groups > _MOST_GROUPS:
                break
            self.source, self.routes = f"{before}(?>{body}){after}", unroller.routes
            if not unroller.ran_out:
                break

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)

    @cached_property
    def prefixes(self) -> Prefixes:
        return Prefixes(self.source)

    def match(self, source: str, position: int, growing: bool = False) -> re.Match[str] | None:
        """If the text is `growing`, raise `Incomplete` where more of it could make a match."""
        found = self.pattern.match(source, position)
        if found is None and growing and self.prefixes.is_unfinished(source, position):
            raise Incomplete(position)
        return found


class _Walk(NamedTuple):
    start: str
    stack: Stack
    tokens_left: int
    route: Route
    last_group: int | None


class _Unroller:
    def __init__(self, grammar: Grammar, stop_at: Collection[str], groups: int) -> None:
        self.routes: dict[int | None, Route] = {}
        self.groups = groups
        self.ran_out = False
        self._grammar = grammar
        self._stop_at = stop_at
        self._first_group = groups or None

    def rule(self, start: str, tokens: int) -> str:
        stack = (self._grammar.tables.first_state(start),)
        return self._from(_Walk(start, stack, tokens, (), self._first_group))

    def _from(self, walk: _Walk) -> str:
        choice = self._grammar.choice(walk.stack[-1])
        if choice.must_end:
            return self._arrive(walk)
        if walk.tokens_left == 0:
            self.ran_out = True
            return _DECLINE
        skip = self._grammar.skip
        if len(choice.patterns) == 1 and not self._grammar.tables.kept & choice.expected:
            [(name, pattern)] = choice.patterns.items()
            self.groups += _count_groups(pattern)
            committed = pattern if _ONE_CHARACTER.fullmatch(pattern) else f"(?>{pattern})"
            return f"{skip}{committed}{self._after(walk, name, None)}"
        groups = {name: self._open_group(pattern) for name, pattern in choice.patterns.items()}
        options = "|".join(f"({pattern})" for pattern in choice.patterns.values())
        *conditions, (_, rest) = [(g, self._after(walk, name, g)) for name, g in groups.items()]
        tests = "".join(f"(?({group}){then}|" for group, then in conditions)
        return f"{skip}(?>{options}){tests}{rest}{')' * len(conditions)}"

    def _open_group(self, pattern: str) -> int:
        number = self.groups + 1
        self.groups = number + _count_groups(pattern)
        return number

    def _after(self, walk: _Walk, name: str, group: int | None) -> str:
        stack = self._grammar.tables.step(walk.start, walk.stack, name)
        if stack is None:
            return _DECLINE
        route = (
            (*walk.route, (name, group))
            if group and name in self._grammar.tables.kept
            else walk.route
        )
        onward = _Walk(walk.start, stack, walk.tokens_left - 1, route, group or walk.last_group)
        return self._arrive(onward) if name in self._stop_at else self._from(onward)

    def _arrive(self, walk: _Walk) -> str:
        self.routes[walk.last_group] = walk.route
        return ""


def _count_groups(pattern: str) -> int:
    may_capture = re.search(r"\((?!\?[^P])", pattern)
    return re.compile(pattern).groups if may_capture else 0
