"""The terminals of a grammar, as regexes to search with and as text to print.

Code takes both from the `.lark` files through this module, so that syntax is defined only there.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from yumina.syntax.lark_adapter import Terminal, read_terminals
from yumina.syntax.spans import Span
from yumina.syntax.store import GRAMMARS

NEVER = "(?!)"
"""A regex that matches nothing."""

# One part of a simple regex: a lookaround or a group's bracket, which stand for no text; `\s+`;
# a character class, with its first character; or one plain character.
_REGEX_PART = re.compile(
    r"""\(\?<?[=!][^()]*\) | \(\?i?: | \) | (?P<space>\\s\+)
    | \[\\?(?P<first>.)(?:\\.|[^\]])*\] | \\?(?P<plain>.)""",
    re.VERBOSE,
)


class Terminals:
    """The terminals of a grammar, as compiled regexes: `Terminals("common").WORD.match(text)`.

    `grammar` is the name of a file in `grammars/`, or a function that gives the definitions.
    Nothing is read until a terminal is first used.
    """

    def __init__(self, grammar: str | Callable[[], dict[str, Terminal]]) -> None:
        self._grammar = grammar

    @cached_property
    def defined(self) -> dict[str, Terminal]:
        """Each terminal's definition, by name."""
        if isinstance(self._grammar, str):
            return read_terminals(grammar_source(self._grammar))
        return self._grammar()

    def __getattr__(self, name: str) -> re.Pattern[str]:
        if not plain_name(name).isupper():
            raise AttributeError(name)
        pattern = re.compile(self.defined[name].pattern)
        vars(self)[name] = pattern  # so that the next use is a plain attribute lookup
        return pattern

    def spell(self, name: str) -> str:
        """The text of a terminal that matches only one text."""
        literal = self.defined[name].literal
        assert literal is not None, name
        return literal

    def words(self, name: str) -> list[str]:
        """The alternatives of a terminal that is a list of plain words."""
        return re.findall(r"(?<!\(\?)\w[\w-]*", self.defined[name].pattern)

    def any_of(self, *names: str) -> re.Pattern[str]:
        """A regex for any of these terminals, tried in order. A match's `lastgroup` says which."""
        return re.compile(self.choice_of(*names))

    def choice_of(self, *names: str) -> str:
        """The regex of `any_of`, uncompiled, to use inside a larger one."""
        return "|".join(f"(?P<{name}>{self.defined[name].pattern})" for name in names)


class Spelling:
    """The terminals of a grammar, as text to print: `spelling.NAME` is the first form of NAME."""

    def __init__(self, grammar: str) -> None:
        self._terminals = Terminals(grammar)

    def __getattr__(self, name: str) -> str:
        if not plain_name(name).isupper():
            raise AttributeError(name)
        terminal = self._terminals.defined[name]
        text = terminal.literal or _first_text(terminal.pattern)
        vars(self)[name] = text  # so that the next use is a plain attribute lookup
        return text


def _first_text(pattern: str) -> str:
    """A text that a simple regex matches: its first alternative, with the first of each class."""
    text = ""
    for part in _REGEX_PART.finditer(pattern):
        if part[0] == "|":
            break
        if part["space"]:
            text += " "
        else:
            text += part["first"] or part["plain"] or ""
    return text


def plain_name(name: str) -> str:
    """The name of a rule or terminal without the `module__` of `%import`, or a leading `_`."""
    return name.rpartition("__")[2].lstrip("_")


def grammar_source(name: str) -> str:
    """The text of `grammars/<name>.lark`."""
    return (GRAMMARS / f"{name}.lark").read_text(encoding="utf-8")


def any_text(texts: Iterable[str]) -> str:
    """A regex for any of these texts, which tries the longest first."""
    return "|".join(map(re.escape, sorted(filter(None, texts), key=len, reverse=True))) or NEVER


def word_list(words: Iterable[str]) -> str:
    """A regex in Lark's syntax, `/…/`, that matches any of the words in either ASCII case."""

    def spell(character: str) -> str:
        if character.isascii() and character.isalpha():
            return f"[{character.lower()}{character.upper()}]"
        return re.escape(character).replace("/", r"\/")

    longest_first = sorted(words, key=len, reverse=True)
    options = "|".join("".join(map(spell, word)) for word in longest_first)
    return f"/(?:{options})/"


def words_of(pattern: str) -> list[str]:
    """The words of a regex that is only a choice of words, as `on|off` is. Otherwise, no words."""
    words = re.sub(r"\(\?i?:|\)", "", pattern).split("|")
    return words if all(word.isalpha() for word in words) else []


COMMON = Terminals("common")
"""The terminals that all the grammars share, such as WORD and STRING."""


def token_span(source: str, position: int, limit: int) -> Span:
    """The string, word or single character that starts at `position`."""
    found = COMMON.STRING.match(source, position, limit)
    if found is None:
        found = COMMON.WORD.match(source, position, limit)
    return Span(position, found.end() if found else min(position + 1, limit))
