"""What every command shares: its options, its inputs, and how it fails."""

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


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        message = phrase("this command needs `{name}`", name=error.name)
        advice = phrase("install yumina with its `{extra}` extra", extra=extra)
        raise YuminaError([Diagnostic(codes.MISSING_EXTRA, message, help=advice)]) from None


STDIN = "<stdin>"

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
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected an address such as http://localhost:8080/v1")
    return text


def model_options(is_required: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The options of a command that asks a model for replies."""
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


def refuse_to_overwrite(
    save_path: str, inputs: Iterable[str | None], option: str = "--save"
) -> None:
    if os.path.realpath(save_path) in (os.path.realpath(path) for path in inputs if path):
        raise click.BadParameter("that would overwrite one of the inputs", param_hint=option)


class Session:
    """One run of one command."""

    def __init__(self, terminal: Console, as_json: bool) -> None:
        self.terminal, self.as_json = terminal, as_json
        self.language: yumina.Language | None = None

    def world(self, path: str | None) -> yumina.World | None:
        if path is None:
            return None
        from yumina.world.exports import world_text

        with open_input(path) as file:
            text = world_text(read_whole(file))
            return yumina.World.from_json(text, self.language, name_of(path))

    def library(self, path: str | None) -> yumina.InjectionLibrary | None:
        if path is None:
            return None
        with open_input(path) as file:
            text = decode(read_whole(file))
            return yumina.InjectionLibrary.from_json(text, self.language, name_of(path))

    def load(self, path: str, read: Callable[[str], Any]) -> Any:
        with open_input(path) as file:
            return read(decode(read_whole(file)))

    def fail(self, *errors: YuminaError) -> None:
        if self.as_json:
            self.terminal.json(diagnostics_result(map(Findings.of, errors), self.terminal.locale))
        for error in () if self.as_json else errors:
            show_diagnostics(self.terminal.errors, *Findings.of(error))
        self.terminal.write("", flush=True)
        sys.exit(1)

    def load_all(self, *loaders: Callable[[], Any]) -> list[Any]:
        """Load several inputs, and if any is at fault, show the faults of them all."""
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
    return STDIN if path == "-" else path


@contextmanager
def open_input(path: str) -> Iterator[Any]:
    with faults_in(name_of(path)):
        if path == "-" and sys.stdin is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        with click.open_file(path, "rb") as file:
            yield file


def system_locale() -> str:
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return os.environ.get("LANGUAGE") or next(filter(None, settings), "en")


def _import_language(name: str) -> yumina.Language:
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
    """Make a command of a function that takes a `Session` first."""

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
            session.terminal.write("", flush=True)  # here, where click still handles a closed pipe

    return click.command()(invoke)
