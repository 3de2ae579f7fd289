"""Turning the members of a reply's JSON object, or of a tool call's arguments, into nodes.

`objects` parses the JSON, and calls one of the `READERS` for each item. A change becomes the
`Directive`, and anything else the `BracketTag`, that would say the same in brackets.
"""

from collections.abc import Callable, Iterator
from typing import Any

from yumina.files.values import Value
from yumina.reply.audio import ACTIONS, AUDIO
from yumina.reply.builders import members_of
from yumina.reply.cursor import Cursor
from yumina.reply.faults import ambiguous_sign
from yumina.reply.nodes import BracketTag, Clause, Directive, Literal, Operator, VariablePath
from yumina.reply.operations import SET
from yumina.reply.readers.patch_operation import BadOperation, path_to_value
from yumina.reply.staging import BACKGROUND, FACE, IMAGE, SPEAKER, is_speaker, stands_for
from yumina.reply.tags import Tag
from yumina.snippets.literals import split_path
from yumina.state import numbers
from yumina.state.effects import Push, SetVolume
from yumina.state.values import is_number
from yumina.syntax.messages import either, excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.syntax.terminals import COMMON

NARRATIVE = "narrative"
CHANGES = "stateChanges"
AUDIO_EFFECTS = "audioEffects"
IMAGES = "sceneImages"
_TAG_OF_MEMBER = {
    "speaker": SPEAKER.name,
    "face": FACE.name,
    IMAGES: IMAGE,
    "background": BACKGROUND,
}


def _fields(item: Literal) -> dict[Value, Literal]:
    """An item's members, by key. Raises `BadOperation` if it is no object, or repeats a key."""
    if not isinstance(item.value, dict):
        raise BadOperation(phrase("expected an operation object here"))
    members = members_of(item)
    if len(members) > len(item.value):
        raise BadOperation(
            phrase("a key is in this object twice"),
            phrase("each operation needs braces of its own"),
        )
    return {key.value: value for key, value in members}


def _string_field(fields: dict[Value, Literal], key: str) -> Literal:
    if key not in fields or not isinstance(fields[key].value, str):
        raise BadOperation(phrase("this needs a string as its `{key}`", key=key))
    return fields[key]


def _path(cursor: Cursor, written: Literal) -> VariablePath:
    """The path that a `variableId` names. A variable's whole name is one segment, dots and all."""
    vocabulary, text = cursor.vocabulary, str(written.value).strip()
    segments = vocabulary.resolve((text,))
    if not vocabulary.declares(segments):
        segments, _ = vocabulary.rooted(tuple(split_path(text)), None)
    if not (segments and text):
        raise BadOperation(phrase("`{key}` names no variable", key="variableId"))
    return VariablePath(segments, start=written.start, end=written.end, root_end=written.end)


def _ambiguous(number: Span) -> BadOperation:
    advice = phrase("`add` makes a change, and `set` a new value")
    return BadOperation(ambiguous_sign(number).message, advice)


def _directive(
    cursor: Cursor, path: VariablePath, word: str, value: Literal | None, whole: Node
) -> Directive:
    """The directive `[path: word value]`, with the span of `whole`. Raises `BadOperation`."""
    vocabulary = cursor.vocabulary
    operation = vocabulary.table.by_operator[word]
    if value is not None and operation.effect is not Push:
        is_signed = word == SET.word and COMMON.PLUS.match(value.written or "")
        signed = value.span if is_signed else None
        if isinstance(value.value, dict | list):
            signed = vocabulary.signed_member(path.segments, cursor.source, whole.start, whole.end)
        if signed:
            raise _ambiguous(signed)
    if value is not None and (operation.signs or word == SET.word):
        op = "replace" if word == SET.word else "delta"
        segments = path_to_value(op, path.segments, value.value, vocabulary)
        path = VariablePath(segments, start=path.start, end=path.end, root_end=path.root_end)
    place: dict[str, Any] = {"start": whole.start, "end": whole.end}
    operator = Operator(word, start=whole.start, end=whole.start)
    return Directive((Clause(path, operator, value, **place),), **place)


