"""Reading a world export. Fields that mean nothing here are kept as they are."""

import base64
from typing import Any, get_args

from yumina.files import png
from yumina.files.documents import Origin
from yumina.files.fields import Fields
from yumina.files.json_recovery import read_document
from yumina.files.records import read_record
from yumina.files.text import decode
from yumina.formats.declarations import read_tracks, read_variables
from yumina.formats.entries import read_entry
from yumina.formats.unevaluated import note_unevaluated
from yumina.language.language import Language
from yumina.state.schema import Schema, Shown
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, in_file
from yumina.syntax.messages import phrase
from yumina.world.entries import PinnedNote
from yumina.world.world import MECHANICS, NUMBER_SETTINGS, World

_SETTINGS = frozenset(
    {"playerName", "lorebookScanDepth", "variablesToAi", "pinnedNote", *NUMBER_SETTINGS}
)
_CONTENTS = frozenset({"variables", "entries", "audioTracks"})
_FIELDS = _CONTENTS | {"name", "language", "settings", "loreUiBindings", *MECHANICS}


def world_text(data: bytes) -> str:
    """The JSON of a world file, which may be a PNG export."""
    if not data.startswith(png.SIGNATURE):
        return decode(data)
    chunk = dict(png.text_chunks(data)).get(b"yumina")
    message = phrase("this picture holds no world: it has no `yumina` text chunk")
    try:
        if chunk is not None:
            return decode(base64.b64decode(chunk))
    except ValueError:
        message = phrase("the world in this picture is damaged")
    raise YuminaError([Diagnostic(codes.INVALID_JSON, message)])


def load_world(text: str, language: Language, file: str | None) -> World:
    root = Fields.of(read_document(text))
    world = read_world(root, language)
    vars(world).update(diagnostics=in_file(root.finish(), file), origin=Origin(text, file))
    return world


def read_world(root: Fields, language: Language) -> World:
    """As much of a world as can be read. Faults are left in `root`."""
    if not root.data.keys() & {*_CONTENTS, *MECHANICS}:
        advice = phrase("this looks like an injection library, not a world")
        root.require("variables", help=advice if "promptInjectionEntries" in root.data else None)
    settings = root.child("settings")
    root.warn_misspelt(_FIELDS, frozenset({"loreUiBindings", "settings", "worldbooks"}))
    settings.warn_misspelt(_SETTINGS, frozenset({"variablesToAi"}))
    root.refuse_misplaced("variablesToAi", settings)
    settings.refuse_misplaced("loreUiBindings", root)
    variables = tuple(read_variables(root))
    names = Schema(variables).names
    shown: Any = settings.get("variablesToAi") != "" and settings.choice(
        "variablesToAi", get_args(Shown), ""
    )
    extra = {key: value for key, value in root.data.items() if key not in _FIELDS}
    if other_settings := {k: v for k, v in settings.data.items() if k not in _SETTINGS}:
        extra["settings"] = other_settings
    world = World(
        name=root.string("name"),
        variables=variables,
        tracks=read_tracks(root),
        entries=[read_entry(fields, names) for fields in root.objects("entries")],
        ui_bindings=tuple(map(_read_binding, root.objects("loreUiBindings"))),
        player_name=settings.string("playerName") or "Player",
        locale=root.string("language") or "en",
        scan_depth=settings.whole("lorebookScanDepth", 2, least=0),
        variables_to_ai=shown or "all",
        language=language,
        extra=extra,
        pinned_note=_read_pinned_note(settings),
        **{key: _without_nulls(root.get(key)) for key in MECHANICS},
        **_read_numbers(settings),
    )
    _warn_of_shadows(root, language)
    note_unevaluated(root, world)
    return world


def _without_nulls(items: Any) -> Any:
    """A null field of a rule or a worldbook is an absent one."""
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        return items
    return [{key: value for key, value in item.items() if value is not None} for item in items]


def _read_numbers(settings: Fields) -> dict[str, Any]:
    """Editors save a blank box as `""`."""
    given = (key for key in NUMBER_SETTINGS if settings.get(key) != "")
    numbers = {NUMBER_SETTINGS[key]: settings.number(key) for key in given}
    return {name: number for name, number in numbers.items() if number and number > 0}


def _read_pinned_note(settings: Fields) -> PinnedNote:
    if settings.get("pinnedNote") == "":
        return PinnedNote()
    return PinnedNote(**read_record(PinnedNote, settings.child("pinnedNote")))


def _read_binding(fields: Fields) -> tuple[str, str]:
    return fields.string("slotId"), fields.string("entryId") if fields.require("entryId") else ""


def _warn_of_shadows(root: Fields, language: Language) -> None:
    table, tags = language.template_table, {tag.name.casefold() for tag in language.tags}
    for variable in Fields(root.document, root.data, (), []).objects("variables"):
        id, variable.found = variable.get("id"), root.found
        if not isinstance(id, str):
            continue
        if table.hides(id) and table.value_macro(id):
            message = phrase("in templates, the macro `{name}` hides this variable", name=id)
        elif id.casefold() in tags:
            message = phrase("in replies, the tag `{name}` may take a write to this", name=id)
        else:
            continue
        advice = phrase("give it another id")
        variable.fault("id", message, codes.SHADOWED_VARIABLE, "warning", help=advice)
