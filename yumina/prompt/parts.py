"""The labelled parts that a prompt is made of."""

import re
from collections.abc import Mapping, Sequence, Set
from itertools import takewhile
from typing import Literal, NamedTuple

import attrs

from yumina.prompt.lore import Selection
from yumina.prompt.sizes import estimate_tokens
from yumina.state.abridging import PICTURE
from yumina.syntax.terminals import Terminals
from yumina.world.entries import ApiRole

Label = Literal[
    "directive", "lore", "persona", "guide", "example", "dialogue", "summary", "history",
    "injection", "note", "state", "post-history", "request",
]  # fmt: skip

PROMPTS = Terminals("patterns/prompts")

_ENTITIES = {"[": "&#91;"}


@attrs.frozen(weakref_slot=False)
class PromptPart:
    """`depth` is set on an injection, and on lore or a note that is placed in the history.

    `name` is that of its entry. The `stable` parts come first: the next prompt should begin with
    them too.
    """

    label: Label
    role: ApiRole
    content: str
    depth: int | None = None
    name: str = attrs.field(default="", kw_only=True)
    stable: bool = attrs.field(default=True, kw_only=True)
    _tokens: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    @property
    def most_tokens(self) -> int:
        """No less than its estimate, and known without reading it."""
        if self._tokens is not None:
            return self._tokens
        return estimate_tokens(self.content) if self.content.isascii() else len(self.content)

    def unsettled(self) -> "PromptPart":
        """The same part, for a place that the next prompt will not share."""
        fields = self.label, self.role, self.content, self.depth
        return PromptPart(*fields, name=self.name, stable=False) if self.stable else self


class RecentChanges(NamedTuple):
    """The `variables` that have changed, and what has been switched more than once.

    A switch is a field of the game's memory, such as `entries`, and an id in it.
    """

    variables: Set[str] = frozenset()
    switches: Set[tuple[str, str]] = frozenset()


class Frame(NamedTuple):
    """All of a prompt but its history. `matched` has the matched entries by index, best first."""

    head: Sequence[PromptPart]
    at_depths: Sequence[PromptPart]
    tail: Sequence[PromptPart]
    matched: Mapping[int, PromptPart]
    selection: Selection

    def around(self, history: Sequence[PromptPart], entries: int) -> list[PromptPart]:
        """The whole prompt, with only the first so many matched `entries`."""
        return [*self.head, *self.ending(history, entries)]

    def ending(self, history: Sequence[PromptPart], entries: int) -> list[PromptPart]:
        """The same without its head."""
        at_depths, tail = self.at_depths, self.tail
        if shed := set(map(id, [*self.matched.values()][entries:])):
            at_depths, tail = ([p for p in each if id(p) not in shed] for each in (at_depths, tail))
        body = _place([part for part in history if part.content], at_depths)
        settled = list(takewhile(lambda part: part.depth is None, body))
        while settled and settled[-1].role != "assistant":  # the state will join these
            settled.pop()
        return [*settled, *map(PromptPart.unsettled, [*body[len(settled) :], *tail])]

    def reach(self, history: Sequence[PromptPart]) -> int:
        """The index of the earliest message that a part is placed before."""
        index, depth = len(history), max([part.depth or 0 for part in self.at_depths], default=0)
        while index and depth > 0:
            index -= 1
            depth -= bool(history[index].content)
        return index


def _place(history: list[PromptPart], at_depths: Sequence[PromptPart]) -> list[PromptPart]:
    """Depth N goes before the last N messages, and negative depths follow depth 0."""
    placed, done = [], 0
    for part in sorted(at_depths, key=lambda part: -(part.depth or 0)):
        position = max(len(history) - max(part.depth or 0, 0), 0)
        placed += [*history[done:position], part]
        done = position
    return placed + history[done:]


def block(name: str, text: str) -> str:
    return f"<{name}>\n{text}\n</{name}>"


def defused(text: str, authored: str = "") -> str:
    """Text that cannot open or close a block, or end a message, and that holds no file.

    Macros bring the player's words into any text. A special token stays only if it stands in the
    `authored` template too.
    """

    def escaped(token: re.Match[str]) -> str:
        text = token[0]
        return text if text in authored else _ENTITIES.get(text[0], "&lt;") + text[1:]

    # Few texts hold these characters, and looking for one is far sooner done than a regex.
    if ";" in text and "64," in text:
        text = PROMPTS.EMBEDDED_FILE.sub(PICTURE, text)
    if has_angle(text):
        text = PROMPTS.SPECIAL_TOKEN.sub(escaped, PROMPTS.OWN_TAG.sub("&lt;", text))
    return PROMPTS.BRACKETED_TOKEN.sub(escaped, text) if "[" in text else text


def has_angle(text: str) -> bool:
    return "<" in text or "＜" in text or "﹤" in text
