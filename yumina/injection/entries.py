"""The entries of a library, and what they give."""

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
    """`extra` holds the fields that the format does not know, so that they survive export."""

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
    title: str
    depth: int
    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"title": self.title, "depth": self.depth, "text": self.text}


@attrs.frozen
class Hit:
    """Where a term or a regex was found: `context.messages[message].text[span.start:span.end]`."""

    term: str
    message: int
    span: Span

    def to_dict(self) -> dict[str, Any]:
        return {"term": self.term, "message": self.message, "span": self.span.to_list()}


@attrs.frozen
class Explanation:
    """Why an entry did or did not fire.

    `hits` are the words that decided it, which for `no-match` are those under a `!`. `missing` are
    the terms that it lacked. `details` say both in words.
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
        return self.injection is not None

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "fired": self.fired,
            "status": self.status,
            "reason": str(self.reason),
            "hits": [hit.to_dict() for hit in self.hits],
            "missing": list(self.missing),
            "injection": self.injection and self.injection.to_dict(),
        }
