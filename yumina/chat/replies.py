"""Making the `Utterance` for a model's reply: as it came, continued, edited, or with more writes.

`Chat` calls these functions, and gives the result to its timeline to play. None changes the state.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from yumina.chat.continuation import Joiner
from yumina.chat.parts import Answer, Attachment, Part, compose, join_reasoning, read_story
from yumina.chat.revision import Revision, edited
from yumina.chat.speakers import named_speaker, without_heading
from yumina.chat.turns import Utterance
from yumina.reply.parse import Reply, parse_reply, parse_tool_call
from yumina.reply.readers.object_members import AUDIO_EFFECTS, CHANGES, IMAGES
from yumina.reply.readers.objects import OBJECT_TERMINALS
from yumina.state.effects import Effect, unplaced
from yumina.syntax.messages import excerpt, phrase
from yumina.world.world import World

_JSON_START = re.compile(r'"[\[{](?=[\s{]*+\\)|\[\s*+\{|\{(?=\s*+["\'])')
"""The start of JSON inside a JSON string, of a list of objects, or of an object."""
_KEYS_OF_WRITES = (CHANGES, AUDIO_EFFECTS, IMAGES, "variableId")


def answered(
    reply: Reply, reasoning_apart: str = "", speaker: str | None = None, **fields: Any
) -> Utterance:
    """The utterance for a new reply. `fields` are more fields of `Utterance`.

    `reasoning_apart` is reasoning that the API sent outside the reply's text.
    """
    speaker = named_speaker(reply.effects) or speaker
    reasoning = reply.reasoning
    if reasoning_apart:
        reasoning = join_reasoning([reasoning_apart, reasoning])
    parts: tuple[Part, ...] = ()
    if reply.in_reasoning:  # the source alone does not tell this
        parts = (Answer(reply.source, in_reasoning=True, reasoning=reasoning_apart.strip()),)
    return Utterance(
        "character",
        reply.source,
        without_heading(reply.text, speaker),
        reasoning,
        reply.effects,
        reading_faults=reply.diagnostics,
        speaker=speaker,
        parts=parts,
        **fields,
    )


def parts_of(utterance: Utterance, world: World) -> Sequence[Part]:
    """The parts of a reply. Most replies list none, so their one answer is made up here."""
    if utterance.parts:
        return utterance.parts
    inside = parse_reply(utterance.source, world).reasoning if utterance.reasoning else ""
    return [Answer(utterance.source, reasoning=utterance.reasoning.removesuffix(inside).strip())]


def with_parts(utterance: Utterance, parts: Sequence[Part], world: World) -> Utterance:
    """A copy of a reply whose source, text, effects and faults are those of these parts."""
    composed = compose(parts, read_story(parts, world))
    is_plain = len(parts) == 1 and isinstance(parts[0], Answer) and not parts[0].in_reasoning
    speaker = named_speaker(composed.effects)
    if (
        speaker is None and named_speaker(utterance.effects) is None
    ):  # the host has named it, if anyone
        speaker = utterance.speaker
    composed = composed._replace(text=without_heading(composed.text, speaker))
    return attrs.evolve(
        utterance,
        **composed._asdict(),
        speaker=speaker,
        parts=() if is_plain else tuple(parts),
    )


def with_writes(utterance: Utterance, parts: Sequence[Part], world: World) -> Utterance:
    """As `with_parts`, for parts that change only the writes. So an edited text stays."""
    return attrs.evolve(with_parts(utterance, parts, world), text=utterance.text)


def story_to_continue(utterance: Utterance, world: World) -> Reply:
    """A reply's story, parsed. Raises `ValueError` if the host has replaced its text."""
    story = read_story(parts_of(utterance, world), world)
    if utterance.text != without_heading(story.text, utterance.speaker):
        raise ValueError("a reply whose text has been replaced cannot be continued")
    return story


def continued(utterance: Utterance, more: Reply, reasoning_apart: str, world: World) -> Utterance:
    """A reply with the continuation `more` joined to its story."""
    old = story_to_continue(utterance, world)
    continuation = Joiner(old, world, utterance.speaker).join(more, reasoning_apart)
    parts = [*parts_of(utterance, world), continuation]
    revision = Revision(old, read_story(parts, world))
    return with_parts(utterance, revision.carry(parts), world)


def rewritten(utterance: Utterance, new: Reply, world: World) -> Utterance:
    """A reply whose source the host has replaced with that of `new`."""
    parts = edited(parts_of(utterance, world), new.source, new.in_reasoning, world)
    return with_parts(utterance, parts, world)


def read_writes(text: str, world: World) -> Reply:
    """Read writes that came apart from a reply: directives, or else a tool call's arguments.

    The arguments may follow some prose, as in `Here: {"stateChanges": […]}`.
    """
    reply = parse_reply(text, world)
    if reply.effects:
        return reply
    if OBJECT_TERMINALS.OBJECT_START.match(reply.text):
        return parse_tool_call(reply.text, world)
    if found := _JSON_START.search(reply.text):
        arguments = reply.text[found.start() :]
        if any(key in arguments for key in _KEYS_OF_WRITES):
            return parse_tool_call(arguments, world)
    return reply


def attachment_of(writes: Reply | Iterable[Effect]) -> Attachment:
    """The part that holds attached writes.

    They are not in the turn's source, so each diagnostic quotes its text in place of a span.
    """
    if not isinstance(writes, Reply):
        return Attachment(tuple(map(unplaced, writes)))
    faults = []
    for fault in writes.diagnostics:
        at = fault.span.start if fault.span else 0
        span = next((each.span for each in writes.segments if at < each.span.end), None)
        quote = excerpt(writes.source[span.start : span.end].strip() if span else "")
        message = phrase("in the attached `{quote}`: {cause}", quote=quote, cause=fault.message)
        faults.append(attrs.evolve(fault, message=message, span=None, fix=None, related=()))
    return Attachment(tuple(map(unplaced, writes.effects)), tuple(faults), writes.source)


def attached(utterance: Utterance, attachment: Attachment, world: World) -> Utterance:
    """A reply with an attachment added to its parts."""
    return with_writes(utterance, [*parts_of(utterance, world), attachment], world)
