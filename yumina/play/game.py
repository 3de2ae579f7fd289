"""One game, which goes on while its world and library are edited."""

from collections.abc import Iterable

import attrs

from yumina.chat.replies import parts_of, with_parts
from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.injection.library import InjectionLibrary
from yumina.prompt.layouts import PromptMessage
from yumina.syntax.diagnostics import Diagnostic, Report
from yumina.world.events import SESSION_START, GameEvent
from yumina.world.world import World


def _ignore(fault: Diagnostic) -> None:
    """The editors show the faults of the files."""


class Game:
    def __init__(self, seed: int, model: str | None, budget: int | None) -> None:
        self.chat = Chat(World(), seed=seed, model=model)
        self.budget, self.greeting = budget, 0
        self.rewound: list[Turn] = []

    @property
    def moves(self) -> list[Turn]:
        """The turns after the opening."""
        return [turn for turn in self.chat.turns if turn.event != GameEvent(SESSION_START)]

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
            said = with_parts(turn.utterance, parts_of(turn, world), world)
            turn = attrs.evolve(turn, **attrs.asdict(said, recurse=False))
        self.chat.replay([turn])

    def rewind(self, count: int = 1) -> None:
        self.rewound[:0] = self.chat.rewind(min(count, len(self.moves)))

    def redo(self) -> None:
        if self.rewound:
            self._play_again(self.rewound.pop(0))

    def move(self) -> Chat:
        """The chat, for a new move. What was rewound cannot come back after it."""
        self.rewound.clear()
        return self.chat

    def prompt(self, report: Report = _ignore) -> list[PromptMessage]:
        return self.chat.prompt(report=report, budget=self.budget)
