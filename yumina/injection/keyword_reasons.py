"""Wording the explanations of keyword matches: which were found, and which were still needed.

The explanations of lore, of rules and of injections all use these phrases.
"""

from collections.abc import Iterable, Iterator, Sequence

from yumina.injection.keywords import KeywordFinding, Search, SecondaryLogic
from yumina.syntax.messages import excerpt, phrase

_MOST_LISTED = 12


def keyword_details(search: Search, number: int) -> Iterator[str]:
    """Phrases that say why the keyword set `number` does or does not match in a search."""
    primary, secondary, logic = search.findings(number)
    if found := _matches(primary):
        yield phrase("found: {terms}", terms=listed(found))
        yield from _secondary_details(secondary, logic)
    elif primary:
        yield phrase("it needs one of {terms}", terms=listed(each.keyword for each in primary))
        yield from _partial_words(primary)


def listed(words: Iterable[str]) -> str:
    """Words in backticks and between commas, each once. A long list is cut short."""
    quoted = [f"`{excerpt(word)}`" for word in dict.fromkeys(words)]
    shown = quoted[:_MOST_LISTED]
    if len(quoted) > _MOST_LISTED:
        shown.append("…")
    return with_commas(shown)


def with_commas(phrases: Sequence[str]) -> str:
    """Join phrases with a comma that is itself a phrase, so that it can be translated."""
    joined = phrases[0] if phrases else ""
    for each in phrases[1:]:
        joined = phrase("{first}, {second}", first=joined, second=each)
    return joined


def only_inside_a_word(term: str) -> str:
    """The message for a whole-word term that occurs only inside a longer word."""
    return phrase("`{term}` is there only inside a longer word, and must be whole", term=term)


def _matches(findings: Sequence[KeywordFinding]) -> list[str]:
    return [each.match for each in findings if each.match is not None]


def _partial_words(findings: Sequence[KeywordFinding]) -> Iterator[str]:
    return (only_inside_a_word(excerpt(each.keyword)) for each in findings if each.is_inside_word)


def _secondary_details(secondary: Sequence[KeywordFinding], logic: SecondaryLogic) -> Iterator[str]:
    found = _matches(secondary)
    missing = [each.keyword for each in secondary if each.match is None]
    if logic.startswith("NOT"):
        if found and (logic == "NOT_ANY" or not missing):
            yield phrase("blocked by {terms}", terms=listed(found))
        return
    if found:
        yield phrase("also found: {terms}", terms=listed(found))
    if missing and logic == "AND_ALL":
        yield phrase("it also needs {terms}", terms=listed(missing))
        yield from _partial_words(secondary)
    elif missing and not found:
        yield phrase("it also needs one of {terms}", terms=listed(missing))
        yield from _partial_words(secondary)
