"""The public records of injections: a library's entries, and the results of evaluating them."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from yumina.files.values import FrozenDict, thaw
from yumina.syntax.spans import Span
from yumina.template.context import ROLES, Speaker

ConditionType = Literal["none", "plainText", "regex"]
Status = Literal["fired", "disabled", "no-match", "timeout", "blank"]
DEFAULT_ROUNDS = 8


@attrs.frozen
class InjectionEntry:
    """One entry of an `InjectionLibrary`: a condition, and the template to send when it holds.

    - `title` names the entry, and `template` is the source of its text.
    - An entry that is not `enabled` never fires.
    - `depth` is how many messages from the end of the prompt its text goes.
    - `condition_type` says how `condition` is read: as `"plainText"` terms, as a `"regex"`, or with
      `"none"` not at all, so that the entry always fires.
    - `source_types` and `recent_round_count` are the roles and the rounds that are searched.
    - A regex ignores case unless `regex_case_sensitive` is set.
    - `extra` holds the fields that the format does not know, so that they survive export.
    """

    title: str
    template: str
    enabled: bool = True
    depth: int = 0
    condition_type: ConditionType = "none"
    source_types: tuple[Speaker, ...] = ROLES
    recent_round_count: int = DEFAULT_ROUNDS
    condition: str = ""
    regex_case_sensitive: bool = False
    extra: Mapping[str, Any] = FrozenDict()

    def to_dict(self) -> dict[str, Any]:
        """The entry as the JSON object of a library file, with every field written out."""
        return {
            "title": self.title,
            "enabled": self.enabled,
            "depth": self.depth,
            "conditionType": self.condition_type,
            "sourceTypes": list(self.source_types),
            "recentRoundCount": self.recent_round_count,
            "condition": self.condition,
            "template": self.template,
            "regexCaseSensitive": self.regex_case_sensitive,
            **thaw(self.extra),
        }


@attrs.frozen(weakref_slot=False)
class Injection:
    """The rendered `text` of an entry that has fired, with that entry's `title` and `depth`."""

    title: str
    depth: int
    text: str

    def to_dict(self) -> dict[str, Any]:
        """The injection as a JSON object with `title`, `depth` and `text`."""
        return {"title": self.title, "depth": self.depth, "text": self.text}


@attrs.frozen
class Hit:
    """The place where a term or a regex was found.

    `term` is the term's text, or the regex's source. The words that it matched are
    `context.messages[message].text[span.start:span.end]`.
    """

    term: str
    message: int
    span: Span

    def to_dict(self) -> dict[str, Any]:
        """The hit as a JSON object, with its span as `[start, end]`."""
        return {"term": self.term, "message": self.message, "span": self.span.to_list()}


@attrs.frozen
class Explanation:
    """Why an entry did or did not fire, as `InjectionLibrary.explain` tells it.

    - `status` is `"fired"`, `"disabled"`, `"no-match"`, `"timeout"` or `"blank"`, and `reason` says
      the same in words.
    - `hits` are the matches that decided it. For `"no-match"`, those are the terms under a `!`.
    - `missing` are the terms that the condition needed and did not find.
    - `injection` is the result, if the entry fired.
    - `details` describe the hits and the missing terms in words.
    """

    title: str
    status: Status
    reason: str
    hits: tuple[Hit, ...] = ()
    missing: tuple[str, ...] = ()
    injection: Injection | None = None
    details: tuple[str, ...] = ()

    @property
    def fired(self) -> bool:
        """Whether the entry gave an injection."""
        return self.injection is not None

    def to_dict(self) -> dict[str, Any]:
        """The explanation as a JSON object, with `fired` and without `details`."""
        return {
            "title": self.title,
            "fired": self.fired,
            "status": self.status,
            "reason": str(self.reason),
            "hits": [hit.to_dict() for hit in self.hits],
            "missing": list(self.missing),
            "injection": None if self.injection is None else self.injection.to_dict(),
        }
