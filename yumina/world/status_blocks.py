"""Turning the text of a status block, such as `hp: 62 | place: pier`, into writes.

The routes of `reply_rules.py` call this. A block is usually hidden, so nobody would notice a lost
value: a field that names a variable gives either a write or a diagnostic.
"""

from collections.abc import Iterator

from yumina.files.values import MISSING, Missing, Value
from yumina.reply.grammars import VALUES
from yumina.state.declarations import Variable
from yumina.state.effects import Effect, Set
from yumina.state.paths import Path, join_path, parse_path, value_at
from yumina.state.refusals import ambiguous_sign
from yumina.state.schema import Names
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.state.values import is_number, to_literal
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.literals import Number, read_number
from yumina.syntax.messages import TYPE_NAMES, excerpt, phrase
from yumina.syntax.terminals import Terminals

BLOCKS = Terminals("patterns/blocks")

BlockResults = Iterator[Effect | Diagnostic]
"""What a block's text gives: effects, and a diagnostic for each write that could not be read."""


def read_fields(content: str, names: Names) -> BlockResults:
    """A `Set` for each field of a block whose key names a variable, or a path into one.

    A field is `key: value`, `<key>value</key>`, or a member of a JSON object.
    """
    fenced = BLOCKS.FENCED.fullmatch(content)
    if (members := _object_in(fenced["code"] if fenced else content)) is not None:
        yield from _read_members(members, names)
        return
    position = 0
    for element in BLOCKS.ELEMENT.finditer(content):
        if path := _path_of(element["key"], names):
            yield from _read_lines(content[position : element.start()], names)
            yield write_from_text(names.by_id[path[0]], element["value"].strip(), path[1:])
            position = element.end()
    yield from _read_lines(content[position:], names)


def _read_members(members: dict[str, Value], names: Names) -> BlockResults:
    for key, value in members.items():
        path = _path_of(key, names)
        if path is None or value is None:
            yield from _report_unread(key, names)
            yield from _report_nested(value, names)
        else:
            text = value if isinstance(value, str) else to_literal(value)
            yield write_from_text(names.by_id[path[0]], text, path[1:])


def _read_lines(text: str, names: Names) -> BlockResults:
    for line in BLOCKS.FIELD.findall(text):
        if (members := _object_in(line)) is not None:
            yield from _read_members(members, names)
            continue
        for field in _split_at_commas(line, names):
            found = BLOCKS.KEY_AND_VALUE.match(field)
            if found and (path := _path_of(found["key"], names)):
                yield write_from_text(names.by_id[path[0]], found["value"], path[1:])
            elif tag := BLOCKS.OPENING_TAG.match(field):
                yield from _report_unread(tag["key"], names)
            elif found:
                yield from _report_unread(found["key"], names)
                if "{" in found["value"]:
                    yield from _report_nested(container_in(found["value"].strip()), names)


def _split_at_commas(line: str, names: Names) -> Iterator[str]:
    """Part a line at each comma that is followed by a variable's key, outside any brackets."""
    commas: list[int] = []
    counts_at_openers: list[int] = []
    for mark in BLOCKS.COMMA_OR_BRACKET.finditer(line):
        if mark["comma"]:
            commas.append(mark.start())
        elif mark["opener"]:
            counts_at_openers.append(len(commas))
        elif mark["closer"] and counts_at_openers:
            del commas[counts_at_openers.pop() :]
    start = 0
    for comma in commas:
        following = BLOCKS.NEXT_KEY.match(line, comma + 1)
        if following and _variable_meant(following["key"], names):
            yield line[start:comma]
            start = comma + 1
    yield line[start:]


def _path_of(key: str, names: Names) -> Path | None:
    """The path that a key names, as it stands or without the emoji and bullets around it."""
    without_start = BLOCKS.LEADING_SYMBOLS.sub("", key)
    bare = BLOCKS.TRAILING_SYMBOLS.sub("", without_start)
    for spelling in (key.strip(), without_start, bare):  # a name may itself hold a symbol
        if id := names.resolve(spelling):
            return (id,)
    root, *keys = parse_path(bare)
    id = names.resolve(root)
    if id and names.by_id[id].type == "json" and all(map(BLOCKS.PATH_KEY.fullmatch, keys)):
        return (id, *keys)
    return None


