"""Making the `state:changed` events that rules wait for, from the edits that writes made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from yumina.files.values import MISSING, FrozenDict, Missing, Value
from yumina.state.changes import StateEdit
from yumina.state.paths import Path, parse_path, value_at
from yumina.state.schema import Names
from yumina.state.state import State
from yumina.state.values import is_number, same
from yumina.world.events import STATE_CHANGED, GameEvent
from yumina.world.rules import Rule
from yumina.world.triggers import watched_path


class ChangeEvents:
    """The maker of change events for one world's rules.

    A change raises an event for its variable. A rule may also watch a path inside a variable, such
    as `stats.hp`, and each watched path that the change alters gets an event of its own.
    """

    def __init__(self, rules: Iterable[Rule], names: Names) -> None:
        self._names = names
        self._path_of_rule: dict[str, str] = {}
        # For each variable: the watched paths inside it, as written and as parsed.
        self._watched: dict[str, dict[str, Path]] = defaultdict(dict)
        for rule in rules:
            text = watched_path(rule.awaited)
            path = parse_path(text, names.by_id.get)
            if len(path) > 1:
                self._path_of_rule[rule.id] = text
                self._watched[path[0]][text] = path
        self._paths = frozenset(self._path_of_rule.values())

    def is_for_others(self, event: GameEvent, rule: Rule) -> bool:
        """Whether an event is for a watched path that is not `rule`'s, so the rule ignores it."""
        if not self._paths or event.type != STATE_CHANGED:
            return False
        path = event.fields.get("variableId")
        return path in self._paths and self._path_of_rule.get(rule.id) != path

    def raised_by(
        self, edits: Sequence[StateEdit], before: State, after: State
    ) -> Iterator[GameEvent]:
        """The events for `edits`, which together turned the state `before` into `after`.

        The event for a write inside a variable has the variable's whole value in those two states.
        """
        for edit in edits:
            id, old, new = edit.path[0], edit.old, edit.new
            if len(edit.path) > 1 or edit.kind != "changed":
                old, new = before.variables.get(id), after.variables.get(id)
            yield _event(id, old, new)
        if not self._paths:
            return
        for id in dict.fromkeys(edit.path[0] for edit in edits):
            for text, path in self._watched.get(id, {}).items():
                old_value = value_at(before.variables, text)
                new_value = value_at(after.variables, text)
                yield from self._path_events(text, path, edits, old_value, new_value)

    def _path_events(
        self,
        text: str,
        path: Path,
        edits: Sequence[StateEdit],
        old: Value | Missing,
        new: Value | Missing,
    ) -> Iterator[GameEvent]:
        """The events that take one watched path from `old` to `new`.

        Each write to the path itself raises one. So does any difference before, between or after
        those, which other writes made, such as one to the object around the path.
        """
        for edit in edits:
            if edit.path == path and edit.kind == "changed":
                if not same(old, edit.old):
                    yield self._indirect_event(text, path, old, edit.old)
                yield _event(text, edit.old, edit.new)
                old = edit.new
        if not same(old, new):
            yield self._indirect_event(text, path, old, new)

    def _indirect_event(
        self, text: str, path: Path, old: Value | Missing, new: Value | Missing
    ) -> GameEvent:
        """The event for a path whose value appeared, vanished or was changed by another write.

        A new number counts as coming from its default, or else from 0, so it can cross a threshold.
        """
        if old is MISSING and is_number(new):
            schema = self._names.by_id[path[0]].value_schema.at(path[1:])
            old = schema.default if schema and is_number(schema.default) else 0
        return _event(text, None if old is MISSING else old, None if new is MISSING else new)


def _event(path: str, old: Value, new: Value) -> GameEvent:
    return GameEvent(STATE_CHANGED, FrozenDict(variableId=path, oldValue=old, newValue=new))
