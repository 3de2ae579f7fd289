"""The meaning of the NUMBER and STRING tokens, and their spelling when printed."""

import json
import math
import re

from yumina.syntax import limits

Number = int | float

_ASCII_NUMBER = str.maketrans("０１２３４５６７８９＋－−", "0123456789+--", ",，")
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+|\\(.)', re.DOTALL)


def read_number(text: str) -> Number:
    """A whole number is an `int`. One too large to hold is infinite, for `apply` to refuse."""
    if not text.isascii() or "," in text:
        text = text.translate(_ASCII_NUMBER)
    try:
        return read_fraction(text) if "." in text else int(text)
    except ValueError:  # an exponent, or more digits than `int` takes
        return read_fraction(text)


def read_boolean(text: str) -> bool:
    return text.lower() == "true"


def read_fraction(text: str) -> Number:
    return whole_if_possible(float(text))


def whole_if_possible(number: float) -> Number:
    return int(number) if number.is_integer() and abs(number) <= limits.LARGEST_NUMBER else number


def write_number(number: Number) -> str:
    if isinstance(number, float) and math.isinf(number):
        return "1e999" if number > 0 else "-1e999"
    return repr(number)


def read_string(token: str) -> str:
    """The text inside a quoted string."""
    inner = token[1:-1].replace("\r\n", "\n")
    if "\\" not in inner:
        return inner
    quotes = token[0] + token[-1]

    def unescape(escape: re.Match[str]) -> str:
        if escape[1] is None:
            return str(json.loads(f'"{escape[0]}"'))
        return escape[1] if escape[1] in quotes else escape[0]

    return _JSON_ESCAPES.sub(unescape, inner)


_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def write_json(
    data: object, indent: int | None = None, escaped: re.Pattern[str] = _SURROGATE
) -> str:
    """JSON that keeps Chinese readable and can always be encoded: lone surrogates are escaped."""
    text = _compact(data) if indent is None else json.dumps(data, ensure_ascii=False, indent=indent)
    return escaped.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
