"""The text chunks of a PNG picture."""

import struct
import zlib
from collections.abc import Iterator

from yumina.files.text import file_too_large
from yumina.syntax import limits
from yumina.syntax.diagnostics import YuminaError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER, _CHECKSUM = struct.Struct(">I4s"), struct.Struct(">I")
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")


def find_text(picture: bytes, keyword: bytes) -> bytes | None:
    """The text of the last chunk with this keyword, in any case. Raises `ValueError` if damaged."""
    found = None
    for kind, data, checksum in _text_chunks(picture):
        name, _, rest = data.partition(b"\0")
        if name.lower() == keyword:
            if checksum != _CHECKSUM.pack(zlib.crc32(kind + data)):
                raise ValueError("its chunk has the wrong checksum")
            found = kind, rest
    return None if found is None else _text_of(*found)


def _text_chunks(picture: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    position = len(SIGNATURE)
    while position + _HEADER.size <= len(picture):
        length, kind = _HEADER.unpack_from(picture, position)
        start = position + _HEADER.size
        position = start + length + _CHECKSUM.size
        if kind in _TEXT_KINDS:
            yield kind, picture[start : start + length], picture[start + length : position]


def _text_of(kind: bytes, rest: bytes) -> bytes:
    """`rest` is what follows the keyword: the fields that the kind of chunk has, then the text."""
    if kind == b"tEXt":
        return rest
    if kind == b"zTXt":
        return _inflate(rest[1:])
    _language, _translated_keyword, text = rest[2:].split(b"\0", 2)
    is_compressed = rest[0] == 1
    return _inflate(text) if is_compressed else text


def _inflate(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(data, limits.FILE_BYTES + 1)
    except zlib.error as error:
        raise ValueError(error) from None
    if len(text) > limits.FILE_BYTES:
        raise YuminaError([file_too_large(limits.FILE_BYTES)])
    if not inflater.eof:
        raise ValueError("the compressed text ends too early")
    return text
