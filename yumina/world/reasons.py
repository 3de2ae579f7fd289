"""Putting a world's conditions, triggers and events into words, with the names that people see.

These words become the `reason` and the `details` of a `Verdict`.
"""

from collections.abc import Iterable, Iterator

from yumina.files.values import MISSING
from yumina.state.conditions import SYMBOLS, Condition, ConditionalRecord
from yumina.state.paths import value_at
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.values import to_literal, to_text
from yumina.syntax.messages import either, excerpt, phrase
from yumina.world import events
from yumina.world.events import GameEvent
from yumina.world.triggers import Awaited, Crossing, EventPattern, Mention, watched_path
from yumina.world.visibility import Obstacle, closed
from yumina.world.worldbooks import Worldbooks

_MOST_TESTS = 12
_PLAIN_EVENTS = {
    events.SESSION_START: phrase("the start of the game"),
    events.ACTION: phrase("any button"),
    events.USER_MESSAGE: phrase("the player's message"),
    events.AI_MESSAGE: phrase("the model's reply"),
    events.TURN_COMPLETE: phrase("the end of a turn"),
    events.STATE_CHANGED: phrase("a change to any variable"),
    events.TRACK_ENDED: phrase("the end of a track"),
}


def name_of_path(schema: Schema, path: str) -> str:
    """A dotted path with its variable's display name in place of the id."""
    by_id = schema.readable.by_id
    id = path if path in by_id else path.partition(".")[0]
    return by_id[id].name + path[len(id) :] if id in by_id else path


class Reasons:
    """A writer of the phrases that say why one world's entries and rules fire, or do not."""

    def __init__(self, schema: Schema, worldbooks: Worldbooks) -> None:
        self._schema = schema
        self._worldbooks = worldbooks

    def _name(self, path: str) -> str:
        return excerpt(name_of_path(self._schema, path))

    def condition(self, condition: Condition) -> str:
        """The words for a condition, such as `Coins >= 10`."""
        name = self._name(condition.variable)
        other = excerpt(to_literal(condition.value))
        if condition.value_ref:
            other = self._name(condition.value_ref)
        if condition.operator == "contains":
            return phrase("{name} contains {value}", name=name, value=other)
        if condition.operator == "every":
            return phrase("{name} is a multiple of {value}", name=name, value=other)
        return f"{name} {SYMBOLS[condition.operator]} {other}"

    def values(self, paths: Iterable[str], state: State) -> Iterator[str]:
        """A phrase for what each of some paths holds in a state. A blank path is skipped."""
        for path in dict.fromkeys(filter(None, paths)):
            if (value := value_at(state.variables, path)) is MISSING:
                yield phrase("`{name}` has no value", name=self._name(path))
            else:
                shown = excerpt(to_literal(value))
                yield phrase("`{name}` is `{value}`", name=self._name(path), value=shown)

    def obstacle(
        self, obstacle: Obstacle, owner: ConditionalRecord, worldbook: str, state: State
    ) -> tuple[str, tuple[str, ...]]:
        """The reason and the details for an obstacle to `owner`, which is an entry or a rule.

        `worldbook` is the id of the owner's worldbook.
        """
        if obstacle.status in ("closed", "other-model"):
            name = excerpt(self._worldbooks.find(worldbook).name or worldbook)
            if obstacle.status == "closed":
                return closed(name).reason, ()
            return phrase("its worldbook `{id}` is for another model", id=name), ()
        failed = obstacle.cause
        if not isinstance(failed, Condition):
            return obstacle.reason, ()
        has_alternatives = owner.condition_logic == "any" and len(owner.conditions) > 1
        if has_alternatives and failed in owner.conditions:
            shown = owner.conditions[:_MOST_TESTS]
            tests = either(phrase("`{test}`", test=self.condition(each)) for each in shown)
            reason = phrase("it needs {tests}, and none holds", tests=tests)
            paths = (path for each in shown for path in (each.variable, each.value_ref))
            return reason, tuple(self.values(paths, state))
        reason = phrase("its condition `{test}` does not hold", test=self.condition(failed))
        return reason, tuple(self.values([failed.variable, failed.value_ref], state))

    def event(self, event: GameEvent) -> str:
        """The words for an event that has happened, such as the press of a button."""
        if event.type == events.ACTION:
            return _button(to_text(event.fields.get("actionId")))
        if event.type == events.STATE_CHANGED:
            return self._change(to_text(event.fields.get("variableId")))
        return _plain_event(event.type)

    def awaited(self, awaited: Awaited) -> str:
        """The words for the event that a rule waits for."""
        if isinstance(awaited, Mention):
            return phrase("a keyword in {message}", message=_plain_event(awaited.event_type))
        if isinstance(awaited, Crossing):
            return self._crossing(awaited)
        if path := watched_path(awaited):
            return self._change(path)
        return self._pattern(awaited)

    def _change(self, path: str) -> str:
        return phrase("a change to `{name}`", name=self._name(path))

    def _crossing(self, crossing: Crossing) -> str:
        name = f"`{self._name(crossing.variable)}`" if crossing.variable else phrase("a number")
        limit = to_text(crossing.threshold)
        if crossing.direction == "rises-above":
            return phrase("{name} to rise above {limit}", name=name, limit=limit)
        if crossing.direction == "drops-below":
            return phrase("{name} to drop below {limit}", name=name, limit=limit)
        return phrase("{name} to pass {limit}", name=name, limit=limit)

    def _pattern(self, pattern: EventPattern) -> str:
        event = _plain_event(pattern.event_type + ("*" if pattern.is_prefix else ""))
        usual = [_usual_test(pattern.event_type, test) for test in pattern.conditions]
        if usual and all(usual) and (pattern.logic == "any" or len(usual) == 1):
            return either(usual)
        for test in pattern.conditions[:_MOST_TESTS]:
            event = phrase("{event}, with `{test}`", event=event, test=self.condition(test))
        return event


def _plain_event(type: str) -> str:
    return _PLAIN_EVENTS.get(type) or phrase("the event `{type}`", type=excerpt(type))


def _button(id: str) -> str:
    return phrase("the button `{id}`", id=excerpt(id))


def _usual_test(type: str, test: Condition) -> str:
    """The words for a test of an event's field if it is a button or a turn count, or else `""`."""
    value = excerpt(to_text(test.value))
    match type, test.variable, test.operator:
        case events.ACTION, "actionId", "eq":
            return _button(value)
        case events.TURN_COMPLETE, "turnCount", "eq":
            return phrase("the end of turn {count}", count=value)
        case events.TURN_COMPLETE, "turnCount", "every":
            return phrase("a turn that is a multiple of {count}", count=value)
    return ""
