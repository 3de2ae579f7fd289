"""Reading files as text within a size limit, and replacing them safely.

A file that cannot be used raises `YuminaError`, and `faults_in` puts the file's name in it.
"""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.syntax.spans import Span

FilePath = str | os.PathLike[str]
_BLOCK = 1 << 20
_STREAM_BLOCK = 1 << 16
_REASONS = {
    FileNotFoundError: phrase("it does not exist, or its folder does not"),
    IsADirectoryError: phrase("it is a folder"),
    PermissionError: phrase("permission is denied"),
}


def read_text(path: FilePath, limit: int = limits.FILE_BYTES) -> str:
    """The text of a file of at most `limit` bytes. Raises `YuminaError`."""
    with faults_in(path):
        return decode(read_bytes(path, limit))


def read_bytes(path: FilePath, limit: int = limits.FILE_BYTES) -> bytes:
    """The content of a file of at most `limit` bytes. Raises `YuminaError`."""
    with faults_in(path), open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise YuminaError([file_too_large(limit)])
        return read_whole(file, limit)


def read_whole(file: BinaryIO, limit: int = limits.FILE_BYTES) -> bytes:
    """The rest of an open file or a pipe. Raises `YuminaError` as soon as it exceeds `limit`."""
    data = bytearray()
    while block := file.read(_BLOCK):
        data += block
        if len(data) > limit:
            raise YuminaError([file_too_large(limit)])
    return bytes(data)


def file_too_large(limit: int) -> Diagnostic:
    message = phrase("the file is larger than {limit} MiB", limit=limit >> 20)
    return Diagnostic(codes.LIMIT_EXCEEDED, message)


def decode(data: bytes) -> str:
    """The text of UTF-8 or UTF-16 bytes, with or without a BOM. Line endings stay as they are.

    Raises `YuminaError`, which points at the first character that cannot be decoded.
    """
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        fault = _undecodable(Span(len(before), len(before) + 1))
        raise YuminaError([fault], before + "\N{REPLACEMENT CHARACTER}") from None


def decode_chunks(file: BufferedReader) -> Iterator[str]:
    """Decode a pipe or a long log as `decode` would, yielding the text as soon as it arrives."""
    head = file.read(4)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(head))()
    try:
        yield decoder.decode(head)
        while block := file.read1(_STREAM_BLOCK):
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        yield error.object[: error.start].decode(error.encoding)
        raise YuminaError([_undecodable()]) from None


def encode_like(original: bytes, text: str) -> bytes:
    """Text in the encoding, byte order and BOM of the file that it came from."""
    encoding: str = json.detect_encoding(original)
    if encoding in ("utf-16", "utf-32"):
        # These codecs would write this machine's byte order, so the BOM is written by hand.
        encoding += "-le" if original[0] == 0xFF else "-be"
        text = "\ufeff" + text
    return text.encode(encoding)


def _undecodable(span: Span | None = None) -> Diagnostic:
    return Diagnostic(
        codes.INVALID_ENCODING,
        phrase("this is not UTF-8 or UTF-16 text"),
        span,
        help=phrase("if the file is in GBK, Big5 or another legacy encoding, save it as UTF-8"),
    )


@contextmanager
def faults_in(path: FilePath) -> Iterator[None]:
    """Name the file in any `YuminaError` from the block, and turn an `OSError` into one too."""
    try:
        yield
    except YuminaError as error:
        error.name_file(os.fspath(path))
        raise
    except BrokenPipeError:
        raise  # the program's output was closed, which is no fault of this file
    except OSError as error:
        message = phrase(
            "cannot use this file: {reason}",
            reason=_REASONS.get(type(error)) or error.strerror or str(error),
        )
        raise YuminaError([Diagnostic(codes.FILE_ERROR, message)], path=os.fspath(path)) from error


def write_atomically(path: FilePath, data: bytes) -> None:
    """Replace a file so that a crash leaves either the old one or the new one, whole."""
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".yumina-{os.urandom(6).hex()}.tmp"
    with faults_in(path):
        if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
            message = phrase("this is a device or a pipe, so it is left alone")
            raise YuminaError([Diagnostic(codes.FILE_ERROR, message)])
        try:
            with temporary.open("xb") as file:
                if target.exists():
                    temporary.chmod(target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
