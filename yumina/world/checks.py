"""Checks on a world that has been read: its names, its writes and what it leaves to the host.

`world.py` calls these. A `Reading` pairs each record with its `Fields`, the JSON object that it
came from, and a check reports a fault to those `Fields`, which know its place in the file.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import cast

import attrs

from yumina.files.documents import pointer
from yumina.files.fields import Fields
from yumina.files.reading import Reading
from yumina.files.records import Holds, IdKind, Record, columns_of, declared_kind
from yumina.files.values import MISSING, FrozenDict, Value
from yumina.formulas.computing import Formulas
from yumina.language.language import Language
from yumina.reply.table import ReplyTable
from yumina.state.conditions import ORDERINGS, STRICT, Condition, ConditionalRecord
from yumina.state.declarations import Variable, from_editor_value
from yumina.state.effects import UPDATES
from yumina.state.fitting import Fitter, SchemaMismatch, within_bounds
from yumina.state.paths import Path, parse_path, value_at
from yumina.state.refusals import Refusal, holds_other
from yumina.state.schema import Names, Schema
from yumina.state.state import State
from yumina.state.value_schema import ValueSchema
from yumina.state.values import admit, is_number
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, Related, Severity
from yumina.syntax.messages import describe, excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.world import targets
from yumina.world.actions import WriteAction
from yumina.world.entries import Entry
from yumina.world.parameters import has_token, token_for
from yumina.world.paths import PathChecker
from yumina.world.reply_rules import ReplyRule
from yumina.world.rules import Rule
from yumina.world.triggers import FieldMatch
from yumina.world.worldbooks import CARD, UNPLACED, Worldbook

Ids = Mapping[IdKind, Collection[str]]

_MOST_SUGGESTIONS = 50
_UNKNOWN_ID_CODES = {"variable": codes.UNKNOWN_VARIABLE, "track": codes.UNKNOWN_TRACK}


def texts_of(record: Record, fields: Fields) -> Iterator[tuple[Holds, Fields, str | int]]:
    """Find the strings of a record that are in one of our languages, such as templates and ids.

    Yields the language of each, the object or list that holds it, and its key or index there.
    """
    for name, column in columns_of(type(record)).items():
        key = column.key
        given = fields.data.get(name)
        if not (key.holds and given) or key.declares or column.container == "map":
            continue
        place = str(fields.path[-1]) if fields.path else ""
        holds = key.holds(place, fields.text_at) if callable(key.holds) else key.holds
        if holds and isinstance(given, str):
            yield holds, fields, name
        elif holds and column.container and isinstance(given, list):
            items = fields.array(name)
            for index, item in enumerate(given):
                if isinstance(item, str):
                    yield holds, items, index
        elif holds == "template" and not column.json_type and isinstance(given, dict):
            directive = fields.child(name)  # an injected directive, as an object with options
            if directive.text_at("content"):
                yield holds, directive, "content"


class _NameChecker:
    """A check that warns of each id or path that names nothing in the world."""

    def __init__(self, schema: Schema, ids: Ids) -> None:
        self._names = schema.names
        self._ids = ids
        self._paths = PathChecker(schema.readable)
        self._suggestions = 0

    def check(self, record: Record, fields: Fields) -> None:
        if isinstance(record, FieldMatch) and record.operator not in ("eq", "neq"):
            return  # its value is a part of an id, or several
        for holds, holder, key in texts_of(record, fields):
            text = holder.data[key]
            if holds == "path":
                if not (key == "valueRef" and token_for(text)):
                    root = parse_path(text, self._paths.defaults.__contains__)[0]
                    self._check_id("variable", root, holder, key)
            elif holds == "target":
                self._check_target(text, holder, key)
            elif holds in self._ids and not (key == "host" and text == CARD):
                self._check_id(cast(IdKind, holds), text, holder, key)

    def _check_target(self, text: str, holder: Fields, key: str | int) -> None:
        """Check a write's path: the id in an `@` path, or else a variable's id or display name."""
        if not targets.is_target(text):
            root = parse_path(text, self._names.resolve)[0]
            if self._names.resolve(root) is None:
                self._warn("variable", root, holder, key, 0)
        elif split := targets.split_target(text):
            target, id = split
            kind = targets.TARGETS[target].names
            if id and kind:
                self._check_id(kind, id, holder, key, len(target))

    def _check_id(
        self, kind: IdKind, id: str, holder: Fields, key: str | int, start: int = 0
    ) -> None:
        known = self._ids[kind]
        # A world that declares no tracks leaves their ids to the host.
        is_exempt = (kind, id) == ("worldbook", UNPLACED) or (kind == "track" and not known)
        if id not in known and not is_exempt and not has_token(id):
            self._warn(kind, id, holder, key, start)

    def _warn(self, kind: IdKind, id: str, holder: Fields, key: str | int, start: int) -> None:
        """Report an unknown id, which stands at the offset `start` of the string at `key`."""
        self._suggestions += 1  # limited, since each compares the name with every other
        near = None
        if self._suggestions <= _MOST_SUGGESTIONS:
            near = self._paths.meant_by(id) if kind == "variable" else nearest(id, self._ids[kind])
        name = excerpt(id)
        message = {
            "variable": phrase("there is no variable `{name}`", name=name),
            "entry": phrase("there is no entry `{name}`", name=name),
            "rule": phrase("there is no rule `{name}`", name=name),
            "worldbook": phrase("there is no worldbook `{name}`", name=name),
            "track": phrase("the world has no track `{track}`", track=name),
        }[kind]
        code = _UNKNOWN_ID_CODES.get(kind, codes.UNKNOWN_ID)
        span = Span(start, start + len(id))
        fault = Diagnostic(code, message, span, "warning", did_you_mean(near), fix=near)
        holder.faults_inside(key, [fault])


def tolerated_faults(
    reading: Reading, schema: Schema, ids: Ids, table: ReplyTable
) -> list[Diagnostic]:
    """A warning for each fault of a world that does not stop it from playing."""
    found = list(reading.tolerated)
    name_checker = _NameChecker(schema, ids)
    for record, fields in reading.each(Record, found):
        name_checker.check(record, fields)
    for kind in (Rule, Worldbook):
        check_unique_ids(reading, kind, found)
    _check_former_ids(reading, ids, found)
    _check_reply_rules(reading, table, found)
    for write, fields in reading.each(WriteAction, found):
        _check_write(write, fields, schema)
    _check_strict_conditions(reading, schema, found)
    if isinstance(schema.formulas, Formulas):
        faults = schema.formulas.faults_at_start(schema)
        for variable, fields in reading.each(Variable, found):
            if schema.names.by_id.get(variable.id) is variable:
                fields.faults_inside("formula", faults.get(variable.id, ()))
    return [attrs.evolve(each, severity="warning") for each in dict.fromkeys(found)]


def check_unique_ids(
    reading: Reading, kind: type[Record], found: list[Diagnostic], severity: Severity = "error"
) -> None:
    """Add a diagnostic to `found` for each record of a `kind` that repeats an earlier id."""
    first: dict[str, Fields] = {}
    for _, fields in reading.each(kind, found):
        id = fields.text_at("id")
        if id.strip() and first.setdefault(id, fields) is not fields:
            place = fields.document.span((*first[id].path, "id"))
            fields.fault(
                "id",
                phrase("the id `{id}` is used twice", id=excerpt(id)),
                help=phrase("give it another id"),
                related=(Related(place, phrase("first used here")),),
                severity=severity,
            )


def _check_former_ids(reading: Reading, ids: Ids, found: list[Diagnostic]) -> None:
    """Report each former id that is in use, since a save could not tell its two owners apart."""
    taken: set[tuple[IdKind, str]] = set()
    for record, fields in reading.each(Record, found):
        for index, id in enumerate(getattr(record, "former_ids", ())):
            kind = declared_kind(type(record))
            if id != fields.get("id") and (id in ids[kind] or (kind, id) in taken):
                message = phrase("`{name}` is already in use", name=excerpt(id))
                fields.array("formerIds").fault(index, message)
            taken.add((kind, id))


def _check_reply_rules(reading: Reading, table: ReplyTable, found: list[Diagnostic]) -> None:
    for number, (rule, fields) in enumerate(reading.each(ReplyRule, found), 1):
        if number > limits.REPLY_RULES:
            message = phrase("only the first {limit} reply rules run", limit=limits.REPLY_RULES)
            fields.fault(None, message, codes.LIMIT_EXCEEDED)
        elif rule.tag and table.reads_tag(rule.tag):
            message = phrase(
                "`<{name}>` is taken out of a reply before its rules run", name=excerpt(rule.tag)
            )
            fields.child("match").fault("tag", message, help=phrase("choose another tag"))


def _check_write(write: WriteAction, fields: Fields, schema: Schema) -> None:
    """Warn of a write that a formula undoes, or that a variable's type never takes."""
    names = schema.names
    root, *inside = parse_path(write.path, names.resolve)
    variable = names.by_id.get(names.resolve(root) or "")
    if variable is None or write.is_faulty:
        return
    if variable.formula.strip():
        message = phrase("`{name}` has a formula, which will undo this", name=excerpt(variable.id))
        fields.fault(write.path_key, message, codes.READ_ONLY)
    if variable.schema and variable.schema.at(inside) is None and not has_token(write.path):
        return  # `PathChecker` reports the key that the schema rules out
    if not write.is_constant or has_token(write.path) or has_token(write.value):
        return  # what it writes is known only in play
    is_json = variable.type == "json"
    if is_json and not (variable.schema and write.operation in ("set", "merge", "push")):
        return  # with no schema to keep to, the value may have any type by then

    # Try the write on a state that has only this variable, at its default.
    state = State(FrozenDict({variable.id: variable.default}), schema=Schema((variable,)))
    effect = UPDATES[write.operation]((variable.id, *inside), write.value)
    if is_json and value_at(state.variables, write.path) is MISSING:
        return
    for fault in state.apply([effect], by="host").diagnostics:
        if fault.code != codes.LIST_FULL:  # the list may have room by then
            fields.fault("value", fault.message, fault.code)