def _variable_meant(key: str, names: Names) -> str | None:
    """The id of the variable that a key names, even in a form that is not read, as in `"hp"`."""
    if path := _path_of(key, names):
        return path[0]
    name = BLOCKS.FIRST_NAME.search(key)
    return names.resolve(name[0].strip()) if name else None


def _report_unread(key: str, names: Names) -> Iterator[Diagnostic]:
    """Report a field that gave no write, if its key names a variable."""
    if id := _variable_meant(key, names):
        message = phrase(
            "this looks like a write to `{path}`, but was not applied", path=excerpt(id)
        )
        yield Diagnostic(codes.INVALID_DIRECTIVE, message)


def _report_nested(value: Value | Missing, names: Names) -> Iterator[Diagnostic]:
    """Report the variables named under an unknown key, which may be anyone's: `enemy: {hp: 5}`."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _report_unread(key, names)
            yield from _report_nested(member, names)
    elif isinstance(value, list):
        for item in value:
            yield from _report_nested(item, names)


def write_from_text(variable: Variable, text: str, keys: Path = ()) -> Effect | Diagnostic:
    """The `Set` that gives a variable, or the member at `keys` in it, the value in a text.

    If the text holds no value of the right type, the result is a diagnostic that says so.
    """
    path = (variable.id, *keys)
    schema = variable.value_schema.at(keys) or ANYTHING
    kind: str | None = variable.type
    if keys:
        default = value_at({variable.id: variable.default}, join_path(path))
        kind = _member_type(schema, default) or _apparent_type(text)
    if kind is None:
        return Set(path, text, written=text)  # `written` keeps it from replacing another type

    value: Value | Missing
    if kind == "number":
        value, is_change = _number_in(text, schema.minimum)
        if is_change:
            return ambiguous_sign(text).at(None)
    elif kind == "boolean":
        value = _boolean_in(text)
    elif kind == "json":
        value = container_in(text)
    else:
        value = text
    if value is not MISSING:
        return Set(path, value)
    message = phrase(
        "`{name}` holds {expected}, and `{text}` is none",
        name=excerpt(join_path(path)),
        expected=TYPE_NAMES.get(kind) or phrase("an object or a list"),
        text=excerpt(text),
    )
    return Diagnostic(codes.TYPE_MISMATCH, message)


def _member_type(schema: ValueSchema, default: Value | Missing) -> str | None:
    """The type of a member of a json variable, by its default or else by its schema."""
    if isinstance(default, bool):
        return "boolean"
    if is_number(default):
        return "number"
    if isinstance(default, str):
        return "string"
    if isinstance(default, dict | list):
        return "json"
    if not schema.types:
        return None
    return next((kind for kind in ("number", "boolean", "string") if schema.allows(kind)), "json")


def _apparent_type(text: str) -> str | None:
    """The type that a text is plainly spelt as, for a member that the world does not declare."""
    newest = BLOCKS.ARROW.split(text)[-1].strip()
    if BLOCKS.LONE_NUMBER.fullmatch(newest):
        return "number"
    if newest.lower() in ("true", "false"):
        return "boolean"
    return None if container_in(text) is MISSING else "json"


def _number_in(text: str, minimum: Number | None) -> tuple[Number | Missing, bool]:
    """The first number of a text, or the one after its arrow, and whether it may be a change."""
    number = BLOCKS.FIRST_NUMBER.search(text)
    while number and (arrow := BLOCKS.UP_TO_ARROW.match(text, number.end())):
        number = BLOCKS.FIRST_NUMBER.search(text, arrow.end())
    if number is None or BLOCKS.MAGNITUDE.match(text, number.end()):
        return MISSING, False
    value = read_number(number[0])
    cannot_be_held = minimum is not None and value < 0 <= minimum
    return value, bool(number["plus"]) or cannot_be_held


def _boolean_in(text: str) -> bool | Missing:
    word = BLOCKS.ARROW.split(text)[-1].strip().strip(BLOCKS.spell("DRESSING"))
    if BLOCKS.TRUE.fullmatch(word):
        return True
    return False if BLOCKS.FALSE.fullmatch(word) else MISSING


def container_in(text: str) -> Value | Missing:
    """The object or list that a text spells as lenient JSON, else `MISSING`."""
    try:
        value: Value = VALUES.parse("container", text).value
    except SyntaxFault:
        return MISSING
    return value


def _object_in(text: str) -> dict[str, Value] | None:
    if not BLOCKS.OBJECT_START.match(text):
        return None
    value = container_in(text.strip())
    return value if isinstance(value, dict) else None
