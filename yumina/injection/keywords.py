"""Matching the keywords of a world's entries, rules and worldbooks, with the injections' matcher.

`KeywordSets` compiles the `Keywords` of many owners once. Its `search` scans some texts and gives a
`Search`, which says which sets match.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from yumina.files.documents import JsonPath
from yumina.injection.lint import CONDITIONS, backspaces, unexpanded_macro
from yumina.injection.matcher import Matcher, MessageHits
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
"""What a match needs of a set's secondary keywords: any, all, none, or not all of them."""

ScanRules = Literal["standard", "sillytavern"]
"""Whose rules keywords follow. Under SillyTavern's, only ASCII characters make a word longer, and
a regex ignores case only if it has the flag `i`."""

_ReportKeywordFault = Callable[[JsonPath, Diagnostic], object]
"""A callback for a fault in a keyword. The path is the keyword's field and its index there."""


class Keywords(NamedTuple):
    """The keyword set of one entry, rule or worldbook.

    It matches if any `primary` keyword is found, and any `secondary` ones satisfy `logic`. A
    keyword written `/pattern/flags` is a regex. With `are_plain`, each is taken as it stands: none
    is a regex, and `whole_words` does not apply.
    """

    primary: tuple[str, ...] = ()
    whole_words: bool = False
    secondary: tuple[str, ...] = ()
    logic: SecondaryLogic = "AND_ANY"
    are_plain: bool = False


class _RegexKeyword(NamedTuple):
    """A regex keyword, with its `number` among all the sets' regexes, and its field and index."""

    regex: Regex
    number: int
    path: JsonPath


class KeywordFinding(NamedTuple):
    """A keyword as it is written, and the words that it matched, if any.

    `is_inside_word` says that the keyword must be a whole word, and occurs only in a longer one.
    """

    keyword: str
    match: str | None
    is_inside_word: bool = False


class KeywordFindings(NamedTuple):
    """What each keyword of one set has matched, with the set's `logic`."""

    primary: list[KeywordFinding]
    secondary: list[KeywordFinding]
    logic: SecondaryLogic


ScannedText = tuple[Message, MessageHits]
_Keyword = Term | _RegexKeyword


