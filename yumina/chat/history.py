"""The messages of a chat, as templates and prompts see them."""

from collections.abc import Iterator, Set

from yumina.chat.turns import Turn
from yumina.injection.window import by_round
from yumina.reply.printer import spell_effects
from yumina.state.effects import AudioEffect, Effect, Move, Write
from yumina.template.context import Message
from yumina.world.world import World


class History:
    def __init__(self, world: World) -> None:
        self.messages: list[Message] = []
        self._world = world
        self._turns: list[Turn] = []
        self._with_writes: dict[int, Message] = {}
        self._visible: Set[str] = frozenset()

    def add(self, turn: Turn) -> None:
        if _is_message(turn):
            self._turns.append(turn)
            self.messages.append(Message(turn.role, turn.text, turn.at))

    def drop(self, turn: Turn) -> None:
        if _is_message(turn):
            del self._turns[-1], self.messages[-1]
            self._with_writes.pop(len(self._turns), None)

    def recent(self, count: int, rounds: int) -> list[Message]:
        """At least the last `count` messages and `rounds` rounds, and the last reply."""
        messages = self.messages
        start = max(len(messages) - max(count, sum(1 for _ in by_round(messages, rounds))), 0)
        replies = (n for n in reversed(range(len(messages))) if messages[n].role == "character")
        newest = next(replies, start)  # `{{lastCharMessage}}` needs it, however old it is
        return messages[newest : newest + (newest < start)] + messages[start:]

    def for_prompt(self, last: int | None, visible: Set[str]) -> Iterator[Message]:
        """A reply keeps its writes: a model that sees none in its past replies writes none."""
        if visible != self._visible:
            self._visible, self._with_writes = visible, {}
        count = len(self._turns)
        for index in range(0 if last is None else max(count - last, 0), count):
            if index not in self._with_writes:
                self._with_writes[index] = self._restate(index)
            yield self._with_writes[index]

    def _restate(self, index: int) -> Message:
        turn, table = self._turns[index], self._world.reply_table
        if not turn.effects:
            return self.messages[index]
        # A greeting's writes are the author's, so they would tell the model values.
        hides_values = index == 0 and self._world.variables_to_ai == "none"
        shown = (e for e in turn.applied if self._is_visible(e, hides_values))
        writes = " ".join(spell_effects(shown, table, skips_unspellable=True))
        return Message(turn.role, "\n".join(filter(None, (turn.text, writes))))

    def _is_visible(self, effect: Effect, hides_values: bool) -> bool:
        """A name may have gone inactive, or been hidden or dropped, since the turn was played."""
        tracks = self._world.tracks
        if isinstance(effect, Write):
            roots = (effect.path[0], *(effect.source[:1] if isinstance(effect, Move) else ()))
            return not hides_values and all(root in self._visible for root in roots)
        if not isinstance(effect, AudioEffect):
            return True
        named = effect.track, *getattr(effect, "chain", ())
        return all(tracks[id].allows_ai for id in named if id in tracks)


def _is_message(turn: Turn) -> bool:
    return turn.role != "host" and not turn.hidden
