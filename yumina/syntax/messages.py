"""Messages for people, and their translation.

`phrase` makes an English string that remembers its template and arguments. So code passes messages
around as plain strings, and only what shows one to a user calls `translate`.
"""

import gettext
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

LOCALES = ("en", "zh")
_LONGEST_EXCERPT = 60


class Phrase(str):
    """A formatted message that remembers its catalogue key and arguments."""

    __slots__ = ("arguments", "template")
    template: str
    arguments: dict[str, object]


@lru_cache(maxsize=1024, typed=True)  # a reply may repeat one fault many thousand times
def phrase(template: str, /, **arguments: object) -> str:
    """Format a message. Every `template` has an entry in the catalogues under yumina/locale."""
    made = Phrase(template.format(**arguments))
    made.template, made.arguments = template, arguments
    return made


def translate(message: str, locale: str) -> str:
    """A message in the language of a locale such as `zh_CN.UTF-8`.

    A string that `phrase` did not make, or that has no translation, is returned in English.
    """
    if not isinstance(message, Phrase) or not locale.lower().startswith("zh"):
        return message
    arguments = {
        name: translate(value, locale) if isinstance(value, str) else value
        for name, value in message.arguments.items()
    }
    return _chinese().gettext(message.template).format(**arguments)


@cache
def _chinese() -> gettext.GNUTranslations:
    """The Chinese catalogue, compiled in memory from its `.po` file on first use."""
    from io import BytesIO

    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (Path(__file__).parent.parent / "locale" / "zh_CN.po").open("rb") as catalogue:
        mofile.write_mo(compiled, pofile.read_po(catalogue))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))


def excerpt(text: str) -> str:
    """A piece of input, cut short enough to quote in a message."""
    return text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 1] + "…"


def either(choices: Iterable[str]) -> str:
    """One or more choices as a translatable list: `a, b or c`."""
    *others, last = choices
    if not others:
        return last
    listed = others[0]
    for other in others[1:]:
        listed = phrase("{first}, {second}", first=listed, second=other)
    return phrase("{first} or {second}", first=listed, second=last)


TYPE_NAMES = {
    "string": phrase("a string"),
    "number": phrase("a number"),
    "integer": phrase("a whole number"),
    "boolean": phrase("a boolean"),
    "object": phrase("an object"),
    "array": phrase("a list"),
    "null": "null",
}
"""What a message calls each of JSON Schema's types."""


def describe(value: object) -> str:
    """What a message calls the type of a JSON value, such as "a number" or "a list"."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return phrase("a boolean")
    if isinstance(value, int | float):
        return phrase("a number")
    if isinstance(value, str):
        return phrase("a string")
    return phrase("an object") if isinstance(value, dict) else phrase("a list")
