"""What the commands share: the `command` decorator, its `Session`, and the common options.

Throughout, the path `-` means standard input.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import click

import yumina
from yumina.check.results import Findings, diagnostics_result
from yumina.cli.terminal import Console, show_diagnostics
from yumina.files.text import decode, faults_in, read_whole
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import LOCALES, phrase

_STDIN_NAME = "<stdin>"

world_option = click.option(
    "--world", "world_path", metavar="FILE", help="The world to read names and types from."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)
seed_option = click.option(
    "--seed", type=int, default=0, show_default=True, help="For dice and random choices."
)


def _address(text: str) -> str:
    """Check the value of `--base-url`."""
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise click.BadParameter("expected an address such as http://localhost:8080/v1")
    return text


def model_options(is_required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A decorator that adds the options of a command that asks a model for replies.

    `is_required` says whether `--base-url` must be given.
    """
    base_url = click.option(
        "--base-url",
        type=_address,
        required=is_required,
        metavar="URL",
        help="An OpenAI-compatible server, for the replies. Its key is read from OPENAI_API_KEY.",
    )
    model = click.option(
        "--model", metavar="NAME", help="That server's model. [default: its first]"
    )
    budget = click.option(
        "--budget",
        type=click.IntRange(min=1),
        metavar="N",
        help="The most tokens in a prompt. [default: the world's]",
    )
    return lambda function: base_url(model(budget(function)))


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into a `YuminaError` that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = phrase("this command needs `{name}`", name=error.name)
        advice = phrase("install yumina with its `{extra}` extra", extra=extra)
        raise YuminaError([Diagnostic(codes.MISSING_EXTRA, message, help=advice)]) from None


def refuse_to_overwrite(
    save_path: str, inputs: Iterable[str | None], option: str = "--save"
) -> None:
    """Raise a usage error for `option` if `save_path` is the same file as one of the `inputs`."""
    if os.path.realpath(save_path) in (os.path.realpath(path) for path in inputs if path):
        raise click.BadParameter("that would overwrite one of the inputs", param_hint=option)


class Session:
    """One run of one command: where its output goes, and how it loads inputs and fails.

    `as_json` is true under `--json`, and `language` is what `--language` named, if anything. The
    methods that load a file raise `YuminaError` for a fault in it.
    """

    def __init__(self, console: Console, as_json: bool) -> None:
        self.console = console
        self.as_json = as_json
        self.language: yumina.Language | None = None

    def world(self, path: str | None) -> yumina.World | None:
        """Load the world or card at `path`. With no path, return `None`."""
        if path is None:
            return None
        from yumina.world.exports import world_text

        with open_input(path) as file:
            text = world_text(read_whole(file))
            return yumina.World.from_json(text, self.language, name_of(path))

    def library(self, path: str | None) -> yumina.InjectionLibrary | None:
        """Load the injection library at `path`. With no path, return `None`."""
        if path is None:
            return None
        with open_input(path) as file:
            text = decode(read_whole(file))
            return yumina.InjectionLibrary.from_json(text, self.language, name_of(path))

    def load(self, path: str, read: Callable[[str], Any]) -> Any:
        """Return what `read` makes of the text of the file at `path`."""
        with open_input(path) as file:
            return read(decode(read_whole(file)))

    def fail(self, *errors: YuminaError) -> None:
        """Show the errors' diagnostics, as JSON or on standard error, and exit with status 1."""
        if self.as_json:
            self.console.json(diagnostics_result(map(Findings.of, errors), self.console.locale))
        else:
            for error in errors:
                show_diagnostics(self.console.errors, *Findings.of(error))
        self.console.write("", flush=True)
        sys.exit(1)

    def load_all(self, *loaders: Callable[[], Any]) -> list[Any]:
        """Call each loader and return the results. If any raises, `fail` with all their errors."""
        loaded, errors = [], []
        for load in loaders:
            try:
                loaded.append(load())
            except YuminaError as error:
                errors.append(error)
        if errors:
            self.fail(*errors)
        return loaded


def name_of(path: str) -> str:
    """What a diagnostic calls the input at `path`."""
    return _STDIN_NAME if path == "-" else path


@contextmanager
def open_input(path: str) -> Iterator[Any]:
    """Open an input as bytes. Faults inside the block are raised as a `YuminaError` naming it."""
    with faults_in(name_of(path)):
        if path == "-" and sys.stdin is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        with click.open_file(path, "rb") as file:
            yield file


def system_locale() -> str:
    """The locale for messages, from the environment variables that gettext reads."""
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return os.environ.get("LANGUAGE") or next(filter(None, settings), "en")


def _import_language(name: str) -> yumina.Language:
    """Import the `Language` that `--language module:name` names, from the current folder too."""
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise click.BadParameter(
            "expected module:name (for Chinese messages, use --lang zh)", param_hint="--language"
        )
    sys.path.append(os.getcwd())
    try:
        language = getattr(import_module(module), attribute)
        if not isinstance(language, yumina.Language):
            raise TypeError(f"{attribute} is not a yumina.Language")
    except YuminaError as error:
        error.name_file(name)
        raise
    except Exception as error:
        message = phrase(
            "cannot load the language: {reason}", reason=f"{type(error).__name__}: {error}"
        )
        raise YuminaError([Diagnostic(codes.INVALID_LANGUAGE, message)], path=name) from None
    return language


def command(function: Callable[..., None]) -> click.Command:
    """A decorator that makes a click command of a function that takes a `Session` first.

    It adds `--language` and `--lang`, takes the value of `--json`, and shows any `YuminaError`.
    """

    @click.option("--language", metavar="MODULE:NAME", help="Use an extended yumina.Language.")
    @click.option(
        "--lang",
        type=click.Choice(LOCALES),
        help="The language of messages. [default: the locale's]",
    )
    @wraps(function)
    def invoke(
        language: str | None, lang: str | None, as_json: bool = False, **options: Any
    ) -> None:
        session = Session(Console(lang or system_locale()), as_json)
        try:
            session.language = _import_language(language) if language else None
            function(session, **options)
        except YuminaError as error:
            session.fail(error)
        finally:
            session.console.write("", flush=True)  # here, where click still handles a closed pipe

    return click.command()(invoke)
