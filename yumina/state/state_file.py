"""Reading a saved state, for `State.from_dict` and for the saves of a chat."""

from collections.abc import Mapping
from typing import Any

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.files.values import FrozenDict
from yumina.state.audio import AudioState, read_sound
from yumina.state.memory import BLANK, read_memory_changes
from yumina.state.refusals import Refusal
from yumina.state.renames import Renames
from yumina.state.schema import Schema
from yumina.state.values import admit
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase

STATE_FORMAT = 1

_SAVE_NESTING = 3 * limits.NESTING
"""A save may nest deeper than a value: it wraps values, and keeps effects refused as too deep."""


def fields_of(data: Mapping[str, Any]) -> Fields:
    """The `Fields` of plain data, so that it gets the checks of a file. Raises `YuminaError`."""
    try:
        source = write_json(data)
    except (TypeError, ValueError, RecursionError) as error:
        message = phrase("this is not JSON data: {reason}", reason=str(error))
        raise YuminaError([Diagnostic(codes.INVALID_JSON, message)]) from None
    return fields_of_save(source)


def fields_of_save(source: str) -> Fields:
    """The `Fields` of a save's JSON text, under the limits for saves. Raises `YuminaError`."""
    return Fields.of(JsonDocument(source, nesting=_SAVE_NESTING, size=limits.SAVE_BYTES))


def read_format(fields: Fields, latest: int) -> int:
    """A save's `format` number. Raises `YuminaError` at once if it is missing or above `latest`."""
    fields.require("format", help=phrase("is this a saved game?"))
    version = fields.whole("format", latest, least=1)
    if version > latest:
        message = phrase("this save has format {found}, from a later release", found=version)
        fields.fault("format", message, codes.UNSUPPORTED_FORMAT, help=phrase("upgrade yumina"))
    fields.finish()
    return version


def read_state(fields: Fields, schema: Schema | None, renames: Renames) -> dict[str, Any]:
    """The keyword arguments of the `State` that was saved. Faults are reported to `fields`."""
    read_format(fields, STATE_FORMAT)
    fields.require("variables")
    return {
        "variables": _read_variables(fields.child("variables"), schema, renames),
        "turn_count": fields.whole("turnCount", 0, least=0),
        "audio": AudioState().changed(renames.sound(read_sound(fields.child("audio")))),
        "memory": BLANK.changed(renames.memory(read_memory_changes(fields.child("memory")))),
    }


def _read_variables(saved: Fields, schema: Schema | None, renames: Renames) -> FrozenDict:
    declared = {} if schema is None else schema.readable.by_id
    values = {id: variable.default for id, variable in declared.items()}
    for key, value in saved.data.items():
        id = renames.id("variable", key)
        try:
            values[id] = declared[id].restore(value, []) if id in declared else admit(value)
        except Refusal as refusal:
            saved.fault(key, refusal.message)
    return FrozenDict(values)


def check_fit(state: Any, saved: Fields) -> None:
    """Raise `YuminaError` if a `State` has a value of the wrong type for its variable.

    The state is one that was replayed from `saved`, so the faults are placed at those variables.
    """
    for variable in state.schema.variables:
        try:
            if variable.type != "json":
                variable.restore(state.variables[variable.id], [])
        except Refusal as refusal:
            saved.child("variables").fault(variable.id, refusal.message)
    saved.finish()
