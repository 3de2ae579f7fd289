"""The terminals of a grammar, as regexes to search with and as text to print."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import takewhile

from yumina.syntax.lark_adapter import Terminal, read_terminals
from yumina.syntax.spans import Span
from yumina.syntax.store import GRAMMARS

NEVER = "(?!)"
_REGEX_PART = re.compile(
    r"""\(\?<?[=!][^()]*\) | \(\?i?: | \) | (?P<space>\\s\+)
    | \[\\?(?P<first>.)(?:\\.|[^\]])*\] | \\?(?P<plain>.)""",
    re.VERBOSE,
)


class Terminals:
    """The terminals of a grammar or of a file of patterns, compiled: `terminals.NAME`."""

    def __init__(self, grammar: str | Callable[[], dict[str, Terminal]]) -> None:
        """Given the name of a file, or what loads them."""
        self._grammar = grammar

    @cached_property
    def defined(self) -> dict[str, Terminal]:
        if isinstance(self._grammar, str):
            return read_terminals(grammar_source(self._grammar))
        return self._grammar()

    def __getattr__(self, name: str) -> re.Pattern[str]:
        if not plain_name(name).isupper():
            raise AttributeError(name)
        pattern = vars(self)[name] = re.compile(self.defined[name].pattern)
        return pattern

    def spell(self, name: str) -> str:
        """The text of a terminal that has only one."""
        literal = self.defined[name].literal
        assert literal is not None, name
        return literal

    def words(self, name: str) -> list[str]:
        """The alternatives of a terminal that is a list of plain words."""
        return re.findall(r"(?<!\(\?)\w[\w-]*", self.defined[name].pattern)

    def any_of(self, *names: str) -> re.Pattern[str]:
        """The first of these terminals that matches, with its name as the match's `lastgroup`."""
        return re.compile(self.choice_of(*names))

    def choice_of(self, *names: str) -> str:
        """The source of `any_of`."""
        return "|".join(f"(?P<{name}>{self.defined[name].pattern})" for name in names)


class Spelling:
    """How a grammar's terminals are printed: `spelling.NAME` is the first text that it offers."""

    def __init__(self, grammar: str) -> None:
        self._terminals = Terminals(grammar)

    def __getattr__(self, name: str) -> str:
        if not plain_name(name).isupper():
            raise AttributeError(name)
        terminal = self._terminals.defined[name]
        text = vars(self)[name] = terminal.literal or _first_text(terminal.pattern)
        return text


def _first_text(pattern: str) -> str:
    """For a regex of words, classes and choices: its first choice, and the first of each class."""
    parts = takewhile(lambda part: part[0] != "|", _REGEX_PART.finditer(pattern))
    return "".join(part["first"] or part["plain"] or " " * bool(part["space"]) for part in parts)


def plain_name(name: str) -> str:
    """A rule or terminal without the prefixes that Lark's `%import` adds."""
    return name.rpartition("__")[2].lstrip("_")


def grammar_source(name: str) -> str:
    return (GRAMMARS / f"{name}.lark").read_text(encoding="utf-8")


def any_text(texts: Iterable[str]) -> str:
    """A regex for any of these texts, which tries the longest first."""
    return "|".join(map(re.escape, sorted(filter(None, texts), key=len, reverse=True))) or NEVER


def word_list(words: Iterable[str]) -> str:
    """Grammar text for any of the words, in either ASCII case."""

    def spell(character: str) -> str:
        if character.isascii() and character.isalpha():
            return f"[{character.lower()}{character.upper()}]"
        return re.escape(character).replace("/", r"\/")

    longest_first = sorted(words, key=len, reverse=True)
    options = "|".join("".join(map(spell, word)) for word in longest_first)
    return f"/(?:{options})/"


def words_of(pattern: str) -> list[str]:
    """The words of a regex that is only a choice of words. Any other has none."""
    words = re.sub(r"\(\?i?:|\)", "", pattern).split("|")
    return words if all(word.isalpha() for word in words) else []


COMMON = Terminals("common")


def token_span(source: str, position: int, limit: int) -> Span:
    """The string, word or single character that starts at `position`."""
    found = COMMON.STRING.match(source, position, limit) or COMMON.WORD.match(
        source, position, limit
    )
    return Span(position, found.end() if found else min(position + 1, limit))
