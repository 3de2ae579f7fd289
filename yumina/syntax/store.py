"""Keeping what Lark works out from a grammar, so that the next process need not.

It is kept as JSON, which runs no code when it is read, after a checksum. A file that is missing,
damaged, half written or not writable costs only time.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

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
    path = folder / _digest(_inputs(), make.__name__, arguments)
    with suppress(OSError, ValueError):
        checksum, text = path.read_bytes().split(b" ", 1)
        if int(checksum) == crc32(text):
            return json.loads(text)
    data = make(*arguments)
    with suppress(OSError):
        text = json.dumps(data).encode()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(b"%d %b" % (crc32(text), text))
    return data


@cache
def _inputs() -> str:
    """All else that a result depends on: Lark, the code that calls it, and what may be imported."""
    files = [_SYNTAX / "lark_adapter.py", *sorted(GRAMMARS.rglob("*.lark"))]
    return _digest(lark.__version__, *(crc32(file.read_bytes()) for file in files))


def _digest(*parts: object) -> str:
    from hashlib import sha256

    return sha256(ascii(parts).encode()).hexdigest()
