"""Shapes: syntax that does not start with `[name:`, and so cannot be a tag."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import attrs

from yumina.reply.builders import ValueBuilder, flatten
from yumina.reply.nodes import Literal
from yumina.reply.scan import Scan
from yumina.reply.table import ReplyTable
from yumina.reply.tags import with_provided_rules
from yumina.state.effects import Effect
from yumina.state.schema import Names
from yumina.syntax.diagnostics import Diagnostic, extension_failed
from yumina.syntax.grammar import Grammar, SyntaxFault
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span
from yumina.syntax.unroll import Shortcut


@attrs.frozen
class Found:
    """A shape's verdict: remove the text up to `end`, and add these."""

    end: int
    effects: Sequence[Effect] = ()
    diagnostics: Sequence[Diagnostic] = ()


@attrs.frozen
class Shape:
    """Where the rule `opening` matches at one of the characters `opens_with`, `read` decides.

    It returns `Found`, or `None` to leave the text to the rest of the language.
    """

    name: str
    opens_with: str
    grammar: str = attrs.field(repr=False)
    read: Callable[["Site"], Found | None]
    opening: str = attrs.field(default="opening", kw_only=True)


@lru_cache(maxsize=256)
def grammar_of(source: str) -> Grammar:
    """Any rule of a shape's grammar may be asked for, so each is a start rule."""
    rules = tuple(re.findall(r"(?m)^\s*[?!]?([a-z][a-z0-9_]*)(?:\.\d+)?\s*:", source))
    return Grammar(with_provided_rules(source), rules, ValueBuilder())


@lru_cache(maxsize=256)
def opening_of(source: str, *rules: str) -> Shortcut:
    return Shortcut(grammar_of(source), *rules)


@lru_cache(maxsize=256)
def _any_opening(table: ReplyTable, character: str) -> list[Shortcut]:
    """One pattern for all the shapes of each grammar, since most places have no shape."""
    shapes = table.shapes_by_character.get(character, ())
    grammars = dict.fromkeys(shape.grammar for shape in shapes)
    return [
        opening_of(each, *(s.opening for s in shapes if s.grammar == each)) for each in grammars
    ]


class Site:
    """The place where a shape may stand. In a stream, its methods wait for the text they need."""

    def __init__(self, scan: Scan, shape: Shape, start: int, opening: re.Match[str] | None) -> None:
        self.scan = scan
        self.source = scan.source
        self.start = start
        self.read_until = start
        self._shape = shape
        self._opening = opening

    @property
    def names(self) -> Names | None:
        """The world's names, if there is a world."""
        return self.scan.vocabulary.names

    @property
    def opening(self) -> re.Match[str]:
        """The match of the opening rule. Its groups are the named terminals."""
        if self._opening is None:
            raise Incomplete(self.start)
        return self._opening

    @property
    def was_read(self) -> bool:
        """Whether this shape has read past here before and declined. Trying again is quadratic."""
        return self.start + self.scan.offset < self.scan.shapes_read_until.get(self._shape.name, 0)

    def parse(self, rule: str, position: int) -> tuple[list[Literal], int] | None:
        """The values of a rule of the shape's grammar and where it ends, if it stands here."""
        scan = self.scan
        if self.was_read:
            return None
        try:
            tree, end = scan.read(grammar_of(self._shape.grammar), rule, position, len(self.source))
        except SyntaxFault as fault:
            self.read_until = max(self.read_until, fault.position)
            return None
        self.read_until = max(self.read_until, end)
        return flatten(tree), end


def may_be_shape(scan: Scan, start: int) -> bool:
    source = scan.source
    for shortcut in _any_opening(scan.vocabulary.table, source[start]):
        if shortcut.pattern.match(source, start) or (
            scan.growing and shortcut.prefixes.is_unfinished(source, start)
        ):
            return True
    return False


def read_shape(scan: Scan, start: int) -> int | None:
    """Where the shape at `start` ends, if there is one."""
    if not may_be_shape(scan, start):
        return None
    source, table = scan.source, scan.vocabulary.table
    read_until = {}
    for shape in table.shapes_by_character[source[start]]:
        shortcut = opening_of(shape.grammar, shape.opening)
        opening = shortcut.pattern.match(source, start)
        if scan.growing and shortcut.prefixes.may_grow(source, start):
            opening = None
        elif opening is None and not (
            scan.growing and shortcut.prefixes.is_unfinished(source, start)
        ):
            continue
        site = Site(scan, shape, start, opening)
        try:
            found = shape.read(site)
            if found is not None and not start < found.end <= len(source):
                raise ValueError("the end that it found is not after its start and in the reply")
        except Incomplete:
            raise
        except Exception as error:
            scan.diagnostics.append(extension_failed(shape.name, error, Span(start, start + 1)))
            continue
        if found is not None:
            scan.effects += (
                effect if effect.end else attrs.evolve(effect, start=start, end=found.end)
                for effect in found.effects
            )
            scan.diagnostics += found.diagnostics
            return scan.remove(start, found.end, "shape")
        if site.read_until > start:
            read_until[shape.name] = site.read_until + scan.offset
    if read_until:
        scan.shapes_reading_until = {**scan.shapes_read_until, **read_until}
    return None
