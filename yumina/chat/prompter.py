"""Making a chat's prompts: what each purpose needs, and where the history starts."""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any, Literal, Protocol, get_args

import attrs

from yumina.chat.extraction import extraction_request, worked_examples
from yumina.chat.parts import starts_in_reasoning, story_of
from yumina.chat.replies import parts_of
from yumina.chat.speakers import checked_speaker
from yumina.chat.timeline import Timeline
from yumina.chat.turns import SentWindow, Turn
from yumina.injection.library import InjectionLibrary
from yumina.prompt.budget import Budget, PromptFitter
from yumina.prompt.frame import build_frame
from yumina.prompt.guide import GuideOptions
from yumina.prompt.layouts import LAYOUTS, LayOut, Layout
from yumina.prompt.parts import Frame, PromptPart, RecentChanges, defused
from yumina.prompt.rounds import Rounds
from yumina.prompt.sizes import Count, HostCount, estimate_tokens
from yumina.prompt.styles import STYLES
from yumina.syntax import limits
from yumina.syntax.arguments import expect
from yumina.syntax.diagnostics import Report, YuminaError
from yumina.syntax.messages import phrase, translate
from yumina.template.context import Context
from yumina.world.events import Verdict
from yumina.world.settings import WriteStyle
from yumina.world.visibility import View
from yumina.world.world import World

Purpose = Literal["reply", "alternative", "continuation", "repair", "extract"]

_OPENER = "<think>"
_REASONING_TOKENS = "<think></think>"


class PromptSource(Protocol):
    """What a prompt reads of its chat."""

    library: InjectionLibrary | None

    def context(self, last: int | None = None, **fields: Any) -> Context: ...

    def repair_request(self) -> str | None: ...


@attrs.frozen
class PromptOptions:
    """The arguments of `Chat.prompt`."""

    last: int | None
    report: Report
    layout: Layout = "alternating"
    budget: float | None = None
    count: Count | None = None
    purpose: Purpose = "reply"
    speaker: str | None = attrs.field(default=None, converter=checked_speaker)
    writes: WriteStyle | None = None

    def __attrs_post_init__(self) -> None:
        expect("budget", self.budget, int, float, NoneType)
        expect("last", self.last, int, NoneType)
        if self.layout not in LAYOUTS:
            raise ValueError(f"a layout is one of {tuple(LAYOUTS)}, not {self.layout!r}")
        if self.last is not None and self.last < 0:
            raise ValueError("last cannot be negative")
        if self.purpose not in _PURPOSES:
            raise ValueError(f"a purpose is one of {_PURPOSES}, not {self.purpose!r}")
        if self.writes is not None and self.writes not in STYLES:
            raise ValueError(f"writes is one of {tuple(STYLES)}, not {self.writes!r}")


_PURPOSES = get_args(Purpose)


