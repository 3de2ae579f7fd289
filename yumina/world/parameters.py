"""Putting an event's parameters in place of tokens such as `{param.item}`."""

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


def has_token(value: Value | Missing) -> bool:
    return value is not MISSING and PATTERNS.PARAMETER.search(to_text(value)) is not None


def parameter(name: str, params: Params) -> Value | Missing:
    """Buttons send text, so numeric text is a number."""
    value: Value | Missing = MISSING if params is None else params.get(name, MISSING)
    number = as_number(value) if isinstance(value, str) else None
    return value if number is None or abs(number) > limits.LARGEST_NUMBER else number


def token_for(reference: str) -> str | None:
    """The token that a `valueRef` such as `param.item` stands for."""
    return f"{{{reference}}}" if PATTERNS.PARAMETER_PATH.fullmatch(reference) else None


def spelling(value: Value | Missing, params: Params) -> str | None:
    """The text that a lone token's parameter was given as. A string keeps `007` so."""
    token = PATTERNS.PARAMETER.fullmatch(value) if params and isinstance(value, str) else None
    given = params.get(token["name"]) if params and token else None
    return given if isinstance(given, str) else None


def fill(value: Value, params: Params) -> Value:
    """A token that stands alone keeps its parameter's type."""
    return value if params is None else _Filler(params).value(value)


def fill_text(text: str, params: Params) -> str:
    return text if params is None else _Filler(params).text(text)


def too_much_data() -> Refusal:
    limit = f"{limits.CHAIN_TEXT:,}"
    message = phrase("rules move more than {limit} characters at once", limit=limit)
    return Refusal(message, codes.LIMIT_EXCEEDED)


class _Filler:
    def __init__(self, params: Mapping[str, Value]) -> None:
        self._params, self._length = params, 0

    def value(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if not isinstance(value, str):
            return value
        if token := PATTERNS.PARAMETER.fullmatch(value):
            self._spell(token)
            given = parameter(token["name"], self._params)
            return "" if given is MISSING else given
        return self.text(value)

    def text(self, text: str) -> str:
        return PATTERNS.PARAMETER.sub(self._spell, text)

    def _spell(self, token: re.Match[str]) -> str:
        text = to_text(self._params.get(token["name"]))
        self._length += len(text)
        if self._length > limits.CHAIN_TEXT:
            raise too_much_data()
        return text


def parameters_in(value: Value) -> Iterator[str]:
    """The names of the parameters that a part of a world file refers to."""
    if isinstance(value, str):
        yield from (each["name"] for each in PATTERNS.PARAMETER.finditer(token_for(value) or value))
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parameters_in(item)
