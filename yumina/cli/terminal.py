"""Writing to a terminal. Control characters from a reply or a file never reach it raw."""

import os
import re
import sys
from typing import Any, TextIO

import click

from yumina.syntax.literals import write_json
from yumina.syntax.messages import translate

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CONTROL_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def safe_line(text: str) -> str:
    return safe(text).replace("\n", "\\n")


def safe_json(data: object, indent: int | None = None) -> str:
    return write_json(data, indent, _CONTROL_IN_JSON)


class OutputError(Exception):
    """The output is full or closed. It is no `OSError`, so that no input gets the blame."""


class Terminal:
    def __init__(self, locale: str, stream: TextIO | None = None) -> None:
        self.locale = locale
        self.stream = stream or sys.stdout
        wants_colour = self.stream.isatty() or bool(os.environ.get("FORCE_COLOR"))
        self._has_colour = wants_colour and not os.environ.get("NO_COLOR")

    @property
    def errors(self) -> "Terminal":
        return Terminal(self.locale, sys.stderr)

    def say(self, message: str) -> str:
        """A message in the user's language, safe to write."""
        return safe_line(translate(message, self.locale))

    def style(self, text: str, **style: Any) -> str:
        return click.style(text, **style) if self._has_colour and text else text

    def line(self, text: str = "") -> None:
        """Write text that is already safe."""
        self.write(text + "\n")

    def write(self, text: str, flush: bool = False) -> None:
        try:
            self.stream.write(text)
            if flush:
                self.stream.flush()
        except BrokenPipeError:
            raise  # the reader has all that it wants, and click ends quietly
        except OSError as error:
            raise OutputError(error.strerror) from None

    def tell(self, message: str, indent: str = "") -> None:
        self.line(indent + self.say(message))

    def heading(self, message: str) -> None:
        self.line(self.style(f"── {self.say(message)} ──", fg="cyan", bold=True))

    def json(self, data: object) -> None:
        self.line(safe_json(data, indent=2))
