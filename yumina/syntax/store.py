"""Keeping what Lark works out from a grammar, so that the next process need not.

It is kept as JSON, which runs no code when it is read. A file that is missing, damaged or cannot
be written costs only time.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import lark

_SYNTAX = Path(__file__).parent
GRAMMARS = next(p / "grammars" for p in _SYNTAX.parents[:2] if (p / "grammars").is_dir())
"""Inside the package when it is installed, and beside it in a clone."""

folder: Path | None = None
"""Only the command line sets one: a library should leave no files behind."""


def stored(make: Callable[..., Any], *arguments: object) -> Any:
    """`make(*arguments)`, which is plain data."""
    if folder is None:
        return make(*arguments)
    path = folder / f"{_digest(_inputs(), make.__name__, arguments)}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    data, partial = make(*arguments), path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        partial.write_text(json.dumps(data))
        partial.replace(path)
    return data


@cache
def _inputs() -> str:
    """All else that a result depends on: Lark, the code that calls it, and what may be imported."""
    files = [_SYNTAX / "lark_adapter.py", *sorted(GRAMMARS.rglob("*.lark"))]
    return _digest(lark.__version__, *(file.read_bytes() for file in files))


def _digest(*parts: object) -> str:
    from hashlib import sha256

    return sha256(ascii(parts).encode()).hexdigest()
