"""Reading a library's JSON: each field and default of the format, and all its faults at once.

A library is a file of texts that join the prompt when recent messages meet their conditions:

    {"version": 1, "promptInjectionEntries": [
        {"title": "Storm", "conditionType": "plainText",
         "condition": "rain", "template": "It pours."}
    ]}

Both `InjectionLibrary.from_json` and the checker call `read_library`.
"""

from typing import Any, NamedTuple, get_args

from yumina.files.fields import Fields
from yumina.files.values import FrozenDict, freeze
from yumina.injection.compiler import CompiledCondition, Compiler
from yumina.injection.entries import DEFAULT_ROUNDS, ConditionType, InjectionEntry
from yumina.match.regexes import too_many_atoms
from yumina.syntax import codes, limits
from yumina.syntax.messages import phrase
from yumina.template.context import ROLES, Speaker

ENTRIES = "promptInjectionEntries"
_ENTRY_FIELDS = InjectionEntry("", "").to_dict().keys()
_FIELDS_THAT_WITHHOLD = frozenset({"enabled", "conditionType"})
"""A misspelling of these is an error, since the entry would then always be sent."""

_ANY_GROUP = 10**9  # lets a template read any group of a regex, as `{{Match7}}`
_NO_CONDITION = CompiledCondition()


class CompiledEntry(NamedTuple):
    """An entry with its compiled condition and template."""

    entry: InjectionEntry
    condition: CompiledCondition
    template: Any  # a `Template`, or `None` if it has an error


def read_library(root: Fields, compiler: Compiler) -> tuple[list[CompiledEntry], FrozenDict]:
    """Compile a library's entries, and return them with its unknown top-level fields.

    Diagnostics are left in `root`.
    """
    if ENTRIES not in root.data and "variables" in root.data:
        root.require(ENTRIES, help=phrase("this looks like a world, not an injection library"))
        return [], FrozenDict()
    if root.require("version") and root.number("version") not in (1, None):
        root.fault("version", phrase("`{key}` must be {value}", key="version", value=1))
    root.require(ENTRIES)
    entries = []
    atoms = 0  # the size of all the regexes so far. Past the limit, no more are compiled
    for fields in root.objects(ENTRIES):
        entries.append(_read_entry(fields, compiler, atoms <= limits.LIBRARY_REGEX_ATOMS))
        if regex := entries[-1].condition.regex:
            atoms += regex.atoms
            if atoms > limits.LIBRARY_REGEX_ATOMS:
                fields.fault("condition", too_many_atoms(), codes.LIMIT_EXCEEDED)
    schema = {"$schema": root.data["$schema"]} if "$schema" in root.data else {}
    unknown = root.warn_unknown(known=("version", ENTRIES, "$schema"), hiding=frozenset())
    return entries, freeze(schema | unknown)


def _read_entry(fields: Fields, compiler: Compiler, may_compile_regex: bool) -> CompiledEntry:
    fields.require("title")
    fields.require("template")
    faults_before = len(fields.found)
    kind: ConditionType = fields.choice("conditionType", get_args(ConditionType), "none")
    is_kind_known = len(fields.found) == faults_before
    unknown = fields.warn_unknown(_ENTRY_FIELDS, _FIELDS_THAT_WITHHOLD)
    entry = InjectionEntry(
        title=fields.text("title"),
        template=fields.string("template"),
        enabled=fields.boolean("enabled", True),
        depth=fields.whole("depth", 0),
        condition_type=kind,
        source_types=_read_sources(fields),
        recent_round_count=fields.whole("recentRoundCount", DEFAULT_ROUNDS),
        condition=fields.string("condition"),
        regex_case_sensitive=fields.boolean("regexCaseSensitive", False),
        extra=freeze(unknown) if unknown else FrozenDict(),
    )
    if entry.condition.strip() and fields.get("conditionType") is None:
        message = phrase("with no `conditionType` this is ignored, and the entry always fires")
        fields.fault("condition", message, codes.SUSPICIOUS_CONDITION, "note")
    condition = _NO_CONDITION
    has_condition = kind != "none" and _check_condition_fields(fields, entry)
    if has_condition and (may_compile_regex or kind != "regex"):
        condition = compiler.condition(entry.condition, kind, entry.regex_case_sensitive)
        fields.faults_inside("condition", condition.diagnostics)
    groups = None
    if condition.regex:
        groups = condition.regex.pattern.groups
    elif kind == "regex" or not is_kind_known:
        # While the condition is at fault, nobody knows which captures it would give.
        groups = _ANY_GROUP
    template, found = compiler.template(entry.template, "injection", groups)
    fields.faults_inside("template", found)
    return CompiledEntry(entry, condition, template)


def _read_sources(fields: Fields) -> tuple[Speaker, ...]:
    sources = fields.array("sourceTypes")
    if sources.data is not fields.get("sourceTypes"):  # the field is absent, or is not a list
        return ROLES
    aliases = {"assistant": "character", "char": "character", "player": "user"}
    return tuple(sources.choice(index, ROLES, ROLES[0], aliases) for index in sources.indexes())


def _check_condition_fields(fields: Fields, entry: InjectionEntry) -> bool:
    """Report the fields that a condition cannot work with. Returns whether it is not blank."""
    if not entry.source_types:
        fields.fault("sourceTypes", phrase("a condition needs at least one source"))
    if entry.recent_round_count < 1:
        key = "recentRoundCount"
        fields.fault(key, phrase("`{key}` must be at least {least}", key=key, least=1))
    if not entry.condition.strip() and isinstance(fields.get("condition"), str | None):
        fields.fault("condition", phrase("`{key}` cannot be blank", key="condition"))
    return bool(entry.condition.strip())
