"""Finding the world in an export: a PNG that holds it, or an object that wraps it."""

import base64
from collections.abc import Callable, Mapping
from typing import TypeVar

from yumina.files import png
from yumina.files.documents import JsonPath
from yumina.files.text import decode
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase

CONTENTS = frozenset({"variables", "entries", "audioTracks", "rules", "reactions", "worldbooks"})
"""A world has at least one of these keys."""

_WRAPPERS = ("schema", "world", "data")
_MOST_WRAPPERS = 3
_Object = TypeVar("_Object")


def world_text(data: bytes) -> str:
    """The JSON of a world file, which may be a PNG export."""
    if not data.startswith(png.SIGNATURE):
        return decode(data)
    try:
        text = png.find_text(data, b"yumina")
        if text is not None:
            return decode(base64.b64decode(text))
        message = phrase("this picture holds no world: it has no `yumina` text chunk")
    except YuminaError:
        raise
    except ValueError:
        message = phrase("the world in this picture is damaged")
    raise YuminaError([Diagnostic(codes.INVALID_JSON, message)])


def path_to_world(
    top: _Object, members: Callable[[_Object], Mapping[str, _Object]], room: int = _MOST_WRAPPERS
) -> JsonPath | None:
    """The keys that lead from a file's top to its world. `members` opens an object."""
    inside = members(top)
    if not CONTENTS.isdisjoint(inside):
        return ()
    for key in (key for key in _WRAPPERS if room and key in inside):
        if (rest := path_to_world(inside[key], members, room - 1)) is not None:
            return (key, *rest)
    return None


def members_of(data: object) -> Mapping[str, object]:
    """Opens an object of plain data, for `path_to_world`."""
    return data if isinstance(data, dict) else {}
