"""Making the prompts of `Chat.prompt`: what each purpose needs, and where the history starts.

The text around the history comes from `prompt/frame.py`, and `prompt/budget.py` fits the whole.
"""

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
from yumina.prompt.layouts import LAYOUTS, Layout, MessageBuilder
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

_PURPOSES = get_args(Purpose)
_THINK_TAG = "<think>"
_REASONING_TOKENS = "<think></think>"


class PromptSource(Protocol):
    """The part of `Chat` that a prompt reads. A protocol, since `Chat` imports this module."""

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


class Prompter:
    """Makes the prompts of one chat, and tells its timeline what each one held."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._rounds: Rounds | None = None
        self._last_options: PromptOptions | None = None

    def fit(self, chat: PromptSource, timeline: Timeline, options: PromptOptions) -> PromptFitter:
        """Build the prompt for `options.purpose`, and return it fitted to its budget.

        Where its history began is noted in `timeline.pending`, for the reply to record.
        """
        if options.purpose == "extract":
            return self._for_extraction(chat, timeline, options)
        asked_after = timeline.pending.asked_after
        if options.purpose == "reply":
            fitter, window = self._fitted(chat, timeline, options)
            asked_after = timeline.last.number
        else:
            reply = timeline.last_reply()
            options = attrs.evolve(options, speaker=options.speaker or reply.speaker)
            if options.purpose == "repair":
                fitter, window = self._fitted(chat, timeline, options, _repair_request(chat))
            elif options.purpose == "continuation":
                requests = _continuation_requests(reply, self._world)
                with timeline.before(reply):
                    fitter, window = self._fitted(chat, timeline, options, requests)
            else:
                with timeline.before(reply):
                    fitter, window = self._fitted(chat, timeline, options)
                asked_after = reply.number - 1
        timeline.pending = timeline.pending._replace(window=window, asked_after=asked_after)
        self._last_options = options
        return fitter

    def _for_extraction(
        self, chat: PromptSource, timeline: Timeline, options: PromptOptions
    ) -> PromptFitter:
        """The prompt that asks a second model which writes the last reply implies.

        It has the guide, the state before that reply, worked examples, and the reply itself with
        the messages that it answered.
        """
        world, reply = self._world, timeline.last_reply()
        style: WriteStyle = options.writes or "brackets"
        if style in ("status", "none"):
            raise ValueError(f"no writes can be extracted in the style {style!r}")
        if style == "object":
            style = "tool"  # the answer has no story
        with timeline.before(reply):
            history = timeline.history
            view = world.view(timeline.state)
            unanswered = history.turns[history.unanswered :]
            answered = [turn for turn in unanswered if turn.role != "character"]
            guide = GuideOptions(style, is_for_extraction=True)
            context = chat.context(0, abridges=True)
            frame = build_frame(world, context, view, RecentChanges(), None, options.report, guide)
            recorded = history.writes_of(reply, view, style)
        # The state joins the guide. Just before the request, a small model would echo it.
        head = [
            PromptPart("guide", "system", part.content)
            for part in (*frame.head, *frame.tail)
            if part.label in ("guide", "state")
        ]
        request = extraction_request(answered, reply, recorded, world.locale)
        frame = frame._replace(head=head, at_depths=[], tail=[], matched={})
        messages = [*worked_examples(world, view, style), request]
        fitter = PromptFitter(
            frame, messages, 1, self._budget(options, view), self._new_rounds(options)
        )
        fitter.fit(options.report)
        return fitter

    def verdicts(self, chat: PromptSource, timeline: Timeline) -> list[Verdict]:
        """Why each entry is in the next prompt, if that is asked for as the last one was."""
        options = self._last_options or PromptOptions(None, _ignore)
        options = attrs.evolve(options, report=_ignore, purpose="reply")
        fitter, _ = self._new_fitter(chat, timeline, options, ())
        with suppress(YuminaError):  # over budget even so, and every matched entry has been shed
            fitter.fit(options.report)
        return fitter.frame.selection.verdicts(fitter.shed_entries)

    def _fitted(
        self,
        chat: PromptSource,
        timeline: Timeline,
        options: PromptOptions,
        requests: Sequence[PromptPart] = (),
    ) -> tuple[PromptFitter, SentWindow]:
        """The fitted prompt and its window. `requests` go at its end."""
        fitter, skipped = self._new_fitter(chat, timeline, options, requests)
        fitter.fit(options.report)
        turns = timeline.history.turns
        start = skipped + fitter.start
        first = turns[start].number if start < len(turns) else timeline.last.number + 1
        return fitter, SentWindow(first, options.budget, options.last)

    def _new_fitter(
        self,
        chat: PromptSource,
        timeline: Timeline,
        options: PromptOptions,
        requests: Sequence[PromptPart],
    ) -> tuple[PromptFitter, int]:
        """A fitter that has not run yet, and the index of the first message that it was given."""
        world, history = self._world, timeline.history
        size = len(history.turns)
        start = history.unsummarized
        if history.windows:
            # Begin where the last reply's prompt did, so that the provider's cache is hit.
            window = history.windows[-1]
            if window.budget == options.budget and window.last == options.last:
                start = max(start, history.index_of(window.first))
        start = min(start, history.unanswered)
        if options.last is not None:
            start = max(start, size - options.last)

        view = world.view(timeline.state)
        char = options.speaker or world.char_in(view)
        context = chat.context(size - start, char=char, abridges=True)
        if options.speaker and not requests:
            requests = [_speaker_request(options.speaker, world)]
        changing = timeline.changed_since(history.turns[start]) if start < size else RecentChanges()
        guide = GuideOptions(options.writes or world.settings.writes, world.speakers_in(view))
        if guide.style == "status" and world.status_tag is None:
            raise ValueError(
                "the style 'status' needs a reply rule with a tag and the route `fields`"
            )
        frame = build_frame(world, context, view, changing, chat.library, options.report, guide)
        if options.purpose == "repair":
            frame = _without_tail(frame)
        summary = [_summary(each.text, world) for each in history.summaries[-1:]]
        frame = frame._replace(head=[*frame.head, *summary], tail=[*frame.tail, *requests])

        messages = history.parts(start, view, guide, names_speaker=options.speaker is not None)
        needed = max(history.unanswered - start, 0)
        budget = self._budget(options, view)
        return PromptFitter(frame, messages, needed, budget, self._rounds_for(options)), start

    def _budget(self, options: PromptOptions, view: View) -> Budget:
        """The limits on tokens and on messages. In a world's settings, 0 means no limit."""
        tokens = options.budget
        if tokens is None:
            tokens = self._world.settings.max_context or math.inf
        messages = int(min(_history_limit(self._world, view), limits.HISTORY_LIMIT))
        return Budget(tokens, messages or sys.maxsize)

    def _new_rounds(self, options: PromptOptions) -> Rounds:
        lay_out = MessageBuilder(options.layout, self._world.locale)
        memo = self._world.schema.memo
        count = estimate_tokens if options.count is None else HostCount(options.count, memo)
        return Rounds(lay_out, count)

    def _rounds_for(self, options: PromptOptions) -> Rounds:
        """The cache of laid-out history, which lasts while the layout and the count do."""
        kept, new = self._rounds, self._new_rounds(options)
        if kept is None or (kept.lay_out, kept.count) != (new.lay_out, new.count):
            kept = self._rounds = new
        return kept


def _ignore(fault: object) -> None:
    pass


def _history_limit(world: World, view: View) -> float:
    """The most messages to send: the limit of the narrator who speaks, or else the world's."""
    station = view.voice.station if view.voice else None
    own = station.history_limit if station else 0
    return own if own > 0 else world.settings.history_limit


def _without_tail(frame: Frame) -> Frame:
    """A frame without the text after the history, which asks for story and would spoil a repair."""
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
        story = f"{_THINK_TAG}{reply.reasoning}"
    elif not story:
        raise ValueError("the last reply is empty, so ask for an alternative")
    elif starts_in_reasoning(parts):
        story = f"{_THINK_TAG}{story}"
    request = phrase("(Your reply was cut off. Go on from its last character. Repeat nothing.)")
    return [
        PromptPart("request", "assistant", defused(story, _REASONING_TOKENS)),
        PromptPart("request", "user", translate(request, world.locale)),
    ]