def _check_strict_conditions(reading: Reading, schema: Schema, found: list[Diagnostic]) -> None:
    """Warn of each strict condition that cannot hold on a value of its variable's type."""
    defaults = {id: variable.default for id, variable in schema.readable.by_id.items()}
    for condition, fields in conditions_of(reading, found, are_strict=True):
        held = value_at(defaults, condition.variable)
        is_fixed = not (condition.is_faulty or condition.value_ref or has_token(condition.value))
        if not is_fixed or held is MISSING or held is None:
            continue
        if cause := _why_never(held, condition):
            message = phrase("this cannot hold: {cause}", cause=cause)
            fields.fault("value", message, codes.SUSPICIOUS_CONDITION)


def conditions_of(
    reading: Reading, found: list[Diagnostic], are_strict: bool
) -> Iterator[tuple[Condition, Fields]]:
    """A world's conditions that compare strictly, or without `are_strict` those that convert types.

    Each comes with its `Fields`, which report to `found`.
    """
    owners = (owner for owner, _ in reading.each(ConditionalRecord, []))
    loose: set[int] = set()  # by identity, since equal conditions may have different owners
    for owner in owners:
        if owner.comparisons is not STRICT:
            loose.update(map(id, owner.conditions))
    for condition, fields in reading.each(Condition, found):
        is_strict = id(condition) not in loose
        if is_strict == are_strict:
            yield condition, fields


