"""One game, which goes on while its world and library are edited."""

from collections.abc import Iterable
from typing import Any, Literal

import attrs

from yumina.chat.replies import parts_of, with_parts
from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.injection.library import InjectionLibrary
from yumina.prompt.layouts import PromptMessage
from yumina.syntax.diagnostics import Diagnostic, Report
from yumina.world.events import SESSION_START, GameEvent
from yumina.world.world import World

Speaker = Literal["user", "character"]


def _ignore(fault: Diagnostic) -> None:
    """The editors show the faults of the files."""


class LiveGame:
    """The playground's one game, which follows the world and the library as they are edited.

    `speaker` is whose line the author writes next.
    """

    def __init__(self, seed: int, model: str | None, budget: int | None) -> None:
        self.chat = Chat(World(), seed=seed, model=model)
        self.budget, self.greeting = budget, 0
        self.rewound: list[Turn] = []
        self.speaker: Speaker = "user"

    @property
    def moves(self) -> list[Turn]:
        """The turns after the opening."""
        return [turn for turn in self.chat.turns if turn.event != GameEvent(SESSION_START)]

    @property
    def last_reply(self) -> Turn | None:
        """The last message, if it is a reply that the model could continue or write again."""
        last = next((turn for turn in reversed(self.moves) if turn.role != "host"), None)
        return last if last and last.role == "character" else None

    def follow(self, world: World, library: InjectionLibrary | None) -> None:
        if world is not self.chat.world:
            self._open(world, self.greeting, self.moves)
        self.chat.library = library

    def choose_greeting(self, index: int) -> None:
        self._open(self.chat.world, index, self.moves)

    def restart(self) -> None:
        """Unlike a rewind, this also forgets the variables of the set-up."""
        self.rewound[:0] = self.moves
        self._open(self.chat.world, self.greeting, ())
        self.speaker = "user"

    def _open(self, world: World, greeting: int, moves: Iterable[Turn]) -> None:
        old, self.greeting = self.chat, greeting if greeting < len(world.greetings) else 0
        self.chat = Chat(
            world,
            old.library,
            greeting=self.greeting,
            seed=old.seed,
            model=old.model,
            report=_ignore,
        )
        for turn in moves:
            self._play_again(turn)

    def _play_again(self, turn: Turn) -> None:
        """A reply is read anew, since an edit may have changed what its names mean."""
        world = self.chat.world
        if turn.role == "character":
            said, *others = (
                with_parts(each, parts_of(each, world), world)
                for each in (turn.utterance, *turn.others)
            )
            turn = attrs.evolve(turn, **attrs.asdict(said, recurse=False), others=tuple(others))
        self.chat.replay([turn])

    def rewind(self, count: int = 1) -> None:
        """The next line is by the speaker of the first message that is taken back."""
        dropped = self.chat.rewind(max(min(count, len(self.moves)), 0))
        self.rewound[:0] = dropped
        if first := next((turn for turn in dropped if turn.role != "host"), None):
            self.speaker = "character" if first.role == "character" else "user"

    def rewind_to(self, number: int) -> None:
        self.rewind(len(self.chat.turns) - number)

    def choose_alternative(self, number: int, index: int) -> None:
        """Nothing happens if another page has just taken that reply back."""
        if number <= len(self.chat.turns) and index < len(self.chat.turn(number).alternatives):
            self.chat.choose(number, index)

    def redo(self) -> None:
        if self.rewound:
            self._play_again(turn := self.rewound.pop(0))
            if turn.role != "host":
                self.speaker = "character" if turn.role == "user" else "user"

    def move(self) -> Chat:
        """The chat, for a new move. What was rewound cannot come back after it."""
        self.rewound.clear()
        return self.chat

    def prompt(self, report: Report = _ignore) -> list[PromptMessage]:
        return self.chat.prompt(report=report, budget=self.budget)

    def to_draft(self) -> dict[str, Any]:
        return {"chat": self.chat.to_dict(), "greeting": self.greeting, "speaker": self.speaker}

    def restore(self, draft: dict[str, Any]) -> None:
        """Play a draft's moves again, in the world as it is now. Raises `YuminaError`."""
        world, model = self.chat.world, self.chat.model
        self.chat = Chat.from_dict(draft["chat"], world, self.chat.library, report=_ignore)
        self.chat.model, self.speaker, self.rewound = model, draft["speaker"], []
        self._open(world, draft["greeting"], self.moves)
