"""Bracket tags: `[name: …]`, with a grammar of their own after the colon."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import attrs

from yumina.reply.builders import ValueBuilder, flatten, reader_for
from yumina.reply.grammars import MARKS
from yumina.reply.nodes import Literal
from yumina.state.effects import Effect, placed
from yumina.state.values import Value, same, to_literal
from yumina.syntax.grammar import Grammar, SyntaxFault, plain_name
from yumina.syntax.lark_adapter import Stack
from yumina.syntax.nodes import field_names
from yumina.syntax.unroll import Route, Stride, Unrolled

START = "whole_tag"
_PROVIDED = ("NAME", "NUMBER", "STRING", "BOOLEAN", "NULL", "TEXT", "container")
_STRINGS_AND_COMMENTS = re.compile(r'"(?:\\.|[^"\\])*"|//.*|/(?:\\.|[^/\\\n])+/')


def field_values(effect: Effect) -> list[Value]:
    """An effect's fields in order, with tuples spread out and `None` left out."""
    values = (getattr(effect, name) for name in field_names(type(effect)))
    spread = (item for value in values for item in (value if type(value) is tuple else (value,)))
    return [item for item in spread if item is not None]


@attrs.frozen
class Tag:
    """`[name: …]` makes `effect(*values)`, from the tokens that the rule `start` keeps.

    If the values need work first, `build(*values)` makes the effect and `values(effect)` is its
    inverse, for printing.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    effect: type[Effect]
    help: str = ""
    build: Callable[..., Effect] | None = attrs.field(default=None, kw_only=True)
    values: Callable[[Any], Sequence[Value]] = attrs.field(default=field_values, kw_only=True)

    @property
    def syntax(self) -> "TagSyntax":
        return _syntax_of(self.grammar)

    def make(self, values: Sequence[Value], start: int, end: int) -> Effect:
        effect = (self.build or self.effect)(*values)
        if not isinstance(effect, Effect):
            raise TypeError(f"expected an effect, got {type(effect).__name__}")
        if effect.start is not None:
            effect = attrs.evolve(effect)  # `build` gave one that it has given before
        return placed(effect, start, end)

    def spell(self, values: Sequence[Value]) -> str:
        """The tag that gives these values."""
        for body in self.syntax.spellings(values):
            return f"[{self.name}: {body}"
        raise ValueError(f"the grammar of the tag {self.name!r} cannot spell {list(values)!r}")


def with_provided_rules(source: str) -> str:
    """An extension's grammar, with imports for the names of tags.lark that it leaves undefined."""
    code = _STRINGS_AND_COMMENTS.sub("", source)
    wanted = [
        name
        for name in _PROVIDED
        if re.search(rf"\b{name}\b", code)
        and not re.search(rf"(?m)^\s*(?:[?!]?{name}(?:\.-?\d+)?\s*:|%import.*\b{name}\b)", code)
    ]
    imports = f"%import .tags ({', '.join(wanted)})\n" if wanted else ""
    return f"{source}\n{imports}%import .common.WS -> TAG_SPACE\n%ignore TAG_SPACE\n"


class TagSyntax:
    """The parser, fast route and printer of one tag's grammar."""

    def __init__(self, source: str) -> None:
        self._has_evidence = re.search(r"(?m)^\s*EVIDENCE\s*:", source) is not None
        ending = f'{START}: start "]"\n' + "evidence: EVIDENCE\n" * self._has_evidence
        starts = (START, "evidence") if self._has_evidence else (START,)
        self.grammar = Grammar(with_provided_rules(source) + ending, starts, ValueBuilder())

    def shows_intent(self, source: str, start: int, end: int) -> bool:
        """Whether a bracket that does not parse was still meant as this tag."""
        if not self._has_evidence:
            return True
        return self.grammar.terminal("EVIDENCE").search(source, start, end) is not None

    @cached_property
    def _containers(self) -> list[str]:
        return [name for name in self.grammar.patterns if plain_name(name).startswith("OPEN_")]

    @cached_property
    def stride(self) -> Stride[list[tuple[Any, int]] | None]:
        """The fast route. Its plan is the group of each value, with what decodes it."""

        def plan(route: Route) -> list[tuple[Any, int]] | None:
            if any(name in self._containers for name, _ in route.tokens):
                return None
            return [(reader_for(name), group) for name, group in route.tokens]

        after = MARKS.defined["NOT_ENCLOSED"].pattern
        return Unrolled(self.grammar, START, plan, after=after).first

    def spellings(self, values: Sequence[Value]) -> Iterator[str]:
        """Texts, up to the closing bracket, that parse back to the values."""
        start = (self.grammar.tables.first_state(START),)
        waiting: list[tuple[Stack, int, str, frozenset[int]]] = [(start, 0, "", frozenset())]
        while waiting:
            stack, used, text, idle = waiting.pop()
            choice = self.grammar.choice(stack[-1])
            if choice.must_end and used == len(values) and self._reads_as(text, values):
                yield text
            for name in reversed(choice.patterns) if stack[-1] not in idle else ():
                takes_value = name in self.grammar.tables.kept
                if takes_value and used == len(values):
                    continue
                token = (
                    self._spell_token(name, values[used]) if takes_value else self.fixed_text(name)
                )
                after = None if token is None else self._step(stack, name)
                if token is not None and after is not None:
                    gap = "" if not text or token in "]:,%" or text[-1] == ":" else " "
                    still_idle = frozenset() if takes_value else idle | {stack[-1]}
                    waiting.append((after, used + takes_value, text + gap + token, still_idle))
            # Trying the closing bracket first keeps optional words out of the result.
            waiting.sort(key=lambda option: (option[1], -len(option[2])))

    def _step(self, stack: Stack, name: str) -> Stack | None:
        after = self.grammar.tables.step(START, stack, name)
        if after is not None and name in self._containers:
            return self.grammar.tables.step(START, after, name.replace("OPEN_", "CLOSE_"))
        return after

    def fixed_text(self, name: str) -> str | None:
        return self.grammar.tables.terminals[name].literal

    def _spell_token(self, name: str, value: Value) -> str | None:
        is_text = isinstance(value, str) and plain_name(name) != "STRING"
        token = str(value) if is_text else to_literal(value)
        if name in self._containers:
            return token if not is_text and self.grammar.terminal(name).match(token) else None
        fits = self.grammar.terminal(name).fullmatch(token) and same(reader_for(name)(token), value)
        return token if fits else None

    def _reads_as(self, text: str, values: Sequence[Value]) -> bool:
        try:
            read: list[Literal] = flatten(self.grammar.parse(START, text))
        except SyntaxFault:
            return False
        return same([literal.value for literal in read], list(values))


_syntax_of = lru_cache(maxsize=256)(TagSyntax)