def _why_never(held: Value, condition: Condition) -> str | None:
    """Why a condition cannot hold on any value of the type of `held`, or `None` if it can."""
    name, operator, value = condition.variable, condition.operator, condition.value
    kind, given = describe(held), describe(value)
    if operator in (*ORDERINGS, "every") and not (is_number(held) and is_number(value)):
        return phrase("`{operation}` needs two numbers", operation=operator)
    if operator == "eq" or (operator == "contains" and isinstance(held, str)):
        return holds_other(name, kind, value) if kind != given else None
    if operator != "contains":
        return None
    if not isinstance(held, list):
        return phrase("`contains` looks in a string or a list, not in {found}", found=kind)
    if held and given not in map(describe, held):
        return wants_whole_item(name, held[0])
    return None


def wants_whole_item(name: str, item: Value) -> str:
    """The message for a `contains` whose value is not of the type of a list's items."""
    return phrase(
        "`contains` looks for a whole item, and each item of `{name}` is {expected}",
        name=excerpt(name),
        expected=describe(item),
    )


def check_starting_values(greeting: Entry, fields: Fields, names: Names) -> None:
    """Warn of each of a greeting's `initialVariables` that no variable takes. A chat skips it."""
    for name, value in greeting.initial_variables.items():
        values = fields.child("initialVariables")
        if (id := names.resolve(name)) is None:
            values.fault(
                name,
                phrase("there is no variable `{name}`", name=excerpt(name)),
                codes.UNKNOWN_VARIABLE,
                "warning",
                span=values.document.key_span((*values.path, name)),
                help=did_you_mean(names.nearest(name)),
            )
            continue
        variable = names.by_id[id]
        try:
            variable.fit(from_editor_value(value, variable.type), variable.default)
        except Refusal as refusal:
            values.fault(name, refusal.message, refusal.code, "warning")


