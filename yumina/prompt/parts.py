"""The labelled parts that a prompt is made of, their order, and the escaping of their text."""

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
    """One labelled piece of a prompt, such as an entry, the guide or a message of the history.

    `Chat.prompt_parts` gives these, for a host that lays out its own messages.

    - `label`: what the part is, such as `lore`, `guide`, `history` or `state`.
    - `role`: whose message it is: `system`, `user` or `assistant`.
    - `content`: its text.
    - `depth`: for a part that is placed in the history, such as an injection, how many messages
      come after it. For any other it is `None`.
    - `name`: the name of its entry, if it comes from one.
    - `stable`: whether the next prompt should have it in the same place. The stable parts come
      first, so a provider can cache them.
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
        """An upper bound on the part's estimated tokens, which is known without scanning it."""
        if self._tokens is not None:
            return self._tokens
        return estimate_tokens(self.content) if self.content.isascii() else len(self.content)

    def unsettled(self) -> "PromptPart":
        """The same part marked as not `stable`, for a place that the next prompt will not share."""
        if not self.stable:
            return self
        return PromptPart(
            self.label, self.role, self.content, self.depth, name=self.name, stable=False
        )


class RecentChanges(NamedTuple):
    """What has changed during the history that a prompt holds, and so may change again.

    `variables` are the ids of those that changed. `switches` are those that were switched more than
    once, each as a field of the game's memory, such as `entries`, and an id in it.
    """

    variables: Set[str] = frozenset()
    switches: Set[tuple[str, str]] = frozenset()


class Frame(NamedTuple):
    """All of a prompt but its history.

    `head` goes before the history, `at_depths` inside it, and `tail` after it. `matched` says which
    of those parts are matched entries, by index and best first, so that a budget can drop the
    worst. `selection` can say why each entry was chosen.
    """

    head: Sequence[PromptPart]
    at_depths: Sequence[PromptPart]
    tail: Sequence[PromptPart]
    matched: Mapping[int, PromptPart]
    selection: Selection

    def around(self, history: Sequence[PromptPart], entries: int) -> list[PromptPart]:
        """The parts of the whole prompt, with only the best so many matched `entries`."""
        return [*self.head, *self.ending(history, entries)]

    def ending(self, history: Sequence[PromptPart], entries: int) -> list[PromptPart]:
        """The parts that `around` gives after the `head`."""
        at_depths, tail = self.at_depths, self.tail
        shed = set(map(id, [*self.matched.values()][entries:]))  # two parts may be equal
        if shed:
            at_depths = [part for part in at_depths if id(part) not in shed]
            tail = [part for part in tail if id(part) not in shed]
        body = _place_at_depths([part for part in history if part.content], at_depths)
        # The next prompt will share the history up to the last reply before any placed part.
        settled = list(takewhile(lambda part: part.depth is None, body))
        while settled and settled[-1].role != "assistant":  # the state will join these
            settled.pop()
        return [*settled, *map(PromptPart.unsettled, [*body[len(settled) :], *tail])]

    def reach(self, history: Sequence[PromptPart]) -> int:
        """The index of the earliest message of a history that a part is placed before."""
        index = len(history)
        depth = max([part.depth or 0 for part in self.at_depths], default=0)
        while index > 0 and depth > 0:
            index -= 1
            if history[index].content:  # an empty message is not sent, so it does not count
                depth -= 1
        return index


def _place_at_depths(
    history: list[PromptPart], at_depths: Sequence[PromptPart]
) -> list[PromptPart]:
    """Put each part of depth N before the last N messages. Negative depths follow depth 0."""
    placed = []
    done = 0
    for part in sorted(at_depths, key=lambda part: -(part.depth or 0)):
        position = max(len(history) - max(part.depth or 0, 0), 0)
        placed += [*history[done:position], part]
        done = position
    return placed + history[done:]


def block(name: str, text: str) -> str:
    """A text between the tags `<name>` and `</name>`."""
    return f"<{name}>\n{text}\n</{name}>"


def defused(text: str, authored: str = "") -> str:
    """Escape a text so that it cannot open or close a block or end a message, and drop its files.

    Macros bring the player's words into any text, so every text goes through this. A model's
    special token stays only if it stands in the `authored` template too.
    """

    def escaped(token: re.Match[str]) -> str:
        text = token[0]
        return text if text in authored else _ENTITIES.get(text[0], "&lt;") + text[1:]

    # Few texts hold these characters, and looking for one is far sooner done than a regex.
    if ";" in text and "64," in text:
        text = PROMPTS.EMBEDDED_FILE.sub(PICTURE, text)
    if has_angle(text):
        text = PROMPTS.SPECIAL_TOKEN.sub(escaped, PROMPTS.OWN_TAG.sub("&lt;", text))
    if "[" in text:
        text = PROMPTS.BRACKETED_TOKEN.sub(escaped, text)
    return text


def has_angle(text: str) -> bool:
    """Whether a text has a `<` of any width. This is faster than a regex."""
    return "<" in text or "＜" in text or "﹤" in text
