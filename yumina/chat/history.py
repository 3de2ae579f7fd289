"""The messages of a chat, as templates and prompts see them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from zlib import crc32

from yumina.chat.parts import read_story
from yumina.chat.replies import parts_of
from yumina.chat.speakers import headed, unforged, without_heading
from yumina.chat.turns import Recap, SentWindow, Summary, Turn
from yumina.injection.window import by_round
from yumina.prompt.guide import GuideOptions
from yumina.prompt.parts import PromptPart, defused
from yumina.prompt.styles import STYLES, as_object
from yumina.reply.blocks import run_rules
from yumina.reply.printer import spell_effects
from yumina.state.effects import Effect, named_by
from yumina.state.host_effects import SetFace, SetSpeaker
from yumina.template.context import Message
from yumina.world.entries import ApiRole
from yumina.world.settings import WriteStyle
from yumina.world.visibility import View
from yumina.world.world import World

_API_ROLES: dict[str, ApiRole] = {"user": "user", "character": "assistant", "system": "system"}


class History:
    """The turns that are messages. `windows` and `summaries` have the latest last."""

    def __init__(self, world: World, summary: Summary | None = None) -> None:
        self.turns: list[Turn] = []
        self.messages: list[Message] = []
        """The same turns, as templates see them."""
        self.windows: list[SentWindow] = []
        self.summaries = [summary] if summary else []
        self._world = world
        self._digests = [0]
        """A checksum of the first n messages, for each n that has been needed."""
        self._withdrawn = 0
        self._with_speakers: list[int] = []
        self._parts: list[PromptPart] = []
        self._parts_start, self._parts_key = 0, object()

    def add(self, turn: Turn) -> None:
        if turn.role == "host":
            self._withdrawn += turn.is_withdrawn_summary
        elif not turn.hidden:
            if turn.speaker:
                self._with_speakers.append(len(self.turns))
            self.turns.append(turn)
            self.messages.append(Message(turn.role, turn.text, turn.at))
        if turn.window:
            self.windows.append(turn.window)
        if turn.summary:
            self.summaries.append(turn.summary)

    def drop(self, turn: Turn) -> None:
        """Take back the last turn that was added."""
        if self.turns and self.turns[-1] is turn:
            self.turns.pop()
            self.messages.pop()
            del self._digests[len(self.turns) + 1 :]
            del self._parts[max(len(self.turns) - self._parts_start, 0) :]
            if turn.speaker:
                self._with_speakers.pop()
        self._withdrawn -= turn.is_withdrawn_summary
        if turn.window:
            self.windows.pop()
        if turn.summary:
            self.summaries.pop()

    def index_of(self, number: int) -> int:
        """The first message whose turn has this number or a later one."""
        return bisect_left(self.turns, number, key=lambda turn: turn.step.number)

    def _digest(self, count: int) -> int:
        for turn in self.turns[len(self._digests) - 1 : count]:
            said = f"{turn.role}:{headed(turn.text, turn.speaker)}\0"
            self._digests.append(crc32(said.encode(errors="surrogatepass"), self._digests[-1]))
        return self._digests[count]

    def digest_through(self, number: int) -> int:
        return self._digest(self.index_of(number + 1))

    def number_with(self, digest: int) -> int | None:
        """The turn that ends the messages with this checksum, if the chat starts with them."""
        self._digest(len(self.turns))
        if digest not in self._digests:
            return None
        count = self._digests.index(digest)
        return self.turns[count - 1].number if count else 0

    @property
    def unsummarized(self) -> int:
        """The first message that no summary stands for."""
        return self.index_of(self.summaries[-1].through + 1) if self.summaries else 0

    def _last_reply(self) -> int:
        index = len(self.turns) - 1
        while index >= 0 and self.turns[index].role != "character":
            index -= 1
        return index

    @property
    def unanswered(self) -> int:
        """The first of the messages that no prompt can do without."""
        return max(min(self._last_reply() + 1, len(self.turns) - 1), 0)

    def needed(self, count: int, rounds: int) -> list[Message]:
        """At least the last `count` messages and `rounds` rounds, and the last reply."""
        start, newest = self._start_of(count, rounds), self._last_reply()
        # `{{lastCharMessage}}` needs that reply, however old it is.
        return self.messages[newest : min(newest + 1, start)] + self.messages[start:]

    def _start_of(self, count: int, rounds: int) -> int:
        in_rounds = len(list(by_round(self.turns, rounds)))
        return max(len(self.turns) - max(count, in_rounds), 0)

    def first_read(self, count: int, rounds: int) -> int:
        """The number of the first turn that another reply, or the next, or a summary would need."""
        firsts = [window.first for window in self.windows[-2:]] or [1]
        needed = self._start_of(count, rounds), self._last_reply()
        firsts += [self.turns[index].number for index in needed if 0 <= index < len(self.turns)]
        if self.summaries or self._withdrawn:
            firsts.append(self.summaries[-1].through + 1 if self.summaries else 1)
        return min(firsts)

    def parts(
        self, start: int, view: View, lesson: GuideOptions, names_speaker: bool
    ) -> list[PromptPart]:
        """The messages from `start` on, for a prompt that perhaps `names_speaker` itself."""
        has_speakers = names_speaker or bool(
            self._with_speakers and self._with_speakers[-1] >= start
        )
        key = view.hidden_variables, has_speakers, lesson
        if key != self._parts_key or not 0 <= start - self._parts_start <= len(self._parts):
            self._parts_key, self._parts = key, []
        else:
            del self._parts[: start - self._parts_start]
        self._parts_start = start
        for turn in self.turns[start + len(self._parts) :]:
            if turn.role == "character":
                text = self._restate_reply(turn, view, lesson, has_speakers)
            else:
                text = _spoken(turn, turn.text, has_speakers and turn.role != "system")
            self._parts.append(PromptPart("history", _API_ROLES[turn.role], defused(text)))
        return self._parts.copy()

    def _restate_reply(
        self, turn: Turn, view: View, lesson: GuideOptions, has_speakers: bool
    ) -> str:
        """A reply is shown as the guide asks for one: a model follows its past replies."""
        table, style = self._world.reply_table, lesson.style
        opening = _opening_of(turn) if lesson.speakers else []
        if style == "object":
            text = turn.text if opening else _spoken(turn, turn.text, has_speakers)
            return as_object(
                text, [*opening, *self._shown(turn, view, self._own_writes(turn))], table
            )
        text, effects = turn.text if turn.text.strip() else "", None
        if table.may_keep_text:
            text, effects = self._with_own_syntax(turn, view) or (text, None)
        writes = self.writes_of(turn, view, style, effects) if STYLES[style].is_inline else ""
        heading = " ".join(spell_effects(opening, table, skips_unspellable=True)) if opening else ""
        text = text if heading else _spoken(turn, text, has_speakers and not lesson.speakers)
        return "\n".join(filter(None, (heading, text, writes)))

    def _with_own_syntax(self, turn: Turn, view: View) -> tuple[str, list[Effect]] | None:
        """A reply with the pieces that keep text as it wrote them, and its other writes."""
        reply = read_story(parts_of(turn, self._world), self._world)
        kept = {each.span.start for each in reply.segments if each.kind == "kept"}
        if not kept or turn.text != without_heading(reply.text, turn.speaker):
            return None
        if not all(
            self._may_show(turn, view, *named_by(e)) for e in turn.effects if e.start in kept
        ):
            return None
        others = [effect for effect in self._own_writes(turn) if effect.start not in kept]
        story, names = reply.text_as_written(), self._world.schema.names
        story = run_rules(story, story, names.staging.reply_rules, names).text
        return without_heading(story, turn.speaker), others

    def _may_show(
        self, turn: Turn, view: View, variables: Iterable[str], tracks: Iterable[str]
    ) -> bool:
        """A name may have gone inactive, or been hidden or dropped, since the turn was played."""
        # A greeting's writes are the author's, so they would tell the model values.
        hides_values = turn.step.number == 1 and self._world.settings.variables_to_ai == "none"
        shown = () if hides_values else view.variables
        are_shown = all(map(shown.__contains__, variables))
        return are_shown and (not self._world.tracks or all(id in view.tracks for id in tracks))

    def _shown(self, turn: Turn, view: View, effects: Iterable[Effect]) -> list[Effect]:
        return [effect for effect in effects if self._may_show(turn, view, *named_by(effect))]

    def _own_writes(self, turn: Turn) -> list[Effect]:
        """What a reply did, less its opening tags and what reply rules made of its story.

        A model that saw those writes spelt out would write them beside the block, and so twice.
        """
        writes = [each for each in turn.applied if not isinstance(each, SetSpeaker | SetFace)]
        if not (writes and self._world.schema.staging.reply_rules):
            return writes
        blocks = read_story(parts_of(turn, self._world), self._world).blocks
        return [effect for effect in writes if effect.span not in blocks]

    def writes_of(
        self, turn: Turn, view: View, style: WriteStyle, effects: Sequence[Effect] | None = None
    ) -> str:
        """The spelling of some of a reply's `effects`, by default all of its own writes."""
        if effects is None and style == "brackets":
            recap = self.recap(turn)
            if self._may_show(turn, view, recap.variables, recap.tracks):
                return recap.text
        shown = self._shown(turn, view, self._own_writes(turn) if effects is None else effects)
        return STYLES[style].spell(shown, self._world.reply_table) if shown else ""

    def recap(self, turn: Turn) -> Recap:
        if turn.stored_recap is None:
            writes = self._own_writes(turn)
            named = [named_by(effect) for effect in writes]
            variables = list({id: None for ids, _ in named for id in ids})
            tracks = list({id: None for _, ids in named for id in ids})
            text = STYLES["brackets"].spell(writes, self._world.reply_table)
            vars(turn)["stored_recap"] = Recap(text, variables, tracks)
        assert turn.stored_recap is not None
        return turn.stored_recap


def _spoken(turn: Turn, text: str, has_speakers: bool) -> str:
    """A text under its speaker's name. Among speakers, none of its lines can pass for another's."""
    text = text if text.strip() else ""
    return headed(unforged(text, turn.speaker is not None) if has_speakers else text, turn.speaker)


def _opening_of(turn: Turn) -> list[Effect]:
    faces = [effect for effect in turn.effects if isinstance(effect, SetFace)]
    return [SetSpeaker(turn.speaker), *faces[-1:]] if turn.speaker else []
