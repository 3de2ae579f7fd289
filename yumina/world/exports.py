"""Finding the world in an export: a PNG or an archive that holds it, or an object that wraps it.

`World.load` and the card converter call this before they read any field.
"""

import base64
import io
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from yumina.files import png
from yumina.files.documents import JsonPath
from yumina.files.text import decode, file_too_large
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

_WORLD_KEYS = frozenset({"variables", "entries", "audioTracks", "rules", "reactions", "worldbooks"})
"""A world has at least one of these keys."""

_WORLD_CHUNK = b"yumina"
_CARD_CHUNKS = (b"ccv3", b"chara")
_CARD_MEMBER = "card.json"
_ARCHIVE_STARTS = (b"PK\x03\x04", b"PK\x05\x06", b"\xff\xd8\xff")
"""The first bytes of a zip, and of a JPEG, which some tools put in front of a zip."""
_WEBP_START = b"RIFF"
_WRAPPERS = ("schema", "world", "data")
_MOST_WRAPPERS = 3
_Object = TypeVar("_Object")


def is_packed(data: bytes) -> bool:
    """Whether a file is a picture or an archive, which cannot be edited as text."""
    return data.startswith((png.SIGNATURE, *_ARCHIVE_STARTS, _WEBP_START))


def world_text(data: bytes, prefers_card: bool = False) -> str:
    """The JSON text of a world or a card, from a plain file, a PNG or a CHARX archive.

    If a PNG holds both, `prefers_card` says which to take. Raises `YuminaError` if there is none.
    """
    if data.startswith(png.SIGNATURE):
        keywords = (*_CARD_CHUNKS, _WORLD_CHUNK) if prefers_card else (_WORLD_CHUNK, *_CARD_CHUNKS)
        return _text_in_picture(data, keywords)
    return _text_in_archive(data) if is_packed(data) else decode(data)


def _text_in_picture(data: bytes, keywords: Sequence[bytes]) -> str:
    """The decoded text of a PNG's chunk, for the first of the `keywords` that it has."""
    for keyword in keywords:
        try:
            if (text := png.find_text(data, keyword)) is not None:
                return decode(base64.b64decode(text + b"=="))  # its padding may be missing
        except YuminaError:
            raise
        except ValueError:
            message = phrase("this picture's `{name}` chunk is damaged", name=keyword.decode())
            raise _unreadable_file(message) from None
    message = phrase(
        "this picture holds no world or card: it has no `yumina`, `ccv3` or `chara` chunk"
    )
    raise _unreadable_file(
        message, phrase("download the original file, since many sites strip these chunks")
    )


def _text_in_archive(data: bytes) -> str:
    """The text of an archive's `card.json`. Nothing else is unpacked, nor more than the limit."""
    import zipfile  # slow to import

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            member = archive.getinfo(_CARD_MEMBER)
            if member.file_size > limits.FILE_BYTES:
                raise YuminaError([file_too_large(limits.FILE_BYTES)])
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError  # the others unpack a whole block, however large
            with archive.open(member) as file:
                packed = file.read(limits.FILE_BYTES)
    except YuminaError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError):
        message = phrase(
            "this holds no card: it is no PNG, and no CHARX with a readable `card.json`"
        )
        raise _unreadable_file(message) from None
    return decode(packed)


def _unreadable_file(message: str, help: str | None = None) -> YuminaError:
    return YuminaError([Diagnostic(codes.INVALID_JSON, message, help=help)])


def path_to_world(
    top: _Object, members: Callable[[_Object], Mapping[str, _Object]], room: int = _MOST_WRAPPERS
) -> JsonPath | None:
    """The keys that lead from the top of a file to its world, or `None` if it has no world.

    `members` gives the members of an object, so `top` may be plain data or a syntax tree. `room` is
    how many more wrapping objects may be opened.
    """
    inside = members(top)
    if not _WORLD_KEYS.isdisjoint(inside):
        return ()
    if room == 0:
        return None
    for key in _WRAPPERS:
        if key in inside and (rest := path_to_world(inside[key], members, room - 1)) is not None:
            return (key, *rest)
    return None


def members_of(data: object) -> Mapping[str, object]:
    """The members of plain data if it is an object, and otherwise none."""
    return data if isinstance(data, dict) else {}


def has_card_shape(data: object) -> bool:
    """Whether decoded JSON is meant as a card or a lorebook, even if its fields are wrong."""
    top = members_of(data)
    if not (_WORLD_KEYS - {"entries"}).isdisjoint(top):
        return False
    is_named = str(top.get("spec")).startswith(("chara_card", "lorebook"))
    has_greeting = "first_mes" in top or "first_mes" in members_of(top.get("data"))
    if is_named or has_greeting or top.keys() >= {"name", "personality"}:
        return True
    entries = top.get("entries")
    listed = entries if isinstance(entries, list) else members_of(entries).values()
    keys = {key for entry in listed for key in members_of(entry)}
    is_lore = not keys.isdisjoint({"key", "keys"}) and keys.isdisjoint({"keywords", "alwaysSend"})
    return is_lore or entries == {}  # a world's entries are a list, even when there are none
