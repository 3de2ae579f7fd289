"""The keywords of entries, rules and worldbooks, on the matcher that injections use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from yumina.files.documents import JsonPath
from yumina.injection.lint import CONDITIONS, backspaces, unexpanded_macro
from yumina.injection.matcher import Matcher
from yumina.injection.nodes import AnyOf, Term
from yumina.injection.window import MessageWindow
from yumina.match.clock import Clock, timed_out
from yumina.match.folding import fold, has_ascii_word, has_word
from yumina.match.regexes import Regex, compile_javascript, too_many_atoms
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span
from yumina.template.context import Message

SecondaryLogic = Literal["AND_ANY", "AND_ALL", "NOT_ANY", "NOT_ALL"]
ScanRules = Literal["standard", "sillytavern"]
"""Under SillyTavern's, only ASCII joins a word, and a regex ignores case only by its flag."""
Complain = Callable[[JsonPath, Diagnostic], object]
"""It takes a keyword's field and index, and a fault in its text."""


class Keywords(NamedTuple):
    """If they `are_plain`, none is a regex."""

    primary: tuple[str, ...] = ()
    whole_words: bool = False
    secondary: tuple[str, ...] = ()
    logic: SecondaryLogic = "AND_ANY"
    are_plain: bool = False


class _RegexKeyword(NamedTuple):
    regex: Regex
    number: int
    path: JsonPath


class KeywordFinding(NamedTuple):
    """A keyword as it is written, and the words that it matched, if any.

    One that `is_inside_word` would have matched, but must be a whole word.
    """

    keyword: str
    match: str | None
    is_inside_word: bool = False


class KeywordFindings(NamedTuple):
    primary: list[KeywordFinding]
    secondary: list[KeywordFinding]
    logic: SecondaryLogic


_Keyword = Term | _RegexKeyword


def _read_keyword(text: str, whole_word: bool, rules: ScanRules = "standard") -> Term | Regex:
    """A keyword is a term, or a regex written `/pattern/flags`. Raises `YuminaError`."""
    slashed = CONDITIONS.SLASHED.match(text)
    if slashed is None:
        return Term(text.strip(), whole_word)
    pattern, flags = slashed.groups()
    try:
        return compile_javascript(pattern, flags, rules == "sillytavern" and "i" not in flags)
    except YuminaError as error:
        moved = [d.moved(lambda at: Span(at.start + 1, at.end + 1)) for d in error.diagnostics]
        raise YuminaError(moved, text) from None


def keyword_faults(text: str) -> Sequence[Diagnostic]:
    if text.isalnum():
        return ()
    is_regex = CONDITIONS.SLASHED.match(text) is not None
    found, doubts = list(backspaces(text, is_regex)), []
    try:
        _read_keyword(text, False)
    except YuminaError as error:
        found += error.diagnostics
    if CONDITIONS.REGEX_MACRO.search(text):
        doubts.append(unexpanded_macro())
    if not is_regex and CONDITIONS.WIDE_LIST.search(text):
        doubts.append(phrase("this is one keyword; for several, give each a string of its own"))
    whole = Span(0, len(text))
    return found + [
        Diagnostic(codes.SUSPICIOUS_CONDITION, each, whole, "warning") for each in doubts
    ]


class KeywordSets:
    """Numbered sets of keywords. A faulty keyword is left out, and listed in `faults`."""

    def __init__(self, sets: Mapping[int, Keywords], rules: ScanRules = "standard") -> None:
        self._rules = rules
        self.faults: list[tuple[int, JsonPath, Diagnostic]] = []
        self._regexes = self._atoms = 0
        self._sets, self._numbers = sets, list(sets)
        self._primary = {n: list(self._read(n, "keywords", s.primary)) for n, s in sets.items()}
        self._secondary = {
            n: list(self._read(n, "secondaryKeywords", s.secondary)) for n, s in sets.items()
        }
        self._matcher = Matcher(
            [
                AnyOf(tuple(k for k in keywords if isinstance(k, Term)))
                for keywords in (*self._primary.values(), *self._secondary.values())
            ],
            has_ascii_word if rules == "sillytavern" else has_word,
        )
        self._with_regex = {
            number
            for number, keywords in self._primary.items()
            if any(isinstance(keyword, _RegexKeyword) for keyword in keywords)
        }

    def _read(self, number: int, field: str, texts: tuple[str, ...]) -> Iterator[_Keyword]:
        owner = self._sets[number]
        for index, text in enumerate(texts):
            try:
                if self._atoms > limits.LIBRARY_REGEX_ATOMS and CONDITIONS.SLASHED.match(text):
                    fault = Diagnostic(codes.LIMIT_EXCEEDED, too_many_atoms(), Span(0, len(text)))
                    raise YuminaError([fault])
                if owner.are_plain:
                    keyword: Term | Regex = Term(text)
                else:
                    keyword = _read_keyword(text, owner.whole_words, self._rules)
            except YuminaError as error:
                self.faults += ((number, (field, index), fault) for fault in error.diagnostics)
                continue
            if isinstance(keyword, Regex):
                yield _RegexKeyword(keyword, self._regexes, (field, index))
                self._regexes, self._atoms = self._regexes + 1, self._atoms + keyword.atoms
            elif keyword.text:
                yield keyword

    def search(self, texts: Sequence[str], clock: Clock) -> "Search":
        seen = [(n, Message("user", text), self._matcher.see(text)) for n, text in enumerate(texts)]
        return Search(self, MessageWindow(seen), clock)


