"""The fast parser: a grammar's rule compiled into regexes that each take several tokens at once.

A regex is the LALR automaton, unrolled from one stack of states. In each state it commits to the
token that the lexer would choose, then goes on as the parser would, so whatever it accepts the
parser reads the same way. What it does not match, the caller hands to the LALR parser.

A rule that repeats becomes a chain of `RegexStep`s: each stops at a separator, and names the step
that goes on from there. A step also stops at a JSON container, for the caller to read.
"""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import Stack
from yumina.syntax.terminals import NEVER, plain_name

_UNAMBIGUOUS = re.compile(r'(?:\\.|[\w",:]|\[(?:\\.|[^\]\\])+\])+')
"""Recognises a pattern that cannot match in two ways, and so needs no atomic group."""

# Limits on the size of one step's regex, which keep it cheap to compile and to match.
_MOST_GROUPS = 96
_MOST_TOKENS = 24

_Plan = TypeVar("_Plan")

Tokens = tuple[tuple[str, int], ...]
"""The tokens of a match that a tree would keep: each terminal's name, and its group's number."""


class TokenPath(NamedTuple):
    """One sequence of tokens that the regex of a `RegexStep` can match."""

    tokens: Tokens
    onward: "RegexStep[Any] | None"
    """The step that reads on from here, or `None` if the rule has ended."""
    container: int
    """The group of the opening bracket that the path stops at, or 0 if it stops at none.

    The caller reads that container itself, and `onward` starts after the closing bracket.
    """
    terminals: tuple[str, ...]
    """The names of all the path's terminals, including those that a tree would drop."""


class Unrolled(Generic[_Plan]):
    """A grammar's rule as a chain of `RegexStep`s, which begins with `first`.

    - `plan` is called once for each `TokenPath`, and returns whatever the caller needs in order to
      handle a match of that path.
    - `stop_at` names the terminals, such as a comma, after which a step ends.
    - `declines(tokens, name)` says whether to leave the terminal `name` to the LALR parser when it
      follows these tokens.
    - `after` is a regex that must match where the rule ends.
    """

    def __init__(
        self,
        grammar: Grammar,
        rule: str,
        plan: Callable[[TokenPath], _Plan],
        *,
        stop_at: Collection[str] = (),
        declines: Callable[[Tokens, str], bool] = lambda tokens, name: False,
        after: str = "",
    ) -> None:
        self.grammar = grammar
        self.rule = rule
        self.plan = plan
        self.stop_at = stop_at
        self.declines = declines
        self.after = after
        self._steps: dict[Stack, RegexStep[_Plan]] = {}
        self.first = self.step_from((grammar.tables.first_state(rule),))

    def step_from(self, stack: Stack) -> "RegexStep[_Plan]":
        """The one step that reads on from this stack of parser states."""
        return self._steps.setdefault(stack, RegexStep(self, stack))


