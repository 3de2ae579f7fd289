"""Parsing replies, whole and streamed, and applying their effects."""

import json

import yumina
from benchmarks import baselines, workloads
from benchmarks.race import chunks, load_world, race, streamed
from examples.extension import language

KINDS = {
    "unquoted values": 3,
    "story brackets": 3,
    "loose JSON": 4,
    "several clauses": 3,
    "broken directives": 6,
    "drifted shapes": 3,
}


def parser(world):
    def parse(text):
        parsed = yumina.parse_reply(text, world=world)
        return parsed.text, list(parsed.effects)

    return parse


def reply(rng):
    ours = parser(load_world())
    for name, target, make in (
        ("English reply", 1.1, lambda: workloads.reply(rng, "en")),
        ("Chinese reply", 0.8, lambda: workloads.reply(rng, "zh")),
        ("directives in between", 0.65, lambda: workloads.interleaved_reply(rng)),
        ("analysis and patch", 0.45, lambda: workloads.patch_reply(rng)),
    ):
        for sample in (make() for _ in range(20)):
            (text, effects), (peer_text, peer_effects) = ours(sample), baselines.six_passes(sample)
            assert (text.split(), len(effects)) == (peer_text.split(), len(peer_effects)), sample
        yield race(
            f"{name} / six regex passes",
            target,
            ours,
            baselines.six_passes,
            lambda make=make: [make() for _ in range(300)],
        )


def kinds(rng):
    """Every directive of the reply is of the kind."""
    ours = parser(load_world())
    for kind, most in KINDS.items():
        for size, paragraphs, count in (("small", 1, 100), ("large", 100, 1)):

            def pairs(kind=kind, paragraphs=paragraphs, count=count):
                return [
                    [workloads.varied_reply(rng, k, paragraphs) for k in (kind, "plain")]
                    for _ in range(count)
                ]

            yield race(
                f"{kind}, {size} / a plain reply",
                1 / most,
                lambda p: ours(p[0]),
                lambda p: ours(p[1]),
                pairs,
            )

    extended = parser(load_world(language=language))

    def worded():
        story, numbers = workloads.prose(rng, "zh", 800), rng.sample(range(1, 999), 5)
        return [
            story + " ".join(f"[gold: {word} {n}]" for n in numbers)
            for word in ("divide", "multiply")
        ]

    yield race(
        "an added operation / a built-in one",
        1 / 1.5,
        lambda p: extended(p[0]),
        lambda p: extended(p[1]),
        lambda: [worded() for _ in range(200)],
    )


def state(rng):
    world = load_world()
    small, large = world.initial_state(), load_world(ballast=50_000).initial_state()
    values = small.to_dict()["variables"]

    def batch():
        return [yumina.parse_reply(workloads.reply(rng, "zh"), world).effects for _ in range(200)]

    assert not small.apply(batch()[0]).diagnostics
    yield race(
        "apply / one JSON copy of the state",
        4.5,
        small.apply,
        lambda _: json.loads(json.dumps(values)),
        batch,
    )
    yield race("apply, 50,000 more keys / apply", 0.8, large.apply, small.apply, batch)
    yield from _under_a_schema(rng)


def _guilds(count, has_schema):
    """A state of `count` guilds of `count` teams of `count` people. With 25, it takes 1 MB."""
    person = {"trust": 50, "mood": "calm", "note": "Keeps the north gate."}
    value, schema = (
        person,
        {
            "properties": {
                "trust": {"type": "number", "minimum": 0, "maximum": 100},
                "mood": {"enum": ["calm", "angry"]},
                "note": {"type": "string"},
            },
            "additionalProperties": False,
        },
    )
    for _ in range(3):
        value = {f"n{index}": value for index in range(count)}
        schema = {"additionalProperties": schema}
    variable = yumina.Variable("guilds", default=value, schema=schema if has_schema else None)
    return yumina.World(variables=[variable]).initial_state()


def _under_a_schema(rng):
    def write():
        person = ["guilds", *(f"n{rng.randrange(3)}" for _ in range(3))]
        if rng.random() < 0.3:
            return yumina.Set([*person, "mood"], rng.choice(["calm", "angry"]))
        return yumina.Add([*person, "trust"], rng.randint(-60, 60))

    def batch():
        return [[write()] for _ in range(500)]

    small, large, unchecked = _guilds(3, True), _guilds(25, True), _guilds(25, False)
    yield race("a write under a schema, 1 MB / 2 kB", 0.9, large.apply, small.apply, batch)
    yield race("a write under a schema / with none", 0.67, large.apply, unchecked.apply, batch)


def stream(rng):
    world = load_world()

    def ours(pieces):
        return streamed(pieces, world)

    def parse_again(pieces):
        text = ""
        for piece in pieces:
            text += piece
            baselines.six_passes(text)

    def replies(count):
        return [chunks(workloads.reply(rng, "en")) for _ in range(count)]

    sample = replies(1)[0]
    assert ours(sample).text == baselines.six_passes("".join(sample))[0]
    yield race(
        "4-character chunks / parsing again per chunk", 7, ours, parse_again, lambda: replies(5)
    )
    yield race(
        "one long stream / the same as 100 streams",
        0.8,
        lambda many: ours([piece for pieces in many for piece in pieces]),
        lambda many: [ours(pieces) for pieces in many],
        lambda: [replies(100)],
        rounds=4,
    )

    def large_value():
        members = (
            f"{workloads.hanzi(rng, 4, 6)}{n}: {{qty: [1, {n}], new: True}}" for n in range(2700)
        )
        text = f"Done. [game: merge {{{', '.join(members)}}}] The end."
        return [(chunks(text), text)]

    yield race(
        "a 100,000-character loose JSON value, streamed / parsed whole",
        1 / 3,
        lambda pair: ours(pair[0]),
        lambda pair: yumina.parse_reply(pair[1], world),
        large_value,
        rounds=4,
    )
