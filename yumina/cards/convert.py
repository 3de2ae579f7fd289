"""Converting a card, with any further lorebooks, to a world and a report of what was lost."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from yumina.cards.lore import API_ROLES, BEFORE_CHARACTER, SLOT_SIZE, LoreConverter
from yumina.cards.losses import STATE_LOST, Losses
from yumina.cards.model import SCAN_DEPTH, Card, Passage, read_card
from yumina.cards.scripts import Scripts
from yumina.cards.texts import CARDS, Templates, with_speakers
from yumina.cards.variables import StartingState, is_initvar
from yumina.files.documents import JsonDocument, Origin
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_document
from yumina.files.text import FilePath, faults_in, read_bytes
from yumina.language.language import STANDARD, Language
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_source_order
from yumina.syntax.messages import excerpt, phrase, translate
from yumina.syntax.spans import Span
from yumina.template.lexer import enclose
from yumina.world.entries import Entry
from yumina.world.exports import has_card_shape, world_text
from yumina.world.settings import Settings
from yumina.world.world import World

_NARRATOR = "Narrator"
_INSTRUCTION = phrase(
    "This is a role-play. You are {char}, and answer {user} in character, one message at a time.",
    char=enclose("char"),
    user=enclose("user"),
)
_LORE_PERCENT = 25
_SAMPLE_FOR_LANGUAGE = 2_000


@attrs.frozen
class Conversion:
    """A card's `world`, and a diagnostic for each of its `losses`.

    `gaps` are the reasons why the world is not the whole game. `sources` has the JSON that the
    spans of the losses index, by their `file`.
    """

    world: World
    losses: tuple[Diagnostic, ...]
    gaps: tuple[str, ...]
    sources: Mapping[str | None, str] = attrs.field(repr=False)

    @property
    def is_complete(self) -> bool:
        """Whether the world can be played as the card's author meant, if only as text."""
        return not self.gaps

    @property
    def verdict(self) -> str:
        """The report's last line: complete, or incomplete and why."""
        if self.is_complete:
            return phrase("the conversion is complete")
        reasons = self.gaps[0]
        for gap in self.gaps[1:]:
            reasons = phrase("{first}; {second}", first=reasons, second=gap)
        return phrase("the conversion is incomplete: {reasons}", reasons=reasons)


def convert_card(
    path: FilePath, lorebooks: Iterable[FilePath] = (), language: Language | None = None
) -> Conversion:
    """Convert a SillyTavern card (PNG, JSON or CHARX) or lorebook to a world.

        conversion = yumina.convert_card("ann.png", lorebooks=["village.json"])
        print(conversion.verdict)
        chat = yumina.Chat(conversion.world)

    `lorebooks` are further files whose entries join the card's. No script is run, and nothing is
    fetched. Raises `YuminaError` if a file is no card, is damaged, or passes a limit.
    """
    losses, cards = Losses(), []
    for each in (path, *lorebooks):
        with faults_in(each):
            document = read_document(world_text(read_bytes(each), prefers_card=True))
            cards.append(_read(document, os.fspath(each), losses))
    return _CardConverter(cards, losses).convert(language or STANDARD)


def world_of_card(document: JsonDocument, language: Language, file: str | None) -> World:
    """The converted world, with the report as its `diagnostics`."""
    losses = Losses()
    conversion = _CardConverter([_read(document, file, losses)], losses).convert(language)
    verdict = Diagnostic(codes.INCOMPLETE_CARD, conversion.verdict, severity="warning", file=file)
    world = conversion.world
    vars(world)["diagnostics"] = (*conversion.losses, *([verdict] if conversion.gaps else []))
    vars(world)["origin"] = Origin(document.source, file, is_converted=True)
    return world


def _read(document: JsonDocument, file: str | None, losses: Losses) -> Card:
    top = Fields(document, document.data, (), [])
    if not has_card_shape(document.data):
        message = phrase("this is not a character card or a lorebook")
        advice = phrase("a card has `spec` or `first_mes`, and a lorebook has `entries` with keys")
        fault = Diagnostic(codes.UNKNOWN_KIND, message, document.span(()), help=advice)
        raise YuminaError([fault], document.source)
    card = read_card(top, file, losses)
    top.finish()
    return card


