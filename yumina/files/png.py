"""Reading the text chunks of a PNG picture, which is where a character card keeps its JSON."""

import struct
import zlib
from collections.abc import Iterator

from yumina.files.text import file_too_large
from yumina.syntax import limits
from yumina.syntax.diagnostics import YuminaError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">I4s")  # a chunk's length and kind
_CHECKSUM = struct.Struct(">I")
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")


def find_text(picture: bytes, keyword: bytes) -> bytes | None:
    """The text of the last chunk with a `keyword`, which is given in lower case, or `None`.

    Raises `ValueError` if the chunk is damaged, and `YuminaError` if its text is too large.
    """
    found = None
    for kind, data, checksum in _text_chunks(picture):
        name, _, rest = data.partition(b"\0")
        if name.lower() == keyword:
            if checksum != _CHECKSUM.pack(zlib.crc32(kind + data)):
                raise ValueError("its chunk has the wrong checksum")
            found = kind, rest
    return None if found is None else _text_of(*found)


def _text_chunks(picture: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The kind, the data and the checksum of each chunk that holds text."""
    position = len(SIGNATURE)
    while position + _HEADER.size <= len(picture):
        length, kind = _HEADER.unpack_from(picture, position)
        start = position + _HEADER.size
        position = start + length + _CHECKSUM.size
        if kind in _TEXT_KINDS:
            yield kind, picture[start : start + length], picture[start + length : position]


def _text_of(kind: bytes, rest: bytes) -> bytes:
    """The text of a chunk. `rest` is all that follows its keyword."""
    if kind == b"tEXt":
        return rest
    if kind == b"zTXt":
        return _inflate(rest[1:])  # the first byte is the compression method
    # An iTXt chunk starts with a byte that says if it is compressed, and one for the method.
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
