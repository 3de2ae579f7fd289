"""A save keeps a game's history whole: in each format, under a changed world, and on disk."""

import copy
import json
import os
import subprocess
import sys

import attrs
import pytest

import yumina
from examples.extension import language
from tests.conftest import GAME, LIGHTHOUSE, ROOT, WORLD, codes, faults_of, reloaded, world_of
from yumina.syntax import limits

FIXTURES = [ROOT / "tests" / "fixtures" / f"save-format-{n}.json" for n in (1, 2, 3)]
FIXTURE, FIXTURE_2 = FIXTURES[:2]


def in_format_1(chat):
    """The save in format 1, which records no outcomes."""
    data = chat.to_dict() | {"format": 1}
    for turn in data["turns"]:
        for key in ("edits", "audio", "refused"):
            turn.pop(key, None)
    return data


def edited(world, id, **fields):
    variables = {**world.variables, id: attrs.evolve(world.variables[id], **fields)}
    return attrs.evolve(world, variables=variables)


def play(world, *replies):
    chat = yumina.Chat(world)
    for reply in replies:
        chat.receive(reply)
    return chat


def history(chat):
    return [turn.state.to_dict() for turn in chat.turns]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_each_sample_save_opens_whole(path):
    variables = [each for each in GAME.variables.values() if not each.formula]
    chat = yumina.Chat.load(path, attrs.evolve(GAME, variables=variables))
    assert chat.to_dict() == json.loads(FIXTURES[-1].read_text(encoding="utf-8"))
    assert (chat.persona.name, chat.model) == ("阿凯", "demo-1")
    assert codes(chat.turns[2].diagnostics) == ["invalid-directive", "out-of-range"]
    assert [(change.path, change.old, change.new) for change in chat.turns[2].changes] == [
        (("gold",), 30, 18),
        (("bag", "1"), None, "灯油"),
        (("location",), "码头", "3.50"),
    ]
    assert chat.turns[2].effects[3] == yumina.Add("hp", float("inf"))


def test_a_save_from_before_a_world_had_rules_plays_on_with_them():
    chat = yumina.Chat.load(FIXTURE, GAME)
    turn = chat.receive("[lamp_lit: set true] [npcs.小月.好感: set 20]")
    assert (turn.fired, turn.state.variables["trust"]) == (("first-light",), 4)


@pytest.mark.parametrize("write", [yumina.Chat.to_dict, in_format_1])
@pytest.mark.parametrize(
    "edit",
    [
        lambda world: edited(world, "gold", ai_access="read"),
        lambda world: edited(world, "level", ai_access="write"),
        lambda world: edited(world, "health", maximum=200, default=7),
        lambda world: edited(world, "health", minimum=None),
        lambda world: edited(world, "stats", internal=True),
        lambda world: attrs.evolve(world, variables=[], tracks=[]),
        lambda world: attrs.evolve(
            world, tracks=[yumina.Track("rain", volume=0.1, allows_ai=False)]
        ),
    ],
)
def test_an_edit_of_the_world_changes_no_earlier_state(write, edit):
    chat = play(
        WORLD,
        "[gold: +40] [level: +1] [health: +50] [audio: rain play]",
        "[health: -70] [stats.rank: +1] [audio: intro_bgm play]",
        "[health: +10] [gold: -1]",
        "Time passes.",
    )
    again = yumina.Chat.from_dict(write(chat), edit(WORLD))
    assert history(again) == history(chat)
    assert [turn.changes for turn in again.turns] == [turn.changes for turn in chat.turns]


class Roll(yumina.Update):
    results = iter(range(1, 10**6))

    def update(self, old):
        return next(self.results)


ROLLING = attrs.evolve(
    WORLD, language=yumina.Language(operations=[yumina.Operation("roll", "NOTHING", Roll)])
)


def test_history_outlasts_an_extension_that_changes_or_goes():
    chat = play(ROLLING, *["[stats.a: roll]"] * 40)
    states = [{"a": turn.changes[0].new} for turn in chat.turns]
    without = reloaded(chat, WORLD)
    for game in (chat, reloaded(chat), without, reloaded(without, ROLLING)):
        assert [{"a": turn.state.variables["stats"]["a"]} for turn in game.turns] == states
    assert reloaded(without, ROLLING).turns == chat.turns
    assert "no effect `roll`" in without.replay(without.turns[-1:])[0].diagnostics[0].message


def test_a_state_edited_by_hand_is_the_current_one():
    data = play(WORLD, "[gold: +1]", "[luck: +1]").to_dict()
    data["state"]["variables"] |= {"gold": 9, "health": 1}
    chat = reloaded(yumina.Chat.from_dict(data, WORLD))
    chat.rewind()
    assert [chat.state.variables[id] for id in ("gold", "health", "luck")] == [9, 1, 0]


