"""Prompts of a long game: fitting a budget, keeping a stable prefix, and summaries."""

import json
import random
from genericpath import commonprefix
from itertools import pairwise

import pytest

import yumina
from tests.conftest import LIGHTHOUSE, codes, faults_of, library_of, reloaded, world_of

HP = {"id": "hp", "type": "number", "defaultValue": 50}
LORE = [
    {"name": f"lore {n}", "content": f"Lore {n}. " * 12, "keywords": [f"topic{n}x"]}
    for n in range(9)
]
WORLD = world_of(HP, entries=[{"content": "Narrate. " * 60, "alwaysSend": True}, *LORE])


def words(text):
    return len(text.split()) + 4


def flat(prompt):
    return "".join(f"<{message['role']}>{message['content']}" for message in prompt)


def prompts(chat, turns, **options):
    rng = random.Random(0)
    for turn in range(turns):
        chat.say(f"Turn {turn}: topic{rng.randrange(12)}x and topic{rng.randrange(12)}x.")
        yield chat.prompt(**options)
        chat.receive(f"Reply {turn}. " + "It rains. " * rng.randint(20, 60) + "[hp: +1]")


def reused(sent):
    texts = list(map(flat, sent))
    shares = [len(commonprefix(pair)) / len(pair[1]) for pair in pairwise(texts)]
    return sum(shares) / len(shares)


@pytest.mark.parametrize("layout", ["alternating", "roles"])
@pytest.mark.parametrize(("count", "budget"), [(len, 24_000), (words, 4000)])
def test_a_long_game_fills_its_budget_and_keeps_its_prefix(count, budget, layout):
    sent = list(prompts(yumina.Chat(WORLD), 300, budget=budget, count=count, layout=layout))
    sizes = [sum(count(message["content"]) for message in prompt) for prompt in sent]
    assert budget * 0.6 < min(sizes[100:]) < max(sizes) <= budget
    assert reused(sent[100:]) > 0.85


def test_the_world_gives_the_default_budget_and_its_history_limit_goes_in_steps():
    chat = yumina.Chat(world_of(HP, settings={"historyLimit": 60}))
    sent = list(prompts(chat, 150))
    assert {len(prompt) - 1 for prompt in sent[50:]} == set(range(41, 60, 2))
    assert reused(sent[50:]) > 0.8
    small = yumina.Chat(world_of(HP, settings={"maxContext": 900}))
    assert max(len(flat(prompt)) for prompt in prompts(small, 30)) < 900 * 4.4


def test_a_prompt_that_just_fits_loses_nothing_and_a_larger_budget_brings_history_back():
    chat = yumina.Chat(WORLD)
    list(prompts(chat, 40, budget=1500))
    whole = chat.prompt()
    size = sum(len(message["content"]) for message in whole)
    assert "Turn 0:" in flat(whole)
    assert (chat.prompt(budget=size, count=len), chat.left_out()) == (whole, ())
    assert chat.prompt(budget=size - 1, count=len) != whole


def test_the_stable_parts_begin_the_next_prompt():
    library = library_of({"depth": 3, "template": "{{hp}}"})
    chat = yumina.Chat(WORLD, library)
    for _ in prompts(chat, 6):
        parts = chat.prompt_parts()
    stable = [part for part in parts if part.stable]
    assert parts[: len(stable)] == stable == chat.prompt_parts()[: len(stable)]
    assert [part.label for part in parts[len(stable) :]][:2] == ["injection", "history"]
    assert {part.label for part in stable} == {"lore", "guide", "history"}


@pytest.mark.parametrize(
    ("content", "at_first", "later"),
    [
        ("{{char}} {{name}} {{weekday}}", True, True),
        ("{{hp}}", True, False),
        ("{{if hp > 1}}well{{/if}}", True, False),
        ("{{random::a::b}}", False, False),
        ("{{time}}", False, False),
    ],
)
def test_a_text_follows_the_history_once_it_varies(content, at_first, later):
    name = {"id": "name", "type": "string", "behaviorRules": f"Rule {content}"}
    entries = [{"content": f"Entry {content}", "alwaysSend": True}]
    chat = yumina.Chat(world_of(HP, name, entries=entries))
    for prompt, is_stable in zip(prompts(chat, 2), (at_first, later), strict=True):
        held = prompt[0 if is_stable else -1]["content"]
        assert ("Entry" in held, "Rule" in held, flat(prompt).count("Rule")) == (True, True, 1)


