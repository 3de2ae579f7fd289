"""What must hold for any reply, however it is parsed."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import attrs

from yumina.language.language import Language
from yumina.reply.cursor import with_line_feeds
from yumina.reply.grammars import RESIDUE
from yumina.reply.parse import Reply, lower_reply, parse_reply, parse_reply_tree, print_effects
from yumina.reply.stream import ReplyStream
from yumina.state.effects import Effect, Write
from yumina.state.host_effects import SetFace, SetSpeaker
from yumina.state.state import State
from yumina.syntax import codes
from yumina.testing.generator import ReplyCase
from yumina.testing.promises import check_diagnostics, expect
from yumina.testing.state_invariants import check_apply
from yumina.world.world import World

_MAY_GO_WITH_A_PIECE = re.compile(r"[\s*`~•>-]")
_OPENERS, _CLOSERS = (f"{ends} \t\r\n*`~_-" for ends in ("(（[【<!", ")）]】>,，;；、|｜"))
_PAIR_END = re.compile(r"<!--\s*|\s*-->|[^\s*]")
_FENCE_INFO_OR_NUMBER = re.compile(
    rf"(?:```|~~~)[ \t]*[\w+#.-]+|(?m:^[ \t>]*|\A[{re.escape(_CLOSERS)}]*)[0-9]{{1,2}}[.)、]"
)


def _exact(effects: Iterable[Effect]) -> list[tuple[object, ...]]:
    """Effects with all that equality leaves out: spans, spellings, and `true` against 1."""
    return [(each, each.span, getattr(each, "written", None), repr(each)) for each in effects]


def check_reply(
    reply: str | ReplyCase,
    world: World | None = None,
    chunks: Sequence[str] | None = None,
    *,
    in_reasoning: bool = False,
    language: Language | None = None,
) -> Reply:
    """Parse a reply every way there is, and apply it. A `ReplyCase` must give its known answer."""
    source, world = (reply, world) if isinstance(reply, str) else (reply.source, reply.world)
    options: dict[str, Any] = {"world": world, "in_reasoning": in_reasoning, "language": language}
    parsed = parse_reply(source, **options)
    check_diagnostics(parsed.diagnostics, source)
    if isinstance(reply, ReplyCase):
        expect("the story", parsed.text, reply.story)
        expect("the reasoning", parsed.reasoning, reply.reasoning)
        expect("the effects", parsed.effects, reply.effects)
        faults = {found.code for found in parsed.diagnostics if found.severity != "note"}
        expect("the faults", faults, reply.codes)
    _check_segments(parsed)
    slow = parse_reply(source, fast=False, **options)
    exact = _exact(parsed.effects)
    expect("the fast route reads as LALR does", (parsed, exact), (slow, _exact(slow.effects)))
    lowered = lower_reply(parse_reply_tree(source, **options), world, language=language)
    expect("lowering the tree gives the same effects", _exact(lowered.effects), exact)
    expect("lowering the tree gives the same faults", lowered.diagnostics, parsed.diagnostics)
    for pieces in [list(source), [source]] if chunks is None else [chunks]:
        _check_stream(parsed, pieces, ReplyStream(**options))
    roots = {each.path[0] for each in parsed.effects if isinstance(each, Write)}
    # A tag that opens a reply cannot be printed just anywhere.
    has_opening = any(isinstance(each, SetSpeaker | SetFace) for each in parsed.effects[1:])
    if world is not None and roots <= world.variables.keys() and not has_opening:
        with suppress(ValueError):  # a shape can say what no directive can
            printed = print_effects(parsed.effects, language or world)
            again = parse_reply(
                printed, world, language=_without_passes(language or world.language)
            )
            expect(f"printed effects parse back from {printed!r}", again.effects, parsed.effects)
    check_apply(world.initial_state() if world else State(), parsed.effects)
    json.dumps(parsed.to_dict(), allow_nan=False, default=repr)
    return parsed


@lru_cache(maxsize=16)
def _without_passes(language: Language) -> Language:
    """Effects have been through the passes, and a second time could change them again."""
    return attrs.evolve(language, passes=())


def _check_segments(reply: Reply) -> None:
    source, segments = with_line_feeds(reply.source), reply.segments
    edges = [0, *(edge for segment in segments for edge in segment.span.to_list()), len(source)]
    expect("segments tile the source", edges[::2], edges[1::2])
    story = [source[s.span.start : s.span.end] for s in segments if s.kind == "story"]
    shown = _MAY_GO_WITH_A_PIECE.sub("", reply.text)
    at_most = iter(_MAY_GO_WITH_A_PIECE.sub("", "".join(story)))
    if not any(segment.kind in ("kept", "escape") for segment in segments):
        expect("the text holds nothing but story", all(each in at_most for each in shown))
    remaining = iter(shown)
    parts = [_FENCE_INFO_OR_NUMBER.sub("", part) for part in story]
    if len(story) < len(segments):
        parts = [RESIDUE.LABEL.sub("", "".join(map(_without_pair_ends, parts)))]
    at_least = _MAY_GO_WITH_A_PIECE.sub("", "".join(parts))
    is_whole = all(character in remaining for character in at_least)
    expect("no story is lost, unless a reply rule hides it", is_whole or bool(reply.blocks))
    own = [effect for effect in reply.effects if effect.span not in reply.blocks]
    starts = [effect.start or 0 for effect in own]
    expect("effects come in text order", starts, sorted(starts))
    acting = [s.span for s in segments if s.kind in ("directive", "patch", "shape", "kept")]
    for span in (effect.span for effect in own[:50]):
        is_inside = any(span and s.start <= span.start < span.end <= s.end for s in acting)
        expect("an effect lies in a removed piece", is_inside)


def _without_pair_ends(part: str) -> str:
    """Stars and line breaks stay, since a label is known by them."""
    rest = part.lstrip(_CLOSERS)
    inner = rest.rstrip(_OPENERS)
    before, after = part.removesuffix(rest), rest.removeprefix(inner)
    return _PAIR_END.sub("", before) + inner + _PAIR_END.sub("", after)


def _check_stream(whole: Reply, chunks: Sequence[str], stream: ReplyStream) -> None:
    texts: dict[str, list[str]] = {"text": [], "reasoning": []}
    effects: list[Effect] = []
    for event in [event for chunk in chunks for event in stream.feed(chunk)] + stream.close():
        if event.kind == "restart":
            faults = [found.code for found in whole.diagnostics]
            expect("only a stray closer restarts", codes.UNOPENED_REASONING in faults)
            texts, effects = {"text": [], "reasoning": []}, []
        elif event.kind == "effect":
            effects.append(event.effect)
        else:
            texts[event.kind].append(event.text)
    expect("text events join to the text", "".join(texts["text"]), whole.text)
    expect("reasoning events join to the reasoning", "".join(texts["reasoning"]), whole.reasoning)
    expect("effect events are the effects", _exact(effects), _exact(whole.effects))
    expect("a stream gives the same reply", stream.reply, whole)
