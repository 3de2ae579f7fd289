"""Messages that are English strings and can be said again in another language."""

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
    """Say a message in the language of a locale such as `zh_CN.UTF-8`; English if there is none."""
    if not isinstance(message, Phrase) or not locale.lower().startswith("zh"):
        return message
    arguments = {
        name: translate(value, locale) if isinstance(value, str) else value
        for name, value in message.arguments.items()
    }
    return _chinese().gettext(message.template).format(**arguments)


@cache
def _chinese() -> gettext.GNUTranslations:
    from io import BytesIO

    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (Path(__file__).parent.parent / "locale" / "zh_CN.po").open("rb") as catalogue:
        mofile.write_mo(compiled, pofile.read_po(catalogue))
    return gettext.GNUTranslations(BytesIO(compiled.getvalue()))


def excerpt(text: str) -> str:
    """Someone's text, short enough to quote in a message."""
    return text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 1] + "…"


def either(choices: Iterable[str]) -> str:
    """`a, b or c`."""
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
"""JSON Schema's types, for a message."""


def describe(value: object) -> str:
    """What kind of JSON value this is, for a message."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return phrase("a boolean")
    if isinstance(value, int | float):
        return phrase("a number")
    if isinstance(value, str):
        return phrase("a string")
    return phrase("an object") if isinstance(value, dict) else phrase("a list")
