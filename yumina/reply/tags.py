"""Tags and statements: a name, and after it a grammar of their own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs

from yumina.files.values import MISSING, Value
from yumina.reply.grammars import MARKS
from yumina.reply.nodes import SPELT, clause_source
from yumina.snippets.printer import spell
from yumina.snippets.snippet import Snippet, SnippetContext, call_with, defaults_of, snippet_of
from yumina.state.effects import Effect, placed
from yumina.state.values import same
from yumina.syntax.nodes import field_names


def field_values(effect: Effect) -> list[Value]:
    """An effect's fields in order. A tuple is spread out, unless it is a path."""
    values: list[Any] = []
    for name in field_names(type(effect)):
        value = getattr(effect, name)
        is_path = name in ("path", "source") and type(value) is tuple
        values += [list(value)] if is_path else value if type(value) is tuple else [value]
    return [value for value in values if value is not MISSING]


@attrs.frozen(slots=False)
class NamedSyntax:
    """What makes `effect(*values)`, from the tokens that its rule `start` keeps.

    If the values need work first, `build(*values)` makes the effect, or a list of effects, and
    `values(effect)` is its inverse, for printing.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    effect: type[Effect]
    help: str = ""
    build: Callable[..., Effect | Sequence[Effect]] | None = attrs.field(default=None, kw_only=True)
    values: Callable[[Any], Sequence[Value]] = attrs.field(default=field_values, kw_only=True)

    @property
    def setting(self) -> SnippetContext:
        return SnippetContext()

    @cached_property
    def snippet(self) -> Snippet:
        """`build` may count on there being no value for an absent `?`."""
        return snippet_of(self.grammar, self.setting, "brackets" if self.build else "all")

    def make(self, values: Sequence[Any], start: int, end: int) -> list[Effect]:
        made, effects = call_with(self.build or self.effect, values), []
        for effect in made if isinstance(made, list | tuple) else [made]:
            if not isinstance(effect, Effect):
                raise TypeError(f"expected an effect, got {type(effect).__name__}")
            is_placed = effect.start is not None  # `build` gave one that it has given before
            effects.append(placed(attrs.evolve(effect) if is_placed else effect, start, end))
        return effects

    def enclose(self, body: str) -> str:
        """The whole of it, given the text of its grammar."""
        return self.name + " " * (not body.startswith("(")) + body

    def spell(self, values: Sequence[Any]) -> str:
        return self.enclose(spell(self.snippet, [None if v is MISSING else v for v in values]))

    def spell_effect(self, effect: Effect) -> str | None:
        """Text that makes this very effect, if any does. Defaults are left out if they can be."""
        with suppress(Exception):  # an extension's `values` or `build` may raise anything
            values, defaults = list(self.values(effect)), defaults_of(self.build or self.effect)
            at_default = [
                n for n, pair in enumerate(zip(values, defaults, strict=False)) if same(*pair)
            ]
            for count in range(len(at_default), -1, -1):
                left_out = at_default[len(at_default) - count :]
                with suppress(ValueError):
                    text = self.spell([None if n in left_out else v for n, v in enumerate(values)])
                    read, _ = self.snippet.read(text, len(self.enclose("").rstrip()), len(text))
                    if self.make([node.value for node in read], 0, 0) == [effect]:
                        return text
        return None

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)


@attrs.frozen(slots=False)
class Tag(NamedSyntax):
    """`[name: …]`, with a grammar for what follows the colon. See `NamedSyntax`.

    `text(*values)` gives what stays in the story in its place. One that `opens_reply` counts only
    before the story begins.
    """

    text: Callable[..., str] | None = attrs.field(default=None, kw_only=True)
    opens_reply: bool = attrs.field(default=False, kw_only=True)

    def text_of(self, values: Sequence[Any]) -> str:
        text = call_with(self.text, values) if self.text else ""
        if not isinstance(text, str):
            raise TypeError(f"expected a text, got {type(text).__name__}")
        return text

    @property
    def setting(self) -> SnippetContext:
        return SnippetContext(r"\]", "]", MARKS.defined["NOT_ENCLOSED"].pattern)

    def enclose(self, body: str) -> str:
        return SPELT._LEFT + clause_source(self.name, body)

    def shows_intent(self, source: str, start: int, end: int) -> bool:
        """Whether a bracket that does not parse was still meant as this tag."""
        grammar = self.snippet.grammar
        if "EVIDENCE" not in grammar.tables.terminals:
            return True
        return grammar.terminal("EVIDENCE").search(source, start, end) is not None


class Statement(NamedSyntax):
    """A name inside `<UpdateVariable>`, with a grammar for what follows it. See `NamedSyntax`."""
