"""Trying the shapes that can start at a place in a reply, and checking what they return."""

import re

import attrs

from yumina.reply.cursor import Cursor, Piece
from yumina.reply.lint import possible_write
from yumina.reply.nodes import GivenEffect, Literal, Shaped
from yumina.reply.shapes import Found, Shape, grammar_of
from yumina.snippets.literals import flatten
from yumina.state.effects import Effect
from yumina.state.schema import Names
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, extension_failed
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Incomplete
from yumina.syntax.spans import Span

_LONGEST_CUT_OFF = 1000


class Site:
    """A place in a reply where a shape's opening matches. The shape's `read` is given one.

    `source` is the text, and `start` is where the shape begins in it. In a stream, `opening` and
    `parse` wait for the text that they need, so read through them.
    """

    def __init__(self, cursor: Cursor, shape: Shape, start: int) -> None:
        self.cursor = cursor
        self.source = cursor.source
        self.start = start
        self.read_until = start
        """The furthest that `parse` has read."""
        self.shape = shape

    @property
    def names(self) -> Names | None:
        """The names of the world's variables, or `None` if there is no world."""
        return self.cursor.vocabulary.names

    @property
    def opening(self) -> re.Match[str]:
        """The regex match of the shape's opening rule. Its groups are the named terminals."""
        pattern = self.shape.opening_pattern
        if self.cursor.may_grow(self.start, pattern):
            self.cursor.wait(self.start)
        found = self.cursor.match(pattern, self.start)
        assert found is not None
        return found

    def parse(self, rule: str, position: int) -> tuple[list[Literal], int] | None:
        """Parse a `rule` of the shape's grammar at `position`.

        Returns the rule's values, as nodes with a `value` and a span, and where the rule ends.
        Returns `None` if the text there does not fit the rule.
        """
        cursor, grammar = self.cursor, grammar_of(self.shape.grammar)
        if cursor.is_in_failed_attempt(self.shape.name, self.start):
            return None
        try:
            tree, end = cursor.read(grammar, rule, position, len(self.source))
        except SyntaxFault as fault:
            self.read_until = max(self.read_until, fault.position)
            return None
        self.read_until = max(self.read_until, end)
        return flatten(tree), end


def read_shape(cursor: Cursor, start: int, is_own: bool = False) -> Piece | None:
    """The piece of the first shape that takes the text at `start`, if any does.

    It tries the built-in shapes or, with `is_own`, an extension's. If a shape fails and no other
    takes the text, the piece is one character of story that carries the faults.
    """
    source, table = cursor.source, cursor.vocabulary.table
    shapes = table.own_shapes_by_character if is_own else table.shapes_by_character
    faults: list[Diagnostic] = []
    for shape in shapes.get(source[start], ()):
        pattern = shape.opening_pattern
        if not (pattern.match(source, start) or cursor.is_unfinished(start, pattern)):
            continue
        site = Site(cursor, shape, start)
        try:
            if found := shape.read(site):
                piece = _piece_of(found, site)
                if is_own and piece.node and cursor.is_quoted(start, piece.end):
                    warning = possible_write(shape.name, Span(start, piece.end))
                    piece = Piece(start, piece.end, "story", None, [warning])
                return piece._replace(faults=[*faults, *piece.faults])
        except Incomplete:
            raise
        except Exception as error:
            faults.append(extension_failed(shape.name, error, Span(start, start + 1)))
        if shape.help and _is_cut_off(site):
            message = phrase("the reply ends inside this directive, so it was not applied")
            faults.append(Diagnostic(codes.UNCLOSED_DIRECTIVE, message, Span(start, len(source))))
        cursor.note_failure(shape.name, start, site.read_until)
    return Piece(start, start + 1, "story", None, faults) if faults else None


def _is_cut_off(site: Site) -> bool:
    """Whether a shape that was declined would have waited for more of the reply's last line."""
    cursor = site.cursor
    if cursor.growing or len(site.source) - site.start > _LONGEST_CUT_OFF:
        return False
    if "\n" in site.source[site.start :].rstrip():
        return False
    cursor.growing = True  # ask the shape again, as if this were a stream
    try:
        site.shape.read(Site(cursor, site.shape, site.start))
    except Exception as error:
        return isinstance(error, Incomplete)
    finally:
        cursor.growing = False
    return False


def _piece_of(found: Found, site: Site) -> Piece:
    """The piece for what a shape returned. Raises if the extension returned nonsense."""
    start, end, node = site.start, found.end, found.node
    if not start < end <= len(site.source):
        raise ValueError("the end that it found is not after its start and in the reply")
    if not all(isinstance(each, Diagnostic) for each in found.diagnostics):
        raise TypeError("each of its diagnostics must be a Diagnostic")
    if not isinstance(found.text, str | None):
        raise TypeError(f"expected a text, got {type(found.text).__name__}")
    if node is None and (found.effects or found.text is not None):
        given = tuple(_effect_node(effect, start, end) for effect in found.effects)
        node = Shaped(site.source[start:end], given, leaves=found.text, start=start, end=end)
    return Piece(start, end, "shape", node, found.diagnostics, found.text)


def _effect_node(effect: Effect, start: int, end: int) -> GivenEffect:
    if not isinstance(effect, Effect):
        raise TypeError(f"expected an effect, got {type(effect).__name__}")
    if not effect.end:
        effect = attrs.evolve(effect, start=start, end=end)
    return GivenEffect.of(effect, start, end)
