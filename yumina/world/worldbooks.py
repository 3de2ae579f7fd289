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
"""Where Yumina's editor keeps what is in no use yet."""
CARD = "card"
"""The `host` of a worldbook that belongs to the whole world."""

_LONGEST_MISSPELT_ID = 64
_EXCLUSIVE = keyed(
    "exclusive", phrase("Opening it closes the other exclusive worldbooks."), minor=True
)


@attrs.frozen(kw_only=True, slots=False)
class OnKeywords(Keyworded, Activation):
    """A player's message with one of its keywords opens the worldbook."""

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
    """The further model that Yumina's editor has put in a worldbook."""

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
        return self.kind == "narrator" and not self.is_faulty

    def left_to_host(self) -> Iterator[str]:
        if not self.is_narrator or any(super().left_to_host()):
            yield "station"


@attrs.frozen(kw_only=True, slots=False)
class Worldbook(Record):
    """A group of the entries, variables and rules that give its `id` as their `worldbookId`."""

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
        report_stray_activation(fields, values["extra"], _ACTIVATIONS)
        return cls(**values)

    @property
    def is_narrator(self) -> bool:
        return self.station is not None and self.station.is_narrator


_OPEN, _CLOSED = Worldbook(id=""), Worldbook(id=UNPLACED, enabled=False)


@attrs.frozen(slots=False)
class Worldbooks:
    """A world's worldbooks: which one an id means, and which are open."""

    books: tuple[Worldbook, ...] = ()
    is_unreadable: bool = False
    """The file has something else in the place of their list."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Worldbooks, (self.books, self.is_unreadable)

    @cached_property
    def _by_id(self) -> dict[str, Worldbook]:
        counts = Counter(book.id for book in self.books)
        declared = {book.id: book if counts[book.id] == 1 else _CLOSED for book in self.books}
        return declared | {"": _OPEN, UNPLACED: _CLOSED}

    def find(self, id: str) -> Worldbook:
        """An unknown id is open, as that of a deleted book should be. A slip must not open one."""
        if book := self._by_id.get(id):
            return book
        return _CLOSED if self._lacks_an_id or self._is_slip(id) else _OPEN

    @cached_property
    def _lacks_an_id(self) -> bool:
        """Whether there is a book whose id could not be read. Any unknown id may be its."""
        return self.is_unreadable or any(not book.id.strip() for book in self.books)

    def _is_slip(self, written: str) -> bool:
        """Whether it is the name or a former id of a book that can close, or a typo of its id."""
        written = written.strip().casefold()
        spellings, ids_by_shortening = self._closable
        near = (id for short in _shortenings(written) for id in ids_by_shortening.get(short, ()))
        return written in spellings or any(one_typo_apart(written, id) for id in near)

    @cached_property
    def _closable(self) -> tuple[set[str], dict[str, list[str]]]:
        """Two ids that are one typo apart share a shortening, so no lookup compares them all."""
        spellings, ids_by_shortening = set[str](), defaultdict[str, list[str]](list)
        for id, book in self._by_id.items():
            if book.station or self.may_close(id):
                spellings.update(each.casefold() for each in (id, book.name, *book.former_ids))
                for short in _shortenings(id.casefold()) if len(id) > 1 else ():
                    ids_by_shortening[short].append(id.casefold())
        return spellings - {""}, ids_by_shortening

    def _governor(self, id: str) -> Worldbook:
        """The worldbook whose activation says whether this one is open."""
        book = self.find(id)
        if book.host and book.enabled and not book.is_faulty:
            book = _OPEN if book.host == CARD else self._by_id.get(book.host, _CLOSED)
        is_usable = book.enabled and not (book.host or book.is_faulty or book.activation.is_faulty)
        return book if is_usable else _CLOSED

    def is_open(self, id: str, state: State) -> bool:
        if not id:
            return True
        book, memory = self._governor(id), state.memory
        switch = memory.worldbooks.get(book.id)
        return book is not _CLOSED and book.activation.passes(state.variables, memory, switch)

    def may_open(self, id: str) -> bool:
        return self._governor(id) is not _CLOSED

    def may_close(self, id: str) -> bool:
        book = self._governor(id)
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
        return [(self._by_id[id], each) for id, each in voices.items() if each]

    @cached_property
    def _keyword_books(self) -> list[tuple[Worldbook, OnKeywords]]:
        own = (book for book in self.books if self._governor(book.id) is book)
        return [(book, book.activation) for book in own if isinstance(book.activation, OnKeywords)]

    @cached_property
    def _words(self) -> KeywordSets:
        """A book's opening words have an even number, and its leaving words the next."""
        sets: list[Keywords] = []
        for _, activation in self._keyword_books:
            sets += activation.words, Keywords(activation.leave_keywords, activation.whole_words)
        return KeywordSets(dict(enumerate(sets)))

    def switches(self, message: str, report: Report) -> list[SwitchWorldbook]:
        """What the player's newest message opens and closes."""
        if not (books := self._keyword_books):
            return []
        search = self._words.search([message], Clock())
        said = {n for n in search.candidates() if search.score(n, lambda _, fault: report(fault))}
        exclusive = {n for n, (book, each) in enumerate(books) if book.exclusive or each.exclusive}
        excluded = exclusive if any(2 * n in said for n in exclusive) else set()
        return [
            SwitchWorldbook(book.id, 2 * n in said)
            for n, (book, _) in enumerate(books)
            if 2 * n in said or 2 * n + 1 in said or n in excluded
        ]


def _shortenings(text: str) -> set[str]:
    """A text, and each that lacks one of its characters."""
    places = range(len(text)) if len(text) <= _LONGEST_MISSPELT_ID else ()
    return {text, *(text[:place] + text[place + 1 :] for place in places)}
