"""Playing a recorded chat again."""

import random
from typing import Any

from yumina.chat.session import Chat
from yumina.chat.transcript import ButtonPress, ChatFile, Recorded, opening_reply
from yumina.language.language import Language
from yumina.reply.parse import parse_reply
from yumina.state.state import State
from yumina.template.context import Context, Message
from yumina.world.world import World


def replay_chat(world: World, recorded: ChatFile, **options: Any) -> Chat:
    """The world's greeting opens it, unless the recording starts with a greeting of its own."""
    messages = recorded.messages
    if (opening := opening_reply(messages)) is None:
        return _play(Chat(world, **options), messages)
    first, clean = opening.text.strip(), parse_reply(opening.text, world).text
    quiet = {**options, "report": lambda fault: None}
    for index, greeting in enumerate(world.greetings):
        text = Chat(world, greeting=index, **quiet).turns[0].text
        is_as_written = first in (text, greeting.content.strip())
        if is_as_written or clean == text:
            chat = Chat(world, greeting=index, **options)
            if not is_as_written:
                chat.change_greeting(index, text=opening.text)
            return _play(chat, messages[1:])
    chat = Chat(world, greeting=None if recorded.has_greeting else 0, **options)
    if not recorded.has_greeting or opening.hidden:
        return _play(chat, messages)
    chat.change_greeting(None, text=opening.text)
    return _play(chat, messages[1:])


def _play(chat: Chat, messages: list[Recorded | ButtonPress]) -> Chat:
    for message in messages:
        if isinstance(message, ButtonPress):
            chat.act(*message)
        elif message.role == "character":
            chat.receive(message.text, hidden=message.hidden)
        else:
            chat.say(message.text, message.role, hidden=message.hidden)
    return chat


def context_after(
    recorded: ChatFile, world: World | None, language: Language | None, seed: int
) -> Context:
    """What templates and conditions see at the end of a recorded chat."""
    if world is not None:
        return replay_chat(world, recorded, seed=seed, report=lambda _: None).context()
    state, messages, rng = State(), [], random.Random(seed)
    for role, text, hidden in (each for each in recorded.messages if isinstance(each, Recorded)):
        if role == "character":
            reply = parse_reply(text, language=language)
            state, text = state.apply(reply.effects, rng=rng).state, reply.text
        state = state.next_turn() if role == "user" else state
        messages += [Message(role, text)] * (not hidden)
    return Context(state=state, messages=messages, rng=rng)