def check_schema(schema: ValueSchema, fields: Fields) -> None:
    """Report each `enum` choice or `default` of a value schema that the rest of it would refuse."""
    given: list[tuple[Path, Value]] = [
        (("enum", str(index)), choice) for index, choice in enumerate(schema.enum)
    ]
    if schema.default is not MISSING:
        given.append((("default",), schema.default))
    for keys, value in given:
        mismatches: list[SchemaMismatch] = []
        try:
            if within_bounds(schema, admit(value), keys[:1], mismatches) != value:
                fields.fault_at(keys, phrase("this is outside `minimum` and `maximum`"))
            elif isinstance(value, dict | list):
                Fitter().fit(schema, value, MISSING, keys[:1])
            elif mismatches:  # a write would be converted, but these are stored as they stand
                raise mismatches[0]
        except Refusal as refusal:
            inside = refusal.path[1:] if isinstance(refusal, SchemaMismatch) else ()
            fields.fault_at((*keys, *inside), refusal.message)


def check_shadows(variable: Variable, fields: Fields, language: Language) -> None:
    """Warn if a variable's id is also the name of a macro or of a reply's tag."""
    id = variable.id
    table = language.template_table
    if table.hides(id) and table.value_macro(id):
        message = phrase("in templates, the macro `{name}` hides this variable", name=id)
    elif any(id.casefold() == tag.name.casefold() for tag in language.tags):
        message = phrase("in replies, the tag `{name}` may take a write to this", name=id)
    else:
        return
    advice = phrase("give it another id")
    fields.fault("id", message, codes.SHADOWED_VARIABLE, "warning", help=advice)


def note_unevaluated(reading: Reading, root: Fields) -> None:
    """Add one note that names every unread field which would do something in another engine."""
    reported = {each.pointer for each in (*root.found, *reading.tolerated)}
    used: dict[str, Fields] = {}
    outermost_first = sorted(reading.ignored, key=lambda each: len(each[1].path))
    for key, fields in outermost_first:
        if pointer((*fields.path, key)) not in reported:
            used.setdefault(key, fields)
    if used:
        message = phrase("these are left to the host application: {names}", names=", ".join(used))
        first = next((key for key, fields in used.items() if fields.path == root.path), None)
        path = root.path if first is None else (*root.path, first)
        span = root.document.span(path) if first is None else root.document.key_span(path)
        root.fault(first, message, codes.NOT_EVALUATED, "note", span=span)
