"""Playing a recorded chat again."""

import random
from typing import Any

from yumina.chat.session import Chat
from yumina.formats.chat_file import ChatFile
from yumina.language.language import Language
from yumina.reply.reply import parse_reply
from yumina.state.state import State
from yumina.template.context import Context, Message
from yumina.world.world import World


def replay_chat(world: World, recorded: ChatFile, **options: Any) -> Chat:
    """The world's greeting opens it, unless the recording starts with a greeting of its own."""
    chat = Chat(world, greeting=None if recorded.has_greeting else 0, **options)
    if chat.turns and recorded.messages and recorded.messages[0].role == "character":
        [greeting], first = chat.turns, recorded.messages[0].text
        if first.strip() in (greeting.text, world.greetings[0].content.strip()):
            recorded = recorded._replace(messages=recorded.messages[1:])
        elif parse_reply(first, world).text == greeting.text:
            chat.rewind(1)
    for message in recorded.messages:
        if message.role == "character":
            chat.receive(message.text)
        else:
            chat.say(message.text, "user" if message.role == "user" else "system")
    return chat


def context_after(
    recorded: ChatFile, world: World | None, language: Language | None, seed: int
) -> Context:
    """What templates and conditions see at the end of a recorded chat."""
    if world is not None:
        return replay_chat(world, recorded, seed=seed, report=lambda _: None).context()
    state, messages = State(), []
    for message in recorded.messages:
        if message.role == "character":
            reply = parse_reply(message.text, language=language)
            state, message = state.apply(reply.effects).state, Message(message.role, reply.text)
        state = state.next_turn() if message.role == "user" else state
        messages.append(message)
    return Context(state=state, messages=messages, rng=random.Random(seed))
