"""What many test files share: two worlds, the command line, and builders of small inputs."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import yumina

ROOT = Path(__file__).parent.parent
LIGHTHOUSE = ROOT / "examples" / "lighthouse"
GAME = yumina.World.load(LIGHTHOUSE / "world.json")
"""The example game, in Chinese."""
WORLD = yumina.World.load(ROOT / "yumina" / "testing" / "cases" / "world.json")
"""The default world of the conformance cases."""
GOLD = {"id": "gold", "type": "number"}
SEEDED = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
YUMINA = [sys.executable, "-m", "yumina"]
ENVIRONMENT = {
    **{
        k: v
        for k, v in os.environ.items()
        if k not in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "FORCE_COLOR")
    },
    "LANG": "C.UTF-8",
    "XDG_CACHE_HOME": str(ROOT / ".pytest_cache"),  # where the command line keeps parser tables
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def cli(*arguments, stdin=b"", status=0, **environment):
    """Run the real command, and return its standard output and standard error."""
    command = [*YUMINA, *map(str, arguments)]
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(command, input=data, capture_output=True, env=ENVIRONMENT | environment)
    out, errors = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in errors
    assert done.returncode == status, out + errors
    return out, errors


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options)[0])


def library_text(*entries, **options):
    whole = [{"title": "t", "template": "x", **entry} for entry in entries]
    return json.dumps(
        {"version": 1, "promptInjectionEntries": whole}, **{"ensure_ascii": False, **options}
    )


def library_of(*entries):
    return yumina.InjectionLibrary.from_json(library_text(*entries))


def world_of(*variables, language=None, **fields):
    return yumina.World.from_json(json.dumps({"variables": variables, **fields}), language)


def in_book(id):
    return {"id": id, "content": id, "alwaysSend": True, "worldbookId": id}


def relay(count, **fields):
    """A world of reactions, each of which sets off the next. The event `0` starts them."""
    emit = lambda n: [{"type": "emit", "event": {"type": str(n)}}]  # noqa: E731
    links = (
        {"id": f"r{n}", "when": {"eventType": str(n)}, "then": emit(n + 1)} for n in range(count)
    )
    return yumina.World(reactions=[link | fields for link in links])


def picture(*texts, kind=b"tEXt"):
    """A PNG of one pixel, with these text chunks."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0\0"))
    notes = b"".join(chunk(kind, text) for text in texts)
    return b"\x89PNG\r\n\x1a\n" + header + pixels + notes + chunk(b"IEND", b"")


def said(*texts):
    return yumina.Context(messages=[yumina.Message("user", text) for text in texts])


def sent(chat):
    """All the text of the next prompt."""
    return "\n".join(message["content"] for message in chat.prompt())


def contents(chat, **options):
    """The text of each part of the next prompt."""
    return [message["content"] for message in chat.prompt(layout="roles", **options)]


def statuses(chat):
    return {each.id: each.status for each in chat.explain_entries()}


def reloaded(chat, world=None):
    return yumina.Chat.from_dict(json.loads(json.dumps(chat.to_dict())), world or chat.world)


def faults_of(load, *arguments, **options):
    with pytest.raises(yumina.YuminaError) as raised:
        load(*arguments, **options)
    return raised.value.diagnostics


def codes(diagnostics):
    return [found.code for found in diagnostics]


def underlined(diagnostics, source):
    return [source[found.span.start : found.span.end] for found in diagnostics]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A working folder that has the examples, as a clone does."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path
