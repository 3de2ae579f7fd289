"""What must hold in any game."""

import json
from itertools import zip_longest
from typing import Any

from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.syntax.diagnostics import Diagnostic
from yumina.testing.promises import NOW, check_diagnostics, expect

STILL: dict[str, Any] = {"clock": lambda: NOW, "report": lambda fault: None}
"""The options of a chat whose clock stands, and which logs nothing."""


def check_turn(chat: Chat, turn: Turn) -> None:
    """The last turn and the next prompt. Explaining tries every rule, and play only those filed."""
    found = list[Diagnostic](turn.diagnostics)
    chat.prompt(report=found.append)
    check_diagnostics(found, None)
    explained = {verdict.id for verdict in chat.explain_rules(turn) if verdict.fired}
    expect("the rules that fired are those explained", set(turn.fired), explained)


def check_chat(chat: Chat) -> None:
    """A game survives a save, and a rewind that is played again. It must be `STILL`."""
    saved = json.loads(json.dumps(chat.to_dict()))
    loaded = Chat.from_dict(saved, chat.world, **STILL)
    expect("a loaded game has the same state", loaded.state, chat.state)
    for got, wanted in zip_longest(loaded.prompt(), chat.prompt()):
        expect("a loaded game has the same prompt", got, wanted)
    loaded.replay(loaded.rewind(len(loaded.turns) // 2))
    expect("a replay leads to the same state", loaded.state, chat.state)
