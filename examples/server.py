"""A game server that keeps its games in SQLite, and streams each reply as JSON lines.

    pip install '.[models]'
    export OPENAI_BASE_URL=http://localhost:8080/v1
    python examples/server.py examples/lighthouse-en/world.json MODEL games.db 8000
    curl -N localhost:8000/games/mine --json '{"say": "I climb the stairs."}'

A request may instead be {"again": true}, {"choose": 0} or {"edit": 2, "text": "…"}. It has no
accounts, so it listens on loopback only.
"""

import json
import sqlite3
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yumina
from yumina.narrator import Narrator

BUDGET, LONGEST_REQUEST, MOST_KEPT = 3000, 100_000, 1000
SCHEMA = """
    CREATE TABLE IF NOT EXISTS records (game TEXT, serial INT, number INT, needs INT, body TEXT,
                                        PRIMARY KEY (game, serial));
    CREATE INDEX IF NOT EXISTS recent ON records (game, number);
"""


class KeptChats:
    """The chats of recent requests. A request takes its chat out, so no two ever share one."""

    def __init__(self):
        self.chats, self.lock = {}, threading.Lock()

    def take(self, name):
        with self.lock:
            return self.chats.pop(name, None)

    def put(self, name, chat):
        with self.lock:
            self.chats[name] = chat
            if len(self.chats) > MOST_KEPT:
                del self.chats[next(iter(self.chats))]


class Game:
    """One request's view of a game. If another has appended since it was read, `store` fails."""

    def __init__(self, database, name, world, kept):
        self.database, self.name, self.kept = database, name, kept
        newest = "SELECT serial, body FROM records WHERE game = ? ORDER BY serial DESC LIMIT 1"
        self.serial, body = database.execute(newest, [name]).fetchone() or (0, "null")
        last, self.chat = json.loads(body), kept.take(name)
        if last is None:
            self.chat = yumina.Chat(world)
        elif self.chat is None or not self.chat.is_stored_as(last):
            recent = "SELECT serial, body FROM records WHERE game = ? AND number >= ?"
            rows = sorted(database.execute(recent, [name, last["needs"]]))
            self.chat = yumina.Chat.from_records([json.loads(body) for _, body in rows], world)

    def store(self):
        records = enumerate(self.chat.new_records(), self.serial + 1)
        rows = [(self.name, n, r["number"], r["needs"], json.dumps(r)) for n, r in records]
        with self.database:
            self.database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)
        self.kept.put(self.name, self.chat)


def play(game, narrator, request):
    """Yields the story as it arrives, and then the turn. Nothing is stored unless it succeeds."""
    chat = game.chat
    if "choose" in request:
        turn = chat.choose(chat.turns[-1], request["choose"])
    elif "edit" in request:
        turn = chat.edit(request["edit"], text=request["text"])
    else:
        asked = {"purpose": "alternative"} if request.get("again") else {"line": request["say"]}
        for event in narrator.stream(chat, **asked):
            if event.kind == "turn":
                turn = event.turn
            elif shown := event.for_player():
                yield shown
    game.store()
    yield {"kind": "turn", "turn": turn.for_player(), "state": chat.state.for_player()}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        # Another site's page can send neither this type nor this host.
        is_local = self.headers.get("Host", "").partition(":")[0] in ("localhost", "127.0.0.1")
        if not is_local or self.headers.get_content_type() != "application/json":
            return self.send_error(403)
        if not self.path.startswith("/games/") or not 0 < length <= LONGEST_REQUEST:
            return self.send_error(400)
        body = self.rfile.read(length)
        self.send_response(200)
        self.send_header("Content-Type", "application/x-ndjson")
        self.end_headers()
        with closing(sqlite3.connect(self.server.path)) as database:
            try:
                name = self.path.removeprefix("/games/")
                game = Game(database, name, self.server.world, self.server.kept)
                for line in play(game, self.server.narrator, json.loads(body)):
                    self.send(line)
            except sqlite3.IntegrityError:
                self.send({"error": "another request has changed this game; send yours again"})
            except (ValueError, TypeError, KeyError) as error:  # a bad request, or a failed turn
                self.send({"error": f"{type(error).__name__}: {error}"})
        return None

    def send(self, line):
        self.wfile.write(json.dumps(line).encode() + b"\n")


def serve(world, narrator, path, port):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA)
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.world, server.narrator, server.path = world, narrator, path
    server.kept = KeptChats()
    return server


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    _, world_path, model, database_path, port = sys.argv
    world = yumina.World.load(world_path)
    narrator = Narrator(model=model, writes="inline", budget=BUDGET, summarize=True)
    serve(world, narrator, database_path, int(port)).serve_forever()
