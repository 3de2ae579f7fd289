"""A model's reply as an utterance: as it came, continued, edited, or with writes attached."""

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
from yumina.reply.readers.objects import TERMINALS
from yumina.state.effects import Effect, unplaced
from yumina.syntax.messages import excerpt, phrase
from yumina.world.world import World

_JSON_START = re.compile(r'"[\[{](?=[\s{]*+\\)|\[\s*+\{|\{(?=\s*+["\'])')
"""The start of JSON inside a JSON string, of a list of objects, or of an object."""
_KEYS_OF_WRITES = (CHANGES, AUDIO_EFFECTS, IMAGES, "variableId")


def answered(
    reply: Reply, sent_apart: str = "", speaker: str | None = None, **more: Any
) -> Utterance:
    """A reply of one answer. `sent_apart` is reasoning that is not in it."""
    speaker = named_speaker(reply.effects) or speaker
    return Utterance(
        "character",
        reply.source,
        without_heading(reply.text, speaker),
        join_reasoning([sent_apart, reply.reasoning]) if sent_apart else reply.reasoning,
        reply.effects,
        reading_faults=reply.diagnostics,
        speaker=speaker,
        parts=(Answer(reply.source, True, sent_apart.strip()),) if reply.in_reasoning else (),
        **more,
    )


def parts_of(said: Utterance, world: World) -> Sequence[Part]:
    """Most replies are one plain answer, and list no part."""
    if said.parts:
        return said.parts
    inside = parse_reply(said.source, world).reasoning if said.reasoning else ""
    return [Answer(said.source, reasoning=said.reasoning.removesuffix(inside).strip())]


def with_parts(said: Utterance, parts: Sequence[Part], world: World) -> Utterance:
    """The reply that these parts make, in the place of another."""
    composed = compose(parts, read_story(parts, world))
    is_plain = len(parts) == 1 and isinstance(parts[0], Answer) and not parts[0].in_reasoning
    speaker = named_speaker(composed.effects)
    if speaker is None and named_speaker(said.effects) is None:  # the host has named it, if anyone
        speaker = said.speaker
    return attrs.evolve(
        said,
        **composed._replace(text=without_heading(composed.text, speaker))._asdict(),
        speaker=speaker,
        parts=() if is_plain else tuple(parts),
    )


def with_writes(said: Utterance, parts: Sequence[Part], world: World) -> Utterance:
    """The same for parts that differ only in their writes, so a text that was edited stays."""
    return attrs.evolve(with_parts(said, parts, world), text=said.text)


def story_to_continue(said: Utterance, world: World) -> Reply:
    story = read_story(parts_of(said, world), world)
    if said.text != without_heading(story.text, said.speaker):
        raise ValueError("a reply whose text has been replaced cannot be continued")
    return story


def continued(said: Utterance, more: Reply, sent_apart: str, world: World) -> Utterance:
    old = story_to_continue(said, world)
    parts = [*parts_of(said, world), Joiner(old, world, said.speaker).join(more, sent_apart)]
    return with_parts(said, Revision(old, read_story(parts, world)).carry(parts), world)


def rewritten(said: Utterance, new: Reply, world: World) -> Utterance:
    parts = edited(parts_of(said, world), new.source, new.in_reasoning, world)
    return with_parts(said, parts, world)


def read_writes(text: str, world: World) -> Reply:
    """Read writes that came apart from a reply: directives, or else a tool call's arguments.

    The arguments may follow some prose, as in `Here: {"stateChanges": […]}`.
    """
    reply = parse_reply(text, world)
    if reply.effects:
        return reply
    if TERMINALS.OBJECT_START.match(reply.text):
        return parse_tool_call(reply.text, world)
    if found := _JSON_START.search(reply.text):
        arguments = reply.text[found.start() :]
        if any(key in arguments for key in _KEYS_OF_WRITES):
            return parse_tool_call(arguments, world)
    return reply


def attachment_of(writes: Reply | Iterable[Effect]) -> Attachment:
    """Attached writes are in no source, so a fault quotes the text that it is about."""
    if not isinstance(writes, Reply):
        return Attachment(tuple(map(unplaced, writes)))
    faults = []
    for fault in writes.diagnostics:
        segments = (each.span for each in writes.segments)
        at = fault.span.start if fault.span else 0
        whole = next((span for span in segments if at < span.end), None)
        quote = excerpt(writes.source[whole.start : whole.end].strip() if whole else "")
        message = phrase("in the attached `{quote}`: {cause}", quote=quote, cause=fault.message)
        faults.append(attrs.evolve(fault, message=message, span=None, fix=None, related=()))
    return Attachment(tuple(map(unplaced, writes.effects)), tuple(faults), writes.source)


def attached(said: Utterance, attachment: Attachment, world: World) -> Utterance:
    return with_writes(said, [*parts_of(said, world), attachment], world)
