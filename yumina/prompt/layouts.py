"""Putting a prompt's parts into messages."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from yumina.prompt.parts import PromptPart, block
from yumina.syntax.messages import phrase, translate

PromptMessage = dict[str, str]
Layout = Literal["alternating", "roles"]

STORY_CUE = phrase("(Tell the story.)")
_MOST_WRAPPING = 12
_SPOKEN = ("history", "dialogue")
_CLOSING = ("post-history", "request")


def _message(role: str, *texts: str) -> PromptMessage:
    return {"role": role, "content": "\n\n".join(texts)}


def _in_own_roles(parts: Sequence[PromptPart], locale: str, is_last: bool) -> list[PromptMessage]:
    return [_message(part.role, part.content) for part in parts]


class _UserTurn:
    """What gathers between two replies. Notes are the author's or the host's, each in a block."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.words: list[str] = []

    def add(self, part: PromptPart) -> None:
        if part.label in _SPOKEN and part.role == "user":
            self.words.append(part.content)
            return
        if part.label == "dialogue":  # an example that got no answer is not the player's
            self.notes, self.words = self.notes + self.words, []
        # A host's message keeps its place after what the player has said.
        is_late = part.label == "history" and self.words
        (self.words if is_late else self.notes).append(block("game-note", part.content))


def _alternating(parts: Sequence[PromptPart], locale: str, is_last: bool) -> list[PromptMessage]:
    """One system message, then user and assistant in turn, which every server takes."""
    system, state, closing = list[str](), list[str](), list[str]()
    rounds: list[tuple[_UserTurn, list[str]]] = []
    turn, opening, requests = _UserTurn(), None, list[PromptMessage]()
    for part in parts:
        if part.label == "request" and (requests or part.role == "assistant"):
            requests.append(_message(part.role, part.content))
        elif part.label == "state":
            state.append(part.content)
        elif part.label in _CLOSING or (part.depth is not None and part.depth <= 0):
            closing.append(part.content)
        elif part.stable and part.label not in (*_SPOKEN, "summary"):
            system.append(part.content)
        elif part.label not in _SPOKEN or part.role != "assistant":
            turn.add(part)
        elif rounds and not turn.words and not turn.notes:
            rounds[-1][1].append(part.content)
        else:
            rounds.append((turn, [part.content]))
            opening = opening or (turn if part.label == "history" else None)
            turn = _UserTurn()

    first = opening or turn
    if not first.words:
        first.words.append(translate(STORY_CUE, locale))
    messages = [_message("system", *system)] * bool(system)
    for said, replies in rounds:
        messages += _message("user", *said.notes, *said.words), _message("assistant", *replies)
    if not is_last:
        return messages
    last = [*turn.notes, *state, *turn.words, *closing] or [translate(STORY_CUE, locale)]
    return [*messages, _message("user", *last), *requests]


LAYOUTS: dict[Layout, Callable[[Sequence[PromptPart], str, bool], list[PromptMessage]]] = {
    "alternating": _alternating,
    "roles": _in_own_roles,
}


def most_added_to(parts: Sequence[PromptPart]) -> int:
    """No layout adds more estimated tokens than this: a block around each part, and two cues."""
    return _MOST_WRAPPING * (len(parts) + 2)


class LayOut(NamedTuple):
    """Puts parts into messages. Unless they come `last` in their prompt, they end in a reply."""

    layout: Layout
    locale: str

    def __call__(self, parts: Sequence[PromptPart], is_last: bool = True) -> list[PromptMessage]:
        return LAYOUTS[self.layout](parts, self.locale, is_last)
