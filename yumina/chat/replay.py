"""Playing a recorded chat in a world, for the commands `yumina run` and `yumina inject`.

`transcript.py` reads the file. This module feeds its messages to a `Chat`.
"""

import random
from typing import Any

from yumina.chat.session import Chat
from yumina.chat.transcript import ButtonPress, ChatFile, RecordedMessage, opening_reply
from yumina.language.language import Language
from yumina.reply.parse import parse_reply
from yumina.state.state import State
from yumina.template.context import Context, Message
from yumina.world.world import World


def replay_chat(world: World, recorded: ChatFile, **options: Any) -> Chat:
    """Play every message of a recording in a new `Chat`, which is made with `options`.

    If the recording starts with one of the world's greetings, the chat opens with that greeting. If
    it has a greeting of its own, that text opens the chat. Otherwise the world's first greeting
    does.
    """
    messages = recorded.messages
    if (opening := opening_reply(messages)) is None:
        return _play(Chat(world, **options), messages)
    as_written = opening.text.strip()
    without_directives = parse_reply(opening.text, world).text
    quiet = {**options, "report": lambda fault: None}
    for index, greeting in enumerate(world.greetings):
        rendered = Chat(world, greeting=index, **quiet).turns[0].text
        is_as_written = as_written in (rendered, greeting.content.strip())
        if is_as_written or without_directives == rendered:
            chat = Chat(world, greeting=index, **options)
            if not is_as_written:
                chat.change_greeting(index, text=opening.text)
            return _play(chat, messages[1:])
    chat = Chat(world, greeting=None if recorded.has_greeting else 0, **options)
    if not recorded.has_greeting or opening.hidden:
        return _play(chat, messages)
    chat.change_greeting(None, text=opening.text)
    return _play(chat, messages[1:])


def _play(chat: Chat, messages: list[RecordedMessage | ButtonPress]) -> Chat:
    for message in messages:
        if isinstance(message, ButtonPress):
            chat.act(message.action, message.params)
        elif message.role == "character":
            chat.receive(message.text, hidden=message.hidden)
        else:
            chat.say(message.text, message.role, hidden=message.hidden)
    return chat


def context_after(
    recorded: ChatFile, world: World | None, language: Language | None, seed: int
) -> Context:
    """What templates and conditions see at the end of a recorded chat.

    With no world, the replies are read in `language` and applied to an empty state.
    """
    if world is not None:
        return replay_chat(world, recorded, seed=seed, report=lambda _: None).context()
    state = State()
    messages: list[Message] = []
    rng = random.Random(seed)
    for message in recorded.messages:
        if isinstance(message, ButtonPress):
            continue
        text = message.text
        if message.role == "character":
            reply = parse_reply(text, language=language)
            state = state.apply(reply.effects, rng=rng).state
            text = reply.text
        elif message.role == "user":
            state = state.next_turn()
        if not message.hidden:
            messages.append(Message(message.role, text))
    return Context(state=state, messages=messages, rng=rng)
