"""Turning the entries of a lorebook into those of a world."""

from collections.abc import Iterator
from typing import NamedTuple

from yumina.cards.model import LoreEntry, Passage
from yumina.cards.texts import CARDS, Templates
from yumina.injection.keywords import SecondaryLogic, keyword_faults
from yumina.injection.lint import CONDITIONS
from yumina.syntax import codes
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.template.lexer import enclose, spell_tag
from yumina.world.entries import ApiRole, Entry, Section

API_ROLES: dict[object, ApiRole] = {0: "system", 1: "user", 2: "assistant"}
_LOGIC: dict[float, SecondaryLogic] = {0: "AND_ANY", 1: "NOT_ALL", 2: "NOT_ANY", 3: "AND_ALL"}
_AUTHORS_NOTE_DEPTH = 4
_AT_DEPTH, _AT_OUTLET = 4, 7


class PromptPlace(NamedTuple):
    """A part of a prompt. The entries in it have positions from `first` on."""

    section: Section
    first: int


SLOT_SIZE = 100_000
BEFORE_CHARACTER = PromptPlace("system-presets", -SLOT_SIZE)
AFTER_CHARACTER = PromptPlace("system-presets", SLOT_SIZE)
_SLOTS: dict[float, PromptPlace] = {
    0: BEFORE_CHARACTER,
    1: AFTER_CHARACTER,
    2: PromptPlace("chat-history", -SLOT_SIZE),
    3: PromptPlace("chat-history", SLOT_SIZE),
    _AT_DEPTH: PromptPlace("chat-history", 0),
    5: PromptPlace("examples", -SLOT_SIZE),
    6: PromptPlace("examples", SLOT_SIZE),
}


class LoreConverter:
    """Converts the entries of a card's lorebooks.

    `whole_words` is the setting for an entry that has none of its own.
    """

    def __init__(self, templates: Templates, char: str, whole_words: bool) -> None:
        self._templates, self._losses = templates, templates.losses
        self._char, self._whole_words = char, whole_words

    def entries(self, books: list[list[LoreEntry]]) -> Iterator[Entry]:
        """Lower `order` comes first in the prompt, and goes first when the budget is spent."""
        orders = sorted({entry.order for book in books for entry in book})
        offsets, taken = {order: rank for rank, order in enumerate(orders)}, set[str]()
        for number, book in enumerate(books, 1):
            for index, entry in enumerate(book):
                id = f"lore-{entry.id}" if number == 1 else f"book{number}-{entry.id}"
                id = f"book{number}-at{index}" if id in taken else id
                taken.add(id)
                yield self._entry(entry, id, offsets[entry.order])

    def _entry(self, entry: LoreEntry, id: str, offset: int) -> Entry:
        can_fire = entry.is_enabled and (entry.is_constant or any(map(str.strip, entry.keys)))
        passage = Passage(entry.content, entry.place.at("content"))
        is_lost = can_fire and self._templates.report_code(passage)
        is_sent = can_fire and not is_lost
        decorators = CARDS.DECORATORS.match(entry.content)
        without = [Span(*decorators.span())] if decorators else []
        if is_sent or (entry.is_enabled and decorators):
            self._report_unsupported(entry, without)
        slot, is_at_depth = _SLOTS.get(entry.position, AFTER_CHARACTER), entry.position == _AT_DEPTH
        depth = max(int(entry.depth), 0) if is_at_depth else _AUTHORS_NOTE_DEPTH
        secondary = self._keys(entry, "secondary_keys", is_sent) if entry.is_selective else ()
        content = self._templates.convert(passage, is_sent=is_sent, without=without)
        return Entry(
            self._for_outlet(entry, content)
            if is_sent and entry.position == _AT_OUTLET
            else content,
            id=id,
            name=entry.title,
            role="lore",
            enabled=entry.is_enabled and not is_lost,
            always_send=entry.is_constant,
            keywords=() if entry.is_constant else self._keys(entry, "keys", is_sent),
            secondary_keywords=() if entry.is_constant else secondary,
            secondary_logic=_LOGIC.get(entry.logic, "AND_ANY") if secondary else "AND_ANY",
            whole_words=self._whole_words if entry.whole_words is None else entry.whole_words,
            section=slot.section,
            position=slot.first + offset,
            depth=depth if slot.section == "chat-history" else 0,
            api_role=API_ROLES.get(entry.role, "system") if is_at_depth else "system",
            budget_priority=entry.order,
            probability=entry.probability if entry.uses_probability else 100,
            groups=filter(None, map(str.strip, entry.group.split(","))),
            group_weight=entry.group_weight,
            group_override=entry.group_override,
            exclude_recursion=entry.excludes_recursion,
            prevent_recursion=entry.prevents_recursion,
        )

    def _for_outlet(self, entry: LoreEntry, content: str) -> str:
        """Such an entry fires as any other, but its text goes only where a macro asks for it."""
        place = entry.place_of("position")
        if CARDS.OUTLET.search(place.document.source):
            self._losses.add(place, phrase("there are no outlets, so this follows the character"))
            return content
        self._losses.add(place, phrase("no macro asks for this outlet, so its text is not sent"))
        return spell_tag("IF", "false") + content + spell_tag("END_IF")

    def _report_unsupported(self, entry: LoreEntry, decorators: list[Span]) -> None:
        for path in entry.unsupported:
            self._losses.add(entry.place.at(*path), phrase("`{key}` is ignored", key=path[-1]))
        for span in decorators:
            message = phrase("its decorators are ignored")
            self._losses.add(entry.place.at("content"), message, span=span)

    def _keys(self, entry: LoreEntry, field: str, is_sent: bool) -> tuple[str, ...]:
        """The player's name is not known yet, so the world fills that in."""
        keys = []
        for key in filter(None, map(str.strip, getattr(entry, field))):
            if not key.isalnum():
                key = CARDS.USER_NAME.sub(enclose("user"), key)
                key = CARDS.CHAR_NAME.sub(lambda _: self._char, key)
                if not _can_match(key):
                    if is_sent:
                        message = phrase("the key `{key}` cannot be used", key=excerpt(key))
                        self._losses.add(entry.place_of(field), message)
                    continue
            keys.append(key)
        return tuple(keys)


def _can_match(key: str) -> bool:
    """It has no macro that is left, and if it is a regex, that compiles."""
    unnamed = CARDS.USER_NAME.sub("", key)
    faults = keyword_faults(unnamed) if CONDITIONS.SLASHED.match(unnamed) else ()
    is_broken = any(each.code != codes.SUSPICIOUS_CONDITION for each in faults)
    return not (is_broken or CARDS.ANY_MACRO.search(unnamed))
