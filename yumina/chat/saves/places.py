"""Paths and spans in a save."""

from itertools import takewhile

from yumina.files.fields import Fields
from yumina.state.paths import Path
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span

_WORTH_SHARING = 40


class Paths:
    """The paths of one list. A long start that two share is written as its count of segments.

    `[long.path: push 1, 2, 3]` spells its path once, so a save must not spell it for each item.
    """

    def __init__(self) -> None:
        self._last: Path = ()

    def write(self, path: Path) -> list[int | str]:
        pairs, self._last = zip(path, self._last, strict=False), path
        shared = [len(mine) + 4 for mine, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        return [len(shared), *path[len(shared) :]] if sum(shared) > _WORTH_SHARING else list(path)

    def read(self, fields: Fields, key: str) -> Path:
        items = fields.array(key)
        count = items.data[0] if items.data and type(items.data[0]) is int else None
        rest = tuple(map(items.string, items.indexes()[count is not None :]))
        self._last, had = self._last[: count or 0] + rest, len(self._last)
        if not self._last or not 0 <= (count or 0) <= had:
            fields.fault(key, phrase("this is not a path"))
        return self._last or ("",)


def read_span(fields: Fields, key: str | int = "span") -> Span | None:
    span = fields.get(key)
    if type(span) is list and len(span) == 2 and type(span[0]) is int is type(span[1]):
        return Span(*span)
    if span is not None:
        fields.fault(key, phrase("a span is a list of two whole numbers"))
    return None


def read_spans(fields: Fields, key: str) -> tuple[Span, ...]:
    spans = fields.array(key)
    return tuple(filter(None, (read_span(spans, index) for index in spans.indexes())))
