"""Loading a world, and playing, saving and loading a long game."""

import json
import sqlite3
import tempfile
from contextlib import closing
from genericpath import commonprefix
from itertools import pairwise
from pathlib import Path

import yumina
from benchmarks import workloads
from benchmarks.race import Row, load_world, peak_memory, race
from examples.server import SCHEMA, Game, KeptChats


def play(chat, turn):
    chat.say(turn[0])
    chat.prompt(last=16)
    chat.receive(turn[1])


def turns(rng, count):
    """Nothing is pushed, so the state, which the prompt shows, keeps its size."""

    def reply():
        return (
            workloads.prose(rng, "zh", 800)
            + f"[gold: +1] [game.factions.f{rng.randrange(50)}.affinity: +1]"
        )

    return [(workloads.prose(rng, "zh", 40), reply()) for _ in range(count)]


def chat(rng):
    for count in (10, 1000):
        yield race(
            f"load a world of {count:,} entries / json.loads",
            None,
            yumina.World.from_json,
            json.loads,
            lambda count=count: [json.dumps(workloads.world_with_entries(rng, count))],
        )
    world = yumina.World.from_json(json.dumps(workloads.world_with_entries(rng, 100)))
    library = yumina.InjectionLibrary.from_json(
        json.dumps(workloads.library(workloads.keywords(rng, 50)))
    )
    young, old = (yumina.Chat(world, library, seed=1) for _ in range(2))
    for game, count in ((young, 10), (old, 10_000)):
        for said, reply in turns(rng, count):
            game.say(said)
            game.receive(reply)
    with tempfile.TemporaryDirectory() as folder:
        for game in (young, old):
            yield from saves(game, Path(folder))
    yield race(
        "a turn at turn 10,000 / at turn 10",
        0.8,
        lambda t: play(old, t),
        lambda t: play(young, t),
        lambda: turns(rng, 5),
    )


def _flat(prompt):
    return "".join(f"<{message['role']}>{message['content']}" for message in prompt)


def server(rng):
    """A game with lore and injections, as examples/server.py plays it, less the model and HTTP."""
    world = yumina.World.from_json(json.dumps(workloads.world_with_entries(rng, 100)))
    keywords = [entry.keywords[0] for entry in world.entries if entry.keywords]

    def play(chat, budget):
        chat.say(workloads.prose(rng, "en", 40) + " ".join(rng.sample(keywords, 2)))
        prompt = chat.prompt(budget=budget)
        chat.receive(workloads.prose(rng, "en", 800) + "[gold: +1]")
        return prompt

    demo = Path(__file__).parent.parent / "examples" / "lighthouse-en"
    small = (
        yumina.World.load(demo / "world.json"),
        yumina.InjectionLibrary.load(demo / "injections.json"),
    )
    for name, game, budget, target in (
        ("the demo", small, 8_000, 0.8),
        ("a large state and lore", [world], 8_000, None),
        ("a large state and lore", [world], 16_000, 0.8),
    ):
        chat = yumina.Chat(*game, seed=1)
        texts = [_flat(play(chat, budget)) for _ in range(500)][200:]
        kept = sum(len(commonprefix(pair)) for pair in pairwise(texts))
        name = f"bytes of prompts / of their old prefixes: {name}, {budget:,} tokens"
        yield Row(name, sum(map(len, texts[1:])), kept, peak_memory(play, chat, budget), target)

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder) / "db")) as db,
    ):
        db.executescript(SCHEMA)
        for name, count in (("young", 100), ("old", 10_000)):
            game = Game(db, name, world, KeptChats())
            for _ in range(count):
                play(game.chat, 8_000)
            game.store()

        def request(name):
            game = Game(db, name, world, KeptChats())
            play(game.chat, 8_000)
            game.store()

        yield race(
            "a resumed request at turn 10,000 / at turn 100",
            0.5,
            lambda _: request("old"),
            lambda _: request("young"),
            lambda: range(16),
            rounds=3,
        )


def saves(game, folder):
    path, plain, data = folder / "save.json", folder / "plain.json", game.to_dict()
    name = f"{game.state.turn_count:,} turns"

    def dump(_):
        plain.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")

    yield race(
        f"save {name} / json.dumps of the same data",
        None,
        lambda _: game.save(path),
        dump,
        lambda: [None],
        3,
    )
    yield race(
        f"load {name} / json.loads",
        None,
        lambda _: yumina.Chat.load(path, game.world),
        lambda _: json.loads(path.read_bytes()),
        lambda: [None],
        3,
    )


def memory(rng):
    """Rows whose ratio is of bytes: the allowance over what was used."""
    world, sizes = load_world(ballast=50_000), []

    def long_game():
        game = yumina.Chat(world)
        for turn in range(10_000):
            game.say("Go on.")
            game.receive(f"Done. [game.lore.k{turn}.seen: toggle]")
        sizes.append(len(json.dumps(game.to_dict())))

    peak = peak_memory(long_game)
    yield Row("bytes of 10,000 turns over a 1 MB state / 500 MB", peak, 500e6, peak, 1)
    yield Row("bytes of its save / 500 MB", sizes[0], 500e6, sizes[0], 1)
    for name, unit in (
        ("directives", "[gold: +1] "),
        ("broken directives", "[gold: set] "),
        ("loose JSON", "[game: merge {a: 1,}] "),
    ):
        peak = peak_memory(yumina.parse_reply, unit * (10**6 // len(unit)), world)
        yield Row(f"bytes of a 1 MB reply of {name} / 50 MB", peak, 50e6, peak, 1)
    context = yumina.Context(state=yumina.State.from_values({f"v{i}": i for i in range(40)}))
    dense = "{{v1}}{{if v2 > 1}}a{{else}}{{v3}}{{/if}}" * 24_400
    for name, source in (("prose", workloads.template(rng, 4000)[0][: 10**6]), ("tags", dense)):
        peak = peak_memory(
            lambda source=source: yumina.compile_template(source).render(context, lambda _: None)
        )
        yield Row(f"bytes of a 1 MB template of {name} / 200 MB", peak, 200e6, peak, 1)
