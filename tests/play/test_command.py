"""`yumina play` as a process, with no browser."""

import signal
import socket
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from benchmarks.playground import served
from tests.conftest import ENVIRONMENT, cli

SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def test_it_answers_only_its_own_address_and_origin_and_stops_quietly():
    with served(env=ENVIRONMENT, stderr=subprocess.PIPE) as (process, url):
        _, host, home, *_ = urlsplit(url)
        local = host.replace("127.0.0.1", "localhost")

        def status(path, headers):
            with closing(HTTPConnection(host)) as connection:
                connection.request("GET", path, headers=headers)
                return connection.getresponse().status

        def statuses(under=home, **headers):
            return [
                status(under, headers),
                status(under + SOCKET + "polling", headers),
                status(under + SOCKET + "websocket", headers | UPGRADE),
            ]

        assert statuses(Origin=f"http://{host}") == [200, 200, 101]
        assert statuses(Host=local, Origin=f"http://{local}") == [200, 200, 101]
        assert statuses("/") == [403, 404, 403]
        assert statuses(f"/{'0' * 24}/") == [404, 404, 403]
        for name in ("other.test", "localhost.other.test", f"{host}.other.test", ""):
            assert statuses(Host=name) == statuses(Host=name, Origin=f"http://{name}") == [403] * 3
        for origin in ("http://other.test", "null", "http://127.0.0.1", f"http://{host}0", ""):
            assert statuses(Origin=origin) == [403] * 3
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 0)


def test_what_keeps_it_from_starting_is_named(tmp_path):
    def complaint(*arguments, status, **environment):
        return cli("play", "--no-browser", *arguments, status=status, **environment)[1]

    assert "it does not exist" in complaint(tmp_path / "absent.json", status=1)
    assert "http://localhost" in complaint("--base-url", "localhost:8080", status=2)
    assert "needs --base-url" in complaint("--model", "large", status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in complaint("--port", taken.getsockname()[1], status=2)
    (tmp_path / "nicegui.py").write_text("raise ModuleNotFoundError(name='nicegui')")
    assert "its `play` extra" in complaint(status=1, PYTHONPATH=str(tmp_path))
