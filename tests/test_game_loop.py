"""examples/game_loop.py, as a process that talks to a mock model."""

import re
import subprocess
import sys

import yumina
from tests.conftest import ENVIRONMENT, GAME, LIGHTHOUSE, ROOT
from tests.mock_model import Handler, event, serving

REPLIES = [
    ["<thi", "nk>hm</think>你滑", "倒了。\x1b [h", "p: -1", "0", "]"],
    ["好疼。"],
    None,
    ["你站稳", "了。[go", "ld: +", "5] 风", "停了。"],
]


class Model(Handler):
    def do_POST(self):
        self.server.requests.append(self.read_json())
        deltas = REPLIES[len(self.server.requests) - 1]
        ending = "length" if len(self.server.requests) == 1 else "stop"
        self.begin(200 if deltas else 400, "text/event-stream")
        choices = [[{"index": 0, "delta": {"content": text}}] for text in deltas or ()]
        choices += [[], None, [{"index": 0, "finish_reason": ending}]]
        data = b"".join(event(each, ensure_ascii=False) for each in choices) + b"data: [DONE]\n\n"
        for start in range(0, len(data), 7):  # through events and through characters
            self.wfile.write(data[start : start + 7])


def test_the_example_streams_regenerates_and_saves(tmp_path):
    with serving(Model) as server:
        server.requests = []
        settings = {
            "OPENAI_BASE_URL": server.url,
            "OPENAI_API_KEY": "none",
            "NO_PROXY": "127.0.0.1",
            "PYTHONIOENCODING": "cp1252",
        }
        environment = {
            k: v for k, v in ENVIRONMENT.items() if not k.lower().endswith("_proxy")
        } | settings
        command = [
            sys.executable,
            ROOT / "examples" / "game_loop.py",
            LIGHTHOUSE / "world.json",
            "m",
            tmp_path / "game.json",
        ]
        output = subprocess.check_output(
            command, input="我上楼。\n/again\n/again\n", text=True, env=environment
        )
    assert re.search(r"你滑倒了。\s*好疼。\n  hp: 100 → 90\n\n.*status 400", output)
    assert output.endswith("你站稳了。 风停了。\n  gold: 30 → 35\n")
    assert server.requests[0] == server.requests[2] == server.requests[3]
    chat = yumina.Chat.load(tmp_path / "game.json", GAME)
    assert (len(chat.turns), chat.state.variables["hp"], chat.state.variables["gold"]) == (
        3,
        100,
        35,
    )
