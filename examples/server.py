"""A game server that keeps its games in SQLite, and streams each reply as JSON lines.

    pip install openai
    export OPENAI_BASE_URL=http://localhost:8080/v1 OPENAI_API_KEY=none
    python examples/server.py examples/lighthouse-en/world.json MODEL games.db 8000
    curl -N localhost:8000/games/mine --json '{"say": "I climb the stairs."}'

A request may instead be {"again": true}, {"choose": 0} or {"edit": 2, "text": "…"}. It has no
accounts, so it listens on loopback only.
"""

import json
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai import OpenAI

import yumina

BUDGET, LONGEST_REPLY, LONGEST_REQUEST = 3000, 400, 100_000
SCHEMA = """
    CREATE TABLE IF NOT EXISTS records (game TEXT, serial INT, number INT, needs INT, body TEXT,
                                        PRIMARY KEY (game, serial));
    CREATE INDEX IF NOT EXISTS recent ON records (game, number);
"""


class Game:
    """One request's view of a game. If another has appended since it was read, `store` fails."""

    def __init__(self, database, name, world):
        self.database, self.name = database, name
        last = "SELECT serial, needs FROM records WHERE game = ? ORDER BY serial DESC LIMIT 1"
        self.serial, needs = database.execute(last, [name]).fetchone() or (0, 0)
        recent = "SELECT serial, body FROM records WHERE game = ? AND number >= ?"
        rows = sorted(database.execute(recent, [name, needs]))
        records = [json.loads(body) for _, body in rows]
        self.chat = yumina.Chat.from_records(records, world) if records else yumina.Chat(world)

    def store(self):
        records = enumerate(self.chat.new_records(), self.serial + 1)
        rows = [(self.name, n, r["number"], r["needs"], json.dumps(r)) for n, r in records]
        with self.database:
            self.database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", rows)


class Narrator:
    def __init__(self, client, model):
        self.client, self.model = client, model

    def ask(self, messages, **options):
        create = self.client.chat.completions.create
        return create(model=self.model, messages=messages, max_tokens=LONGEST_REPLY, **options)

    def answer(self, messages):
        return self.ask(messages).choices[0].message.content or ""

    def prompt(self, chat, purpose):
        messages = chat.prompt(budget=BUDGET, purpose=purpose)
        if purpose != "reply" or not (old := chat.left_out()):
            return messages
        story = "\n\n".join([chat.summary, *(turn.text for turn in old)])
        request = f"{story}\n\nSum up the story above in 100 words, in its own language."
        chat.summarize(self.answer([{"role": "user", "content": request}]))
        return chat.prompt(budget=BUDGET)

    def narrate(self, chat, is_again):
        """Yields the story as it arrives, and then the turn."""
        stream, reasoning, ending = yumina.ReplyStream(chat.world), "", None
        messages = self.prompt(chat, "alternative" if is_again else "reply")
        for chunk in self.ask(messages, stream=True):
            for choice in chunk.choices or ():
                ending = choice.finish_reason or ending
                reasoning += getattr(choice.delta, "reasoning_content", None) or ""
                yield from shown(stream.feed(getattr(choice.delta, "content", None) or ""))
        yield from shown(stream.close())
        if ending is None:
            raise ConnectionError("the model's stream ended early")
        data = {"model": self.model}
        turn = chat.receive(stream.reply, reasoning=reasoning, alternative=is_again, data=data)
        if ending == "length" and turn.source.strip():
            turn = chat.extend(self.answer(self.prompt(chat, "continuation")))
        if not turn.text:
            raise ValueError("the model told no story")
        if chat.repair_request():
            turn = chat.amend(self.answer(self.prompt(chat, "repair")))
        return turn


def shown(events):
    for event in events:
        if event.kind in ("text", "restart"):
            yield {event.kind: getattr(event, "text", True)}


def play(game, narrator, request):
    """Nothing is stored unless the whole turn succeeds."""
    chat = game.chat
    if "choose" in request:
        turn = chat.choose(chat.turns[-1], request["choose"])
    elif "edit" in request:
        turn = chat.edit(request["edit"], text=request["text"])
    else:
        if not request.get("again"):
            chat.say(request["say"])
        turn = yield from narrator.narrate(chat, bool(request.get("again")))
    game.store()
    state = chat.state.to_dict()["variables"]
    shows = [id for id, variable in chat.world.variables.items() if not variable.is_hidden]
    yield {"turn": turn.number, "story": turn.text, "state": {id: state[id] for id in shows}}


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
                game = Game(database, self.path.removeprefix("/games/"), self.server.world)
                for line in play(game, self.server.narrator, json.loads(body)):
                    self.send(line)
            except sqlite3.IntegrityError:
                self.send({"error": "another request has changed this game; send yours again"})
            except Exception as error:  # the model's client raises errors of its own
                self.send({"error": f"{type(error).__name__}: {error}"})
        return None

    def send(self, line):
        self.wfile.write(json.dumps(line).encode() + b"\n")


def serve(world, narrator, path, port):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA)
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    server.world, server.narrator, server.path = world, narrator, path
    return server


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    _, world_path, model, database_path, port = sys.argv
    world = yumina.World.load(world_path)
    serve(world, Narrator(OpenAI(), model), database_path, int(port)).serve_forever()
