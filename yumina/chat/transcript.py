"""Reading recorded chats: JSON, JSON Lines and SillyTavern exports."""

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


class Recorded(NamedTuple):
    """A message of a file. A `hidden` one counts for the state, but is kept out of the prompt."""

    role: Speaker
    text: str
    hidden: bool = False


class ButtonPress(NamedTuple):
    """A button that the player pressed."""

    action: str
    params: dict[str, Any] | None


class ChatFile(NamedTuple):
    """`has_greeting` says that the first message opened the chat, as in a SillyTavern export."""

    messages: list[Recorded | ButtonPress]
    has_greeting: bool


def read_chat(source: str) -> ChatFile:
    """Raises `YuminaError` with every fault."""
    found: list[Diagnostic] = []
    messages, is_export = list[Recorded | ButtonPress](), False
    for record in _records(source, found):
        is_export = is_export or "mes" in record.data
        if "action" in record.data and not record.data.keys() & {"role", "mes"}:
            params = None if record.get("params") is None else record.child("params").data
            messages.append(
                ButtonPress(record.text("action") if record.require("action") else "", params)
            )
        elif message := _read_message(record):
            messages.append(message)
    if has_errors(found):
        raise YuminaError(found, source)
    return ChatFile(messages, is_export and opening_reply(messages) is not None)


def opening_reply(messages: list[Recorded | ButtonPress]) -> Recorded | None:
    first = messages[0] if messages else None
    return first if isinstance(first, Recorded) and first.role == "character" else None


def _records(source: str, found: list[Diagnostic]) -> Iterator[Fields]:
    lines = [line.span() for line in _LINE.finditer(source)]
    # JSON Lines starts each line with an object, and does not open as an indented file does.
    first, second = (source[slice(*line)].rstrip() for line in [*lines, (0, 0), (0, 0)][:2])
    is_indented = not first.startswith("{") or first.endswith(("{", "[", ","))
    is_json_lines = not is_indented and second.startswith("{")
    for start, end in lines if is_json_lines or not lines else [(0, len(source))]:
        try:
            document = JsonDocument(source, start, end)
        except YuminaError as error:
            found += error.diagnostics
            continue
        found += document.repeated_keys()
        root = Fields(document, document.data, (), found)
        if isinstance(root.data, list):
            yield from root.objects(None)
        elif not isinstance(root.data, dict):
            root.mismatch(None, phrase("a message or a list of messages"))
        elif "messages" in root.data:
            yield from root.objects("messages")
        else:
            yield root


def _read_message(fields: Fields) -> Recorded | None:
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
        message = Recorded(_ROLES[fields.choice("role", _ROLES, "user")], _read_content(fields))
    if len(message.text) > TEXT_LENGTH:
        fields.fault(None, too_long().message, codes.LIMIT_EXCEEDED)
    return message


def _read_exported(fields: Fields) -> Recorded:
    """SillyTavern marks a message that the player has hidden as `is_system`."""
    is_user, hidden = (
        fields.get(key) != "" and fields.boolean(key, False) for key in ("is_user", "is_system")
    )
    if (kind := fields.child("extra").get("type")) in ("narrator", "comment"):
        return Recorded("system", fields.string("mes"), hidden or kind == "comment")
    return Recorded("user" if is_user else "character", fields.string("mes"), hidden)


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
