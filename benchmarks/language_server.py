"""The language server, as a real process. Peaks are resident memory."""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import workloads
from benchmarks.race import Row
from benchmarks.tools import YUMINA, empty_cache, resident_peak
from yumina.syntax.spans import LineIndex


class Editor:
    def __init__(self):
        self.cleanup = ExitStack()
        environment = self.cleanup.enter_context(empty_cache())
        self.server = subprocess.Popen(
            [*YUMINA, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self.exchange("initialize", {"capabilities": {}}, id=1)

    def exchange(self, method, params, **fields):
        """Send a message, and return the seconds until the server's next one."""
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        start = time.perf_counter()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()
        headers = dict(
            line.decode().split(":") for line in iter(self.server.stdout.readline, b"\r\n")
        )
        self.answer = json.loads(self.server.stdout.read(int(headers["Content-Length"])))
        return time.perf_counter() - start

    def close(self):
        """End the server, and return its peak."""
        peak = resident_peak(self.server)
        self.server.kill()
        self.server.communicate()
        self.cleanup.close()
        return peak


def lsp(rng):
    for entries, target in ((50, None), (2000, 5)):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "world.json").write_text(json.dumps(workloads.world()))
            data, uri = (
                workloads.mixed_library(rng, workloads.keywords(rng, entries)),
                Path(folder, "library.json").as_uri(),
            )
            editor, text = Editor(), json.dumps(data, ensure_ascii=False, indent=2)
            document = {"uri": uri, "version": 0, "languageId": "json", "text": text}
            first, keystrokes = (
                editor.exchange("textDocument/didOpen", {"textDocument": document}),
                [],
            )
            for typed in range(1, 12):
                changed = text.replace(
                    f"}} {entries // 2}{{", f"}} {{{{{'goldsmithery'[:typed]}}}}}x{{{{ {{", 1
                )
                change = {
                    "textDocument": {"uri": uri, "version": typed},
                    "contentChanges": [{"text": changed}],
                }
                keystrokes.append(editor.exchange("textDocument/didChange", change))
                assert editor.answer["params"]["diagnostics"]
            yield Row(
                f"median keystroke, {entries:,} entries / the first check",
                sorted(keystrokes)[5],
                first,
                editor.close(),
                target,
            )
    yield from requests(rng)


def requests(rng):
    """Each request straight after a keystroke. A rename changes all 3,000 entries of both files."""
    world = workloads.world_with_entries(rng, 1000)
    for entry in world["entries"]:
        entry["content"] += "{{if gold > 1}} Write [health: -N].{{/if}}"
    library = workloads.mixed_library(rng, workloads.keywords(rng, 2000))
    files = {"2,000-entry library": library, "1,000-entry world": world}
    texts = {name: json.dumps(data, ensure_ascii=False, indent=2) for name, data in files.items()}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, f"{name}.json").write_text(text, encoding="utf-8")
        for name, text in texts.items():
            editor, document = Editor(), {"uri": Path(folder, f"{name}.json").as_uri()}
            opened = {**document, "version": 0, "languageId": "json", "text": text}
            first, times = editor.exchange("textDocument/didOpen", {"textDocument": opened}), {}
            for label, method, params in _requests(text) * 3:
                text += " "
                change = {"textDocument": {**document, "version": 1}}
                editor.exchange(
                    "textDocument/didChange", change | {"contentChanges": [{"text": text}]}
                )
                params = {"textDocument": document, **params}
                seconds = editor.exchange(f"textDocument/{method}", params, id=2)
                assert editor.answer["result"], editor.answer
                times[label] = min(seconds, times.get(label, seconds))
            peak = editor.close()
            for label, seconds in times.items():
                yield Row(f"{label}, {name} / the first check", seconds, first, peak, None)


def _requests(text):
    def at_last(word):
        line, column = LineIndex(text).position(text.rindex(word) + 1, "utf-16")
        return {"position": {"line": line, "character": column}}

    name, key = at_last("gold"), at_last('"title"' if '"title"' in text else '"keywords"')
    return [
        ("field completion", "completion", key),
        ("field hover", "hover", key),
        ("outline", "documentSymbol", {}),
        ("folding", "foldingRange", {}),
        ("tokens", "semanticTokens/full", {}),
        ("formatting", "formatting", {"options": {"tabSize": 2, "insertSpaces": True}}),
        ("references", "references", name | {"context": {"includeDeclaration": True}}),
        ("rename", "rename", name | {"newName": "coins"}),
    ]
