"""The labelled parts that a prompt is made of."""

from collections.abc import Mapping, Sequence, Set
from itertools import takewhile
from typing import Literal, NamedTuple

import attrs

from yumina.prompt.lore import Selection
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


class Changing(NamedTuple):
    """The `variables` that have changed, and what has been switched more than once.

    A switch is a field of the game's memory, such as `entries`, and an id in it.
    """

    variables: Set[str] = frozenset()
    switches: Set[tuple[str, str]] = frozenset()


@attrs.frozen
class Frame:
    """All of a prompt but its history. `matched` has the matched entries by index, best first."""

    head: Sequence[PromptPart]
    at_depths: Sequence[PromptPart]
    tail: Sequence[PromptPart]
    matched: Mapping[int, PromptPart]
    selection: Selection

    def around(self, history: Sequence[PromptPart], entries: int) -> list[PromptPart]:
        """The whole prompt, with only the first so many matched `entries`."""
        shed = set(map(id, [*self.matched.values()][entries:]))
        at_depths = [part for part in self.at_depths if id(part) not in shed]
        body = _place([part for part in history if part.content], at_depths)
        settled = list(takewhile(lambda part: part.depth is None, body))
        while settled and settled[-1].role != "assistant":  # the state will join these
            settled.pop()
        rest = [*body[len(settled) :], *(part for part in self.tail if id(part) not in shed)]
        return [*self.head, *settled, *(attrs.evolve(part, stable=False) for part in rest)]


def _place(history: list[PromptPart], at_depths: list[PromptPart]) -> list[PromptPart]:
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
    """Text that cannot open or close a block, or end a message.

    Macros bring the player's words into any text. A special token stays only if it stands in the
    `authored` template too.
    """
    text = PROMPTS.OWN_TAG.sub("&lt;", text)
    return PROMPTS.SPECIAL_TOKEN.sub(
        lambda t: t[0] if t[0] in authored else _ENTITIES.get(t[0][0], "&lt;") + t[0][1:], text
    )
