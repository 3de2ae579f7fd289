"""The typed model of a card: V1 to V3, with its lorebook, or a lorebook file alone."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from yumina.cards.losses import CardPlace, Losses
from yumina.files.fields import Fields
from yumina.state import numbers
from yumina.syntax.messages import describe, phrase
from yumina.world.exports import members_of

_TEXT_FIELDS = (
    "name", "description", "personality", "scenario", "first_mes", "mes_example",
    "system_prompt", "post_history_instructions",
)  # fmt: skip
_EXTENSIONS = "extensions"
_FILTER = "characterFilter"
_BEFORE_CHARACTER = "before_char"


class Passage(NamedTuple):
    """A text of a card, and its place there."""

    text: str
    place: CardPlace


def _spelt(in_file: str, in_card: str) -> dict[str, tuple[str, ...]]:
    """A field's key in a lorebook file, and its dotted path in a card's own lorebook."""
    return {"file": (in_file,), "card": tuple(in_card.split("."))}


def _field(default: Any, in_file: str, in_card: str) -> Any:
    return attrs.field(default=default, metadata=_spelt(in_file, in_card))


@attrs.define
class LoreEntry:
    """One entry of a lorebook. `spelling` says which of its two sets of keys it is written in."""

    place: CardPlace
    spelling: str
    id: float = _field(0, "uid", "id")
    title: str = _field("", "comment", "comment")
    content: str = _field("", "content", "content")
    keys: tuple[str, ...] = _field((), "key", "keys")
    secondary_keys: tuple[str, ...] = _field((), "keysecondary", "secondary_keys")
    is_selective: bool = _field(False, "selective", "selective")
    logic: float = _field(0, "selectiveLogic", "extensions.selectiveLogic")
    is_constant: bool = _field(False, "constant", "constant")
    is_enabled: bool = True
    order: float = _field(100, "order", "insertion_order")
    position: float = _field(0, "position", "extensions.position")
    depth: float = _field(4, "depth", "extensions.depth")
    role: float = _field(0, "role", "extensions.role")
    probability: float = _field(100, "probability", "extensions.probability")
    uses_probability: bool = _field(True, "useProbability", "extensions.useProbability")
    group: str = _field("", "group", "extensions.group")
    group_weight: float = _field(100, "groupWeight", "extensions.group_weight")
    group_override: bool = _field(False, "groupOverride", "extensions.group_override")
    excludes_recursion: bool = _field(False, "excludeRecursion", "extensions.exclude_recursion")
    prevents_recursion: bool = _field(False, "preventRecursion", "extensions.prevent_recursion")
    whole_words: bool | None = _field(None, "matchWholeWords", "extensions.match_whole_words")
    unsupported: list[tuple[str, ...]] = attrs.Factory(list)
    """The paths of the settings in `_UNSUPPORTED` that it uses."""

    def place_of(self, field: str) -> CardPlace:
        return self.place.at(*attrs.fields_dict(LoreEntry)[field].metadata[self.spelling])


_UNSUPPORTED = (
    _spelt("sticky", "extensions.sticky"),
    _spelt("cooldown", "extensions.cooldown"),
    _spelt("delay", "extensions.delay"),
    _spelt("vectorized", "extensions.vectorized"),
    _spelt("triggers", "extensions.triggers"),
    _spelt("delayUntilRecursion", "extensions.delay_until_recursion"),
    _spelt("scanDepth", "extensions.scan_depth"),
    _spelt("caseSensitive", "extensions.case_sensitive"),
    _spelt("useGroupScoring", "extensions.use_group_scoring"),
    _spelt("ignoreBudget", "extensions.ignore_budget"),
    _spelt("automationId", "extensions.automation_id"),
    _spelt("matchPersonaDescription", "extensions.match_persona_description"),
    _spelt("matchCharacterDescription", "extensions.match_character_description"),
    _spelt("matchCharacterPersonality", "extensions.match_character_personality"),
    _spelt("matchCharacterDepthPrompt", "extensions.match_character_depth_prompt"),
    _spelt("matchScenario", "extensions.match_scenario"),
    _spelt("matchCreatorNotes", "extensions.match_creator_notes"),
)
SCAN_DEPTH = 2
"""How many messages a new SillyTavern searches."""


@attrs.frozen
class Card:
    """A lorebook file is a card that has only `lore`."""

    place: CardPlace
    is_lorebook: bool
    texts: Mapping[str, Passage]
    """The fields of `_TEXT_FIELDS` that it has."""
    greetings: list[Passage]
    lore: list[LoreEntry]
    extensions: Mapping[str, Any]
    metadata: Mapping[str, Any]
    """What is never sent, such as notes and tags."""

    def text(self, field: str) -> str:
        return self.texts[field].text if field in self.texts else ""


def read_card(top: Fields, file: str | None, losses: Losses) -> Card:
    """A field whose wrong type would lose text is an error, which is left in `top`."""
    root = top
    if "spec" in top.data or "data" in top.data:
        is_v1_too = top.get("data") is None and "first_mes" in top.data
        root = top if is_v1_too or not top.require("data") else top.child("data")
    place = CardPlace(top.document, file, root.path)
    is_lorebook = "entries" in root.data
    if not is_lorebook and not top.found:
        root.require("name")
    # A field that `data` lacks may be at the top, where V1 has it.
    holders = (top, root) if not is_lorebook else ()
    texts = {
        name: Passage(
            holder.string(name), CardPlace(top.document, file, (*holder.path, name), name)
        )
        for holder in holders
        for name in _TEXT_FIELDS
        if holder.get(name) is not None and (holder is root or root.get(name) is None)
    }
    greetings = [texts["first_mes"]] if "first_mes" in texts else []
    for index, text in enumerate(root.strings("alternate_greetings")):
        at = place.at("alternate_greetings", index)
        greetings.append(Passage(text, at.titled(f"alternate_greetings[{index}]")))
    book = root if is_lorebook else root.child("character_book")
    read = {*texts, "alternate_greetings", "character_book", "entries", _EXTENSIONS}
    metadata = {key: value for key, value in root.data.items() if value and key not in read}
    extensions = members_of(root.get(_EXTENSIONS))
    lore = list(_read_entries(book, file, losses))
    return Card(place, is_lorebook, texts, greetings, lore, extensions, metadata)


def _read_entries(book: Fields, file: str | None, losses: Losses) -> Iterator[LoreEntry]:
    is_keyed = isinstance(book.get("entries"), dict)
    entries = book.child("entries") if is_keyed else book.array("entries")
    for index, key in enumerate(entries.data if is_keyed else entries.indexes()):
        fields = entries.child(key)
        is_in_file = "keys" not in fields.data and (book.path == () or "uid" in fields.data)
        is_in_file = is_in_file or (book.path == () and "key" in fields.data)
        if "text" in fields.data:  # another tool's lorebook, whose text would be lost
            fields.require("content")
        entry = LoreEntry(
            CardPlace(book.document, file, fields.path), "file" if is_in_file else "card"
        )
        entry.id, entry.content = index, fields.string("content")
        if is_in_file:
            entry.is_enabled = not fields.get("disable")
        else:
            entry.is_enabled = bool(fields.get("enabled"))
            entry.position = 0 if fields.get("position") == _BEFORE_CHARACTER else 1
        title = fields.text_at("comment") or fields.text_at("name") or f"#{key}"
        entry.place = entry.place.titled(title)
        _read_settings(entry, fields.data, losses)
        entry.title = title
        yield entry


_SETTINGS = {
    spelling: [
        (field.name, field.metadata[spelling], field.default)
        for field in attrs.fields(LoreEntry)
        if field.metadata and field.name not in ("title", "content")
    ]
    for spelling in ("file", "card")
}


def _read_settings(entry: LoreEntry, data: Mapping[str, Any], losses: Losses) -> None:
    holders = {1: data, 2: members_of(data.get(_EXTENSIONS))}
    for name, path, default in _SETTINGS[entry.spelling]:
        if (given := holders[len(path)].get(path[-1])) is None or given == "":
            continue
        if (value := given if type(given) is type(default) else _coerced(given, default)) is None:
            message = phrase(
                "`{key}` cannot be {found}, so it is ignored", key=path[-1], found=describe(given)
            )
            losses.add(entry.place.at(*path), message)
        else:
            setattr(entry, name, value)
    if members_of(data.get(_FILTER)).get("names") or members_of(data.get(_FILTER)).get("tags"):
        entry.unsupported.append((_FILTER,))
    for spellings in _UNSUPPORTED:
        path = spellings[entry.spelling]
        given = holders[len(path)].get(path[-1])
        if given and not (spellings["file"] == ("scanDepth",) and given == SCAN_DEPTH):
            entry.unsupported.append(path)


def _coerced(given: object, default: object) -> object:
    """Editors save numbers as text, flags as numbers and keys with no list. Else `None`."""
    if isinstance(default, tuple):
        is_listed = isinstance(given, str) and not given.startswith("/")
        items = (
            given if isinstance(given, list) else str(given).split(",") if is_listed else [given]
        )
        is_flat = not any(isinstance(item, dict | list) for item in items)
        return tuple(str(item) for item in items if item is not None) if is_flat else None
    if default is None or isinstance(default, bool):
        return bool(given) if given in (0, 1) else None
    if isinstance(default, int) and isinstance(given, str):
        return numbers.from_text(given, signed=True)
    return given if isinstance(default, int) and isinstance(given, float) else None
