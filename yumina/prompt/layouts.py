"""Putting a prompt's parts into messages, in one of the two layouts that a host can choose."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from yumina.prompt.parts import PromptPart, block
from yumina.syntax.messages import phrase, translate

PromptMessage = dict[str, str]
Layout = Literal["alternating", "roles"]

STORY_CUE = phrase("(Tell the story.)")
"""The text of a user message where one is needed and the player has said nothing."""
_MOST_WRAPPING_TOKENS = 12
_SPOKEN_LABELS = ("history", "dialogue")
_CLOSING_LABELS = ("post-history", "request")


def _message(role: str, *texts: str) -> PromptMessage:
    return {"role": role, "content": "\n\n".join(texts)}


def _in_own_roles(parts: Sequence[PromptPart], locale: str, is_last: bool) -> list[PromptMessage]:
    """The layout `roles`: each part is one message, in its own role."""
    return [_message(part.role, part.content) for part in parts]


class _UserTurn:
    """The content of one user message: all that comes between two replies.

    `words` are what the player said. `notes` are the author's or the host's texts, each in a
    `game-note` block, and go before the words.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.words: list[str] = []

    def add(self, part: PromptPart) -> None:
        if part.label in _SPOKEN_LABELS and part.role == "user":
            self.words.append(part.content)
            return
        if part.label == "dialogue":  # an example that got no answer is not the player's
            self.notes += self.words
            self.words = []
        note = block("game-note", part.content)
        if part.label == "history" and self.words:
            self.words.append(note)  # a host's message keeps its place after the player's words
        else:
            self.notes.append(note)


def _alternating(parts: Sequence[PromptPart], locale: str, is_last: bool) -> list[PromptMessage]:
    """The layout `alternating`: a system message, then user and assistant in turn.

    Every server takes this layout. Stable parts join the system message, and others a user message.
    """
    system: list[str] = []
    state: list[str] = []
    closing: list[str] = []  # what follows the player's newest words
    requests: list[PromptMessage] = []  # an exchange after the last user message, as in a repair
    rounds: list[tuple[_UserTurn, list[str]]] = []  # each user turn, with the replies to it
    turn = _UserTurn()
    opening = None  # the user turn before the first real reply, which is no example
    for part in parts:
        if part.label == "request" and (requests or part.role == "assistant"):
            requests.append(_message(part.role, part.content))
        elif part.label == "state":
            state.append(part.content)
        elif part.label in _CLOSING_LABELS or (part.depth is not None and part.depth <= 0):
            closing.append(part.content)
        elif part.stable and part.label not in (*_SPOKEN_LABELS, "summary"):
            system.append(part.content)
        elif part.label not in _SPOKEN_LABELS or part.role != "assistant":
            turn.add(part)
        elif rounds and not turn.words and not turn.notes:
            _, replies = rounds[-1]  # two replies in a row become one message
            replies.append(part.content)
        else:
            rounds.append((turn, [part.content]))
            if opening is None and part.label == "history":
                opening = turn
            turn = _UserTurn()

    first = turn if opening is None else opening
    if not first.words:
        first.words.append(translate(STORY_CUE, locale))
    messages = [_message("system", *system)] if system else []
    for said, replies in rounds:
        messages.append(_message("user", *said.notes, *said.words))
        messages.append(_message("assistant", *replies))
    if not is_last:
        return messages
    last = [*turn.notes, *state, *turn.words, *closing]
    if not last:
        last = [translate(STORY_CUE, locale)]
    return [*messages, _message("user", *last), *requests]


LAYOUTS: dict[Layout, Callable[[Sequence[PromptPart], str, bool], list[PromptMessage]]] = {
    "alternating": _alternating,
    "roles": _in_own_roles,
}


def most_added_to(parts: Sequence[PromptPart]) -> int:
    """The most estimated tokens that a layout adds: a block around each part, and two cues."""
    return _MOST_WRAPPING_TOKENS * (len(parts) + 2)


class MessageBuilder(NamedTuple):
    """A layout with its locale: a callable that puts parts into messages.

    Pass `is_last=False` for parts that end in a reply, and that more of the prompt will follow.
    """

    layout: Layout
    locale: str

    def __call__(self, parts: Sequence[PromptPart], is_last: bool = True) -> list[PromptMessage]:
        return LAYOUTS[self.layout](parts, self.locale, is_last)