def _read_change(cursor: Cursor, item: Literal) -> Iterator[Node]:
    """Read an item of `stateChanges`: `{"variableId": …, "operation": …, "value": …}`."""
    table = cursor.vocabulary.table
    fields = _fields(item)
    path = _path(cursor, _string_field(fields, "variableId"))
    word = _string_field(fields, "operation")
    operation = table.by_operator.get(str(word.value).lower())
    if operation is None or "OWN" in operation.kinds:
        known = [each.word for each in table.operations if "OWN" not in each.kinds]
        message = phrase("`{word}` is not an operation", word=excerpt(str(word.value)))
        raise BadOperation(message, did_you_mean(nearest(str(word.value), known)))
    value = fields.get("value")
    is_blank = value is not None and value.value is None and "NOTHING" in operation.kinds
    if is_blank or operation.kinds == {"NOTHING"}:
        value = None
    elif value is not None and operation.kinds == {"NUMBER"} and isinstance(value.value, str):
        number = numbers.from_text(value.value, signed=True)
        if number is not None:
            value = Literal(number, start=value.start, end=value.end)
    yield _directive(cursor, path, operation.word.lower(), value, item)


def read_assignment(cursor: Cursor, key: Literal, value: Literal) -> Node:
    """The directive for a member of a `stateChanges` like `{"hp": 5}`. Raises `BadOperation`."""
    if value.written and cursor.vocabulary.syntax.terminals.SIGN.match(value.written):
        raise _ambiguous(value.span)  # with no operation, `-5` may be a change too
    return _directive(
        cursor, _path(cursor, key), SET.word, value, Node(start=key.start, end=value.end)
    )


def _tag(tag: Tag, arguments: list[Literal], whole: Literal) -> BracketTag:
    return BracketTag(tag.name, tuple(arguments), spell=tag.spell, start=whole.start, end=whole.end)


def _read_audio(cursor: Cursor, item: Literal) -> Iterator[Node]:
    """Read an item of `audioEffects`, with `trackId`, `action`, `volume` and `fadeDuration`.

    A volume beside another action is a second tag.
    """
    fields = {key: each for key, each in _fields(item).items() if each.value is not None}
    track, action = _string_field(fields, "trackId"), _string_field(fields, "action")
    if (effect_class := ACTIONS.get(str(action.value).casefold())) is None:
        known = phrase("the actions are {actions}", actions=either(f"`{a}`" for a in ACTIONS))
        raise BadOperation(
            phrase("`{word}` is not an operation", word=excerpt(str(action.value))), known
        )
    for key in ("volume", "fadeDuration"):
        is_needed = key == "volume" and effect_class is SetVolume
        if (key in fields or is_needed) and not is_number(fields.get(key, item).value):
            raise BadOperation(phrase("this needs a number as its `{key}`", key=key))
    if effect_class is not SetVolume:
        seconds = [fields["fadeDuration"]] if "fadeDuration" in fields else []
        yield _tag(AUDIO, [track, action, *seconds], item)
    if "volume" in fields and str(action.value).casefold() != "stop":
        word = Literal(SetVolume.action, start=action.start, end=action.start)
        yield _tag(AUDIO, [track, word, fields["volume"]], item)


def _staging_reader(member: str) -> Callable[[Cursor, Literal], Iterator[Node]]:
    """The reader for a member that stands for a staging tag, such as `speaker`."""

    def read(cursor: Cursor, item: Literal) -> Iterator[Node]:
        tag = stands_for(cursor.vocabulary.table, _TAG_OF_MEMBER[member])
        if not isinstance(item.value, str):
            raise BadOperation(phrase("this needs a string as its `{key}`", key=member))
        if tag is SPEAKER and not is_speaker(item.value):
            raise BadOperation(phrase("this cannot be a speaker's name"))
        if tag is not None:
            yield _tag(tag, [item], item)
        elif cursor.vocabulary.names is not None:
            raise BadOperation(phrase("the world has no use for `{key}`", key=member))

    return read


_ItemReader = Callable[[Cursor, Literal], Iterator[Node]]
READERS: dict[str, _ItemReader] = {
    CHANGES: _read_change,
    AUDIO_EFFECTS: _read_audio,
    **{member: _staging_reader(member) for member in _TAG_OF_MEMBER},
}
"""For each known member, what reads its value or each item in it. May raise `BadOperation`."""