class RegexStep(Generic[_Plan]):
    """One regex of an unrolled rule, which reads from a stack of parser states to the next stop.

    The last group that matched identifies the path taken, so a caller writes:

        found = step.match(source, position)
        plan = step.plans[found.lastindex]
    """

    def __init__(self, unrolled: Unrolled[_Plan], stack: Stack) -> None:
        self._unrolled = unrolled
        self._stack = stack

    @cached_property
    def _writer(self) -> "_RegexWriter":
        """The writer of the deepest regex that is not too large. Longer paths will not match."""
        writer = _RegexWriter(self._unrolled, self._stack, _MOST_TOKENS)
        while writer.is_too_large:
            fewer = writer.most_tokens - max(writer.most_tokens // 6, 1)
            writer = _RegexWriter(self._unrolled, self._stack, fewer)
        return writer

    @property
    def source(self) -> str:
        """The regex, uncompiled."""
        return self._writer.source

    @cached_property
    def match(self) -> Callable[[str, int], re.Match[str] | None]:
        """The compiled regex's own `match`, so that calling it adds no Python call."""
        return re.compile(self.source).match

    @cached_property
    def plans(self) -> dict[int | None, _Plan]:
        """The caller's plan for each path, by the `lastindex` of a match of that path."""
        return {last: self._unrolled.plan(path) for last, path in self._writer.paths.items()}


class _Progress(NamedTuple):
    """How far one path has got while its regex is being written.

    `stack` has the parser's states, `taken` the terminals so far, and `tokens` those that a tree
    would keep. `last_group` will be the `lastindex` of a match that ends here.
    """

    stack: Stack
    taken: tuple[str, ...]
    tokens: Tokens
    last_group: int | None


class _RegexWriter:
    """The writer of one step's regex, which follows every path of up to `most_tokens` tokens.

    The regex is in `source`, and `paths` has each path by the last group that it captures.
    Groups are numbered as they are opened, so the parts must be written from left to right.
    """

    def __init__(self, unrolled: Unrolled[Any], stack: Stack, most_tokens: int) -> None:
        self.paths: dict[int | None, TokenPath] = {}
        self.most_tokens = most_tokens
        self._unrolled = unrolled
        self._grammar = unrolled.grammar
        self._groups = 0
        self.source = self._write_state(_Progress(stack, taken=(), tokens=(), last_group=None))

    @property
    def is_too_large(self) -> bool:
        return self._groups > _MOST_GROUPS and self.most_tokens > 1

    def _write_state(self, progress: _Progress) -> str:
        """The regex for all that may follow in the parser state that a path has reached."""
        choice = self._grammar.choice(progress.stack[-1])
        if choice.must_end:  # where a rule may either end or go on, only going on is matched
            path = TokenPath(progress.tokens, onward=None, container=0, terminals=progress.taken)
            self.paths[progress.last_group] = path
            return self._unrolled.after
        options = list(choice.patterns.items())
        # A terminal that leads nowhere matters only for keeping later ones from matching, as it
        # would in the lexer. So those at the end of the list can be dropped.
        while options:
            last_name, _ = options[-1]
            if self._next_stack(progress, last_name) is not None:
                break
            options.pop()
        if not options or len(progress.taken) == self.most_tokens or self.is_too_large:
            return NEVER
        return self._grammar.skip + self._write_choice(progress, options)

    def _write_choice(self, progress: _Progress, options: list[tuple[str, str]]) -> str:
        """The regex for the first of `options` (names and patterns) to match, and what follows.

        Groups are slow, so the first option gets none unless its text is to be read.
        """
        (name, pattern), *others = options
        is_kept = name in self._grammar.tables.kept
        if (is_kept and others) or _count_groups(pattern):
            return self._write_marked_choice(progress, options)
        token = pattern if _UNAMBIGUOUS.fullmatch(pattern) else f"(?>{pattern})"
        group = None
        if is_kept:
            group = self._open_group(pattern)
            token = f"({token})"
        first = token + self._write_after(progress, name, group)
        if not others:
            return first
        return f"(?:{first}|(?!{pattern}){self._write_marked_choice(progress, others)})"

    def _write_marked_choice(self, progress: _Progress, options: list[tuple[str, str]]) -> str:
        """A choice in which each option has a group, and conditionals pick what follows it.

        For three options that is `(?>(a)|(b)|(c))(?(1)after_a|(?(2)after_b|after_c))`.
        """
        groups = {name: self._open_group(pattern) for name, pattern in options}
        alternatives = "|".join(f"({pattern})" for _, pattern in options)
        branches = [
            (group, self._write_after(progress, name, group)) for name, group in groups.items()
        ]
        _, otherwise = branches.pop()
        conditionals = "".join(f"(?({group}){then}|" for group, then in branches)
        return f"(?>{alternatives}){conditionals}{otherwise}{')' * len(branches)}"

    def _write_after(self, progress: _Progress, name: str, group: int | None) -> str:
        """The regex for what follows the terminal `name`. It is empty if the step stops there."""
        unrolled = self._unrolled
        tables = self._grammar.tables
        stack = self._next_stack(progress, name)
        if stack is None:
            return NEVER
        tokens = progress.tokens
        if group and name in tables.kept:
            tokens = (*tokens, (name, group))
        taken = (*progress.taken, name)
        last_group = group or progress.last_group
        starts_step = not progress.taken
        starts_rule = starts_step and len(progress.stack) == 1
        if group and plain_name(name).startswith("OPEN_") and not starts_rule:
            # The caller reads the container, so go on as if it had been empty.
            stack = tables.step(unrolled.rule, stack, name.replace("OPEN_", "CLOSE_")) or stack
            self.paths[group] = TokenPath(tokens, unrolled.step_from(stack), group, taken)
            return ""
        if plain_name(name) in unrolled.stop_at and not starts_step:
            self.paths[last_group] = TokenPath(tokens, unrolled.step_from(stack), 0, taken)
            return ""
        return self._write_state(_Progress(stack, taken, tokens, last_group))

    def _open_group(self, pattern: str) -> int:
        """Take the number of a group around `pattern`, and skip those of the groups inside it."""
        number = self._groups + 1
        self._groups = number + _count_groups(pattern)
        return number

    def _next_stack(self, progress: _Progress, name: str) -> Stack | None:
        """The parser's states after a terminal, or `None` if it is declined or cannot be next."""
        if self._unrolled.declines(progress.tokens, name):
            return None
        return self._grammar.tables.step(self._unrolled.rule, progress.stack, name)


def _count_groups(pattern: str) -> int:
    """The number of capturing groups in a regex, which is compiled only if it may have some."""
    may_capture = re.search(r"\((?!\?[^P])", pattern)
    return re.compile(pattern).groups if may_capture else 0
