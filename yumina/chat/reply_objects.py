"""Taking apart a reply that is one JSON object, as `{"narrative": "…", "stateChanges": […]}`.

A model that is asked to continue such a reply often starts a second object. A reply can only be one
object, so `continuation.py` uses these pieces to make one of the two.
"""

from collections.abc import Iterator
from typing import NamedTuple

from yumina.reply.parse import Reply, parse_reply
from yumina.reply.readers.object_members import NARRATIVE
from yumina.reply.readers.objects import OBJECT_TERMINALS, decode_escape
from yumina.state.effects import unplaced
from yumina.syntax import codes
from yumina.syntax.spans import Span
from yumina.world.world import World

_BETWEEN_MEMBERS = ", \t\r\n"


class ReplyObject(NamedTuple):
    """Where the pieces of a reply's object stand in the reply's source."""

    reply: Reply
    members_start: int
    """Just after the opening brace."""
    key_start: int
    """Where the key `"narrative"` starts."""
    narrative: Span
    """The narrative, between its quotes and still escaped."""
    tail: Span | None
    """From the narrative's closing quote to the object's end. `None` if the cut came earlier."""

    @property
    def narrative_source(self) -> str:
        return self.reply.source[self.narrative.start : self.narrative.end]

    @property
    def leading_members(self) -> str:
        """The JSON of the members that come before the narrative."""
        return self.reply.source[self.members_start : self.key_start]

    @property
    def is_cut_off(self) -> bool:
        size = len(self.reply.source)
        return any(
            fault.code == codes.INVALID_PATCH and fault.span and fault.span.end == size
            for fault in self.reply.diagnostics
        )

    def other_members(self, world: World) -> list[str] | None:
        """The JSON of every member but the narrative, less any change that was cut in two.

        Returns `None` if the object is too broken to give the same effects in that form.
        """
        effects = list(map(unplaced, self.reply.effects))
        before = self.reply.source[: self.members_start]
        readings = []
        for trailing in self._trailing_members():
            members = [self.leading_members, trailing]
            source = f'{before}{up_to_narrative(members)}{self.narrative_source}"}}'
            read = parse_reply(source, world, in_reasoning=self.reply.in_reasoning)
            if read.text == self.reply.text and list(map(unplaced, read.effects)) == effects:
                readings.append((len(read.diagnostics), members))
        if not readings:
            return None
        _, with_fewest_faults = min(readings)
        return with_fewest_faults

    def _trailing_members(self) -> Iterator[str]:
        """Each way to end the members after the narrative. A cut may leave a list or a map open."""
        source = self.reply.source
        if self.tail is None:
            yield ""
        elif not self.is_cut_off:
            yield source[self.tail.start + 1 : source.rfind("}", 0, self.tail.end)]
        else:
            start = self.tail.start + 1
            end = max([start, *(each.span.end for each in self.reply.effects if each.span)])
            for closer in ("", "]", "}"):
                yield source[start:end] + closer


def find_object(reply: Reply) -> ReplyObject | None:
    """The object that a reply consists of, or `None` if it is written in any other way."""
    source, segments = reply.source, reply.segments
    shapes = [segment.span for segment in segments if segment.kind == "shape"]
    if not shapes:
        return None
    head = shapes[0]
    opening = OBJECT_TERMINALS.OBJECT_START.match(source, head.start)
    key = source.rfind(NARRATIVE, head.start, head.end)
    if opening is None or key < 0 or not source.endswith('"', 0, head.end):
        return None
    key_start = len(source[:key].rstrip("\"'"))
    if len(shapes) > 1:
        tail = shapes[1]
        return ReplyObject(reply, opening.end(), key_start, Span(head.end, tail.start), tail)
    last, end = segments[-1], len(source)
    if last.kind == "escape" and not decode_escape(source[last.span.start :]):
        end = last.span.start  # the cut fell inside this escape
    return ReplyObject(reply, opening.end(), key_start, Span(head.end, end), None)


def up_to_narrative(members: list[str]) -> str:
    """The JSON from an object's brace to its narrative, with these members in between."""
    stripped = (member.strip(_BETWEEN_MEMBERS) for member in members)
    return ", ".join([*filter(None, stripped), f'"{NARRATIVE}": "'])
