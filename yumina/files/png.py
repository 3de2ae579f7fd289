"""The text chunks of a PNG picture."""

import struct
from collections.abc import Iterator

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER, _CHECKSUM_SIZE = struct.Struct(">I4s"), 4


def text_chunks(picture: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The keyword and the text of each `tEXt` chunk."""
    position = len(SIGNATURE)
    while position + _HEADER.size <= len(picture):
        length, kind = _HEADER.unpack_from(picture, position)
        position += _HEADER.size
        if kind == b"tEXt":
            keyword, _, text = picture[position : position + length].partition(b"\0")
            yield keyword, text
        position += length + _CHECKSUM_SIZE
