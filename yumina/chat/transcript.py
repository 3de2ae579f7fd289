"""Reading recorded chats for the command line: JSON, JSON Lines and SillyTavern exports.

`read_chat` takes a file's text and gives its messages, which `replay.py` can play in a world.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from yumina.files.documents import JsonDocument
from yumina.files.fields import Fields
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, has_errors, too_long
from yumina.syntax.limits import TEXT_LENGTH
from yumina.syntax.messages import phrase
from yumina.template.context import Speaker

_ROLES: dict[str, Speaker] = {
    "user": "user",
    "assistant": "character",
    "character": "character",
    "system": "system",
    "developer": "system",
}
_TOOL_ROLES = ("tool", "function")
_TOOL_ITEMS = ("function_call", "function_call_output", "reasoning")
_TEXT_PARTS = ("text", "input_text", "output_text", None)
_HEADER_KEYS = {"user_name", "character_name", "chat_metadata", "create_date"}
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")


class RecordedMessage(NamedTuple):
    """One message of a recorded chat. If `hidden`, it counts for the state but is in no prompt."""

    role: Speaker
    text: str
    hidden: bool = False


class ButtonPress(NamedTuple):
    """A recorded press of the button whose id is `action`, as for `Chat.act`."""

    action: str
    params: dict[str, Any] | None


class ChatFile(NamedTuple):
    """A recorded chat that has been read.

    `has_greeting` says that its first message opened the chat, as in a SillyTavern export.
    """

    messages: list[RecordedMessage | ButtonPress]
    has_greeting: bool


def read_chat(source: str) -> ChatFile:
    """Read a recorded chat in any of its formats. Raises `YuminaError` with every fault."""
    diagnostics: list[Diagnostic] = []
    messages: list[RecordedMessage | ButtonPress] = []
    is_export = False
    for record in _records(source, diagnostics):
        if "mes" in record.data:  # SillyTavern's key for a message's text
            is_export = True
        if "action" in record.data and not record.data.keys() & {"role", "mes"}:
            params = None if record.get("params") is None else record.child("params").data
            action = record.text("action") if record.require("action") else ""
            messages.append(ButtonPress(action, params))
        elif message := _read_message(record):
            messages.append(message)
    if has_errors(diagnostics):
        raise YuminaError(diagnostics, source)
    return ChatFile(messages, is_export and opening_reply(messages) is not None)


def opening_reply(messages: list[RecordedMessage | ButtonPress]) -> RecordedMessage | None:
    """The first message, if it is the model's and so may be a greeting."""
    first = messages[0] if messages else None
    return first if isinstance(first, RecordedMessage) and first.role == "character" else None


def _records(source: str, diagnostics: list[Diagnostic]) -> Iterator[Fields]:
    """Each object of the file that may be a message. Faults are added to `diagnostics`."""
    for start, end in _document_spans(source):
        try:
            document = JsonDocument(source, start, end)
        except YuminaError as error:
            diagnostics += error.diagnostics
            continue
        diagnostics += document.repeated_keys()
        root = Fields(document, document.data, (), diagnostics)
        if isinstance(root.data, list):
            yield from root.objects(None)
        elif not isinstance(root.data, dict):
            root.mismatch(None, phrase("a message or a list of messages"))
        elif "messages" in root.data:
            yield from root.objects("messages")
        else:
            yield root


def _document_spans(source: str) -> list[tuple[int, int]]:
    """Where each JSON document stands: one on each line for JSON Lines, else one for the file."""
    lines = [line.span() for line in _LINE.finditer(source)]
    if not lines:
        return []
    if len(lines) > 1:
        # JSON Lines starts each line with an object, and does not open as an indented file does.
        first, second = (source[start:end].rstrip() for start, end in lines[:2])
        is_indented = not first.startswith("{") or first.endswith(("{", "[", ","))
        if not is_indented and second.startswith("{"):
            return lines
    return [(0, len(source))]


def _read_message(fields: Fields) -> RecordedMessage | None:
    """The message in an object, or `None` for a header, a tool call or another kind of file."""
    if "mes" in fields.data:
        message = _read_exported(fields)
    elif "role" not in fields.data and fields.data.keys() & _HEADER_KEYS:
        return None
    elif "variables" in fields.data or "promptInjectionEntries" in fields.data:
        fields.require("role", help=phrase("this looks like a world or a library, not a chat"))
        return None
    elif fields.get("role") in _TOOL_ROLES or fields.get("type") in _TOOL_ITEMS:
        return None
    else:
        fields.require("role")
        calls_tools = fields.get("tool_calls") or fields.get("function_call")
        if calls_tools and not fields.get("content"):
            return None
        message = RecordedMessage(
            _ROLES[fields.choice("role", _ROLES, "user")], _read_content(fields)
        )
    if len(message.text) > TEXT_LENGTH:
        fields.fault(None, too_long().message, codes.LIMIT_EXCEEDED)
    return message


def _read_exported(fields: Fields) -> RecordedMessage:
    """A message of a SillyTavern export, where `is_system` means that the player has hidden it."""
    # An export may have an empty string for false.
    is_user = fields.get("is_user") != "" and fields.boolean("is_user", False)
    hidden = fields.get("is_system") != "" and fields.boolean("is_system", False)
    if (kind := fields.child("extra").get("type")) in ("narrator", "comment"):
        return RecordedMessage("system", fields.string("mes"), hidden or kind == "comment")
    return RecordedMessage("user" if is_user else "character", fields.string("mes"), hidden)


def read_logged_reply(line: str) -> str | None:
    """The reply on one line of a log: a JSON string, or a message. `None` if it holds no reply."""
    if not line or line.isspace():
        return None
    document = JsonDocument(line)
    if isinstance(document.data, str):
        return document.data
    fields = Fields.of(document)
    keys = () if "role" in fields.data else ("reply", "text", "content")
    if key := next((key for key in keys if key in fields.data), None):
        text: str | None = _read_content(fields) if key == "content" else fields.string(key)
    else:
        message = _read_message(fields)
        text = message.text if message and message.role == "character" else None
    fields.finish()
    return text


def _read_content(fields: Fields) -> str:
    """A message's `content`: a string, null, or a list of parts of which those with text count."""
    if "content" not in fields.data:
        fields.require("content")
    if not isinstance(fields.get("content"), list):
        return fields.string("content")
    parts = fields.array("content")
    texts = []
    for index in parts.indexes():
        if isinstance(parts.get(index), str):
            texts.append(parts.string(index))
        elif (part := parts.child(index)).get("type") in _TEXT_PARTS:
            texts.append(part.string("text"))
    return "".join(texts)
