"""Tags and statements: the extensions that are a name, followed by a grammar of their own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import attrs

from yumina.files.values import MISSING, Value
from yumina.reply.grammars import MARKS
from yumina.reply.nodes import DIRECTIVE_SPELLING, clause_source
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
        if is_path:
            values.append(list(value))
        elif type(value) is tuple:
            values += value
        else:
            values.append(value)
    return [value for value in values if value is not MISSING]


@attrs.frozen(slots=False)
class NamedSyntax:
    """The base of `Tag` and `Statement`: a `name`, and a `grammar` for what follows it.

    The tokens that the grammar's rule `start` keeps are the values, and the result is
    `effect(*values)`. If the values need work first, `build(*values)` makes the effect, or a list
    of effects, and `values(effect)` is its inverse, for printing.
    """

    name: str
    grammar: str = attrs.field(repr=False)
    effect: type[Effect]
    help: str = ""
    build: Callable[..., Effect | Sequence[Effect]] | None = attrs.field(default=None, kw_only=True)
    values: Callable[[Any], Sequence[Value]] = attrs.field(default=field_values, kw_only=True)

    @property
    def setting(self) -> SnippetContext:
        """What surrounds the grammar's text in a reply."""
        return SnippetContext()

    @cached_property
    def snippet(self) -> Snippet:
        """The compiled grammar. For a `build`, an absent `?` gives no value at all."""
        return snippet_of(self.grammar, self.setting, "brackets" if self.build else "all")

    def make(self, values: Sequence[Any], start: int, end: int) -> list[Effect]:
        """The effects for the values that were read between `start` and `end`.

        Raises whatever the extension's code does, or `TypeError` if that returns no effect.
        """
        made = call_with(self.build or self.effect, values)
        effects = []
        for effect in made if isinstance(made, list | tuple) else [made]:
            if not isinstance(effect, Effect):
                raise TypeError(f"expected an effect, got {type(effect).__name__}")
            is_placed = effect.start is not None  # `build` gave one that it has given before
            effects.append(placed(attrs.evolve(effect) if is_placed else effect, start, end))
        return effects

    def enclose(self, body: str) -> str:
        """The whole statement, given the text that follows its name."""
        gap = "" if body.startswith("(") else " "
        return self.name + gap + body

    def spell(self, values: Sequence[Any]) -> str:
        """The whole tag or statement with these values. Raises `ValueError` if they do not fit."""
        return self.enclose(spell(self.snippet, [None if v is MISSING else v for v in values]))

    def spell_effect(self, effect: Effect) -> str | None:
        """Text that makes this very effect, if any does. Defaults are left out if they can be."""
        with suppress(Exception):  # an extension's `values` or `build` may raise anything
            values = list(self.values(effect))
            pairs = zip(values, defaults_of(self.build or self.effect), strict=False)
            at_default = [index for index, pair in enumerate(pairs) if same(*pair)]
            # Leave out all of the defaults, then all but the first, until the text reads back.
            for kept in range(len(at_default) + 1):
                left_out = at_default[kept:]
                given = [None if index in left_out else each for index, each in enumerate(values)]
                with suppress(ValueError):
                    text = self.spell(given)
                    read, _ = self.snippet.read(text, len(self.enclose("").rstrip()), len(text))
                    if self.make([node.value for node in read], 0, 0) == [effect]:
                        return text
        return None

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)


@attrs.frozen(slots=False)
class Tag(NamedSyntax):
    """An extension that claims `[name: …]` in a reply, with a `grammar` for what follows the colon.

        tag = Tag("shake", 'start: NAME ("for" NUMBER)?', Shake)  # reads [shake: screen for 2]
        language = Language(tags=[tag])

    The tokens that the rule `start` keeps are the values, and the tag makes `effect(*values)`.
    `help` describes it to the model. If the values need work first, `build(*values)` makes the
    effect, or a list of effects, and `values(effect)` is its inverse, for printing.

    `text(*values)` gives what stays in the story in the tag's place. A tag that `opens_reply`
    counts only before the story begins.
    """

    text: Callable[..., str] | None = attrs.field(default=None, kw_only=True)
    opens_reply: bool = attrs.field(default=False, kw_only=True)

    def text_of(self, values: Sequence[Any]) -> str:
        """What the tag leaves in the story for these values. Raises `TypeError` if that is no
        string.
        """
        text = call_with(self.text, values) if self.text else ""
        if not isinstance(text, str):
            raise TypeError(f"expected a text, got {type(text).__name__}")
        return text

    @property
    def setting(self) -> SnippetContext:
        """What surrounds the grammar's text: a closing bracket that ends no quotation or link."""
        return SnippetContext(r"\]", "]", MARKS.defined["NOT_ENCLOSED"].pattern)

    def enclose(self, body: str) -> str:
        """The whole tag, given the text that follows its colon, closing bracket included."""
        return DIRECTIVE_SPELLING._LEFT + clause_source(self.name, body)

    def shows_intent(self, source: str, start: int, end: int) -> bool:
        """Whether a bracket that does not parse was still meant as this tag.

        It was, unless the grammar has a terminal `EVIDENCE` that `source[start:end]` does not hold.
        """
        grammar = self.snippet.grammar
        if "EVIDENCE" not in grammar.tables.terminals:
            return True
        return grammar.terminal("EVIDENCE").search(source, start, end) is not None


class Statement(NamedSyntax):
    """An extension that stands inside `<UpdateVariable>`: a name, and a grammar for the rest.

        Statement("_.drop", 'start: "(" QUOTED_PATH "," value ")"', Delete)  # _.drop('bag', 'rope')

    `effect`, `help`, `build` and `values` are as for a `Tag`.
    """
