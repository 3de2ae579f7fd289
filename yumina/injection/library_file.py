"""Importing a library: every rule and default of the format, and every fault at once."""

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
_HIDING_FIELDS = frozenset({"enabled", "conditionType"})
_ANY_GROUP = 10**9
_NO_CONDITION = CompiledCondition()


class Compiled(NamedTuple):
    entry: InjectionEntry
    condition: CompiledCondition
    template: Any  # a `Template`, once the import has succeeded


def read_library(root: Fields, compiler: Compiler) -> tuple[list[Compiled], FrozenDict]:
    """The entries and the unknown top-level fields. Faults are left in `root`."""
    if ENTRIES not in root.data and "variables" in root.data:
        root.require(ENTRIES, help=phrase("this looks like a world, not an injection library"))
        return [], FrozenDict()
    if root.require("version") and root.number("version") not in (1, None):
        root.fault("version", phrase("`{key}` must be {value}", key="version", value=1))
    root.require(ENTRIES)
    entries, atoms = [], 0
    for fields in root.objects(ENTRIES):
        entries.append(_read_entry(fields, compiler, atoms <= limits.LIBRARY_REGEX_ATOMS))
        if regex := entries[-1].condition.regex:
            atoms += regex.atoms
            if atoms > limits.LIBRARY_REGEX_ATOMS:
                fields.fault("condition", too_many_atoms(), codes.LIMIT_EXCEEDED)
    schema = {"$schema": root.data["$schema"]} if "$schema" in root.data else {}
    return entries, freeze(schema | root.warn_unknown(("version", ENTRIES, "$schema"), frozenset()))


def _read_entry(fields: Fields, compiler: Compiler, may_compile: bool) -> Compiled:
    fields.require("title")
    fields.require("template")
    faults = len(fields.found)
    kind: ConditionType = fields.choice("conditionType", get_args(ConditionType), "none")
    is_kind_known = len(fields.found) == faults
    unknown = fields.warn_unknown(_ENTRY_FIELDS, _HIDING_FIELDS)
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
    if has_condition and (may_compile or kind != "regex"):
        condition = compiler.condition(entry.condition, kind, entry.regex_case_sensitive)
        fields.faults_inside("condition", condition.diagnostics)
    # While the condition is at fault, nobody knows which captures it would give.
    groups = _ANY_GROUP if kind == "regex" or not is_kind_known else None
    groups = condition.regex.pattern.groups if condition.regex else groups
    template, found = compiler.template(entry.template, "injection", groups)
    fields.faults_inside("template", found)
    return Compiled(entry, condition, template)


def _read_sources(fields: Fields) -> tuple[Speaker, ...]:
    sources = fields.array("sourceTypes")
    if sources.data is not fields.get("sourceTypes"):
        return ROLES
    aliases = {"assistant": "character", "char": "character", "player": "user"}
    return tuple(sources.choice(index, ROLES, ROLES[0], aliases) for index in sources.indexes())


def _check_condition_fields(fields: Fields, entry: InjectionEntry) -> bool:
    """Report the fields that a condition cannot work with. Returns whether there is one."""
    if not entry.source_types:
        fields.fault("sourceTypes", phrase("a condition needs at least one source"))
    if entry.recent_round_count < 1:
        key = "recentRoundCount"
        fields.fault(key, phrase("`{key}` must be at least {least}", key=key, least=1))
    if not entry.condition.strip() and isinstance(fields.get("condition"), str | None):
        fields.fault("condition", phrase("`{key}` cannot be blank", key="condition"))
    return bool(entry.condition.strip())
