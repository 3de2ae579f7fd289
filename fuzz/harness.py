"""Coverage-guided fuzzing with atheris.

    PYTHONPATH=examples/tavern python -m fuzz.harness TARGET [-max_total_time=360 ...]

The options are libFuzzer's. The corpus and any finding are kept in build/fuzz/TARGET. Give a
finding's path to run only that.
"""

import contextlib
import json
import sys
from itertools import accumulate, cycle, pairwise, takewhile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["yumina"]):
    from yumina_tavern import language

    import yumina
    from fuzz import samples
    from yumina import testing
    from yumina.chat.transcript import read_chat
    from yumina.fuzzing.campaign import Campaign
    from yumina.fuzzing.failures import Report
    from yumina.fuzzing.games import Games
    from yumina.testing.choices import Choices
    from yumina.testing.generator import Generator
    from yumina.testing.replies import FRAGMENTS

WORLD = samples.WORLD
LIGHTHOUSE = Path(__file__).parent.parent / "examples" / "lighthouse"
SAVE = Path(__file__).parent.parent / "tests" / "fixtures" / "save-format-1.json"


def reply(mode, text):
    testing.check_reply(text, WORLD if mode % 4 else None, [text], in_reasoning=mode % 16 == 7)


def stream(mode, text):
    ends = takewhile(lambda end: end < len(text), accumulate(cycle([1 + mode % 4, 1 + mode // 32])))
    testing.check_reply(text, WORLD, [text[a:b] for a, b in pairwise([0, *ends, len(text)])])


def known(mode, text):
    """The text is a tape of the generator's choices, so every drifted form has a known answer."""
    generator = GENERATORS[mode % 2]
    tape = iter(text.encode())
    testing.check_reply(generator.case(generator.draft(Choices(lambda n: next(tape, 0) % n))))


def extension(mode, text):
    if mode % 3 == 0:
        testing.check_reply(text, TAVERN)
    elif mode % 3 == 1:
        testing.check_template(text, TAVERN)
    else:
        testing.check_condition(text, language=language)


def formula(mode, text):
    result = yumina.Variable("result", type="number", formula=text)
    world = yumina.World(variables=[*WORLD.variables.values(), result])
    testing.check_apply(world.initial_state(), [yumina.Multiply("gold", mode - 128)])
    testing.check_file(json.dumps(world.to_dict()), "world")


def rules(mode, text):
    """The text is a world's file, and a game on it aims at its rules and entries."""
    with contextlib.suppress(yumina.YuminaError):
        report = Report()
        Games(Campaign(yumina.World.from_json(text), "documented", 1, mode)).run(report)
        assert not report.failures, report.failures


def template(mode, text):
    testing.check_template(text, WORLD)


def match(mode, text):
    testing.check_condition(text)


def file(mode, text):
    kind = mode % 4
    with contextlib.suppress(yumina.YuminaError):
        if kind == 0:
            testing.check_file(text, "library", WORLD)
            testing.check_library(text, [yumina.Message("user", "rain 去海边")], WORLD)
        elif kind == 1:
            testing.check_file(text, "world")
            chat = yumina.Chat(yumina.World.from_json(text), report=lambda _: None)
            chat.say("灯塔")
            chat.prompt()
        elif kind == 2:
            read_chat(text)
        else:
            load_save(text)


def load_save(text):
    path = Path("build/fuzz/save.json")
    path.write_text(text, encoding="utf-8")
    chat = yumina.Chat.load(path, GAME, report=lambda _: None)
    chat.prompt()
    for turn in chat.turns:
        turn.to_dict()
    assert yumina.Chat.from_dict(chat.to_dict(), GAME).state == chat.state


GAME = yumina.World.load(LIGHTHOUSE / "world.json")
TAVERN = yumina.World.load(samples.CASES / "world.json", language)
GENERATORS = [Generator(world, "models") for world in (WORLD, TAVERN)]
FILES = [(0, text) for text in samples.LIBRARIES] + [(1, WORLD.source), (1, GAME.source)]
FILES += [(2, (LIGHTHOUSE / "chat.json").read_text("utf-8")), (3, SAVE.read_text("utf-8"))]
TARGETS = {
    "reply": (reply, [(1, text) for text in samples.REPLIES]),
    "stream": (stream, [(0, text) for text in samples.REPLIES]),
    "known": (known, [(mode, text) for mode in (0, 1) for text in samples.REPLIES[:50]]),
    "extension": (extension, samples.EXTENDED),
    "formula": (formula, [(130, text) for text in samples.FORMULAS]),
    "rules": (rules, [(0, text) for text in samples.WORLDS]),
    "template": (template, [(0, text) for text in samples.TEMPLATES]),
    "match": (match, [(0, text) for text in samples.CONDITIONS]),
    "file": (file, FILES),
}


def main(name, *options):
    check, seeds = TARGETS[name]
    folder = Path("build/fuzz", name)
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, (mode, text) in enumerate(seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(bytes([mode]) + text.encode())
    words = (
        "".join(f"\\x{byte:02x}" for byte in word.encode(errors="replace")) for word in FRAGMENTS
    )
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    defaults = [
        f"-dict={folder}/words",
        f"-artifact_prefix={folder}/",
        "-timeout=20",
        "-print_final_stats=1",
    ]
    defaults.append(f"-max_len={4096 if name in ('file', 'rules') else 300}")
    corpus = [] if any(not option.startswith("-") for option in options) else [f"{folder}/corpus"]

    def run(data):
        check(data[0] if data else 0, data[1:].decode(errors="ignore"))

    atheris.Setup([name, *defaults, *options, *corpus], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:2] and sys.argv[1] in TARGETS else sys.exit(__doc__)
