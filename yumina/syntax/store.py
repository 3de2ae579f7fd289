"""A disk cache of the tables that Lark builds from a grammar, so the command line starts quickly.

Each file is a checksum, a space and JSON, which runs no code when it is read. A file that is
missing, damaged, half written or not writable costs only time.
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
"""The folder of `.lark` files: inside the package once installed, and beside it in a clone."""

folder: Path | None = None
"""Where the cache is. Only the command line sets this: a library should leave no files behind."""


def stored(make: Callable[..., Any], *arguments: object) -> Any:
    """The result of `make(*arguments)`, from the cache if it is there.

    The result must be JSON data. A tuple in it comes back from the cache as a list.
    """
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
    """A digest of all else that a result depends on: Lark, our adapter, and the grammar files."""
    files = [_SYNTAX / "lark_adapter.py", *sorted(GRAMMARS.rglob("*.lark"))]
    return _digest(lark.__version__, *(crc32(file.read_bytes()) for file in files))


def _digest(*parts: object) -> str:
    from hashlib import sha256

    return sha256(ascii(parts).encode()).hexdigest()
