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
    Concatenation,
    Form,
    NamedForm,
    Repeat,
)

Format = Literal["lark", "gbnf"]

_DEEPEST = 12
"""llguidance limits the parentheses within one rule, so what lies deeper gets a rule of its own."""
_REPEATS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
_SURROGATES = Characters(((0xD800, 0xDFFF),))
_NOT_PLAIN = re.compile(r"[^ !#-\[\]-~]")


class Notation(NamedTuple):
    """What differs between the two formats.

    `start` is the name of the start rule, and `defines` stands between a name and its body. `name`
    respells a rule's name, and `characters` is the template of a character class.
    """

    start: str
    defines: str
    name: Callable[[str], str]
    characters: str


NOTATIONS: dict[str, Notation] = {
    "lark": Notation("start", ": ", lambda name: name.upper().replace("-", "_"), "/[{}]/"),
    "gbnf": Notation("root", " ::= ", str, "[{}]"),
}


def print_grammar(start: Form, notation: Notation) -> str:
    """The text of a grammar whose start rule is `start`, with a rule for each named form."""
    printer = _Printer(notation)
    lines = [notation.start + notation.defines + printer.bare(start, 0)]
    for named in printer.rules:  # it grows as rules are first used
        lines.append(printer.known[id(named)] + notation.defines + printer.bare(named.body, 0))
    return "\n".join(lines) + "\n"


class _Printer:
    """A printer of forms, which collects the named ones that it meets in `rules`.

    `known` has the text for each named form and character class so far, by the form's `id`. In the
    methods, `depth` counts the parentheses that are open.
    """

    def __init__(self, notation: Notation) -> None:
        self._notation = notation
        self._uses = Counter[str]()
        self.rules: list[NamedForm] = []
        self.known: dict[int, str] = {}

    def bare(self, form: Form, depth: int) -> str:
        """A form with no parentheses around it, as the body of a rule or a group."""
        if isinstance(form, Alternatives):
            return " | ".join([self.bare(each, depth) for each in form.options])
        if isinstance(form, Concatenation):
            return " ".join([self._part(each, depth) for each in form.parts])
        return self._part(form, depth)

    def _part(self, form: Form, depth: int) -> str:
        """A form as one part of a sequence."""
        if isinstance(form, str):
            return '"' + _NOT_PLAIN.sub(lambda found: _in_text(found[0]), form) + '"'
        if known := self.known.get(id(form)):
            return known
        if isinstance(form, Alternatives):
            return self._group(form, depth)
        if isinstance(form, Concatenation):
            return self.bare(form, depth)
        if isinstance(form, Repeat):
            # llguidance drops the parentheses of GBNF's `(a+)?`, and then cannot read it.
            body = NamedForm("part", form.body) if isinstance(form.body, Repeat) else form.body
            enclose = self._group if isinstance(body, Concatenation) else self._part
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

    def _name(self, named: NamedForm) -> str:
        """Give a named form a unique name, and queue it to be printed as a rule."""
        self._uses[named.name] += 1
        count = self._uses[named.name]
        unique = f"{named.name}-{count}" if count > 1 else named.name
        self.known[id(named)] = self._notation.name(unique)
        self.rules.append(named)
        return self.known[id(named)]


@lru_cache(maxsize=4096)
def _inside_class(characters: Characters) -> str:
    """What stands between the brackets of a character class. A huge set is negated."""
    is_negated = chr(LAST_CHARACTER) in characters
    listed = ~(characters | _SURROGATES) if is_negated else characters
    parts = ["^"] if is_negated else []
    for low, high in listed.ranges:
        parts.append(_in_class(low))
        if high > low + 1:
            parts.append("-")
        if high > low:
            parts.append(_in_class(high))
    return "".join(parts)


@lru_cache(maxsize=4096)
def _in_class(code: int) -> str:
    character = chr(code)
    return f"\\x{code:02x}" if code < 0x80 and not character.isalnum() else _visible(character)


def _in_text(character: str) -> str:
    return {'"': '\\"', "\\": "\\\\", "\n": "\\n"}.get(character) or _visible(character)


def _visible(character: str) -> str:
    """A character, escaped if it is not printable.

    llguidance misreads a GBNF escape that starts with a zero, so those few stay as they are.
    """
    code = ord(character)
    if character.isprintable() or 0xFF < code < 0x1000 or code > 0xFFFF:
        return character
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"