class KeywordSets:
    """Many keyword sets, each under a number of the caller's, compiled into one matcher.

    A faulty keyword is left out, and listed in `faults` with its set's number and its path.
    """

    def __init__(self, sets: Mapping[int, Keywords], rules: ScanRules = "standard") -> None:
        self._rules = rules
        self.faults: list[tuple[int, JsonPath, Diagnostic]] = []
        self._regex_count = 0
        self._atoms = 0  # the size of all the regexes so far
        self._sets = sets
        self._numbers = list(sets)
        self._primary = {
            number: list(self._read(number, "keywords", each.primary))
            for number, each in sets.items()
        }
        self._secondary = {
            number: list(self._read(number, "secondaryKeywords", each.secondary))
            for number, each in sets.items()
        }
        # The matcher's first conditions are the primary terms of each of `_numbers`. The rest are
        # there only so that it looks for the secondary terms too.
        self._matcher = Matcher(
            [
                AnyOf(tuple(keyword for keyword in keywords if isinstance(keyword, Term)))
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
        """Compile the keywords in one `field` of a set, leaving out the blank and the faulty."""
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
                yield _RegexKeyword(keyword, self._regex_count, (field, index))
                self._regex_count += 1
                self._atoms += keyword.atoms
            elif keyword.text:
                yield keyword

    def scan(self, text: str) -> ScannedText:
        """Find the terms in a text, so that it can take part in any number of searches."""
        return Message("user", text), self._matcher.hits_in(text)

    def search(self, texts: Sequence[str], clock: Clock) -> "Search":
        """Scan `texts` for all the keywords. Regexes are run later, against `clock`."""
        return self.search_scanned(map(self.scan, texts), clock)

    def search_scanned(self, texts: Iterable[ScannedText], clock: Clock) -> "Search":
        """As `search`, for texts that have been through `scan`."""
        messages = [(index, message, hits) for index, (message, hits) in enumerate(texts)]
        return Search(self, MessageWindow(messages), clock)


class Search:
    """The result of scanning some texts for `KeywordSets`. Ask it about a set by its number."""

    def __init__(self, sets: KeywordSets, window: MessageWindow, clock: Clock) -> None:
        self._compiled = sets
        self._window = window
        self._clock = clock

    def candidates(self) -> set[int]:
        """The numbers of the sets that may match. No other set does."""
        numbers = self._compiled._numbers
        conditions = self._compiled._matcher.candidates(self._window.terms)
        with_term = {numbers[index] for index in conditions if index < len(numbers)}
        return self._compiled._with_regex | with_term

    def score(self, number: int, report: _ReportKeywordFault) -> int:
        """How well a set matches, or 0 if it does not. `report` hears of a regex's timeout.

        Each primary keyword that is found scores 1, and secondary keywords add 1 between them.
        """
        compiled = self._compiled
        count = sum(self._is_present(each, report) for each in compiled._primary[number])
        secondary = compiled._secondary[number]
        if not count or not secondary:
            return count
        logic = compiled._sets[number].logic
        present = (self._is_present(each, report) for each in secondary)
        is_found = all(present) if logic.endswith("ALL") else any(present)
        is_wanted = logic.startswith("AND")
        return count + 1 if is_found == is_wanted else 0

    def findings(self, number: int) -> KeywordFindings:
        """What each keyword of a set has matched, for an explanation."""
        compiled = self._compiled
        words = compiled._sets[number]
        primary = [self._finding(each, words.primary) for each in compiled._primary[number]]
        secondary = [self._finding(each, words.secondary) for each in compiled._secondary[number]]
        return KeywordFindings(primary, secondary, words.logic)

    def _finding(self, keyword: _Keyword, written: Sequence[str]) -> KeywordFinding:
        if isinstance(keyword, Term):
            if self._compiled._matcher.number_of(keyword) in self._window.terms:
                return KeywordFinding(keyword.text, keyword.text)
            is_inside = keyword.whole_word and fold(keyword.text) in self._folded
            return KeywordFinding(keyword.text, None, is_inside)
        try:
            found = self._window.search(keyword.regex.pattern, keyword.number, self._clock)
        except TimeoutError:
            found = None
        _, index = keyword.path
        if found is None:
            return KeywordFinding(written[int(index)], None)
        _, match = found
        return KeywordFinding(written[int(index)], match[0])

    @cached_property
    def _folded(self) -> str:
        return "\0".join(fold(message.text) for _, message, _ in self._window.messages)

    def last_needed(self, number: int) -> int:
        """For a set that matches, the index of the first text by which it has all that it needs."""
        compiled = self._compiled
        needed = [min(self._first_texts(compiled._primary[number]), default=0)]
        secondary = self._first_texts(compiled._secondary[number])
        logic = compiled._sets[number].logic
        if secondary and logic.startswith("AND"):
            needed.append(max(secondary) if logic == "AND_ALL" else min(secondary))
        return max(needed)

    def _first_texts(self, keywords: Sequence[_Keyword]) -> list[int]:
        """For each keyword that is found, the index of the first text that has it."""
        indexes = (self._first_text(each, lambda path, fault: None) for each in keywords)
        return [index for index in indexes if index is not None]

    @cached_property
    def _first_text_of_term(self) -> dict[int, int]:
        texts = reversed(self._window.messages)  # so that the first text is written last
        return {term: index for index, _, hits in texts for term in hits.terms}

    def _is_present(self, keyword: _Keyword, report: _ReportKeywordFault) -> bool:
        if isinstance(keyword, Term):
            return self._compiled._matcher.number_of(keyword) in self._window.terms
        return self._first_text(keyword, report) is not None

    def _first_text(self, keyword: _Keyword, report: _ReportKeywordFault) -> int | None:
        """The index of the first text that has a keyword, or `None`."""
        if isinstance(keyword, Term):
            return self._first_text_of_term.get(self._compiled._matcher.number_of(keyword))
        try:
            found = self._window.search(keyword.regex.pattern, keyword.number, self._clock)
        except TimeoutError:
            report(keyword.path, timed_out(Span(0, 0)))
            return None
        return None if found is None else found[0]


def keyword_faults(text: str) -> Sequence[Diagnostic]:
    """The diagnostics for one keyword: a regex that does not compile, or a likely mistake."""
    if text.isalnum():
        return ()
    is_regex = CONDITIONS.SLASHED.match(text) is not None
    found = list(backspaces(text, is_regex))
    warnings = []
    try:
        _read_keyword(text, whole_word=False)
    except YuminaError as error:
        found += error.diagnostics
    if CONDITIONS.REGEX_MACRO.search(text):
        warnings.append(unexpanded_macro())
    if not is_regex and CONDITIONS.WIDE_LIST.search(text):
        warnings.append(phrase("this is one keyword; for several, give each a string of its own"))
    whole = Span(0, len(text))
    return found + [
        Diagnostic(codes.SUSPICIOUS_CONDITION, each, whole, "warning") for each in warnings
    ]


def _read_keyword(text: str, whole_word: bool, rules: ScanRules = "standard") -> Term | Regex:
    """A keyword is a term, or a regex written `/pattern/flags`. Raises `YuminaError`."""
    slashed = CONDITIONS.SLASHED.match(text)
    if slashed is None:
        return Term(text.strip(), whole_word)
    pattern, flags = slashed.groups()
    case_sensitive = rules == "sillytavern" and "i" not in flags
    try:
        return compile_javascript(pattern, flags, case_sensitive)
    except YuminaError as error:
        moved = [
            fault.moved(lambda span: Span(span.start + 1, span.end + 1))  # past the opening slash
            for fault in error.diagnostics
        ]
        raise YuminaError(moved, text) from None
