"""A world's buttons. Its own interface is not run, so they are the actions that rules wait for."""

from typing import NamedTuple

from yumina.world.events import ACTION
from yumina.world.parameters import parameters_in
from yumina.world.triggers import EventPattern
from yumina.world.world import World


class Button(NamedTuple):
    """A button of the world: an action that one of its rules waits for."""

    id: str
    rules: list[str]
    parameters: list[str]


def buttons_of(world: World) -> list[Button]:
    buttons: dict[str, Button] = {}
    for rule in world.all_rules:
        if not isinstance(rule.awaited, EventPattern) or not ACTION.startswith(
            rule.awaited.event_type
        ):
            continue
        for test in rule.awaited.conditions:
            if test.variable == "actionId" and test.operator in ("eq", "contains"):
                id = str(test.value)
                button = buttons.setdefault(id, Button(id, [], []))
                button.rules.append(rule.name)
                names = [*button.parameters, *parameters_in(rule.to_dict())]
                button.parameters[:] = dict.fromkeys(names)
    return list(buttons.values())
