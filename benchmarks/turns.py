"""A whole turn and a whole request, beside a plain game that checks and remembers nothing."""

import json
from functools import partial

import yumina
from benchmarks import games
from benchmarks.baselines import PlainGame
from benchmarks.race import Row, chunks, peak_memory, race

LARGE_BUDGET, SMALL_BUDGET = 200_000, 8_000


def sizes(rng):
    """A large world with the default budget, and a small one with a local model's."""
    yield "large", games.large_world(rng), LARGE_BUDGET
    yield "small", games.small_world(rng), SMALL_BUDGET


def play(chat, budget, lines):
    chat.say(lines[0])
    chat.prompt(budget=budget)
    chat.receive(lines[1])


def play_streamed(chat, budget, lines):
    chat.say(lines[0])
    chat.prompt(budget=budget)
    stream = chat.stream()
    for chunk in chunks(lines[1]):
        stream.feed(chunk)
    stream.close()
    chat.receive(stream.reply)


def both_games(rng, data, budget, turns):
    chat = yumina.Chat(yumina.World.from_json(json.dumps(data)), seed=1, report=lambda _: None)
    plain = PlainGame(data)
    for lines in games.script(rng, data, turns):
        play(chat, budget, lines)
        plain.turn(*lines, budget)
    return chat, plain


def race_turns(rng, name, target, data, budget, turns, ours=play):
    chat, plain = both_games(rng, data, budget, turns)
    return race(
        f"{name} / a plain game",
        target,
        partial(ours, chat, budget),
        lambda lines: plain.turn(*lines, budget),
        lambda: games.script(rng, data, 20),
        rounds=5,
    )


def turn(rng):
    """A message, a prompt and a reply."""
    for (size, data, budget), target in zip(sizes(rng), (2, 0.25), strict=True):
        yield race_turns(rng, f"a turn, {size} world", target, data, budget, 500)


class Server:
    """A request's work, with rows of JSON text in place of a database."""

    def __init__(self, chat, plain, budget):
        self.chat, self.budget, self.data, self.rows = chat, budget, plain.world, []
        self.store(chat)
        self.state, self.sent = json.dumps(plain.state), plain.sent
        self.messages = list(map(json.dumps, plain.history))

    def store(self, chat):
        self.rows += [(r["number"], r["needs"], json.dumps(r)) for r in chat.new_records()]

    def kept(self, lines):
        assert self.chat.is_stored_as(json.loads(self.rows[-1][2]))
        play(self.chat, self.budget, lines)
        self.store(self.chat)

    def resumed(self, lines):
        recent = [json.loads(row) for number, _, row in self.rows if number >= self.rows[-1][1]]
        chat = yumina.Chat.from_records(recent, self.chat.world, report=lambda _: None)
        play(chat, self.budget, lines)
        self.store(chat)

    def plain(self, lines):
        history = list(map(json.loads, self.messages[-self.sent - 1 :]))
        game = PlainGame(self.data, json.loads(self.state), history)
        game.turn(*lines, self.budget)
        self.messages += map(json.dumps, history[-2:])
        self.state, self.sent = json.dumps(game.state), game.sent


def request(rng):
    for (size, data, budget), targets in zip(sizes(rng), ((5, 0.5), (0.6, 0.2)), strict=True):
        server = Server(*both_games(rng, data, budget, 500), budget)
        for ours, target in zip((server.kept, server.resumed), targets, strict=True):
            name = f"a request, {ours.__name__} chat, {size} world / a plain game"
            yield race(name, target, ours, server.plain, partial(games.script, rng, data, 6), 4)


def shapes(rng):
    """A turn that is streamed, turns on worlds of other shapes, and many chats at once."""
    data = games.large_world(rng)
    yield race_turns(rng, "a streamed turn", None, data, LARGE_BUDGET, 500, play_streamed)
    for shape in games.SHAPES:
        name = f"a turn, {shape.__name__.replace('_', ' ')}"
        yield race_turns(rng, name, None, shape(rng), LARGE_BUDGET, 300)
    text = json.dumps(data)
    yield race(
        "load the large world / json.loads",
        None,
        yumina.World.from_json,
        json.loads,
        lambda: [text],
    )

    world = yumina.World.from_json(text)

    def live_chats():
        chats = [yumina.Chat(world) for _ in range(1000)]
        for chat in chats:
            for lines in games.script(rng, data, 10):
                play(chat, LARGE_BUDGET, lines)

    peak = peak_memory(live_chats)
    yield Row("bytes of 1,000 live chats of ten turns / 150 MiB", peak, 150 << 20, peak, 1)
