"""A world's buttons. Its own interface is not run, so they are the actions that rules wait for."""

from typing import NamedTuple

from yumina.rules.nodes import Pattern
from yumina.world.events import ACTION
from yumina.world.parameters import parameters_in
from yumina.world.world import World


class Button(NamedTuple):
    id: str
    rules: list[str]
    parameters: list[str]


def buttons_of(world: World) -> list[Button]:
    buttons: dict[str, Button] = {}
    for rule in world.mechanics.rules:
        if not isinstance(rule.trigger, Pattern) or not ACTION.startswith(rule.trigger.type):
            continue
        for test in rule.trigger.tests.each:
            if test.subject == "actionId" and test.operator in ("eq", "contains"):
                id = str(test.constant)
                _, field, index = rule.pointer.split("/")
                button = buttons.setdefault(id, Button(id, [], []))
                button.rules.append(rule.name or rule.id)
                names = [*button.parameters, *parameters_in(getattr(world, field)[int(index)])]
                button.parameters[:] = dict.fromkeys(names)
    return list(buttons.values())
