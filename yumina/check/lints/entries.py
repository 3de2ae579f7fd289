"""A world's entries that are never sent."""

from collections.abc import Container, Iterator

from yumina.files.fields import Fields
from yumina.syntax import codes
from yumina.syntax.messages import phrase
from yumina.world import targets
from yumina.world.actions import Write
from yumina.world.entries import Entry
from yumina.world.world import World


def switched_entries(world: World) -> Iterator[str]:
    """The ids of the entries that a rule or the host switches on."""
    yield from (binding.entry for binding in world.bindings if binding.entry)
    for rule in world.all_rules:
        for step in rule.steps:
            if isinstance(step, Write) and step.path.startswith(targets.ENTRY):
                yield step.path.removeprefix(targets.ENTRY)


def check_is_sent(entry: Entry, fields: Fields, switched: Container[str]) -> None:
    has_trigger = any(
        map(fields.get, ("alwaysSend", "keywords", "conditions"))
    )  # even a faulty one
    if entry.enabled and not has_trigger and entry.id not in switched:
        message = phrase("this entry is never sent: it has no `alwaysSend`, keyword or condition")
        fields.fault(None, message, codes.SUSPICIOUS_CONDITION, "note")
