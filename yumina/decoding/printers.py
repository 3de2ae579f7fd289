"""Printing a form as llguidance's Lark, or as llama.cpp's GBNF."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from yumina.decoding.forms import (
    LAST_CHARACTER,
    Alternatives,
    Characters,
    Form,
    NamedForm,
    Repeat,
    Row,
)

Format = Literal["lark", "gbnf"]

_DEEPEST = 12
"""llguidance limits the parentheses within one rule, so what lies deeper gets a rule of its own."""
_REPEATS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
_SURROGATES = Characters(((0xD800, 0xDFFF),))
_NOT_PLAIN = re.compile(r"[^ !#-\[\]-~]")


class Notation(NamedTuple):
    start: str
    defines: str
    name: Callable[[str], str]
    characters: str


NOTATIONS: dict[str, Notation] = {
    "lark": Notation("start", ": ", lambda name: name.upper().replace("-", "_"), "/[{}]/"),
    "gbnf": Notation("root", " ::= ", str, "[{}]"),
}


def print_grammar(start: Form, notation: Notation) -> str:
    printer = _Printer(notation)
    lines = [notation.start + notation.defines + printer.bare(start, 0)]
    for rule in printer.rules:  # it grows as rules are first used
        lines.append(printer.known[id(rule)] + notation.defines + printer.bare(rule.body, 0))
    return "\n".join(lines) + "\n"


class _Printer:
    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        self._uses = Counter[str]()
        self.rules: list[NamedForm] = []
        self.known: dict[int, str] = {}

    def bare(self, form: Form, depth: int) -> str:
        if isinstance(form, Alternatives):
            return " | ".join([self.bare(each, depth) for each in form.options])
        if isinstance(form, Row):
            return " ".join([self._part(each, depth) for each in form.parts])
        return self._part(form, depth)

    def _part(self, form: Form, depth: int) -> str:
        if isinstance(form, str):
            return '"' + _NOT_PLAIN.sub(lambda found: _in_text(found[0]), form) + '"'
        if known := self.known.get(id(form)):
            return known
        if isinstance(form, Alternatives):
            return self._group(form, depth)
        if isinstance(form, Row):
            return self.bare(form, depth)
        if isinstance(form, Repeat):
            # llguidance drops the parentheses of GBNF's `(a+)?`, and then cannot read it.
            body = NamedForm("part", form.body) if isinstance(form.body, Repeat) else form.body
            enclose = self._group if isinstance(body, Row) else self._part
            counts = f"{{{form.least},{form.most or ''}}}"
            return enclose(body, depth) + _REPEATS.get((form.least, form.most), counts)
        if isinstance(form, Characters):
            self.known[id(form)] = self._notation.characters.format(_inside_class(form))
            return self.known[id(form)]
        return self._name(form) if isinstance(form, NamedForm) else form.text

    def _group(self, form: Form, depth: int) -> str:
        if depth == _DEEPEST:
            return self._name(NamedForm("part", form))
        return f"({self.bare(form, depth + 1)})"

    def _name(self, rule: NamedForm) -> str:
        self._uses[rule.name] += 1
        count = self._uses[rule.name]
        self.known[id(rule)] = self._notation.name(rule.name + f"-{count}" * (count > 1))
        self.rules.append(rule)
        return self.known[id(rule)]


@lru_cache(maxsize=4096)
def _inside_class(characters: Characters) -> str:
    is_negated = chr(LAST_CHARACTER) in characters
    listed = ~(characters | _SURROGATES) if is_negated else characters
    return "^" * is_negated + "".join(
        _in_class(low) + "-" * (high > low + 1) + _in_class(high) * (high > low)
        for low, high in listed.ranges
    )


@lru_cache(maxsize=4096)
def _in_class(code: int) -> str:
    character = chr(code)
    return f"\\x{code:02x}" if code < 0x80 and not character.isalnum() else _visible(character)


def _in_text(character: str) -> str:
    return {'"': '\\"', "\\": "\\\\", "\n": "\\n"}.get(character) or _visible(character)


def _visible(character: str) -> str:
    """llguidance misreads a GBNF escape that starts with a zero, so those few stay as they are."""
    code = ord(character)
    if character.isprintable() or 0xFF < code < 0x1000 or code > 0xFFFF:
        return character
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"