def test_what_is_left_out_can_be_summarized_saved_and_rewound():
    chat, seen = yumina.Chat(WORLD), []
    for _ in prompts(chat, 60, budget=2000):
        if old := chat.left_out():
            seen += old
            chat.summarize(f"Through {old[-1].number} {{{{hp}}}} </game-note>")
    prompt = chat.prompt(budget=2000)
    messages = [turn for turn in chat.turns if turn.role != "host"]
    assert seen == messages[: len(seen)] and len(seen) > 80
    assert f"Through {seen[-1].number} {{{{hp}}}} &lt;/game-note>" in prompt[1]["content"]
    assert flat(prompt).count("Through") == 1 and seen[-1].text not in flat(chat.prompt())
    assert reloaded(chat, WORLD).prompt(budget=2000) == prompt
    chat.rewind(len(chat.turns) - 4)
    assert (chat.summary, chat.left_out()) == ("", ())


def test_matched_lore_gives_way_with_a_warning_and_leaves_room_for_history():
    chat, found = yumina.Chat(WORLD), []
    list(prompts(chat, 5))
    chat.say(" ".join(f"topic{n}x" for n in range(9)))
    prompt = flat(chat.prompt(budget=560, report=found.append))
    assert "Lore 0." in prompt and "Lore 8." not in prompt and "Reply 4." in prompt
    assert set(codes(found)) == {"over-budget"} and "`lore 8`" in found[-1].message


def test_the_error_names_what_is_too_large():
    data = json.loads((LIGHTHOUSE / "world.json").read_text(encoding="utf-8"))
    data["entries"].append({"name": "年表", "content": "年" * 5000, "alwaysSend": True})
    chat = yumina.Chat(yumina.World.from_json(json.dumps(data)))
    [fault] = faults_of(chat.prompt, budget=4000)
    assert fault.code == "over-budget" and "are lore `年表` (5,000), guide" in fault.message
    chat.say("长" * 9000)
    assert "history (9,000)" in faults_of(chat.prompt, budget=8000)[0].message
    with pytest.raises(TypeError, match="count must return a number"):
        chat.prompt(count=str.split)


def test_an_entry_that_the_budget_sheds_is_explained_so():
    chat = yumina.Chat(WORLD)
    chat.say(" ".join(f"topic{n}x" for n in range(9)))
    for budget, statuses in ((450, {"fired", "over-budget"}), (None, {"fired"})):
        prompt = flat(chat.prompt(budget=budget, report=lambda _: None))
        verdicts = chat.explain_entries()[1:]
        assert [each.fired for each in verdicts] == [f"Lore {n}." in prompt for n in range(9)]
        assert {each.status for each in verdicts} == statuses


def test_a_summary_that_is_replayed_without_its_messages_is_withdrawn():
    chat = yumina.Chat(world_of(HP))
    list(prompts(chat, 3))
    chat.summarize("It rained.", through=6)
    chat.replay(chat.rewind(5)[-1:])
    chat.say("Remember me.")
    chat.receive("I will.")
    chat.say("On.")
    assert "Remember me." in flat(chat.prompt()) and "It rained." not in flat(chat.prompt())


def test_an_entry_that_is_switched_to_and_fro_follows_the_history():
    chat = yumina.Chat(world_of(HP, entries=[{"id": "e", "content": "Night.", "enabled": False}]))
    places = []
    for turn, _ in enumerate(prompts(chat, 5)):
        chat.switch_entry("e", turn % 2 == 0)
        places += [part.stable for part in chat.prompt_parts() if part.content == "Night."]
    assert places == [True, False, False]