class Prompter:
    """Makes the prompts of one chat, and tells its timeline what each one held."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._rounds: Rounds | None = None
        self._last_order: PromptOptions | None = None

    def fit(self, chat: PromptSource, timeline: Timeline, order: PromptOptions) -> PromptFitter:
        """The prompt, fitted to its budget."""
        if order.purpose == "extract":
            return self._for_extraction(chat, timeline, order)
        asked_after = timeline.pending.asked_after
        if order.purpose == "reply":
            fitting, window = self._fitted(chat, timeline, order)
            asked_after = timeline.last.number
        else:
            reply = timeline.last_reply()
            order = attrs.evolve(order, speaker=order.speaker or reply.speaker)
            if order.purpose == "repair":
                fitting, window = self._fitted(chat, timeline, order, _repair_request(chat))
            elif order.purpose == "continuation":
                requests = _continuation_requests(reply, self._world)
                with timeline.before(reply):
                    fitting, window = self._fitted(chat, timeline, order, requests)
            else:
                with timeline.before(reply):
                    fitting, window = self._fitted(chat, timeline, order)
                asked_after = reply.number - 1
        timeline.pending = timeline.pending._replace(window=window, asked_after=asked_after)
        self._last_order = order
        return fitting

    def _for_extraction(
        self, chat: PromptSource, timeline: Timeline, order: PromptOptions
    ) -> PromptFitter:
        """The guide, the state before the last reply, and that reply with what it answered."""
        world, reply = self._world, timeline.last_reply()
        style: WriteStyle = order.writes or "brackets"
        if style in ("status", "none"):
            raise ValueError(f"no writes can be extracted in the style {style!r}")
        style = "tool" if style == "object" else style  # the answer has no story
        with timeline.before(reply):
            before, view = timeline.history, world.view(timeline.state)
            said = [each for each in before.turns[before.unanswered :] if each.role != "character"]
            lesson, context = (
                GuideOptions(style, is_for_extraction=True),
                chat.context(0, abridges=True),
            )
            frame = build_frame(world, context, view, RecentChanges(), None, order.report, lesson)
            recorded = before.writes_of(reply, view, style)
        # The state joins the guide. Just before the request, a small model would echo it.
        head = [
            PromptPart("guide", "system", part.content)
            for part in (*frame.head, *frame.tail)
            if part.label in ("guide", "state")
        ]
        request = extraction_request(said, reply, recorded, world.locale)
        frame = frame._replace(head=head, at_depths=[], tail=[], matched={})
        history = [*worked_examples(world, view, style), request]
        fitting = PromptFitter(
            frame, history, 1, self._budget(order, view), self._new_rounds(order)
        )
        fitting.fit(order.report)
        return fitting

    def verdicts(self, chat: PromptSource, timeline: Timeline) -> list[Verdict]:
        """Why each entry is in the next prompt, if that is asked for as the last one was."""
        order = self._last_order or PromptOptions(None, _ignore)
        order = attrs.evolve(order, report=_ignore, purpose="reply")
        fitting, _ = self._fitting(chat, timeline, order, ())
        with suppress(YuminaError):  # it has shed them all
            fitting.fit(order.report)
        return fitting.frame.selection.verdicts(fitting.shed_entries)

    def _fitted(
        self,
        chat: PromptSource,
        timeline: Timeline,
        order: PromptOptions,
        requests: Sequence[PromptPart] = (),
    ) -> tuple[PromptFitter, SentWindow]:
        fitting, skipped = self._fitting(chat, timeline, order, requests)
        fitting.fit(order.report)
        turns, start = timeline.history.turns, skipped + fitting.start
        first = turns[start].number if start < len(turns) else timeline.last.number + 1
        return fitting, SentWindow(first, order.budget, order.last)

    def _fitting(
        self,
        chat: PromptSource,
        timeline: Timeline,
        order: PromptOptions,
        requests: Sequence[PromptPart],
    ) -> tuple[PromptFitter, int]:
        """It comes with the number of messages that come before its history."""
        world, history, size = self._world, timeline.history, len(timeline.history.turns)
        start = history.unsummarized
        if history.windows and history.windows[-1][1:] == (order.budget, order.last):
            start = max(start, history.index_of(history.windows[-1].first))
        start = min(start, history.unanswered)
        start = start if order.last is None else max(start, size - order.last)

        view = world.view(timeline.state)
        char = order.speaker or world.char_in(view)
        context = chat.context(size - start, char=char, abridges=True)
        if order.speaker and not requests:
            requests = [_speaker_request(order.speaker, world)]
        changing = timeline.changed_since(history.turns[start]) if start < size else RecentChanges()
        lesson = GuideOptions(order.writes or world.settings.writes, world.speakers_in(view))
        if lesson.style == "status" and world.status_tag is None:
            raise ValueError(
                "the style 'status' needs a reply rule with a tag and the route `fields`"
            )
        frame = build_frame(world, context, view, changing, chat.library, order.report, lesson)
        frame = _without_tail(frame) if order.purpose == "repair" else frame
        summary = [_summary(each.text, world) for each in history.summaries[-1:]]
        frame = frame._replace(head=[*frame.head, *summary], tail=[*frame.tail, *requests])

        messages = history.parts(start, view, lesson, names_speaker=order.speaker is not None)
        needed = max(history.unanswered - start, 0)
        return PromptFitter(
            frame, messages, needed, self._budget(order, view), self._rounds_for(order)
        ), start

    def _budget(self, order: PromptOptions, view: View) -> Budget:
        world = self._world
        return Budget(
            (world.settings.max_context or math.inf) if order.budget is None else order.budget,
            int(min(_history_limit(world, view), limits.HISTORY_LIMIT)) or sys.maxsize,
        )

    def _new_rounds(self, order: PromptOptions) -> Rounds:
        lay_out, memo = LayOut(order.layout, self._world.locale), self._world.schema.memo
        count = estimate_tokens if order.count is None else HostCount(order.count, memo)
        return Rounds(lay_out, count)

    def _rounds_for(self, order: PromptOptions) -> Rounds:
        """The chat's own rounds, which are kept while the layout and the count stay the same."""
        kept, new = self._rounds, self._new_rounds(order)
        if kept is None or (kept.lay_out, kept.count) != (new.lay_out, new.count):
            kept = self._rounds = new
        return kept


def _ignore(fault: object) -> None:
    pass


def _history_limit(world: World, view: View) -> float:
    """The narrator who speaks may have a limit of its own."""
    station = view.voice.station if view.voice else None
    own = station.history_limit if station else 0
    return own if own > 0 else world.settings.history_limit


def _without_tail(frame: Frame) -> Frame:
    """What follows the history asks for a story, so a request for a repair would get one."""
    in_history = [part for part in frame.at_depths if (part.depth or 0) > 0]
    matched = {n: part for n, part in frame.matched.items() if (part.depth or 0) > 0}
    return frame._replace(at_depths=in_history, tail=[], matched=matched)


def _summary(text: str, world: World) -> PromptPart:
    heading = translate(phrase("The story so far:"), world.locale)
    return PromptPart("summary", "system", f"{heading}\n{defused(text)}")


def _speaker_request(name: str, world: World) -> PromptPart:
    request = phrase("(Write the next reply as {name}.)", name=name)
    return PromptPart("request", "user", defused(translate(request, world.locale)))


def _repair_request(chat: PromptSource) -> list[PromptPart]:
    if (text := chat.repair_request()) is None:
        raise ValueError("the last reply needs no repair")
    return [PromptPart("request", "user", text)]


def _continuation_requests(reply: Turn, world: World) -> list[PromptPart]:
    """The story as far as it came, without its corrections, and the request to go on."""
    parts = parts_of(reply, world)
    story = story_of(parts).rstrip()
    if not story and reply.reasoning:  # it was cut off in reasoning that the API sent apart
        story = f"{_OPENER}{reply.reasoning}"
    elif not story:
        raise ValueError("the last reply is empty, so ask for an alternative")
    elif starts_in_reasoning(parts):
        story = f"{_OPENER}{story}"
    request = phrase("(Your reply was cut off. Go on from its last character. Repeat nothing.)")
    return [
        PromptPart("request", "assistant", defused(story, _REASONING_TOKENS)),
        PromptPart("request", "user", translate(request, world.locale)),
    ]
