"""The keyword fields that entries, rules and worldbooks share."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import Record, keyed, to_strings
from yumina.injection.keywords import Keywords, SecondaryLogic, keyword_faults
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase

KEYWORDS_HELP = phrase("Words or /regexes/ to look for in the chat.")


@attrs.frozen(kw_only=True, slots=False)
class Keyworded(Record):
    """The base of the records that wait for words in the chat: entries, triggers, activations."""

    keywords: tuple[str, ...] = attrs.field(
        default=(), converter=to_strings, metadata=keyed("keywords", KEYWORDS_HELP, guards=True)
    )
    whole_words: bool = attrs.field(
        default=False,
        metadata=keyed("matchWholeWords", phrase("Whether a keyword must be a whole word.")),
    )
    secondary_keywords: tuple[str, ...] = attrs.field(
        default=(),
        converter=to_strings,
        metadata=keyed(
            "secondaryKeywords",
            phrase("More words, which must or must not be there."),
            guards=True,
        ),
    )
    secondary_logic: SecondaryLogic = attrs.field(
        default="AND_ANY",
        metadata=keyed(
            "secondaryKeywordLogic",
            phrase("How many of the secondary keywords must be there."),
            synonyms={"and": "AND_ANY", "or": "AND_ANY", "any": "AND_ANY", "all": "AND_ALL"},
            unused_if=lambda members: not members.get("secondaryKeywords"),
        ),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        if fields.is_tolerant:  # an entry's keywords are many, and are compiled on first use
            report_keywords(fields, "keywords", "secondaryKeywords")
        return cls(**values)

    @cached_property
    def words(self) -> Keywords:
        """The four keyword fields, in the form that the matcher takes."""
        return Keywords(
            self.keywords, self.whole_words, self.secondary_keywords, self.secondary_logic
        )

    @cached_property
    def has_keywords(self) -> bool:
        """Whether any of the primary keywords is more than white space."""
        return any(map(str.strip, self.keywords))


def report_keywords(
    fields: Fields, *keys: str, find: Callable[[str], Iterable[Diagnostic]] = keyword_faults
) -> None:
    """Report the faults that `find` sees in each keyword, such as a broken regex.

    `keys` are the members of `fields` that hold lists of keywords.
    """
    for key in keys:
        if not isinstance(fields.get(key), list):
            continue
        listed = fields.array(key)
        for index, text in enumerate(listed.data):
            if isinstance(text, str):
                listed.faults_inside(index, find(text))
