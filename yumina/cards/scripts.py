"""A card's scripts and pages. None is run: they are only read, to say what is lost with them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from yumina.cards.losses import CardPlace, Losses
from yumina.cards.model import Card
from yumina.cards.texts import CARDS
from yumina.injection.lint import CONDITIONS
from yumina.match.clock import Clock
from yumina.match.regexes import compile_javascript
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase

_HELPER_KEYS = ("tavern_helper", "TavernHelper_scripts")
_SHORTEST_STORY = 200
"""A page that leaves less of a greeting than this has taken its place."""
_DRIVES_OPENING = phrase("a script or a page drives its opening")
_SWITCHES_ENTRIES = phrase("a script switches its entries")


class Script(NamedTuple):
    """A helper script has only `code`. A regex script puts its `code` where its `pattern` is."""

    place: CardPlace
    code: str
    pattern: str | None = None
    is_for_display: bool = False


class Scripts:
    """The scripts of a card that are switched on."""

    def __init__(self, card: Card) -> None:
        self._card, self._clock = card, Clock()
        place, extensions = card.place.at("extensions"), card.extensions
        self._helpers = [
            script
            for key in _HELPER_KEYS
            for script in _helper_scripts(extensions.get(key), place.at(key))
        ]
        self._regexes = list(_regex_scripts(extensions.get("regex_scripts"), place))

    @property
    def loads_mvu(self) -> bool:
        return any(CARDS.LOADS_MVU.search(script.code) for script in self._helpers)

    @property
    def registers_schema(self) -> bool:
        return any(map(_is_schema, self._helpers))

    def report(self, losses: Losses) -> None:
        for script in self._helpers:
            if _is_schema(script):
                message = phrase("this schema is not run, so its bounds and choices are lost")
                advice = phrase("give each variable a `schema` in the world")
                losses.add(script.place, message, help=advice)
            elif not _only_loads_mvu(script):
                losses.add(script.place, phrase("this script is not run"), gap=self._gap(script))
        for script in self._regexes:
            gap = self._gap(script)
            if script.is_for_display and gap is None:
                message = phrase("this regex script styles the chat, and is not run")
                losses.add(script.place, message, severity="note")
            else:
                losses.add(script.place, phrase("this regex script is not run"), gap=gap)
        for greeting in self._card.greetings:
            if CARDS.PAGE.search(greeting.text):
                message = phrase("this is a page with a script, and is shown as its source")
                losses.add(greeting.place, message, gap=_DRIVES_OPENING)

    def _gap(self, script: Script) -> str | None:
        if CARDS.SWITCHES_ENTRIES.search(script.code):
            return _SWITCHES_ENTRIES
        return _DRIVES_OPENING if self._drives_opening(script) else None

    def _drives_opening(self, script: Script) -> bool:
        """Whether it puts a page in the first greeting that replaces it, or starts the game."""
        if not (script.pattern and self._card.greetings and CARDS.PAGE.search(script.code)):
            return False
        if CARDS.STATUS_BAR.search(script.pattern):
            return False
        text, slashed = self._card.greetings[0].text, CONDITIONS.SLASHED.match(script.pattern)
        source, flags = slashed.groups() if slashed else (script.pattern, "")
        try:
            found = self._clock.search(compile_javascript(source, flags).pattern, [(0, text)])
        except (YuminaError, TimeoutError):
            return False
        if found is None:
            return False
        is_replaced = len(text) - len(found[1][0]) < _SHORTEST_STORY
        return is_replaced or CARDS.STARTS_GAME.search(script.code) is not None


def _is_schema(script: Script) -> bool:
    return CARDS.REGISTERS_SCHEMA.search(script.code) is not None


def _only_loads_mvu(script: Script) -> bool:
    return bool(CARDS.LOADS_MVU.search(script.code) and CARDS.ONLY_IMPORTS.fullmatch(script.code))


def _text(data: Mapping[str, Any], key: str) -> str:
    value = data.get(key)
    return value if isinstance(value, str) else ""


def _helper_scripts(data: object, place: CardPlace) -> Iterator[Script]:
    """Versions of the helper nest its scripts in different ways, and in folders."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _helper_scripts(item, place.at(index))
    elif isinstance(data, dict) and data.get("enabled") is not False:
        if code := _text(data, "content").strip():
            yield Script(place.titled(_text(data, "name")), code)
        for key in ("scripts", "value"):
            yield from _helper_scripts(data.get(key), place.at(key))


def _regex_scripts(data: object, extensions: CardPlace) -> Iterator[Script]:
    for index, each in enumerate(data if isinstance(data, list) else ()):
        if isinstance(each, dict) and not each.get("disabled"):
            yield Script(
                extensions.at("regex_scripts", index).titled(_text(each, "scriptName")),
                _text(each, "replaceString"),
                _text(each, "findRegex"),
                is_for_display=bool(each.get("markdownOnly")) and not each.get("promptOnly"),
            )