class _CardConverter:
    """Builds the world of a card.

    The first of the `cards` is converted, and the others give only their lore.
    """

    def __init__(self, cards: Sequence[Card], losses: Losses) -> None:
        self._cards, self._card, self._losses = cards, cards[0], losses
        self._char = self._card.text("name").strip() or _NARRATOR
        self._lore = [entry for card in cards for entry in card.lore]
        self._scripts = Scripts(self._card)
        self._uses_mvu = self._scripts.loads_mvu or any(map(is_initvar, self._lore))
        greetings = self._card.greetings if self._uses_mvu else []
        has_schema = self._scripts.registers_schema
        self._state = StartingState(self._lore, greetings, self._char, has_schema, losses)
        ids = {variable.id for variable in self._state.variables}
        self._templates = Templates(self._card.texts, self._card.place.document.source, ids, losses)
        self._locale = self._guess_language()

    def convert(self, language: Language) -> Conversion:
        lore = LoreConverter(self._templates, self._char, whole_words=not self._uses_mvu)
        books = [card.lore for card in self._cards]
        entries = [*self._character(), *self._greetings(), *lore.entries(books)]
        self._scripts.report(self._losses)
        self._report_missing_parts()
        world = World(
            name=self._char,
            locale=self._locale,
            settings=self._settings(entries),
            variables=self._state.variables,
            entries=entries,
            language=language,
            extra={"card": {**self._card.metadata, "extensions": self._card.extensions}},
        )
        sources = {card.place.file: card.place.document.source for card in self._cards}
        found = self._losses.diagnostics
        losses = [
            d for file in sources for d in in_source_order(d for d in found if d.file == file)
        ]
        return Conversion(world, tuple(losses), tuple(self._losses.gaps), sources)

    def _guess_language(self) -> str:
        """A card does not say. It is Chinese if a fifth of its first text is, with no kana."""
        texts = [each.text for each in self._card.greetings] + [self._card.text("description")]
        texts += (each.content for each in self._lore)
        sample = next(filter(str.strip, texts), "")[:_SAMPLE_FOR_LANGUAGE]
        han, kana = len(CARDS.HAN.findall(sample)), len(CARDS.KANA.findall(sample))
        return "zh" if han * 5 > len(sample) and kana * 10 < han else "en"

    def _settings(self, entries: Sequence[Entry]) -> Settings:
        """Those of a new SillyTavern, or those that MagVarUpdate changes them to."""
        settings = Settings(
            scan_depth=SCAN_DEPTH,
            scan_rules="sillytavern",
            scans_names=not self._uses_mvu,
            lore_recursion=limits.LORE_RECURSION,
            lore_percent=100 if self._uses_mvu else _LORE_PERCENT,
        )
        if not self._uses_mvu:
            return settings
        sent = [e.content for e in entries if e.enabled and e.always_send and not e.is_drawn]
        return attrs.evolve(
            settings,
            writes="patch",
            sends_guide=not any(map(CARDS.TEACHES_UPDATES.search, sent)),
            sends_state=not any(map(CARDS.PRINTS_STATE.search, sent)),
        )

    def _always_sent(self, id: str, passage: Passage | None, **fields: Any) -> Iterator[Entry]:
        """The entry for a field of the card, unless that is blank. Its text wakes no lore."""
        if passage is not None and passage.text.strip():
            is_sent = not self._templates.report_code(passage)
            content = self._templates.convert(passage, is_sent=is_sent)
            if fields.get("role") == "example":
                content = with_speakers(content, self._char)
            yield Entry(
                content, id=id, enabled=is_sent, always_send=True, prevent_recursion=True, **fields
            )

    def _character(self) -> Iterator[Entry]:
        """None has the role `character`, which would make its own name `{{char}}`."""
        texts = self._card.texts
        if not self._card.is_lorebook:
            first = BEFORE_CHARACTER.first - SLOT_SIZE
            yield from self._always_sent("instruction", self._instruction(), position=first)
        for position, name in enumerate(("description", "personality", "scenario")):
            yield from self._always_sent(name, texts.get(name), position=position)
        examples, last = texts.get("mes_example"), texts.get("post_history_instructions")
        yield from self._always_sent("examples", examples, role="example", section="examples")
        yield from self._always_sent("post-history", last, section="post-history")
        yield from self._depth_prompt()

    def _instruction(self) -> Passage:
        """The card's own replaces ours, which it can quote as `{{original}}`."""
        ours = translate(_INSTRUCTION, self._locale)
        self._templates.original = ours
        own = self._card.texts.get("system_prompt")
        return own if own and own.text.strip() else Passage(ours, self._card.place)

    def _depth_prompt(self) -> Iterator[Entry]:
        note = self._card.extensions.get("depth_prompt")
        if isinstance(note, dict) and isinstance(note.get("prompt"), str):
            place = self._card.place.at("extensions", "depth_prompt", "prompt")
            depth, role = str(note.get("depth")), note.get("role")
            yield from self._always_sent(
                "depth-prompt",
                Passage(note["prompt"], place.titled("depth_prompt")),
                section="chat-history",
                depth=int(depth) if depth.isdecimal() and len(depth) < 6 else 4,
                api_role=role if role in API_ROLES.values() else "system",
            )

    def _greetings(self) -> Iterator[Entry]:
        """Their updates are applied here, so nothing in them needs to be read as a directive."""
        for index, greeting in enumerate(self._card.greetings):
            blocks = CARDS.UPDATE_BLOCK.finditer(greeting.text) if self._uses_mvu else ()
            without = [Span(*block.span()) for block in blocks]
            is_sent = not self._templates.report_code(greeting)
            content = self._templates.convert(greeting, is_sent=is_sent, without=without).strip()
            values = self._state.of_greetings.get(greeting.place.path, {})
            if content or values:
                yield Entry(
                    content or "…",  # a blank greeting could not be chosen
                    id=f"greeting-{index}",
                    role="greeting",
                    position=index,
                    enabled=is_sent,
                    reads_directives=False,
                    initial_variables=values,
                )

    def _report_missing_parts(self) -> None:
        card, linked = self._card, self._card.extensions.get("world")
        if linked and isinstance(linked, str) and not self._lore:
            self._losses.add(
                card.place.at("extensions", "world"),
                phrase("the lorebook `{name}` is a separate file", name=excerpt(linked)),
                help=phrase("give that file to `yumina import` with --lorebook"),
                gap=phrase("its lorebook is missing"),
            )
        for key in sorted(card.metadata.keys() & {"nickname", "group_only_greetings"}):
            self._losses.add(card.place.at(key), phrase("`{key}` is ignored", key=key))
        if self._uses_mvu and not self._state.variables and STATE_LOST not in self._losses.gaps:
            message = phrase("this card uses variables, but no `[initvar]` entry gives them")
            self._losses.add(card.place, message, gap=STATE_LOST)