class Search:
    """The sets against some texts."""

    def __init__(self, sets: KeywordSets, window: MessageWindow, clock: Clock) -> None:
        self._owner, self._window, self._clock = sets, window, clock

    def candidates(self) -> set[int]:
        """The sets that may match. No other does."""
        numbers, found = self._owner._numbers, self._owner._matcher.candidates(self._window.terms)
        return self._owner._with_regex | {numbers[n] for n in found if n < len(numbers)}

    def score(self, number: int, complain: Complain) -> int:
        """0 if a set does not match. Else its primary keywords found, and 1 if it has others."""
        owner = self._owner
        count = sum(self._is_present(each, complain) for each in owner._primary[number])
        if not count or not (secondary := owner._secondary[number]):
            return count
        logic = owner._sets[number].logic
        present = (self._is_present(each, complain) for each in secondary)
        is_found = all(present) if logic.endswith("ALL") else any(present)
        return count + 1 if is_found == logic.startswith("AND") else 0

    def findings(self, number: int) -> KeywordFindings:
        """What each keyword of a set has matched, for an explanation."""
        owner, words = self._owner, self._owner._sets[number]
        primary = [self._finding(each, words.primary) for each in owner._primary[number]]
        secondary = [self._finding(each, words.secondary) for each in owner._secondary[number]]
        return KeywordFindings(primary, secondary, words.logic)

    def _finding(self, keyword: _Keyword, written: Sequence[str]) -> KeywordFinding:
        if isinstance(keyword, Term):
            if self._owner._matcher.number_of(keyword) in self._window.terms:
                return KeywordFinding(keyword.text, keyword.text)
            is_inside = keyword.whole_word and fold(keyword.text) in self._folded
            return KeywordFinding(keyword.text, None, is_inside)
        try:
            found = self._window.search(keyword.regex.pattern, keyword.number, self._clock)
        except TimeoutError:
            found = None
        return KeywordFinding(written[int(keyword.path[1])], None if found is None else found[1][0])

    @cached_property
    def _folded(self) -> str:
        return "\0".join(fold(message.text) for _, message, _ in self._window.messages)

    def last_needed(self, number: int) -> int:
        """The index of the last text that a set which matches cannot do without."""
        owner = self._owner
        needed = [min(self._places(owner._primary[number]), default=0)]
        secondary, logic = self._places(owner._secondary[number]), owner._sets[number].logic
        if secondary and logic.startswith("AND"):
            needed.append(max(secondary) if logic == "AND_ALL" else min(secondary))
        return max(needed)

    def _places(self, keywords: Sequence[_Keyword]) -> list[int]:
        """For each keyword that is there, the first text that has it."""
        places = (self._place(each, lambda path, fault: None) for each in keywords)
        return [place for place in places if place is not None]

    @cached_property
    def _first_places(self) -> dict[int, int]:
        texts = reversed(self._window.messages)
        return {term: index for index, _, seen in texts for term in seen.terms}

    def _is_present(self, keyword: _Keyword, complain: Complain) -> bool:
        if isinstance(keyword, Term):
            return self._owner._matcher.number_of(keyword) in self._window.terms
        return self._place(keyword, complain) is not None

    def _place(self, keyword: _Keyword, complain: Complain) -> int | None:
        if isinstance(keyword, Term):
            return self._first_places.get(self._owner._matcher.number_of(keyword))
        try:
            found = self._window.search(keyword.regex.pattern, keyword.number, self._clock)
        except TimeoutError:
            complain(keyword.path, timed_out(Span(0, 0)))
            return None
        return None if found is None else found[0]
