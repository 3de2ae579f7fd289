"""Making a chat's prompts: what each purpose needs, and where the history starts."""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import attrs

from yumina.chat.play import Play
from yumina.chat.timeline import Timeline
from yumina.chat.turns import Turn, Window
from yumina.prompt.budget import Budget, Count, Fitting, Sizes
from yumina.prompt.frame import build_frame
from yumina.prompt.layouts import LAYOUTS, Layout
from yumina.prompt.lore import estimate_tokens
from yumina.prompt.parts import Changing, PromptPart, defused
from yumina.syntax import limits
from yumina.syntax.diagnostics import Report, YuminaError
from yumina.syntax.messages import phrase, translate
from yumina.world.events import Verdict
from yumina.world.visibility import View
from yumina.world.world import World

Purpose = Literal["reply", "alternative", "continuation", "repair"]

_REASONING_TOKENS = "<think></think>"


@attrs.frozen
class Order:
    """The arguments of `Chat.prompt`."""

    last: int | None
    report: Report
    layout: Layout
    budget: int | None
    count: Count | None
    purpose: Purpose


class Prompter:
    def __init__(self) -> None:
        self._sizes: Sizes | None = None
        self._last_order: Order | None = None

    def parts(self, play: Play, timeline: Timeline, order: Order) -> list[PromptPart]:
        if order.layout not in LAYOUTS:
            raise ValueError(f"a layout is one of {tuple(LAYOUTS)}, not {order.layout!r}")
        if order.last is not None and order.last < 0:
            raise ValueError("last cannot be negative")
        if order.purpose == "reply":
            return self._build(play, timeline, order, [])
        reply = timeline.last_reply()
        requests = _requests(play, reply, order.purpose)
        if order.purpose == "repair":
            return self._build(play, timeline, order, requests)
        with timeline.before(reply):
            return self._build(play, timeline, order, requests)

    def _build(
        self, play: Play, timeline: Timeline, order: Order, requests: Sequence[PromptPart]
    ) -> list[PromptPart]:
        fitting, skipped = self._fitting(play, timeline, order, requests)
        parts, self._last_order = fitting.parts(order.report), order
        sent = timeline.history.turns[skipped + fitting.start :]
        first = sent[0].number if sent else timeline.last.number + 1
        timeline.history.offered = Window(first, order.budget, order.last)
        return parts

    def verdicts(self, play: Play, timeline: Timeline) -> list[Verdict]:
        """Why each entry is in the next prompt, if that is asked for as the last one was."""
        order = self._last_order or Order(None, print, "alternating", None, None, "reply")
        order = attrs.evolve(order, report=lambda fault: None, purpose="reply")
        fitting, _ = self._fitting(play, timeline, order, ())
        with suppress(YuminaError):  # it has shed them all
            fitting.parts(order.report)
        return fitting.frame.selection.verdicts(fitting.shed_entries)

    def _fitting(
        self, play: Play, timeline: Timeline, order: Order, requests: Sequence[PromptPart]
    ) -> tuple[Fitting, int]:
        """It comes with the number of messages that come before its history."""
        world, history, size = play.world, timeline.history, len(timeline.history.turns)
        start = history.unsummarized
        if history.windows and history.windows[-1][1:] == (order.budget, order.last):
            start = max(start, history.index_of(history.windows[-1].first))
        start = min(start, history.unanswered)
        start = start if order.last is None else max(start, size - order.last)
        context = play.context(size - start)
        view = world.view(context.state)
        changing = timeline.changed_since(history.turns[start]) if start < size else Changing()
        frame = build_frame(world, context, view, changing, play.library, order.report)
        if order.purpose == "repair":  # the rest asks for a story, and gets one
            in_history = [part for part in frame.at_depths if (part.depth or 0) > 0]
            matched = {n: part for n, part in frame.matched.items() if (part.depth or 0) > 0}
            frame = attrs.evolve(frame, at_depths=in_history, tail=[], matched=matched)
        summary = [_summary(world, each.text) for each in history.summaries[-1:]]
        frame = attrs.evolve(frame, head=[*frame.head, *summary], tail=[*frame.tail, *requests])
        self._sizes = Sizes(order.count or estimate_tokens, self._sizes)
        budget = Budget(
            (world.settings.max_context or math.inf) if order.budget is None else order.budget,
            int(min(_history_limit(world, view), limits.HISTORY_LIMIT)) or sys.maxsize,
            self._sizes,
            lambda parts: LAYOUTS[order.layout](parts, world.locale),
        )
        needed = max(history.unanswered - start, 0)
        return Fitting(frame, history.parts(start, view), needed, budget), start


def _history_limit(world: World, view: View) -> float:
    """The narrator who speaks may have a limit of its own."""
    station = view.voice.station if view.voice else None
    own = station.history_limit if station else 0
    return own if own > 0 else world.settings.history_limit


def _summary(world: World, text: str) -> PromptPart:
    heading = translate(phrase("The story so far:"), world.locale)
    return PromptPart("summary", "system", f"{heading}\n{defused(text)}")


def _requests(play: Play, reply: Turn, purpose: Purpose) -> list[PromptPart]:
    if purpose == "alternative":
        return []
    if purpose == "continuation":
        if not reply.source.strip():
            raise ValueError("the last reply is empty, so ask for an alternative")
        request = phrase("(Your reply was cut off. Go on from its last character. Repeat nothing.)")
        return [
            PromptPart("request", "assistant", defused(reply.source.rstrip(), _REASONING_TOKENS)),
            PromptPart("request", "user", translate(request, play.world.locale)),
        ]
    if purpose != "repair":
        raise ValueError(f"a purpose is reply, alternative, continuation or repair: {purpose!r}")
    if (text := play.repair_request()) is None:
        raise ValueError("the last reply needs no repair")
    return [PromptPart("request", "user", text)]
