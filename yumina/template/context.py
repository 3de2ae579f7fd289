"""`Context`, which holds all that a template can read, and the `Message` and `Persona` in it."""

import random
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, cast, get_args

import attrs

from yumina.files.values import FrozenDict
from yumina.state.state import State

Speaker = Literal["user", "character", "system"]
ROLES: tuple[Speaker, ...] = get_args(Speaker)


def _to_role(role: str) -> Speaker:
    if role != "assistant" and role not in ROLES:
        raise ValueError(f"a role is user, character, assistant or system, not {role!r}")
    return "character" if role == "assistant" else cast(Speaker, role)


@attrs.frozen
class Message:
    """One message of a chat: who sent it, its `text`, and the time `at` which it was sent.

        Message("user", "I open the door.")

    `role` is `"user"`, `"character"` or `"system"`, and `"assistant"` is taken as `"character"`.
    Any other role raises `ValueError`. Only `{{idle}}` needs `at`.
    """

    role: Speaker = attrs.field(converter=_to_role)
    text: str
    at: datetime | None = None


@attrs.frozen
class Persona:
    """The character that the player is playing, as `{{persona}}` prints it.

    A `name` takes the place of `Context.user` in `{{user}}`. A field that is not a string raises
    `TypeError`.
    """

    name: str = ""
    appearance: str = ""
    personality: str = ""
    backstory: str = ""

    def __attrs_post_init__(self) -> None:
        if not all(isinstance(text, str) for text in attrs.astuple(self)):
            raise TypeError(f"the fields of a persona are strings: {self!r}")


def _to_messages(messages: "tuple[Message, ...] | list[Message]") -> tuple[Message, ...]:
    return tuple(messages)


def _to_extra(extra: Mapping[str, Any]) -> Mapping[str, Any]:
    return extra if type(extra) is FrozenDict else FrozenDict(extra)


@attrs.frozen(kw_only=True)
class Context:
    """Everything that a template or an injection can read.

        Context(state=State.from_values({"hp": 12}), char="Mia", user="Kai")

    - `state` has the variables and the turn count.
    - `char`, `user` and `model` are the names that the macros of those names print.
    - `locale` chooses the format of `{{date}}`.
    - `now` is the time. By default a render reads the system clock.
    - `rng` is the source of `{{random}}` and `{{roll}}`. Pass a seeded one for repeatable text.
    - `persona` is the player's `Persona`.
    - `extra` is any data for the host's own macros.
    - `messages` is the chat so far, oldest first.
    - `abridges` makes tags print a marker for a file or a very long value, as a prompt does.
    """

    state: State = State()
    char: str = ""
    user: str = "Player"
    model: str | None = None
    locale: str = "en"
    now: datetime | None = None
    rng: random.Random | None = attrs.field(default=None, eq=False)
    persona: Persona | None = None
    extra: Mapping[str, Any] = attrs.field(default=FrozenDict(), converter=_to_extra)
    messages: tuple[Message, ...] = attrs.field(default=(), converter=_to_messages)
    abridges: bool = False

    def last_message(self, role: Speaker) -> Message | None:
        """The newest message with this `role`, or `None` if there is none."""
        return next((message for message in reversed(self.messages) if message.role == role), None)
