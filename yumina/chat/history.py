"""`History`, the messages of a chat as templates and prompts see them.

The timeline adds and drops its turns here, and the prompter asks for them as parts of a prompt.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from zlib import crc32

from yumina.chat.parts import read_story
from yumina.chat.replies import parts_of
from yumina.chat.speakers import escape_headings, with_heading, without_heading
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
    """The turns that are visible messages, with the windows and summaries that go with them.

    An **index** counts these messages from 0. A **number** is that of a turn, among all the turns
    of the game. Every list has the latest last.
    """

    def __init__(self, world: World, summary: Summary | None = None) -> None:
        self.turns: list[Turn] = []
        self.messages: list[Message] = []
        """The same turns, as templates see them."""
        self.windows: list[SentWindow] = []
        self.summaries = [summary] if summary else []
        self._world = world
        self._digests = [0]
        """A checksum of the first n messages, for each n that has been needed."""
        self._withdrawn_summaries = 0
        self._with_speakers: list[int] = []
        """The indexes of the messages that have a speaker."""
        self._parts: list[PromptPart] = []
        """A cache of `parts`, from the index `_parts_start` on, for the options in `_parts_key`."""
        self._parts_start = 0
        self._parts_key: object = None

    def add(self, turn: Turn) -> None:
        """Take note of a turn that was appended, whether or not it is a message."""
        if turn.role == "host":
            if turn.is_withdrawn_summary:
                self._withdrawn_summaries += 1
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
        if turn.is_withdrawn_summary:
            self._withdrawn_summaries -= 1
        if turn.window:
            self.windows.pop()
        if turn.summary:
            self.summaries.pop()

    def index_of(self, number: int) -> int:
        """The index of the first message whose turn has this number or a later one."""
        return bisect_left(self.turns, number, key=lambda turn: turn.step.number)

    def _digest(self, count: int) -> int:
        """The checksum of the first `count` messages."""
        for turn in self.turns[len(self._digests) - 1 : count]:
            said = f"{turn.role}:{with_heading(turn.text, turn.speaker)}\0"
            self._digests.append(crc32(said.encode(errors="surrogatepass"), self._digests[-1]))
        return self._digests[count]

    def digest_through(self, number: int) -> int:
        """The checksum of the messages up to and including the turn with this number."""
        return self._digest(self.index_of(number + 1))

    def number_with(self, digest: int) -> int | None:
        """The number of the turn whose `digest_through` is this checksum, or `None`."""
        self._digest(len(self.turns))
        if digest not in self._digests:
            return None
        count = self._digests.index(digest)
        return self.turns[count - 1].number if count else 0

    @property
    def unsummarized(self) -> int:
        """The index of the first message that no summary stands for."""
        return self.index_of(self.summaries[-1].through + 1) if self.summaries else 0

    def _last_reply(self) -> int:
        """The index of the last reply, or -1."""
        index = len(self.turns) - 1
        while index >= 0 and self.turns[index].role != "character":
            index -= 1
        return index

    @property
    def unanswered(self) -> int:
        """The index of the first message that every prompt must send.

        That is the first message after the last reply, or that reply itself if nothing follows it.
        """
        return max(min(self._last_reply() + 1, len(self.turns) - 1), 0)

    def needed(self, count: int, rounds: int) -> list[Message]:
        """At least the last `count` messages and `rounds` rounds, and the last reply."""
        start = self._start_of(count, rounds)
        reply = self._last_reply()
        if 0 <= reply < start:  # `{{lastCharMessage}}` needs that reply, however old it is
            return [self.messages[reply], *self.messages[start:]]
        return self.messages[start:]

    def _start_of(self, count: int, rounds: int) -> int:
        """The index from which there are at least `count` messages and `rounds` rounds."""
        in_rounds = len(list(by_round(self.turns, rounds)))
        return max(len(self.turns) - max(count, in_rounds), 0)

    def first_read(self, count: int, rounds: int) -> int:
        """The number of the first turn that a resumed chat needs.

        It must be able to make the prompts for the next reply and for an alternative to the last,
        which read `count` messages and `rounds` rounds, and to write the next summary.
        """
        firsts = [window.first for window in self.windows[-2:]] or [1]
        needed = self._start_of(count, rounds), self._last_reply()
        firsts += [self.turns[index].number for index in needed if 0 <= index < len(self.turns)]
        if self.summaries:
            firsts.append(self.summaries[-1].through + 1)
        elif self._withdrawn_summaries:  # a new summary has to cover everything
            firsts.append(1)
        return min(firsts)

    def parts(
        self, start: int, view: View, guide: GuideOptions, names_speaker: bool
    ) -> list[PromptPart]:
        """The messages from the index `start` on, as parts of a prompt.

        `view` is what the model may see now. `names_speaker` says that the prompt asks for a
        speaker by name, so that headings matter even if no message has one.
        """
        has_speakers = names_speaker or bool(
            self._with_speakers and self._with_speakers[-1] >= start
        )
        key = view.hidden_variables, has_speakers, guide
        if key != self._parts_key or not 0 <= start - self._parts_start <= len(self._parts):
            self._parts_key, self._parts = key, []
        else:
            del self._parts[: start - self._parts_start]
        self._parts_start = start
        for turn in self.turns[start + len(self._parts) :]:
            if turn.role == "character":
                text = self._restate_reply(turn, view, guide, has_speakers)
            else:
                text = _under_heading(turn, turn.text, has_speakers and turn.role != "system")
            self._parts.append(PromptPart("history", _API_ROLES[turn.role], defused(text)))
        return self._parts.copy()

    def _restate_reply(
        self, turn: Turn, view: View, guide: GuideOptions, has_speakers: bool
    ) -> str:
        """A past reply, written in the style that the guide asks for, since a model imitates it."""
        table, style = self._world.reply_table, guide.style
        opening = _opening_of(turn) if guide.speakers else []
        if style == "object":
            text = turn.text if opening else _under_heading(turn, turn.text, has_speakers)
            return as_object(
                text, [*opening, *self._shown(turn, view, self._own_writes(turn))], table
            )
        text = turn.text if turn.text.strip() else ""
        effects = None
        if table.may_keep_text and (as_written := self._with_own_syntax(turn, view)):
            text, effects = as_written
        writes = self.writes_of(turn, view, style, effects) if STYLES[style].is_inline else ""
        heading = " ".join(spell_effects(opening, table, skips_unspellable=True)) if opening else ""
        if not heading:
            text = _under_heading(turn, text, has_speakers and not guide.speakers)
        return "\n".join(filter(None, (heading, text, writes)))

    def _with_own_syntax(self, turn: Turn, view: View) -> tuple[str, list[Effect]] | None:
        """A reply's story with an extension's in-text syntax left as written, and its other writes.

        Returns `None` if it has no such syntax, if its text was edited, or if that syntax names
        something that the model may no longer see.
        """
        reply = read_story(parts_of(turn, self._world), self._world)
        kept = {each.span.start for each in reply.segments if each.kind == "kept"}
        if not kept or turn.text != without_heading(reply.text, turn.speaker):
            return None
        for effect in turn.effects:
            if effect.start in kept and not self._may_show(turn, view, *named_by(effect)):
                return None
        others = [effect for effect in self._own_writes(turn) if effect.start not in kept]
        story, names = reply.text_as_written(), self._world.schema.names
        story = run_rules(story, story, names.staging.reply_rules, names).text
        return without_heading(story, turn.speaker), others

    def _may_show(
        self, turn: Turn, view: View, variables: Iterable[str], tracks: Iterable[str]
    ) -> bool:
        """Whether a prompt may name these ids, which may have been hidden since the turn."""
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
        """A reply's own writes in bracket spelling. It is worked out once, and kept on the turn."""
        if turn.stored_recap is None:
            writes = self._own_writes(turn)
            named = [named_by(effect) for effect in writes]
            # A dict drops repeated ids and keeps their order.
            variables = list({id: None for ids, _ in named for id in ids})
            tracks = list({id: None for _, ids in named for id in ids})
            text = STYLES["brackets"].spell(writes, self._world.reply_table)
            vars(turn)["stored_recap"] = Recap(text, variables, tracks)  # a turn is frozen
        assert turn.stored_recap is not None
        return turn.stored_recap


def _under_heading(turn: Turn, text: str, has_speakers: bool) -> str:
    """A text under its speaker's name. With `has_speakers`, lines like a heading are escaped."""
    if not text.strip():
        return ""
    if has_speakers:
        text = escape_headings(text, has_heading=turn.speaker is not None)
    return with_heading(text, turn.speaker)


def _opening_of(turn: Turn) -> list[Effect]:
    """The effects that open a reply: its speaker, and the last face that it set."""
    faces = [effect for effect in turn.effects if isinstance(effect, SetFace)]
    return [SetSpeaker(turn.speaker), *faces[-1:]] if turn.speaker else []
