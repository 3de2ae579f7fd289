"""The messages of a chat, as templates and prompts see them."""

from bisect import bisect_left
from zlib import crc32

from yumina.chat.turns import Summary, Turn, Window
from yumina.injection.window import by_round
from yumina.prompt.parts import PromptPart, defused
from yumina.reply.printer import spell_effects
from yumina.state.effects import AudioEffect, Effect, Move, Write
from yumina.template.context import Message
from yumina.world.entries import ApiRole
from yumina.world.visibility import View
from yumina.world.world import World

_API_ROLES: dict[str, ApiRole] = {"user": "user", "character": "assistant", "system": "system"}


class History:
    """`turns` and `messages` go together. `windows` and `summaries` have the latest last.

    `offered` is the window of the last prompt. A reply keeps it, and later prompts start there.
    """

    def __init__(self, world: World, summary: Summary | None = None) -> None:
        self.turns: list[Turn] = []
        self.messages: list[Message] = []
        self.windows: list[Window] = []
        self.summaries = [summary] if summary else []
        self.offered: Window | None = None
        self._digests = [0]
        """A checksum of the first n messages, for each n."""
        self._withdrawn = 0
        self._world = world
        self._parts: dict[int, PromptPart] = {}
        self._view = world.view()

    def add(self, turn: Turn) -> None:
        if turn.role != "host" and not turn.hidden:
            self.turns.append(turn)
            self.messages.append(Message(turn.role, turn.text, turn.at))
            said = f"{turn.role}:{turn.text}\0".encode(errors="surrogatepass")
            self._digests.append(crc32(said, self._digests[-1]))
        self._withdrawn += turn.is_withdrawn_summary
        if turn.window:
            self.windows.append(turn.window)
        if turn.summary:
            self.summaries.append(turn.summary)

    def drop(self, turn: Turn) -> None:
        """Take back the last turn that was added."""
        if self.turns and self.turns[-1] is turn:
            del self.turns[-1], self.messages[-1], self._digests[-1]
            self._parts.pop(len(self.turns), None)
        self._withdrawn -= turn.is_withdrawn_summary
        if turn.window:
            self.windows.pop()
        if turn.summary:
            self.summaries.pop()

    def index_of(self, number: int) -> int:
        """The first message whose turn has this number or a later one."""
        return bisect_left(self.turns, number, key=lambda turn: turn.number)

    def digest_through(self, number: int) -> int:
        return self._digests[self.index_of(number + 1)]

    def number_with(self, digest: int) -> int | None:
        """The turn that ends the messages with this checksum, if the chat starts with them."""
        if digest not in self._digests:
            return None
        count = self._digests.index(digest)
        return self.turns[count - 1].number if count else 0

    @property
    def unsummarized(self) -> int:
        """The first message that no summary stands for."""
        return self.index_of(self.summaries[-1].through + 1) if self.summaries else 0

    @property
    def left_out(self) -> int:
        """How many messages the last prompt left out."""
        window = self.offered or next(iter(self.windows[-1:]), None)
        return self.index_of(window.first) if window else 0

    def _last_reply(self) -> int:
        backwards = reversed(range(len(self.turns)))
        return next((n for n in backwards if self.turns[n].role == "character"), -1)

    @property
    def unanswered(self) -> int:
        """The first of the messages that no prompt can do without."""
        return max(min(self._last_reply() + 1, len(self.turns) - 1), 0)

    def needed(self, count: int, rounds: int) -> list[int]:
        """At least the last `count` messages and `rounds` rounds, and the last reply."""
        size = len(self.messages)
        start = max(size - max(count, sum(1 for _ in by_round(self.messages, rounds))), 0)
        newest = self._last_reply()  # `{{lastCharMessage}}` needs it, however old it is
        return [newest] * (0 <= newest < start) + list(range(start, size))

    def first_read(self, needed: list[int]) -> int:
        """The number of the first turn that another reply, or the next, or a summary would need."""
        firsts = [window.first for window in self.windows[-2:]] or [1]
        firsts += [self.turns[index].number for index in needed[:1]]
        if self.summaries or self._withdrawn:
            firsts.append(self.summaries[-1].through + 1 if self.summaries else 1)
        return min(firsts)

    def parts(self, start: int, view: View) -> list[PromptPart]:
        if view.variables.keys() != self._view.variables.keys():
            self._parts = {}
        self._view = view
        indexes = range(start, len(self.turns))
        for index in indexes:
            if index not in self._parts:
                self._parts[index] = self._restate(self.turns[index])
        return [self._parts[index] for index in indexes]

    def _restate(self, turn: Turn) -> PromptPart:
        """A reply keeps its writes: a model that sees none in its past replies writes none."""
        # A greeting's writes are the author's, so they would tell the model values.
        hides_values = turn.number == 1 and self._world.settings.variables_to_ai == "none"
        shown = (e for e in turn.applied if self._is_visible(e, hides_values))
        writes = " ".join(spell_effects(shown, self._world.reply_table, skips_unspellable=True))
        text = "\n".join(filter(str.strip, (turn.text, writes)))
        return PromptPart("history", _API_ROLES[turn.role], defused(text))

    def _is_visible(self, effect: Effect, hides_values: bool) -> bool:
        """A name may have gone inactive, or been hidden or dropped, since the turn was played."""
        if isinstance(effect, Write):
            roots = (effect.path[0], *(effect.source[:1] if isinstance(effect, Move) else ()))
            return not hides_values and all(root in self._view.variables for root in roots)
        if not isinstance(effect, AudioEffect):
            return True
        named = effect.track, *getattr(effect, "chain", ())
        return all(id in self._view.tracks for id in named if id in self._world.tracks)
