"""Playing a recorded chat again."""

import random
from typing import Any

from yumina.chat.session import Chat
from yumina.formats.chat_file import ChatFile, Recorded
from yumina.language.language import Language
from yumina.reply.parse import parse_reply
from yumina.state.state import State
from yumina.template.context import Context, Message
from yumina.world.world import World


def replay_chat(world: World, recorded: ChatFile, **options: Any) -> Chat:
    """The world's greeting opens it, unless the recording starts with a greeting of its own."""
    messages = recorded.messages
    if messages and messages[0].role == "character":
        first, clean = messages[0].text.strip(), parse_reply(messages[0].text, world).text
        for index, greeting in enumerate(world.greetings):
            chat = Chat(world, greeting=index, **options)
            if first in (chat.turns[0].text, greeting.content.strip()):
                return _play(chat, messages[1:])
            if clean == chat.turns[0].text:
                chat.rewind(1)
                return _play(chat, messages)
    return _play(Chat(world, greeting=None if recorded.has_greeting else 0, **options), messages)


def _play(chat: Chat, messages: list[Recorded]) -> Chat:
    for role, text, hidden in messages:
        if role == "character":
            chat.receive(text, hidden=hidden)
        else:
            chat.say(text, role, hidden=hidden)
    return chat


def context_after(
    recorded: ChatFile, world: World | None, language: Language | None, seed: int
) -> Context:
    """What templates and conditions see at the end of a recorded chat."""
    if world is not None:
        return replay_chat(world, recorded, seed=seed, report=lambda _: None).context()
    state, messages, rng = State(), [], random.Random(seed)
    for role, text, hidden in recorded.messages:
        if role == "character":
            reply = parse_reply(text, language=language)
            state, text = state.apply(reply.effects, rng=rng).state, reply.text
        state = state.next_turn() if role == "user" else state
        messages += [Message(role, text)] * (not hidden)
    return Context(state=state, messages=messages, rng=rng)
