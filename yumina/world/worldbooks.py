"""Worldbooks: groups of entries, variables and rules that open and close together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import (
    ENABLED,
    FORMER_IDS,
    NAME,
    Record,
    Variants,
    id_of,
    keyed,
    to_strings,
)
from yumina.files.values import Value
from yumina.injection.keywords import Keywords, KeywordSets
from yumina.match.clock import Clock
from yumina.state.conditions import (
    ALWAYS,
    VARIABLE_ACTIVATIONS,
    WHEN_ON,
    Activation,
    report_stray_activation,
)
from yumina.state.memory import Memory
from yumina.state.memory_effects import SwitchWorldbook
from yumina.state.state import State
from yumina.syntax.diagnostics import Report
from yumina.syntax.literals import Number
from yumina.syntax.messages import phrase
from yumina.syntax.suggestions import one_typo_apart
from yumina.world.keywords import Keyworded, report_keywords
from yumina.world.settings import HISTORY_LIMIT_HELP

UNPLACED = "unplaced"
"""The id of the worldbook where Yumina's editor keeps unused parts. It is always closed."""
CARD = "card"
"""The `host` of a worldbook that belongs to the whole world."""

_LONGEST_MISSPELT_ID = 64
_EXCLUSIVE = keyed(
    "exclusive", phrase("Opening it closes the other exclusive worldbooks."), minor=True
)


@attrs.frozen(kw_only=True, slots=False)
class OnKeywords(Keyworded, Activation):
    """The activation `keywords`: a player's message with a keyword opens the worldbook.

    `Worldbooks.switches` finds the keywords, and the game's memory keeps the result as a switch.
    """

    leave_keywords: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed("leaveKeywords", phrase("Words that close the worldbook."), guards=True),
    )
    exclusive: bool = attrs.field(default=False, metadata=_EXCLUSIVE)

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        report_keywords(fields, "leaveKeywords")
        return super().build(fields, values)

    def passes(self, variables: dict[str, Value], memory: Memory, switch: bool | None) -> bool:
        return switch is True


_ACTIVATIONS = Variants(
    "worldbookActivation", "mode", {**VARIABLE_ACTIVATIONS.classes, "keywords": OnKeywords}
)


@attrs.frozen(kw_only=True)
class Station(Record):
    """A further model that Yumina's editor has put in a worldbook.

    This library runs no such model, but keeps its entries from the wrong reader. `kind` is
    `narrator` or `worker`, and a worker's entries are never sent. While a narrator speaks, its
    `history_limit`, unless it is 0, overrides the world's.
    """

    kind: Literal["narrator", "worker"] = attrs.field(
        default="worker",
        metadata=keyed(
            "kind",
            phrase("A `narrator` tells the story. A `worker`'s entries are never sent to it."),
            required=True,
        ),
    )
    history_limit: Number = attrs.field(
        default=0, metadata=keyed("historyLimit", HISTORY_LIMIT_HELP, minor=True)
    )

    @property
    def is_narrator(self) -> bool:
        """Whether this model tells the story. A faulty station never does."""
        return self.kind == "narrator" and not self.is_faulty

    def left_to_host(self) -> Iterator[str]:
        """Yield `station` if only a host could run it: it is a worker, or has unread settings."""
        if not self.is_narrator or any(super().left_to_host()):
            yield "station"


