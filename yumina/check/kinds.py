"""Telling what kind of file a text is, even while it is broken or half typed."""

import json
import re
from typing import Any, Literal

from yumina.files.json_recovery import read_despite_faults
from yumina.injection.library_file import ENTRIES
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import phrase
from yumina.world.exports import has_card_shape, members_of, path_to_world

FileKind = Literal["library", "world", "template", "reply"]
KINDS_BY_SUFFIX: dict[str, FileKind] = {".ytpl": "template", ".yreply": "reply"}

_LIBRARY_KEY = re.compile(r"(?i)prompt[_-]?injection[_-]?entr|\bconditionType\b")
_WORLD_KEY = re.compile(r"""variables["'”]?\s*[:：]\s*[\[［【]|\b(?:alwaysSend|defaultValue)\b""")
# Other tools' files have `variables` and `entries` too, but none of these in them.
_TELLING_KEYS = {
    "variables": {"id", "defaultValue"},
    "entries": {"alwaysSend", "section", "conditionLogic", "keywords", "role"},
    "reactions": {"when"},
    "worldbooks": {"activation"},
}


def detect_kind(name: str, text: str) -> FileKind | None:
    """A file's kind, or `None`: a template or reply by its name, a library or world by its text."""
    for suffix, kind in KINDS_BY_SUFFIX.items():
        if name.lower().endswith(suffix):
            return kind
    try:
        data = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):  # broken JSON is told by the keys that it mentions
        if _LIBRARY_KEY.search(text):
            return "library"
        return "world" if _WORLD_KEY.search(text) else None
    if isinstance(data, dict) and any(map(_LIBRARY_KEY.match, data)):
        return "library"
    if _is_world(data):
        return "world"
    lists = [data, *data.values()] if isinstance(data, dict) else [data]
    return "library" if any(map(_are_injections, lists)) else None


def is_card(text: str) -> bool:
    """Whether a text is a SillyTavern card or lorebook."""
    try:
        return has_card_shape(json.loads(text.removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        return False


def _is_world(data: Any) -> bool:
    for key in path_to_world(data, members_of) or ():
        data = data[key]
    members = members_of(data)
    is_telling = any(_has_item_with(members.get(key), keys) for key, keys in _TELLING_KEYS.items())
    return is_telling or members.get("variables") == []


def _has_item_with(items: Any, keys: set[str]) -> bool:
    """Whether `items` is a list, and some object in it has one of `keys`."""
    return isinstance(items, list) and any(
        isinstance(item, dict) and item.keys() & keys for item in items
    )


def _are_injections(items: Any) -> bool:
    """Whether a value looks like a library's entries, which may be under the wrong key or none."""
    has_text = _has_item_with(items, {"title"}) and _has_item_with(items, {"template"})
    return has_text or _has_item_with(items, {ENTRIES, "conditionType"})


def unknown_kind(text: str) -> list[Diagnostic]:
    """The diagnostics for a file that someone asked about, but whose kind cannot be told."""
    looks_like_json = re.match(r"\s*(?:\{(?!\{)|\Z)", text)  # it is blank, or starts with one `{`
    if looks_like_json:
        _, json_faults = read_despite_faults(text)
        if json_faults:
            return json_faults
    message = phrase("this is not a library, a world, a template or a reply")
    advice = phrase(
        "a library has `promptInjectionEntries` and a world has `variables`; "
        "templates end in .ytpl and replies in .yreply"
    )
    return [Diagnostic(codes.UNKNOWN_KIND, message, help=advice)]
