"""Reading a world export. Fields that are not used are accepted and ignored."""

from typing import Any

from yumina.files.fields import Fields
from yumina.formats.declarations import read_schema
from yumina.language.language import Language
from yumina.state.schema import Schema
from yumina.syntax.messages import phrase
from yumina.world.entries import read_entry

_HOST_FIELDS = ("rules", "reactions", "components", "customComponents", "customUI", "rootComponent")
_HOST_SETTINGS = (
    "lorebookRecursionDepth",
    "lorebookTokenBudget",
    "lorebookBudgetPercent",
    "lorebookBudgetCap",
)
_DEFAULT_SCAN_DEPTH = 2


def read_world(root: Fields, language: Language) -> dict[str, Any]:
    """The fields of a `World`. Faults are left in `root`."""
    is_library = "promptInjectionEntries" in root.data
    root.require(
        "variables",
        help=phrase("this looks like an injection library, not a world") if is_library else None,
    )
    schema, settings = read_schema(root), root.child("settings")
    entries = tuple(map(read_entry, root.objects("entries")))
    name = root.string("name")
    characters = (entry.name for entry in entries if entry.enabled and entry.role == "character")
    scan_depth = settings.whole("lorebookScanDepth", _DEFAULT_SCAN_DEPTH)
    if scan_depth < 0:
        key = "lorebookScanDepth"
        settings.fault(key, phrase("`{key}` must be at least {least}", key=key, least=0))
    _warn_of_shadows(root, language)
    _note_host_features(root, settings, schema)
    return {
        "name": name,
        "schema": schema,
        "entries": entries,
        "char": next(characters, "") or name,
        "player_name": settings.string("playerName") or "Player",
        "locale": root.string("language") or "en",
        "scan_depth": scan_depth,
    }


def _warn_of_shadows(root: Fields, language: Language) -> None:
    table = language.template_table
    for variable in Fields(root.document, root.data, (), []).objects("variables"):
        id = variable.get("id")
        if isinstance(id, str) and id in table.macros and table.value_macro(id):
            message = phrase("in templates, the macro `{name}` hides this variable", name=id)
            variable.found = root.found
            variable.fault(
                "id", message, "shadowed-variable", "warning", help=phrase("give it another id")
            )


def _note_host_features(root: Fields, settings: Fields, schema: Schema) -> None:
    used = [key for key in _HOST_FIELDS if root.get(key)]
    first = used[0] if used else None
    used += [key for key in _HOST_SETTINGS if settings.get(key)]
    used += ["formula"] * any(variable.formula for variable in schema.variables)
    entries = root.get("entries") if isinstance(root.get("entries"), list) else []
    used += ["useFuzzyMatch"] * any(isinstance(e, dict) and e.get("useFuzzyMatch") for e in entries)
    if used:
        message = phrase("these are left to the host application: {names}", names=", ".join(used))
        span = root.document.key_span((first,)) if first else root.document.span(())
        root.fault(first, message, "not-evaluated", "note", span=span)