@attrs.frozen(kw_only=True, slots=False)
class Worldbook(Record):
    """A group of entries, variables and rules that open and close together.

    They join it by giving its `id` as their `worldbook`, and none of them counts while it is
    closed.

    - `enabled`: if false, it is always closed.
    - `activation`: the `Activation` that says when it is open.
    - `exclusive`: opening it by a keyword closes the other exclusive worldbooks.
    - `host`: the id of a worldbook whose activation it follows, or `card` to be always open.
    - `station`: the `Station`, or further model, that its entries are for.
    - `order`: of the open worldbooks that are or host a narrator, the lowest speaks.
    - `narrator_here`: if that is this worldbook, the world's own narrator speaks instead.
    """

    id: str = attrs.field(metadata=id_of("worldbook", required=True))
    former_ids: tuple[str, ...] = attrs.field(default=(), converter=to_strings, metadata=FORMER_IDS)
    name: str = attrs.field(default="", metadata=NAME)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
    activation: Activation = attrs.field(
        default=ALWAYS,
        metadata=keyed(
            "activation",
            WHEN_ON,
            variants=_ACTIVATIONS,
            guards=True,
            minor=True,
            unused_if=lambda members: bool(members.get("host")),
        ),
    )
    exclusive: bool = attrs.field(default=False, metadata=_EXCLUSIVE)
    host: str = attrs.field(
        default="",
        metadata=keyed(
            "host",
            phrase("It is open whenever this worldbook is, or always for `card`."),
            holds="worldbook",
            guards=True,
        ),
    )
    station: Station | None = attrs.field(
        default=None,
        metadata=keyed(
            "station", phrase("The model that this worldbook is for."), guards=True, minor=True
        ),
    )
    narrator_here: bool = attrs.field(
        default=False,
        metadata=keyed(
            "narratorHere", phrase("If true, the world's own narrator speaks first in this place.")
        ),
    )
    order: Number = attrs.field(
        default=0, metadata=keyed("order", phrase("Among worldbooks, lower is first."), minor=True)
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        """Make a worldbook of the `values` read from `fields`. The file reader calls this."""
        report_stray_activation(fields, values["extra"], _ACTIVATIONS)
        return cls(**values)

    @property
    def is_narrator(self) -> bool:
        """Whether the worldbook's `station` is a model that tells the story."""
        return self.station is not None and self.station.is_narrator


# Stand-ins, for an id that is always open and for one that is always closed.
_OPEN = Worldbook(id="")
_CLOSED = Worldbook(id=UNPLACED, enabled=False)


@attrs.frozen(slots=False)
class Worldbooks:
    """The collection of a world's worldbooks, which says what an id means and which are open."""

    books: tuple[Worldbook, ...] = ()
    is_unreadable: bool = False
    """Whether the file's `worldbooks` is something other than a list."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Worldbooks, (self.books, self.is_unreadable)

    @cached_property
    def _by_id(self) -> dict[str, Worldbook]:
        counts = Counter(book.id for book in self.books)
        declared = {book.id: book if counts[book.id] == 1 else _CLOSED for book in self.books}
        return declared | {"": _OPEN, UNPLACED: _CLOSED}

    def find(self, id: str) -> Worldbook:
        """The worldbook with an id, or for an unknown id, a stand-in that is open or closed.

        An unknown id is open, as that of a deleted book should be. But one that may be a mistake
        for another book's is closed, so that a typo cannot give away what that book hides.
        """
        if book := self._by_id.get(id):
            return book
        return _CLOSED if self._lacks_an_id or self._resembles_closable_book(id) else _OPEN

    @cached_property
    def _lacks_an_id(self) -> bool:
        """Whether some book's id could not be read. Any unknown id may then be that book's."""
        return self.is_unreadable or any(not book.id.strip() for book in self.books)

    def _resembles_closable_book(self, written: str) -> bool:
        """Whether an id is the name, a former id or a typo of the id of a book that can close."""
        written = written.strip().casefold()
        spellings, ids_by_variant = self._closable
        near = (
            id for variant in _deletion_variants(written) for id in ids_by_variant.get(variant, ())
        )
        return written in spellings or any(one_typo_apart(written, id) for id in near)

    @cached_property
    def _closable(self) -> tuple[set[str], dict[str, list[str]]]:
        """The spellings of the books that can close, and their ids by each deletion variant.

        Two ids that are one typo apart share a variant, so no lookup has to compare them all.
        """
        spellings: set[str] = set()
        ids_by_variant: dict[str, list[str]] = defaultdict(list)
        for id, book in self._by_id.items():
            if book.station or self.may_close(id):
                spellings.update(each.casefold() for each in (id, book.name, *book.former_ids))
                if len(id) > 1:
                    for variant in _deletion_variants(id.casefold()):
                        ids_by_variant[variant].append(id.casefold())
        return spellings - {""}, ids_by_variant

    def _governing_book(self, id: str) -> Worldbook:
        """The worldbook whose activation says whether this one is open: itself, or its host."""
        book = self.find(id)
        if book.host and book.enabled and not book.is_faulty:
            book = _OPEN if book.host == CARD else self._by_id.get(book.host, _CLOSED)
        is_usable = book.enabled and not (book.host or book.is_faulty or book.activation.is_faulty)
        return book if is_usable else _CLOSED

    def is_open(self, id: str, state: State) -> bool:
        """Whether a worldbook is open in a state. A blank id, for no worldbook, always is."""
        if not id:
            return True
        book = self._governing_book(id)
        memory = state.memory
        switch = memory.worldbooks.get(book.id)
        return book is not _CLOSED and book.activation.passes(state.variables, memory, switch)

    def may_open(self, id: str) -> bool:
        """Whether a worldbook could be open in some state."""
        return self._governing_book(id) is not _CLOSED

    def may_close(self, id: str) -> bool:
        """Whether a worldbook could be closed in some state."""
        book = self._governing_book(id)
        return book is _CLOSED or book.activation.may_fail

    def first_voice(self, state: State) -> Worldbook | None:
        """The narrator worldbook that speaks now, or `None` for the world's own narrator."""
        for room, voices in self._rooms:
            voice = next((each for each in voices if self.is_open(each.id, state)), None)
            if voice is not None:
                return None if room.narrator_here else voice
        return None

    @cached_property
    def _rooms(self) -> list[tuple[Worldbook, list[Worldbook]]]:
        """Each worldbook that is or hosts a narrator, in order, with those narrators in order."""
        ordered = sorted(self.books, key=lambda book: (book.order, book.id))
        voices = {book.id: [book] if book.is_narrator else [] for book in ordered if not book.host}
        for book in ordered:
            if book.is_narrator and book.host in voices:
                voices[book.host].append(book)
        return [(self._by_id[id], narrators) for id, narrators in voices.items() if narrators]

    @cached_property
    def _keyword_books(self) -> list[tuple[Worldbook, OnKeywords]]:
        """Each usable worldbook that opens by keywords of its own, with that activation."""
        own = (book for book in self.books if self._governing_book(book.id) is book)
        return [(book, book.activation) for book in own if isinstance(book.activation, OnKeywords)]

    @cached_property
    def _keyword_sets(self) -> KeywordSets:
        """The keywords of `_keyword_books`: set `2n` opens book `n`, and set `2n + 1` closes it."""
        sets: list[Keywords] = []
        for _, activation in self._keyword_books:
            sets.append(activation.words)
            sets.append(Keywords(activation.leave_keywords, activation.whole_words))
        return KeywordSets(dict(enumerate(sets)))

    def switches(self, message: str, report: Report) -> list[SwitchWorldbook]:
        """The effects by which the player's newest message opens and closes worldbooks."""
        if not (books := self._keyword_books):
            return []
        search = self._keyword_sets.search([message], Clock())
        matched = {
            number
            for number in search.candidates()
            if search.score(number, lambda _, fault: report(fault))
        }
        opened = {number // 2 for number in matched if number % 2 == 0}
        closed = {number // 2 for number in matched if number % 2 == 1}
        exclusive = {
            index
            for index, (book, activation) in enumerate(books)
            if book.exclusive or activation.exclusive
        }
        if opened & exclusive:
            closed |= exclusive
        return [
            SwitchWorldbook(book.id, index in opened)  # opening wins over closing
            for index, (book, _) in enumerate(books)
            if index in opened or index in closed
        ]


def _deletion_variants(text: str) -> set[str]:
    """A text, and each text that lacks just one of its characters."""
    places = range(len(text)) if len(text) <= _LONGEST_MISSPELT_ID else ()
    return {text, *(text[:place] + text[place + 1 :] for place in places)}
