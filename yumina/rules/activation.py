"""Which worldbooks are open, and which variables are active."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal

import attrs

from yumina.injection.keywords import Keywords, KeywordSets
from yumina.injection.regexes import Clock
from yumina.rules.conditions import EventScope, Tests
from yumina.state.memory_effects import SwitchWorldbook
from yumina.state.state import State
from yumina.syntax.diagnostics import Report
from yumina.syntax.suggestions import one_typo_apart
from yumina.world.events import GameEvent

Mode = Literal["always", "manual", "conditions", "greeting", "keywords", "never"]

UNPLACED = "unplaced"
_NO_EVENT = GameEvent("")


@attrs.frozen
class Activation:
    """A disabled worldbook has the mode `never`, and so has whatever cannot be read."""

    mode: Mode = "always"
    conditions: Tests = attrs.Factory(Tests)
    greetings: tuple[str, ...] = ()
    opening: Keywords = attrs.Factory(Keywords)
    leaving: Keywords = attrs.Factory(Keywords)
    is_exclusive: bool = False

    def passes(self, state: State, switch: bool | None = None) -> bool:
        match self.mode:
            case "manual":
                return switch is not False
            case "keywords":
                return switch is True
            case "conditions":
                return not self.conditions.failing(EventScope(state, _NO_EVENT))
            case "greeting":
                return any(map(state.memory.greetings.get, self.greetings))
        return self.mode == "always"


CLOSED = Activation("never")


def _is_slip(written: str, id: str) -> bool:
    written, id = written.strip().casefold(), id.casefold()
    return written == id or (len(id) > 1 and one_typo_apart(written, id))


@attrs.frozen(slots=False)
class Gates:
    """`variables` has the worldbook and the activation of each variable that has either."""

    worldbooks: Mapping[str, Activation] = attrs.Factory(dict)
    variables: Mapping[str, tuple[str, Activation]] = attrs.Factory(dict)
    _unknown: dict[str, Activation] = attrs.field(factory=dict, init=False, eq=False, repr=False)

    def _activation(self, worldbook: str) -> Activation:
        """An unknown id is open, as that of a deleted book should be. A typo must not open one."""
        if worldbook == UNPLACED:
            return CLOSED
        if worldbook in self.worldbooks:
            return self.worldbooks[worldbook]
        if worldbook not in self._unknown:
            books = {**self.worldbooks, UNPLACED: CLOSED}
            meant = (each for id, each in books.items() if _is_slip(worldbook, id))
            is_guarded = any(each.mode != "always" for each in meant)
            self._unknown[worldbook] = CLOSED if is_guarded else Activation()
        return self._unknown[worldbook]

    def is_open(self, worldbook: str, state: State) -> bool:
        return self._activation(worldbook).passes(state, state.memory.worldbooks.get(worldbook))

    def may_open(self, worldbook: str) -> bool:
        return self._activation(worldbook).mode != "never"

    def inactive(self, state: State) -> Iterator[str]:
        for id, (worldbook, activation) in self.variables.items():
            if not (self.is_open(worldbook, state) and activation.passes(state)):
                yield id

    @cached_property
    def needs_greeting(self) -> bool:
        every = (*self.worldbooks.values(), *(each for _, each in self.variables.values()))
        return any(activation.mode == "greeting" for activation in every)

    @cached_property
    def _keyword_books(self) -> list[tuple[str, Activation]]:
        return [(id, each) for id, each in self.worldbooks.items() if each.mode == "keywords"]

    @cached_property
    def _words(self) -> KeywordSets:
        """A book's opening words have an even number, and its leaving words the next."""
        pairs = ((each.opening, each.leaving) for _, each in self._keyword_books)
        return KeywordSets(dict(enumerate(words for pair in pairs for words in pair)))

    def switches(self, message: str, report: Report) -> list[SwitchWorldbook]:
        """What the player's newest message opens and closes."""
        if not (books := self._keyword_books):
            return []
        search = self._words.search([message], Clock())
        said = {n for n in search.candidates() if search.score(n, lambda _, fault: report(fault))}
        excludes = any(each.is_exclusive for n, (_, each) in enumerate(books) if 2 * n in said)
        return [
            SwitchWorldbook(id, 2 * n in said)
            for n, (id, each) in enumerate(books)
            if 2 * n in said or 2 * n + 1 in said or (excludes and each.is_exclusive)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Gates, (self.worldbooks, self.variables)
