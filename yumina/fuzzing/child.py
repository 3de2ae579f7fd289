"""Running the parser under test as a child process, which answers each JSON line with one line."""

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

from yumina.fuzzing.failures import Effects, Failure, answer_of, compare
from yumina.syntax.messages import excerpt, phrase

_SECONDS_TO_START = 10
_LONGEST_LINE = 2**24
_ERROR_BYTES = 1000
_GREETING = "Hello."


class NoStart(Exception):
    """The command did not answer even a plain reply, so there is nothing to test."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class ChildAnswer(NamedTuple):
    """The parser's `text` and `effects` for one reply, and how long it took."""

    data: dict[str, Any]
    seconds: float


class _Process:
    """One run of the command, in a process group so that what its shell started ends with it."""

    def __init__(self, command: str) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - `end` closes it
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self._process: Any = subprocess.Popen(command, shell=True, start_new_session=True, **pipes)
        self._requests = SimpleQueue[bytes]()  # empty bytes tell the relay to stop
        self._answers = SimpleQueue[bytes]()
        Thread(target=self._relay, daemon=True).start()

    def _relay(self) -> None:
        """Pass requests in and answers out. This runs in a thread, since either may block."""
        with suppress(OSError), self._process.stdout as output, self._process.stdin as input:
            for request in iter(self._requests.get, b""):
                input.write(request)
                input.flush()
                self._answers.put(output.readline(_LONGEST_LINE))
        self._answers.put(b"")

    def exchange(self, request: bytes, timeout: float) -> bytes:
        """Send a line, and return the answer, which is empty if the process has ended.

        Raises `Empty` if no line comes in time.
        """
        self._requests.put(request)
        return self._answers.get(timeout=timeout)

    def end(self) -> tuple[int, str]:
        """Kill the process. Returns its exit status, and the end of its standard error."""
        if sys.platform == "win32":
            subprocess.run(f"taskkill /f /t /pid {self._process.pid}", capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._requests.put(b"")
        status = self._process.wait()
        with self._errors as errors:
            size = errors.seek(0, os.SEEK_END)
            errors.seek(max(size - _ERROR_BYTES, 0))
            tail = errors.read().decode(errors="replace").strip()
        if size > _ERROR_BYTES:
            tail = tail.split("\n", 1)[-1]  # drop the line that was cut
        return status, tail


class Child:
    """The parser under test, as a shell command that is started when it is first asked.

    It is restarted after a crash, a hang or a malformed answer, so that no late answer is taken for
    that of another reply. With `text_only`, its effects are ignored.
    """

    def __init__(self, command: str, timeout: float, text_only: bool = False) -> None:
        self.command = command
        self.timeout = timeout
        self.text_only = text_only
        self._process: _Process | None = None

    def close(self) -> tuple[int, str]:
        """End the process, if any. Returns its exit status, and the end of its standard error."""
        process = self._process
        self._process = None
        return process.end() if process else (0, "")

    def judge(self, request: Mapping[str, Any], text: str, effects: Effects) -> Failure | None:
        """Ask about one reply, and compare the answer with the expected text and effects."""
        answer = self.ask(request, self.timeout)
        if isinstance(answer, Failure):
            return answer
        expected = answer_of(text, None if self.text_only else effects)
        return compare(request["reply"], expected, answer.data)

    def ask(self, request: Mapping[str, Any], timeout: float) -> ChildAnswer | Failure:
        """Send one request, and return the answer or what went wrong.

        A new process is first sent a plain reply, so that starting up is never timed. Raises
        `NoStart` if that fails.
        """
        if self._process is None:
            self._process = _Process(self.command)
            first = self.ask({**request, "reply": _GREETING}, max(timeout, _SECONDS_TO_START))
            if isinstance(first, Failure):
                raise NoStart(Failure("no-start", _GREETING, detail=first.detail))
        reply = request["reply"]
        encoded = json.dumps(request).encode()
        start = time.perf_counter()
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
        """The answer in a line, or `None` if the line is not a well-formed answer."""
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
