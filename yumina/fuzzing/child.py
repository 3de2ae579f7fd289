"""Another parser, as a process that answers each JSON line with one."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple

from yumina.fuzzing.failures import Failure, answer_of, compare
from yumina.syntax.messages import excerpt, phrase

_SECONDS_TO_START = 10
_LONGEST_LINE = 2**24
_ERROR_BYTES = 1000
_GREETING = "Hello."


class NoStart(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class ChildAnswer(NamedTuple):
    data: dict[str, Any]
    seconds: float


class _Process:
    """One run of the command. It is a group, so that what its shell started ends with it."""

    def __init__(self, command: str) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `end` closes it
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._process: Any = subprocess.Popen(command, shell=True, start_new_session=True, **pipes)
        self._requests, self._answers = SimpleQueue[bytes](), SimpleQueue[bytes]()
        Thread(target=self._relay, daemon=True).start()

    def _relay(self) -> None:
        """A write can block as well as a read, so both are done here."""
        with suppress(OSError), self._process.stdout as output, self._process.stdin as input:
            for request in iter(self._requests.get, b""):
                input.write(request)
                input.flush()
                self._answers.put(output.readline(_LONGEST_LINE))
        self._answers.put(b"")

    def exchange(self, request: bytes, timeout: float) -> bytes:
        """Raises `Empty` if no line comes in time. A process that has ended gives nothing."""
        self._requests.put(request)
        return self._answers.get(timeout=timeout)

    def end(self) -> tuple[int, str]:
        """Its exit status, and the last that it wrote to standard error."""
        if sys.platform == "win32":
            subprocess.run(f"taskkill /f /t /pid {self._process.pid}", capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._requests.put(b"")
        status = self._process.wait()
        with self._errors as errors:
            is_cut = errors.seek(max(errors.seek(0, os.SEEK_END) - _ERROR_BYTES, 0)) > 0
            tail = errors.read().decode(errors="replace").strip()
        return status, tail.split("\n", 1)[-1] if is_cut else tail


class Child:
    """It restarts after a crash, a hang or rubbish, so that no answer goes to the wrong reply."""

    def __init__(self, command: str, timeout: float, text_only: bool = False) -> None:
        self.command, self.timeout, self.text_only = command, timeout, text_only
        self._process: _Process | None = None

    def close(self) -> tuple[int, str]:
        process, self._process = self._process, None
        return process.end() if process else (0, "")

    def judge(self, request: Mapping[str, Any], text: str, effects: Any) -> Failure | None:
        answer = self.ask(request, self.timeout)
        if isinstance(answer, Failure):
            return answer
        expected = answer_of(text, None if self.text_only else effects)
        return compare(request["reply"], expected, answer.data)

    def ask(self, request: Mapping[str, Any], timeout: float) -> ChildAnswer | Failure:
        """Raises `NoStart`. A plain reply goes first, so that starting up is never timed."""
        if self._process is None:
            self._process = _Process(self.command)
            first = self.ask({**request, "reply": _GREETING}, max(timeout, _SECONDS_TO_START))
            if isinstance(first, Failure):
                raise NoStart(Failure("no-start", _GREETING, detail=first.detail))
        reply, encoded, start = request["reply"], json.dumps(request).encode(), time.perf_counter()
        try:
            line = self._process.exchange(encoded + b"\n", timeout)
        except Empty:
            self.close()
            return Failure("hang", reply, detail=phrase("waited {seconds:g} s", seconds=timeout))
        seconds = time.perf_counter() - start
        if data := self._decode(line):
            return ChildAnswer(data, seconds)
        status, errors = self.close()
        if line:
            shown = excerpt(line.decode(errors="replace").strip())
            return Failure("rubbish", reply, detail=shown or '""')
        detail = phrase("exit status {status}\n{errors}", status=status, errors=errors)
        return Failure("crash", reply, detail=detail)

    def _decode(self, line: bytes) -> dict[str, Any] | None:
        try:
            data = json.loads(line)
            json.dumps(data, allow_nan=False, indent=0)  # a report must be able to show it
        except (ValueError, RecursionError):
            return None
        if not isinstance(data, dict) or not isinstance(data.get("text"), str):
            return None
        if self.text_only:
            return answer_of(data["text"], None)
        effects = data.get("effects")
        are_objects = isinstance(effects, list) and all(isinstance(e, dict) for e in effects)
        return answer_of(data["text"], effects) if are_objects else None
