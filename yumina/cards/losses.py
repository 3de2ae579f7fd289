"""What a conversion could not carry over, and whether that leaves the card incomplete."""

from typing import NamedTuple

import attrs

from yumina.files.documents import JsonDocument, JsonPath, pointer
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, Severity
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span


class CardPlace(NamedTuple):
    """A value in a card or a lorebook. `title` names the entry, field or script that it is in."""

    document: JsonDocument
    file: str | None
    path: JsonPath
    title: str = ""

    def at(self, *keys: str | int) -> "CardPlace":
        return CardPlace(self.document, self.file, (*self.path, *keys), self.title)

    def titled(self, title: str) -> "CardPlace":
        return CardPlace(self.document, self.file, self.path, title)

    def diagnostic(self, found: Diagnostic) -> Diagnostic:
        """The diagnostic, placed here. A span that it has is taken to index this string."""
        message = found.message
        if self.title:
            message = phrase(
                "{place}: {problem}", place=f"`{excerpt(self.title)}`", problem=message
            )
        found = attrs.evolve(found, message=message, file=self.file, fix=None, related=())
        if found.span is not None:
            return self.document.inside_string(self.path).place(found)
        return attrs.evolve(found, span=self.document.span(self.path), pointer=pointer(self.path))


class Losses:
    """The `diagnostics` of one conversion, and the `gaps` that make its world incomplete."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.gaps: list[str] = []

    def add(
        self,
        place: CardPlace,
        message: str,
        *,
        span: Span | None = None,
        help: str | None = None,
        severity: Severity = "warning",
        gap: str | None = None,
    ) -> None:
        """Report a loss. With a `gap`, the world cannot be played as the card's author meant."""
        found = Diagnostic(codes.CARD_LOSS, message, span, severity, help)
        self.diagnostics.append(place.diagnostic(found))
        if gap is not None and gap not in self.gaps:
            self.gaps.append(gap)


ENTRY_LOST = phrase("some of its text is lost")
STATE_LOST = phrase("its starting state is lost")
