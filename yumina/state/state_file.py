"""Reading a saved state."""

from collections.abc import Mapping
from typing import Any

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.formats.declarations import read_level
from yumina.state.audio import AudioState, Playing
from yumina.state.refusals import Refusal
from yumina.state.schema import Schema
from yumina.state.state import FORMAT, State
from yumina.state.values import FrozenDict, admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.literals import write_json
from yumina.syntax.messages import phrase

_SAVE_NESTING = 3 * limits.NESTING
"""A save wraps values in a few levels, and keeps refused effects however deep they were."""


def fields_of(data: Mapping[str, Any]) -> Fields:
    """Plain data, read by the same checks as a file."""
    try:
        source = write_json(data)
    except (TypeError, ValueError, RecursionError) as error:
        message = phrase("this is not JSON data: {reason}", reason=str(error))
        raise YuminaError([Diagnostic("invalid-json", message)]) from None
    return fields_of_save(source)


def fields_of_save(source: str) -> Fields:
    return Fields.of(JsonDocument(source, nesting=_SAVE_NESTING, size=limits.SAVE_BYTES))


def check_format(fields: Fields) -> None:
    """Refuse at once what is not a save of ours, or is one from a later release."""
    if fields.require("format", help=phrase("is this a saved game?")):
        version = fields.whole("format", FORMAT)
        if version > FORMAT:
            message = phrase("this save has format {found}, from a later release", found=version)
            fields.fault("format", message, "unsupported-format", help=phrase("upgrade yumina"))
        elif version != FORMAT:
            fields.fault("format", phrase("`{key}` must be {value}", key="format", value=FORMAT))
    fields.finish()


def read_state(fields: Fields, schema: Schema | None) -> State:
    check_format(fields)
    fields.require("variables")
    turn_count = fields.whole("turnCount", 0)
    if turn_count < 0:
        fields.fault(
            "turnCount", phrase("`{key}` must be at least {least}", key="turnCount", least=0)
        )
    variables = _read_variables(fields.child("variables"), schema)
    return State(variables, max(turn_count, 0), _read_audio(fields.child("audio")), schema)


def _read_variables(saved: Fields, schema: Schema | None) -> FrozenDict:
    declared = {} if schema is None else schema.names.by_id
    values = {id: variable.default for id, variable in declared.items()}
    for id, value in saved.data.items():
        try:
            values[id] = declared[id].fit(value, None) if id in declared else admit(value)
        except Refusal as refusal:
            saved.fault(id, refusal.message)
    return FrozenDict(values)


def _read_audio(audio: Fields) -> AudioState:
    playing, volumes = audio.child("playing"), audio.child("volumes")
    tracks = {id: playing.child(id) for id in playing.data}
    return AudioState(
        FrozenDict(
            {id: Playing(read_level(t, "volume"), t.strings("chain")) for id, t in tracks.items()}
        ),
        FrozenDict({id: read_level(volumes, id) for id in volumes.data}),
    )
