"""What the views show: files under edit, the game, and trials."""

import base64
import codecs

import attrs
import pytest

import yumina
from tests.conftest import codes, faults_of, picture
from tests.play.conftest import EXAMPLE
from yumina.play.buttons import buttons_of
from yumina.play.drafts import drafts_for
from yumina.play.game import LiveGame
from yumina.play.mirror import Mirror
from yumina.play.sources import open_sources
from yumina.play.trials import first_samples, run_trial
from yumina.play.workspace import Workspace

TEXT = '{\n "name": "雾港 🌙",\n "variables": []\n}\n'
WORLD = yumina.World.load(EXAMPLE / "world.json")


def source_of(path, data):
    path.write_bytes(data)
    return open_sources(str(path), None, "en", None)[0]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
def test_a_save_changes_only_what_was_edited(tmp_path, mark, encoding, line_break):
    def encoded(text):
        return mark + text.replace("\n", line_break).encode(encoding)

    source = source_of(path := tmp_path / "world.json", encoded(TEXT))
    assert (source.text, source.load().name) == (TEXT, "雾港 🌙")
    for name in ("灯塔", "码头"):
        source.text = TEXT.replace("雾港", name)
        source.save()
        assert (path.read_bytes(), source.is_edited) == (encoded(source.text), False)


def test_a_file_that_has_gone_is_not_written_again(tmp_path):
    source = source_of(path := tmp_path / "world.json", TEXT.encode())
    source.text += "\n"
    path.unlink()
    assert codes(faults_of(source.save)) == ["file-error"]
    assert not path.exists()


@pytest.mark.parametrize(
    ("data", "faults"),
    [
        (picture(b"yumina\0" + base64.b64encode(TEXT.encode())), []),
        (TEXT.encode("gb18030"), ["invalid-encoding"]),
    ],
    ids=["picture", "legacy encoding"],
)
def test_a_file_that_text_would_damage_opens_but_is_never_written(tmp_path, data, faults):
    source = source_of(path := tmp_path / "world", data)
    assert codes(source.check(None)) == faults
    source.text = TEXT + "\n"
    source.save()
    assert (path.read_bytes(), source.is_edited) == (data, True)


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_example_has_no_path_to_write_and_its_samples_have_no_faults(locale):
    world, library = open_sources(None, None, locale, None)
    assert (world.path, library.path, world.load().locale[:2]) == (None, None, locale)
    chat = yumina.Chat(world.load(), library.load())
    for kind, sample in first_samples(chat.world, locale).items():
        trial = run_trial(kind, sample, chat)
        assert trial.text and trial.tree and not trial.diagnostics


def test_a_game_under_an_edit_is_as_if_it_had_been_played_there():
    def play(chat):
        chat.say("I pay.")
        chat.receive("Done. [Pennies: -5]", reasoning="Cheap.")
        chat.act("tea")
        return chat

    edited = yumina.World.from_json(WORLD.source.replace("Coins", "Pennies").replace("fog", "mist"))
    game = LiveGame(1, None, None)
    game.follow(WORLD, None)
    assert play(game.move()).state.variables["gold"] == 20
    game.rewind()
    game.follow(edited, None)
    game.redo()
    assert game.prompt() == play(yumina.Chat(edited, seed=1)).prompt()
    assert (game.chat.state.variables["gold"], game.moves[1].reasoning) == (15, "Cheap.")
    game.rewind(99)
    assert len(game.chat.turns) == 1
    game.follow(attrs.evolve(edited, entries=[]), None)
    game.move().say("Anyone?")
    assert (len(game.chat.turns), game.rewound) == (1, [])


def test_rules_that_wait_for_one_action_share_a_button_with_all_their_parameters():
    def rule(id, **action):
        write = {"type": "modify-variable", "variableId": "gold", "operation": "add", **action}
        return {"id": id, "trigger": {"type": "action", "actionId": "buy"}, "actions": [write]}

    rules = [rule("a", value="{param.price}"), rule("b", valueRef="参数.数量"), *WORLD.rules]
    assert buttons_of(attrs.evolve(WORLD, rules=rules)) == [
        ("buy", ["a", "b"], ["price", "数量"]),
        ("tea", ["Buy hot tea"], []),
    ]


