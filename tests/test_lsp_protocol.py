"""The language server's start, exit, errors and watching of files, with raw messages."""

import http.client
import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.conftest import ENVIRONMENT, WORLD, YUMINA


class Client:
    def __init__(self, process):
        self.process = process

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def send(self, method, params=None, **id):
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
        )

    def read(self):
        headers = http.client.parse_headers(self.process.stdout)
        assert headers, "the server has ended"
        return json.loads(self.process.stdout.read(int(headers["Content-Length"])))

    def start(self, **params):
        self.send("initialize", {"capabilities": {}, **params}, id=0)
        assert "capabilities" in self.read()["result"]
        self.send("initialized", {})


@contextmanager
def server():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*YUMINA, "lsp"], env=ENVIRONMENT, **pipes) as process:
        yield Client(process)
        assert process.communicate()[1] == b""


def test_completion_is_triggered_by_what_opens_or_continues_a_name():
    with server() as client:
        client.send("initialize", {"capabilities": {}}, id=0)
        offered = client.read()["result"]["capabilities"]["completionProvider"]
    assert sorted(offered["triggerCharacters"]) == sorted('{<[.:：/"')


@pytest.mark.parametrize(("shuts_down", "status"), [(True, 0), (False, 1)])
def test_the_exit_status_says_whether_it_was_shut_down(shuts_down, status):
    with server() as client:
        client.start()
        if shuts_down:
            client.send("shutdown", id=1)
            assert client.read()["result"] is None
        client.send("exit")
        assert client.process.wait() == status


def test_every_bad_request_gets_an_answer():
    def error():
        answer = client.read()
        return answer["id"], answer["error"]["code"]

    with server() as client:
        client.send("shutdown", id=1)
        assert error() == (1, -32002)
        client.start()
        client.send("textDocument/didOpen", {"textDocument": 5})
        client.send("textDocument/hover", {"position": "here"}, id=2)
        client.send("no/such/method", {}, id=3)
        for body in (b"{oops", b"\xff\xfe\xfd", b"[]", b'{"id": 4, "method": "shutdown"}'):
            client.write(body)
        assert [error() for _ in range(6)] == [
            *((2, -32602), (3, -32601), (None, -32700), (None, -32700), (None, -32600), (4, -32600))
        ]
        client.send("shutdown", id=5)
        client.send("shutdown", id=6)
        assert (client.read()["id"], error()) == (5, (6, -32600))


@pytest.mark.parametrize("options", [None, {"world": "world.json"}])
def test_it_finds_the_world_by_workspace_folder_and_follows_it_on_disk(options, tmp_path):
    world, uri = tmp_path / "game" / "world.json", (tmp_path / "game/lore/a.ytpl").as_uri()
    world.parent.mkdir()
    world.write_text(WORLD.source, encoding="utf-8")
    folders = [{"uri": (tmp_path / name).as_uri(), "name": name} for name in ("other", "game")]
    with server() as client:
        client.start(workspaceFolders=folders, initializationOptions=options)
        document = {"uri": uri, "languageId": "ytpl", "version": 1, "text": "{{mana}}"}
        client.send("textDocument/didOpen", {"textDocument": document})
        assert len(client.read()["params"]["diagnostics"]) == 1
        (saved := tmp_path / "saved").write_text(
            WORLD.source.replace("luck", "mana"), encoding="utf-8"
        )
        saved.replace(world)
        assert client.read()["params"]["diagnostics"] == []