def test_an_earlier_value_that_no_longer_fits_is_fitted_and_kept():
    chat = play(WORLD, "[gold: +400] [location: set tower]", '[gold: set 5] [location: set "7"]')
    tighter = edited(edited(WORLD, "gold", maximum=600), "location", type="number", default=0)
    again = reloaded(chat, tighter)
    assert history(reloaded(again, WORLD))[0] == history(chat)[0]
    again.rewind()
    assert [again.state.variables[id] for id in ("gold", "location")] == [600, 0]
    again.receive("[gold: -1]")
    assert history(reloaded(again)) == history(again)


LONG = "k" * 18_000
MOVE = '{"op":"move","from":"/stats/%s","path":"/stats/%s"}'


@pytest.mark.parametrize(
    "reply",
    [
        f"[stats.{LONG}: push " + "1," * 9000 + "1]",
        f"[variable: stats.{LONG}: push " + "1," * 9000 + "1]",
        f"[stats.{LONG}: merge {json.dumps(dict.fromkeys(range(2000), 1))}]",
        f'<UpdateVariable target="{LONG}">' + '{"op":"remove","path":"a"}' * 700,
        f'[stats.a: "{LONG}"] <JSONPatch>' + (MOVE % ("a", "b") + MOVE % ("b", "a")) * 200,
    ],
    ids=["clauses", "drift", "merge", "target", "moves"],
)
def test_a_save_and_a_prompt_grow_with_the_reply(reply):
    chat = play(WORLD, reply)
    assert len(json.dumps(chat.to_dict())) < 60 * len(reply)
    assert len(str(chat.prompt())) < 6 * len(reply)
    assert (reloaded(chat).turns, history(reloaded(chat))) == (chat.turns, history(chat))


@pytest.mark.parametrize(
    "effect",
    [
        yumina.Set("gold", object()),
        yumina.Set("stats", {1: 2}),
        yumina.Add("gold", 10**400),
        yumina.PlayAudio("rain", "soon"),
        yumina.SetVolume("rain", None),
        yumina.SetVolume("rain", float("nan")),
    ],
)
def test_a_save_loads_after_any_effect_that_was_refused(effect):
    chat = yumina.Chat(WORLD)
    refusals = chat.apply([effect]).diagnostics
    assert (reloaded(chat).turns[0].diagnostics, len(refusals)) == (refusals, 1)


def test_a_setting_of_the_wrong_type_is_not_saved():
    chat = yumina.Chat(WORLD)
    chat.model = 5
    with pytest.raises(TypeError, match="model"):
        chat.to_dict()


