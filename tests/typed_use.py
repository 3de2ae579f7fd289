"""A user's program. It is never run: `make lint` holds it to both mypy and pyright."""

from openai import OpenAI

import yumina
from yumina.narrator import AsyncNarrator, Narrator


def parse(world: yumina.World, text: str) -> str:
    reply = yumina.parse_reply(text, world)
    state = world.initial_state().apply(reply.effects).state
    stream = yumina.ReplyStream(world)
    story = [event.text for event in stream.feed(text) if event.kind == "text"]
    yumina.lower_reply(yumina.parse_reply_tree(text, world), world)
    yumina.decoding_grammar(world, "gbnf", state=state)
    return "".join(story) + yumina.print_effects([yumina.Add("hp", 1)], world)


def build() -> yumina.World:
    language = yumina.Language(macros={"sky": lambda context: "grey"})
    template = yumina.compile_template("{{sky}}", language=language)
    yumina.parse_condition("rain | fog", language=language)
    entry = yumina.Entry(template.render(yumina.Context(char="Ann")), keywords=["sky"])
    hp = yumina.Variable("hp", type="number", default=100)
    return yumina.World(variables=[hp], entries=[entry], language=language)


def play(client: OpenAI) -> yumina.Turn:
    world = yumina.convert_card("ann.png").world
    chat = yumina.Chat(world, yumina.InjectionLibrary.load("library.json", world.language))
    chat.say("Hello.")
    completion = client.chat.completions.create(model="any", messages=chat.prompt(budget=2000))
    return chat.receive(completion.choices[0].message.content or "")


def narrate(chat: yumina.Chat) -> int:
    with Narrator("http://localhost:8080/v1", writes="extract") as narrator:
        return narrator.reply(chat, "Hello.").number


async def narrate_later(chat: yumina.Chat, narrator: AsyncNarrator) -> list[yumina.Turn]:
    return [event.turn async for event in narrator.stream(chat) if event.kind == "turn"]
