"""Converting the text of number, boolean and string tokens to values, and values back to text."""

import json
import math
import re

from yumina.syntax import limits

Number = int | float

# Turns full-width digits and signs into ASCII, and removes thousands separators.
_ASCII_NUMBER = str.maketrans("０１２３４５６７８９＋－−", "0123456789+--", ",，")
_SURROGATE = re.compile("[\ud800-\udfff]")
# A run of JSON's escapes, which keeps a surrogate pair together, or any other escaped character.
_JSON_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+|\\(.)', re.DOTALL)

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_number(text: str) -> Number:
    """The value of a NUMBER token, as an `int` if it is whole.

    A number too large for a float becomes infinity, which `State.apply` later refuses.
    """
    if not text.isascii() or "," in text:
        text = text.translate(_ASCII_NUMBER)
    try:
        return read_fraction(text) if "." in text else int(text)
    except ValueError:  # an exponent, or more digits than `int` takes
        return read_fraction(text)


def read_boolean(text: str) -> bool:
    return text.lower() == "true"


def read_fraction(text: str) -> Number:
    """The value of a number that has a decimal point or an exponent. `2.0` gives the `int` 2."""
    return whole_if_possible(float(text))


def whole_if_possible(number: float) -> Number:
    """The number as an `int`, if it is whole and small enough to be exact in JavaScript."""
    return int(number) if number.is_integer() and abs(number) <= limits.LARGEST_NUMBER else number


def write_number(number: Number) -> str:
    """Text that `read_number` reads back as this number. Infinity is written as `1e999`."""
    if isinstance(number, float) and math.isinf(number):
        return "1e999" if number > 0 else "-1e999"
    return repr(number)


def read_string(token: str) -> str:
    """The value of a STRING token: the text between its quotes, with escapes decoded.

    JSON's escapes and an escaped quote are understood. Any other backslash is kept as written.
    """
    inner = token[1:-1].replace("\r\n", "\n")
    if "\\" not in inner:
        return inner
    quotes = token[0] + token[-1]

    def unescape(escape: re.Match[str]) -> str:
        character = escape[1]
        if character is None:  # a run of JSON's own escapes
            return str(json.loads(f'"{escape[0]}"'))
        return character if character in quotes else escape[0]

    return _JSON_ESCAPES.sub(unescape, inner)


def write_json(
    data: object, indent: int | None = None, escaped: re.Pattern[str] = _SURROGATE
) -> str:
    """`data` as JSON text, with Chinese and other non-ASCII text left readable.

    Characters that match `escaped` are written as escapes. By default those are lone surrogates,
    which UTF-8 cannot encode.
    """
    text = _compact(data) if indent is None else json.dumps(data, ensure_ascii=False, indent=indent)
    return escaped.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
