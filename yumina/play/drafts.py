"""Keeping unsaved work on disk, so that the next start can offer it."""

import hashlib
import json
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from platformdirs import user_state_path

from yumina.files.text import faults_in, write_atomically
from yumina.play.sources import Kind
from yumina.syntax.literals import write_json

_FORMAT = 1


class Draft(NamedTuple):
    """The `work` that an earlier run left, and when it was last changed."""

    path: Path
    time: float
    work: dict[str, Any]


class Drafts:
    """The drafts of one world and library, which `names` identify.

    Each run writes a file of its own, so that it overwrites no draft which is still on offer.
    """

    def __init__(self, *names: str) -> None:
        digest = hashlib.sha256(ascii(names).encode()).hexdigest()[:16]
        self._folder = user_state_path("yumina", appauthor=False) / "drafts"
        self._own = self._folder / f"{digest}-{secrets.token_hex(4)}.json"
        self._kept: dict[str, Any] = {}
        found = filter(None, map(_read, self._folder.glob(f"{digest}-*.json")))
        self._earlier = sorted(found, key=lambda draft: draft.time)
        # Every run that is played leaves a game, and these must not pile up in front of an edit.
        for passed_over in self._earlier[:-1]:
            if passed_over.work.keys().isdisjoint(get_args(Kind)):
                self.discard(passed_over)

    @property
    def offered(self) -> Draft | None:
        """The newest draft of an earlier run."""
        return self._earlier[-1] if self._earlier else None

    def discard(self, draft: Draft) -> None:
        if draft in self._earlier:
            self._earlier.remove(draft)
            with suppress(OSError):  # it is only offered again
                draft.path.unlink()

    def keep(self, work: dict[str, Any]) -> None:
        """Write this run's draft, or with no work, remove it. Raises `YuminaError`."""
        if work == self._kept and os.path.exists(self._own) == bool(work):
            return
        with faults_in(self._own):
            if work:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                data = {"format": _FORMAT, "time": time.time(), "work": work}
                write_atomically(self._own, write_json(data).encode())
            else:
                self._own.unlink(missing_ok=True)
        self._kept = work


def drafts_for(world_path: str | None, library_path: str | None, locale: str) -> Drafts:
    """The drafts of some files, or with none, of the example in a language."""
    if world_path is None and library_path is None:
        return Drafts(locale)
    return Drafts(*(os.path.realpath(path) if path else "" for path in (world_path, library_path)))


def _read(path: Path) -> Draft | None:
    """A file that is damaged, or in another format, is left where it is."""
    with suppress(OSError, ValueError):
        match json.loads(path.read_bytes()):
            case {"format": format, "time": float(changed), "work": dict(work)} if (
                format == _FORMAT
            ):
                return Draft(path, changed, work)
    return None
