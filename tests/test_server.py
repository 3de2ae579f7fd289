"""examples/server.py, over HTTP, with a mock model and a real database."""

import json
import sqlite3
from http.client import HTTPConnection

import pytest

import yumina
from examples import server as example
from tests.conftest import ROOT
from tests.mock_model import Handler, event, running, serving
from yumina.narrator import Narrator

WORLD = yumina.World.load(ROOT / "examples" / "lighthouse-en" / "world.json")


class Model(Handler):
    """Each answer is a text and its finish reason, or a function that returns them."""

    def do_POST(self):
        request = self.read_json()
        self.server.asked.append(request["messages"])
        answer = self.server.answers.pop(0) if self.server.answers else ("It rains. " * 80, "stop")
        text, ending = answer() if callable(answer) else answer
        body = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
        if request.get("stream"):
            deltas = [{"reasoning_content": "Hm."}, *({"content": c} for c in chunks(text))]
            choices = [*({"delta": delta} for delta in deltas), {"finish_reason": ending}]
            body = b"".join(event([each]) for each in choices)
        self.begin(200, "application/json")
        self.wfile.write(body)


def chunks(text):
    size = max(len(text) // 5, 1)
    return [text[start : start + size] for start in range(0, len(text), size)]


class Site:
    def __init__(self, model, path):
        self.model, self.path = model, path
        model.answers, model.asked = [], []
        narrator = Narrator(model.url, "m", writes="inline", budget=example.BUDGET, summarize=True)
        self.server = example.serve(WORLD, narrator, path, 0)

    def post(self, request, *answers, **headers):
        self.model.answers += answers
        connection = HTTPConnection("127.0.0.1", self.server.server_port)
        headers = {"Content-Type": "application/json"} | headers
        connection.request("POST", "/games/mine", json.dumps(request), headers)
        with connection.getresponse() as response:
            return list(map(json.loads, response)) if response.status == 200 else response.status

    def chat(self):
        rows = sqlite3.connect(self.path).execute("SELECT body FROM records ORDER BY serial")
        return yumina.Chat.from_records([json.loads(body) for [body] in rows], WORLD)


@pytest.fixture
def site(tmp_path):
    with serving(Model) as model:
        site = Site(model, tmp_path / "games.db")
        with running(site.server):
            yield site


def test_a_reply_is_streamed_continued_and_repaired_into_one_turn(site):
    answers = (
        ("You slip. [gold: +2 coins] [hp: -1", "length"),
        ("5]", "stop"),
        ("[gold: +2]", "stop"),
    )
    *story, last = site.post({"say": "I climb."}, *answers)
    shown, values = "".join(line["text"] for line in story), last["state"]["variables"]
    assert len(story) > 1 and shown == last["turn"]["text"] == "You slip."
    assert (last["turn"]["number"], values["hp"], values["gold"]) == (3, 85, 32)
    assert site.model.asked[2][-1]["content"].endswith("else:\n[gold: +2]")
    turn = site.chat().turns[-1]
    assert (turn.reasoning.split()[0][:3], turn.diagnostics) == ("Hm.", ())


def test_replies_can_be_regenerated_chosen_and_edited(site):
    site.post({"say": "I dig."}, ("A coin. [gold: +1]", "stop"))
    last = site.post({"again": True}, ("A chest. [gold: +50]", "stop"))[-1]
    assert last["state"]["variables"]["gold"] == 80
    assert site.model.asked[0] == site.model.asked[1]
    assert site.post({"choose": 0})[-1]["state"]["variables"]["gold"] == 31
    assert site.post({"edit": 3, "text": "A penny."})[-1]["turn"]["text"] == "A penny."
    assert [each.text for each in site.chat().turns[-1].alternatives] == ["A penny.", "A chest."]


def test_a_long_game_is_summarized_and_reads_only_recent_records(site):
    for turn in range(40):
        assert "turn" in site.post({"say": f"Step {turn}."})[-1]
    assert "The story so far:" in site.model.asked[-1][1]["content"]
    game = example.Game(sqlite3.connect(site.path), "mine", WORLD, example.KeptChats())
    assert len(game.chat.turns) < 60
    assert site.chat().state.turn_count == 40


def test_a_chat_is_kept_until_another_process_plays_its_game(site):
    site.post({"say": "One."})
    kept = site.server.kept.chats["mine"]
    site.post({"say": "Two."})
    assert site.server.kept.chats["mine"] is kept
    other = example.Game(sqlite3.connect(site.path), "mine", WORLD, example.KeptChats())
    other.chat.apply([yumina.Set("gold", 7)])
    other.store()
    assert site.post({"say": "Three."})[-1]["state"]["variables"]["gold"] == 7


def test_a_turn_that_fails_or_loses_a_race_stores_nothing(site):
    site.post({"say": "One."})
    assert "ended early" in site.post({"say": "Two."}, ("Half [gold: +9]", None))[-1]["error"]

    def overtaken():
        site.post({"say": "Quick."})
        return "Late.", "stop"

    assert "another request" in site.post({"say": "Slow."}, overtaken)[-1]["error"]
    assert "error" in site.post({"say": 5})[-1]
    assert site.post({"say": "x"}, Host="example.com") == 403
    assert [turn.text for turn in site.chat().turns if turn.role == "user"] == ["One.", "Quick."]
