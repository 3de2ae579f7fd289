import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import yumina
from tests.conftest import ENVIRONMENT, GAME, LIGHTHOUSE, ROOT

REPLIES = [
    ["<thi", "nk>hm</think>你滑", "倒了。\x1b [h", "p: -1", "0", "]"],
    None,
    ["你站稳", "了。[go", "ld: +", "5] 风", "停了。"],
]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        deltas = REPLIES[len(self.server.requests) - 1]
        ending = "length" if len(self.server.requests) == 1 else "stop"
        self.send_response(200 if deltas else 400)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        events = [
            {"choices": [{"index": 0, "delta": {"content": text}}]} for text in deltas or ()
        ] + [
            {"choices": []},
            {"choices": None},
            {"choices": [{"index": 0, "finish_reason": ending}]},
        ]
        body = (
            "".join(f"data: {json.dumps(e, ensure_ascii=False)}\n\n" for e in events)
            + "data: [DONE]\n\n"
        )
        data = body.encode()
        for start in range(0, len(data), 7):  # through events and through characters
            self.wfile.write(data[start : start + 7])

    def log_message(self, *arguments):
        pass


def test_the_example_streams_regenerates_and_saves(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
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
        server.shutdown()
    assert re.search(r"你滑倒了。\n\(The reply was cut off.*\n  hp: 100 → 90\n", output)
    assert output.endswith("你站稳了。 风停了。\n  gold: 30 → 35\n")
    assert server.requests[0] == server.requests[1] == server.requests[2]
    chat = yumina.Chat.load(tmp_path / "game.json", GAME)
    assert (len(chat.turns), chat.state.variables["hp"], chat.state.variables["gold"]) == (
        3,
        100,
        35,
    )
