"""Converting a large card, and a turn under SillyTavern's recursion."""

import json
from functools import partial

import attrs

import yumina
from benchmarks import games
from benchmarks.race import race
from benchmarks.turns import LARGE_BUDGET, play

ENTRIES, BYTES = 500, 3_000_000


def lore_entry(rng, index, keywords):
    """Half are in Chinese. Each has macros, markup, and the keyword of another entry."""
    is_chinese = index % 2
    length = BYTES // ENTRIES // (3 if is_chinese else 1)
    lines = ["<profile>", "{{char}}, {{user}}:", rng.choice(keywords), "</profile>"]
    while sum(map(len, lines)) < length * 0.9:
        lines.insert(2, games.sentence(rng, is_chinese))
    unused = dict.fromkeys(("sticky", "cooldown", "delay", "scan_depth", "case_sensitive"))
    return {
        "id": index,
        "comment": f"Entry {index}",
        "keys": [keywords[index]],
        "secondary_keys": [],
        "content": "\n".join(lines),
        "constant": index < 3,
        "selective": True,
        "enabled": True,
        "insertion_order": rng.randrange(200),
        "position": "before_char",
        "extensions": {"position": rng.choice((0, 1, 4)), "depth": 4, "probability": 100, **unused},
    }


def large_card(rng, keywords):
    entries = [lore_entry(rng, index, keywords) for index in range(ENTRIES)]
    texts = {field: games.sentence(rng, False) * 10 for field in ("description", "first_mes")}
    data = {"name": "Ann", **texts, "character_book": {"entries": entries}}
    return json.dumps({"spec": "chara_card_v3", "data": data}, ensure_ascii=False)


def cards(rng):
    keywords = [f"place{number}" for number in range(ENTRIES)]
    yield race(
        "convert a 3 MB card / json.loads",
        0.1,
        yumina.World.from_json,
        json.loads,
        lambda: [large_card(rng, keywords)],
        rounds=5,
    )
    world = yumina.World.from_json(large_card(rng, keywords))
    flat = attrs.evolve(world, settings=attrs.evolve(world.settings, lore_recursion=0))
    chats = [yumina.Chat(each, seed=1) for each in (world, flat)]

    def script():
        lines = (f"{games.sentence(rng, False)} {rng.choice(keywords)}." for _ in range(40))
        return [(line, games.sentence(rng, False) * 10) for line in lines]

    for lines in (each for _ in range(5) for each in script()):
        for chat in chats:
            play(chat, LARGE_BUDGET, lines)
    ours, peer = (partial(play, chat, LARGE_BUDGET) for chat in chats)
    yield race("a card's turn, with recursion / without", 0.5, ours, peer, script, rounds=5)
