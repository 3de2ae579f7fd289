"""Compiling a grammar's rules into regexes, each of which takes several tokens in one step.

A regex is the LALR automaton, unrolled from one stack of states. In each state it commits to the
token that the lexer would choose, then goes on as the parser would, so whatever it accepts the
parser reads the same way. A rule that repeats is a chain of them: each stops at a separator and
names the one that goes on from there. A container is skipped, for the caller to read.
"""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import Stack
from yumina.syntax.terminals import NEVER, plain_name

_FIXED = re.compile(r'(?:\\.|[\w",:]|\[(?:\\.|[^\]\\])+\])+')
"""A pattern that cannot match in two ways."""
_MOST_GROUPS = 96
_MOST_TOKENS = 24

Plan = TypeVar("Plan")

Tokens = tuple[tuple[str, int], ...]
"""The terminals that a match went through and that the tree keeps, each with its group."""


class TokenPath(NamedTuple):
    """One way through a stride."""

    tokens: Tokens
    onward: "RegexStep[Any] | None"
    """What reads on, or `None` if the rule has ended."""
    container: int
    """The group of the opening bracket, if it stopped at one. `onward` starts past the closer."""
    terminals: tuple[str, ...]
    """All that it went through, kept or not."""


class Unrolled(Generic[Plan]):
    """A rule as strides, from `first` on. `plan` says once what each route means to the caller.

    A stride stops after a terminal in `stop_at`, and fails at one that it `declines` after the
    tokens before. `after` is a regex that must match where the rule ends.
    """

    def __init__(
        self,
        grammar: Grammar,
        rule: str,
        plan: Callable[[TokenPath], Plan],
        *,
        stop_at: Collection[str] = (),
        declines: Callable[[Tokens, str], bool] = lambda tokens, name: False,
        after: str = "",
    ) -> None:
        self.grammar, self.rule, self.plan = grammar, rule, plan
        self.stop_at, self.declines, self.after = stop_at, declines, after
        self._strides: dict[Stack, RegexStep[Plan]] = {}
        self.first = self.stride((grammar.tables.first_state(rule),))

    def stride(self, stack: Stack) -> "RegexStep[Plan]":
        return self._strides.setdefault(stack, RegexStep(self, stack))


class RegexStep(Generic[Plan]):
    """`plans[match(source, position).lastindex]` is the plan of the route that a match took."""

    def __init__(self, rule: Unrolled[Plan], stack: Stack) -> None:
        self._rule, self._stack = rule, stack

    @cached_property
    def _written(self) -> "_RegexWriter":
        """As many tokens deep as stay cheap. Anything longer is declined."""
        writer = _RegexWriter(self._rule, self._stack, _MOST_TOKENS)
        while writer.is_too_large:
            fewer = writer.most_tokens - max(writer.most_tokens // 6, 1)
            writer = _RegexWriter(self._rule, self._stack, fewer)
        return writer

    @property
    def source(self) -> str:
        return self._written.source

    @cached_property
    def match(self) -> Callable[[str, int], re.Match[str] | None]:
        return re.compile(self.source).match

    @cached_property
    def plans(self) -> dict[int | None, Plan]:
        return {last: self._rule.plan(route) for last, route in self._written.routes.items()}


class _Walk(NamedTuple):
    stack: Stack
    taken: tuple[str, ...]
    tokens: Tokens
    last_group: int | None


class _RegexWriter:
    def __init__(self, rule: Unrolled[Any], stack: Stack, most_tokens: int) -> None:
        self.routes: dict[int | None, TokenPath] = {}
        self._rule, self._grammar, self.most_tokens = rule, rule.grammar, most_tokens
        self._groups = 0
        self.source = self._from(_Walk(stack, (), (), None))

    @property
    def is_too_large(self) -> bool:
        return self._groups > _MOST_GROUPS and self.most_tokens > 1

    def _from(self, walk: _Walk) -> str:
        choice = self._grammar.choice(walk.stack[-1])
        if choice.must_end:  # a rule that may end or go on is declined, unless it goes on
            self.routes[walk.last_group] = TokenPath(walk.tokens, None, 0, walk.taken)
            return self._rule.after
        options = list(choice.patterns.items())
        while options and self._step(walk, options[-1][0]) is None:
            options.pop()
        if not options or len(walk.taken) == self.most_tokens or self.is_too_large:
            return NEVER
        return self._grammar.skip + self._choose(walk, options)

    def _choose(self, walk: _Walk, options: list[tuple[str, str]]) -> str:
        """A token needs a group only to be read, or to tell its routes from another's."""
        (name, pattern), *others = options
        is_kept = name in self._grammar.tables.kept
        if not (is_kept and others) and not _count_groups(pattern):
            group = self._open_group(pattern) if is_kept else None
            token = pattern if _FIXED.fullmatch(pattern) else f"(?>{pattern})"
            first = (f"({token})" if is_kept else token) + self._after(walk, name, group)
            return f"(?:{first}|(?!{pattern}){self._mark(walk, others)})" if others else first
        return self._mark(walk, options)

    def _mark(self, walk: _Walk, options: list[tuple[str, str]]) -> str:
        groups = {name: self._open_group(pattern) for name, pattern in options}
        alternatives = "|".join(f"({pattern})" for _, pattern in options)
        *conditions, (_, rest) = [(g, self._after(walk, name, g)) for name, g in groups.items()]
        tests = "".join(f"(?({group}){then}|" for group, then in conditions)
        return f"(?>{alternatives}){tests}{rest}{')' * len(conditions)}"

    def _open_group(self, pattern: str) -> int:
        number = self._groups + 1
        self._groups = number + _count_groups(pattern)
        return number

    def _step(self, walk: _Walk, name: str) -> Stack | None:
        is_declined = self._rule.declines(walk.tokens, name)
        return None if is_declined else self._grammar.tables.step(self._rule.rule, walk.stack, name)

    def _after(self, walk: _Walk, name: str, group: int | None) -> str:
        rule, tables = self._rule, self._grammar.tables
        stack = self._step(walk, name)
        if stack is None:
            return NEVER
        tokens = (*walk.tokens, (name, group)) if group and name in tables.kept else walk.tokens
        last_group = group or walk.last_group
        is_first, taken = not walk.taken, (*walk.taken, name)
        opens = plain_name(name).startswith("OPEN_") and not (is_first and len(walk.stack) == 1)
        if opens and group:
            stack = tables.step(rule.rule, stack, name.replace("OPEN_", "CLOSE_")) or stack
            self.routes[group] = TokenPath(tokens, rule.stride(stack), group, taken)
        elif plain_name(name) in rule.stop_at and not is_first:
            self.routes[last_group] = TokenPath(tokens, rule.stride(stack), 0, taken)
        else:
            return self._from(_Walk(stack, taken, tokens, last_group))
        return ""


def _count_groups(pattern: str) -> int:
    may_capture = re.search(r"\((?!\?[^P])", pattern)
    return re.compile(pattern).groups if may_capture else 0
