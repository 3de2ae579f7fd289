"""Putting an event's parameters in place of tokens such as `{param.item}` in a rule's actions."""

import re
from collections.abc import Iterator, Mapping

from yumina.files.values import MISSING, Missing, Value
from yumina.state.refusals import Refusal
from yumina.state.values import to_text
from yumina.syntax import codes, limits
from yumina.syntax.messages import phrase
from yumina.syntax.terminals import Terminals
from yumina.template.operators import as_number

PATTERNS = Terminals("patterns/rules")

Params = Mapping[str, Value] | None
"""An event's parameters. With `None` the event has none, and tokens stay as they are written."""


def has_token(value: Value | Missing) -> bool:
    """Whether a value holds a token at any depth, and so is known only when its event comes."""
    return value is not MISSING and PATTERNS.PARAMETER.search(to_text(value)) is not None


def parameter(name: str, params: Params) -> Value | Missing:
    """The value of one parameter, or `MISSING`. Buttons send text, so numeric text is a number."""
    value: Value | Missing = MISSING if params is None else params.get(name, MISSING)
    number = as_number(value) if isinstance(value, str) else None
    if number is None or abs(number) > limits.LARGEST_NUMBER:
        return value
    return number


def token_for(reference: str) -> str | None:
    """The token that a `valueRef` such as `param.item` stands for, or `None` for any other."""
    return f"{{{reference}}}" if PATTERNS.PARAMETER_PATH.fullmatch(reference) else None


def spelling(value: Value | Missing, params: Params) -> str | None:
    """If a value is one token alone, the string that its parameter was given as.

    A string variable takes this in place of the number, so that `007` keeps its zeros.
    """
    if not params or not isinstance(value, str):
        return None
    token = PATTERNS.PARAMETER.fullmatch(value)
    given = params.get(token["name"]) if token else None
    return given if isinstance(given, str) else None


def fill(value: Value, params: Params) -> Value:
    """Fill the tokens at any depth of a value. A token alone keeps its parameter's type.

    Raises `Refusal` if the parameters add too much text.
    """
    return value if params is None else _TokenFiller(params).value(value)


def fill_text(text: str, params: Params) -> str:
    """Fill the tokens of a text. Raises `Refusal` if the parameters add too much text."""
    return text if params is None else _TokenFiller(params).text(text)


def too_much_data() -> Refusal:
    """The refusal for rules that pass the limit on how much text they may move."""
    limit = f"{limits.CHAIN_TEXT:,}"
    message = phrase("rules move more than {limit} characters at once", limit=limit)
    return Refusal(message, codes.LIMIT_EXCEEDED)


class _TokenFiller:
    """The filling of one value's tokens, which counts the text that they add against a limit."""

    def __init__(self, params: Mapping[str, Value]) -> None:
        self._params = params
        self._length = 0

    def value(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, str):
            return value
        if token := PATTERNS.PARAMETER.fullmatch(value):
            self._text_of(token)  # only to count it against the limit
            given = parameter(token["name"], self._params)
            return "" if given is MISSING else given
        return self.text(value)

    def text(self, text: str) -> str:
        return PATTERNS.PARAMETER.sub(self._text_of, text)

    def _text_of(self, token: re.Match[str]) -> str:
        text = to_text(self._params.get(token["name"]))
        self._length += len(text)
        if self._length > limits.CHAIN_TEXT:
            raise too_much_data()
        return text


def parameters_in(value: Value) -> Iterator[str]:
    """The names of the parameters that a part of a world file refers to."""
    if isinstance(value, str):
        for token in PATTERNS.PARAMETER.finditer(token_for(value) or value):
            yield token["name"]
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parameters_in(item)