@pytest.mark.parametrize("data", [b'{"name": "\xff\xff", "variables": []}', picture(b"other\0x")])
def test_a_file_that_cannot_be_read_whole_downloads_as_it_is(tmp_path, data):
    assert source_of(tmp_path / "world.dat", data).copy() == ("world.dat", data)


def test_a_mirror_follows_edits_in_utf_16_and_notices_a_lost_one():
    mirror = Mirror("a🌙b")

    def edit(serial, start, end, text, revision=0, is_last=True):
        message = {"revision": revision, "serial": serial, "start": start, "end": end}
        return mirror.apply(message | {"text": text, "isLast": is_last}), mirror.text

    assert edit(1, 1, 3, "🌞", is_last=False) == (True, "a🌙b")
    assert edit(2, 3, 3, "雾") == (True, "a🌞雾b")
    assert mirror.offset_of(4) == 3
    assert edit(4, 0, 0, "x") == (False, "a🌞雾b")
    mirror.replace("new")
    assert edit(3, 0, 0, "x") == (True, "new")
    assert edit(1, 0, 0, "x", revision=1) == (True, "xnew")


@pytest.fixture
def open_workspace(tmp_path, monkeypatch):
    """Each call is a new start of the playground on one world."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (path := tmp_path / "world.json").write_text(TEXT, encoding="utf-8")

    def open_workspace():
        sources = open_sources(str(path), None, "en", None)
        return Workspace(
            *sources, LiveGame(1, None, None), None, "en", drafts_for(str(path), None, "en")
        )

    return open_workspace


def test_a_draft_stays_on_offer_until_it_is_taken_or_discarded(open_workspace, tmp_path):
    for name in ("码头", "灯塔"):
        workspace = open_workspace()
        workspace.world.text = TEXT.replace("雾港", name)
        workspace.samples["reply"].text = name
        workspace.keep_draft()
    [damaged, *_] = (tmp_path / "state").rglob("*.json")
    damaged.with_stem(damaged.stem + "0").write_text("{")
    (tmp_path / "world.json").write_text(TEXT + "\n", encoding="utf-8")
    workspace = open_workspace()
    assert workspace.changed_since(workspace.drafts.offered) == ["world.json"]
    workspace.discard(workspace.drafts.offered)
    draft = workspace.drafts.offered
    assert not workspace.would_replace_work(draft)
    workspace.restore(draft)
    assert (workspace.world.load().name, workspace.samples["reply"].text) == ("码头 🌙", "码头")
    assert workspace.drafts.offered is None and workspace.would_replace_work(draft)
    workspace.world.save()
    workspace.samples = first_samples(workspace.world.load(), "en")
    workspace.keep_draft()
    assert open_workspace().drafts.offered is None


def test_a_draft_that_cannot_be_written_is_reported(open_workspace, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    workspace = open_workspace()
    workspace.world.text += "\n"
    workspace.keep_draft()
    assert codes(workspace.draft_failure) == ["file-error"]


def test_an_edit_of_the_world_reaches_every_alternative_of_a_reply():
    game = LiveGame(1, None, None)
    game.follow(WORLD, None)
    game.move().say("I pay.")
    game.move().receive("Done. [Pennies: -5]")
    game.move().receive("No.", alternative=True)
    game.follow(yumina.World.from_json(WORLD.source.replace("Coins", "Pennies")), None)
    game.choose_alternative(game.last_reply.number, 0)
    assert game.chat.state.variables["gold"] == 25


def test_drafts_with_no_edits_do_not_pile_up(open_workspace, tmp_path):
    for line in ("One.", "Two.", "Three."):
        workspace = open_workspace()
        workspace.game.move().say(line)
        workspace.keep_draft()
    assert "Three." in open_workspace().drafts.offered.path.read_text()
    assert len(list((tmp_path / "state").rglob("*.json"))) == 1
