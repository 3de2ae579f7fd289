"""A world's entries that are never sent, or that share an id."""

from collections.abc import Container

from yumina.files.fields import Fields
from yumina.syntax import codes
from yumina.syntax.diagnostics import Related
from yumina.syntax.messages import excerpt, phrase

_TRIGGERS = ("alwaysSend", "keywords", "conditions")


def check_is_sent(entry: Fields, switched: Container[str]) -> None:
    """`switched` has the ids of the entries that a rule or the host switches on."""
    is_idle = entry.boolean("enabled", True) and not any(map(entry.get, _TRIGGERS))
    if is_idle and entry.string("id") not in switched:
        message = phrase("this entry is never sent: it has no `alwaysSend`, keyword or condition")
        entry.fault(None, message, codes.SUSPICIOUS_CONDITION, "note")


def check_entry_ids(root: Fields) -> None:
    """A world with two such entries still plays, but a rule cannot switch just one of them."""
    first: dict[str, Fields] = {}
    for entry in root.objects("entries"):
        id = entry.get("id")
        if isinstance(id, str) and id and first.setdefault(id, entry) is not entry:
            place = Related(root.document.span((*first[id].path, "id")), phrase("first used here"))
            message = phrase("the id `{id}` is used twice", id=excerpt(id))
            advice = phrase("give it another id")
            entry.fault("id", message, severity="warning", help=advice, related=(place,))
