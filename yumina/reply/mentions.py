"""Finding a world's variables in text that is no directive."""

import re
from functools import cached_property

from yumina.reply.grammars import BRACKETS, DirectiveSyntax
from yumina.state.schema import Names
from yumina.syntax.terminals import any_text

_LONGEST_GAIN = 24


class Mentions:
    def __init__(self, names: Names | None, syntax: DirectiveSyntax) -> None:
        self._names, self._syntax = names or Names(()), syntax

    @cached_property
    def _any_name(self) -> re.Pattern[str]:
        """A name; a key that one variable owns, in a path such as `小月.好感`; or `好感+2`."""
        names = self._names
        kinds = (
            (names.mentions.keys() - names.folded, r"(?=\.)"),
            (names.counters.keys() - names.folded, f"(?={BRACKETS.KEY_CHANGE.pattern})"),
            (names.folded, ""),
        )
        return re.compile("|".join(f"(?:{any_text(words)}){after}" for words, after in kinds))

    def any_in(self, text: str) -> bool:
        return self._any_name.search(text.casefold()) is not None

    def named_in(self, text: str) -> list[str]:
        """The ids of the variables that some text names."""
        return [self._names.mentions[name] for name in self._any_name.findall(text.casefold())]

    def written_in(self, text: str) -> list[str]:
        """Those of them that have something like a write beside them."""
        if not self.any_in(text):
            return []
        names = filter(self._is_written, self._any_name.finditer(text.casefold()))
        return [self._names.mentions[name[0]] for name in names]

    def _is_written(self, name: re.Match[str]) -> bool:
        text, (start, end) = name.string, name.span()
        if BRACKETS.INSIDE_WORD.match(text, start) or BRACKETS.INSIDE_WORD.match(text, end):
            return False
        is_gain = BRACKETS.GAIN.search(text, max(start - _LONGEST_GAIN, 0), start)
        return bool(is_gain or self._syntax.write.match(text, end))