def test_a_save_leaves_a_pipe_alone(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(pipe)
    for path in (pipe, link):
        assert "pipe" in faults_of(yumina.Chat(GAME).save, path)[0].message
    assert (pipe.is_fifo(), len(list(tmp_path.iterdir()))) == (True, 2)


@pytest.mark.parametrize(
    ("sample", "old", "new", "code"),
    [
        (FIXTURE, '"format": 1,\n "seed"', '"format": 4,\n "sown"', "unsupported-format"),
        (FIXTURE, '"turns"', '"turned"', "missing-field"),
        (FIXTURE, '"role": "host"', '"role": "ghost"', "invalid-field"),
        (FIXTURE, '"op": "push"', '"op": "shove"', "invalid-field"),
        (FIXTURE, '"track": "storm"', '"trick": "storm"', "invalid-field"),
        (FIXTURE, '"at": "2026', '"at": "x', "invalid-field"),
        (FIXTURE, '"span": [', '"span": [0, ', "invalid-field"),
        (FIXTURE, '\n "state"', "\0", "invalid-json"),
        (FIXTURE_2, '"kind": "inserted"', '"kind": "removed"', "invalid-field"),
        (FIXTURE_2, '"new": 18', '"knew": 18', "missing-field"),
    ],
)
def test_a_damaged_or_newer_save_is_refused_and_left_alone(sample, old, new, code, tmp_path):
    path, damaged = tmp_path / "save.json", sample.read_text(encoding="utf-8").replace(old, new, 1)
    path.write_text(damaged, encoding="utf-8")
    assert set(codes(faults_of(yumina.Chat.load, path, GAME))) == {code}
    assert path.read_text(encoding="utf-8") == damaged


def places(value, path=()):
    yield path
    members = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, member in members:
        yield from places(member, (*path, key))


@pytest.mark.parametrize("sample", [FIXTURE, FIXTURE_2], ids=lambda path: path.stem)
@pytest.mark.parametrize("junk", [None, -1, 99, "-", [], {}])
def test_any_damage_is_refused_or_gives_a_chat_that_works(sample, junk):
    whole, outcomes = json.loads(sample.read_text(encoding="utf-8")), set()
    for *above, key in list(places(whole))[1:]:
        holder = data = copy.deepcopy(whole)
        for step in above:
            holder = holder[step]
        holder[key] = junk
        try:
            chat = yumina.Chat.from_dict(data, GAME)
        except yumina.YuminaError:
            outcomes.add("refused")
        else:
            outcomes.add(history(reloaded(chat)) == history(chat) and bool(chat.prompt()))
    assert outcomes == {"refused", True}


def test_a_save_keeps_what_a_changed_world_has_dropped():
    smaller = world_of({"id": "hp", "type": "number"}, {"id": "new", "type": "boolean"})
    chat = yumina.Chat.load(FIXTURE, smaller)
    chat.receive("[hp: -1]")
    variables = reloaded(chat, GAME).state.variables
    assert (variables["gold"], variables["hp"], variables["new"]) == (18, 99, False)


def test_a_process_killed_during_a_save_leaves_the_old_one_whole(tmp_path):
    path = tmp_path / "save.json"
    yumina.Chat(GAME).save(path)
    before = path.read_bytes()
    script = f"""
import os, signal, yumina
chat = yumina.Chat(yumina.World.load({str(LIGHTHOUSE / "world.json")!r}))
chat.say("more")
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
chat.save({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert path.read_bytes() == before


def test_a_save_keeps_its_link_and_its_permissions(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    real.touch(0o600)
    link.symlink_to(real)
    yumina.Chat(GAME).save(link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, len(list(tmp_path.iterdir()))) == (
        True,
        0o600,
        2,
    )
    assert codes(faults_of(yumina.Chat(GAME).save, tmp_path / "no" / "save.json")) == ["file-error"]


@pytest.mark.parametrize(
    ("world", "replies"),
    [
        (edited(WORLD, "gold", maximum=520), ["[gold: +40]", "[gold: -10]"]),
        (ROLLING, ["[gold: roll]", "[gold: +1]"]),
        (ROLLING, ["[stats.a: roll]", "[stats.rank: +1]", "[gold: +1]"]),
    ],
)
def test_format_1_is_worked_back_from_its_last_state(world, replies):
    chat = play(world, *replies)
    assert history(yumina.Chat.from_dict(in_format_1(chat), ROLLING)) == history(chat)


def test_a_turn_that_is_put_back_keeps_its_outcome():
    chat = reloaded(play(WORLD, "[gold: +40]"), edited(WORLD, "gold", ai_access="read"))
    chat.replay(chat.rewind())
    assert chat.state.variables["gold"] == 540


def test_format_1_keeps_the_merges_and_replacements_that_it_played():
    chat = yumina.Chat.load(FIXTURE.with_name("save-format-1-merges.json"), WORLD)
    chat.rewind(2)
    variables = chat.state.variables
    assert variables["gameState"] == {"factions": {"fire": {"leader": "Ash"}}}
    assert (variables["stats"]["rank"], variables["inventory"]) == ("+5", {"name": "rope"})
    chat.rewind(2)
    assert chat.state.variables["gameState"] == variables["gameState"]
    assert chat.state.variables["inventory"] == ["rope"]


@attrs.frozen
class Look(yumina.Effect):
    at: object


def test_a_list_in_an_extension_s_effect_loads_as_a_list():
    tags = [yumina.Tag("look", "start: container", Look)]
    chat = yumina.Chat(yumina.World(language=yumina.Language(tags=tags)))
    chat.receive("Hm. [look: [1]]")
    loaded = reloaded(chat)
    assert (loaded.turns[-1].effects, loaded.prompt()) == ((Look([1]),), chat.prompt())


def test_format_1_gives_the_value_before_an_extension_s_write_and_a_clamped_one():
    gold = yumina.Variable("gold", type="number", default=100, minimum=0)
    world = yumina.World(variables=[gold], language=language)
    chat = yumina.Chat.from_dict(
        in_format_1(play(world, "[gold: divide 5]", "[gold: -500]")), world
    )
    chat.rewind()
    assert chat.state.variables["gold"] == 20


def test_a_save_past_the_size_limit_is_refused_unread(tmp_path, monkeypatch):
    with open(path := tmp_path / "huge.json", "wb") as file:
        file.truncate(limits.SAVE_BYTES + 1)
    monkeypatch.delattr("yumina.files.text.read_whole")
    assert codes(faults_of(yumina.Chat.load, path, WORLD)) == ["limit-exceeded"]
