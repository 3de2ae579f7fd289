"""The one rule of what the model may see.

Whatever builds text for a model, or judges an author's text, asks a `View` and tests no field of
the world itself.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, cast

import attrs

from yumina.files.values import FrozenDict
from yumina.state.conditions import Condition, ConditionalRecord
from yumina.state.declarations import Track, Variable
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.syntax.messages import excerpt, phrase
from yumina.world.entries import Binding, Entry
from yumina.world.worldbooks import Worldbook, Worldbooks


class Obstacle(NamedTuple):
    """One reason why the model does not see an entry or a variable, or why a rule does not fire.

    `status` is a word for programs, such as `disabled`, `closed` or `condition`. `cause` is a
    message, or the `Condition` that failed. If the obstacle `is_final`, no state can lift it.
    """

    status: str
    cause: str | Condition
    is_final: bool = False

    @property
    def reason(self) -> str:
        """The `cause` in words. Most conditions fail on most turns, so this is made on demand."""
        if isinstance(self.cause, str):
            return self.cause
        return phrase("its condition `{test}` does not hold", test=self.cause.describe())


_MEMO_SIZE_PER_VARIABLE = 20
"""The room that a remembered mapping takes for each of its variables, in characters."""

DISABLED = Obstacle("disabled", phrase("it is disabled"))
_FOR_PLAYER = Obstacle("for-player", phrase("it is for the player only"), is_final=True)
_SECRET = Obstacle("secret", phrase("The model does not see this"), is_final=True)
_FAULTY_CONDITION = phrase("one of its conditions is faulty, so it never holds")


def closed(worldbook: str, is_final: bool = False) -> Obstacle:
    """The obstacle of a closed worldbook, given the id or name by which to call it."""
    reason = phrase("its worldbook `{id}` is closed", id=excerpt(worldbook))
    return Obstacle("closed", reason, is_final)


def unmet(condition: Condition) -> Obstacle:
    """The obstacle of a condition that does not hold."""
    return Obstacle("condition", _FAULTY_CONDITION if condition.is_faulty else condition)


def _for_another_model(book: Worldbook, is_final: bool) -> Obstacle:
    reason = phrase("its worldbook `{id}` is for another model", id=excerpt(book.id))
    return Obstacle("other-model", reason, is_final)


@attrs.frozen(slots=False)
class View:
    """What the model may see of a world in one state. Get one from `World.view`.

        >>> from yumina import Variable, World
        >>> world = World(variables=[Variable("hp"), Variable("culprit", internal=True)])
        >>> view = world.view(world.initial_state())
        >>> list(view.variables), view.obstacle(world.variables["culprit"]).status
        (['hp'], 'secret')

    A view with no `state` has every obstacle that some state could raise. So a part with no
    obstacle there is always seen, and a part with a final one never is. To judge only variables,
    `View(schema)` is enough.
    """

    schema: Schema
    state: State | None = None
    worldbooks: Worldbooks = attrs.Factory(Worldbooks)
    bindings: Mapping[str, Sequence[Binding]] = FrozenDict()
    """The world's `loreUiBindings`, by the id of their entry."""
    always: "View | None" = attrs.field(default=None, eq=False, repr=False)
    """The same world's view with no state."""

    def entry_obstacles(self, entry: Entry) -> Iterator[Obstacle]:
        """Each obstacle that keeps an entry from the model. Keywords are not considered."""
        if entry.audience == "player":
            yield _FOR_PLAYER
        is_on = entry.enabled and entry.id not in self.bindings
        if self.state is not None:
            is_on = self.state.memory.entries.get(entry.id, is_on)  # a switch overrides the file
        if not is_on:
            yield DISABLED
        if entry.worldbook:
            yield from self._worldbook_obstacles(entry.worldbook)
            yield from self._station_obstacles(self.worldbooks.find(entry.worldbook))
        for owner in (entry, *self.bindings.get(entry.id, ())):
            if owner.conditions and (condition := self._unmet_condition(owner)):
                yield unmet(condition)

    def variable_obstacles(self, variable: Variable) -> Iterator[Obstacle]:
        """Each obstacle that keeps a variable's name, rules and value from the model."""
        if variable.is_secret:
            yield _SECRET
        if self.state is not None:
            if variable.id not in self._active:
                yield DISABLED
            return
        if not variable.enabled:
            yield DISABLED
        yield from self._worldbook_obstacles(variable.worldbook)
        if variable.activation.may_fail:
            yield Obstacle("inactive", DISABLED.reason, variable.activation.is_faulty)

    @cached_property
    def _active(self) -> Mapping[str, Variable]:
        return self.schema.active(self.state)

    def _worldbook_obstacles(self, id: str) -> Iterator[Obstacle]:
        if (books := self.schema.worldbooks) is None:
            return
        if not books.may_open(id):
            yield closed(id, is_final=True)
        elif self.state is None:
            if books.may_close(id):
                yield closed(id)
        elif not books.is_open(id, self.state):
            yield closed(id)

    def _station_obstacles(self, book: Worldbook) -> Iterator[Obstacle]:
        """The obstacle of a worldbook that is for a worker, or for a narrator who is silent."""
        if book.station is not None and not book.is_narrator:
            yield _for_another_model(book, is_final=True)
        elif book.is_narrator and book.host and book is not self.voice:
            yield _for_another_model(book, is_final=False)

    def _unmet_condition(self, owner: ConditionalRecord) -> Condition | None:
        if self.state is None:
            return owner.conditions[0]
        return owner.unmet_condition(self.state.variables)

    @cached_property
    def voice(self) -> Worldbook | None:
        """The narrator worldbook that the model speaks as, or `None` for the world's own voice."""
        return None if self.state is None else self.worldbooks.first_voice(self.state)

    def obstacle(self, part: Entry | Variable) -> Obstacle | None:
        """The first obstacle that keeps an entry or a variable from the model, or `None`."""
        return next(self._obstacles(part), None)

    def never_sees(self, part: Entry | Variable) -> bool:
        """Whether an entry or a variable has an obstacle that no state can lift."""
        return any(obstacle.is_final for obstacle in self._obstacles(part))

    def _obstacles(self, part: Entry | Variable) -> Iterator[Obstacle]:
        if isinstance(part, Entry):
            return self.entry_obstacles(part)
        return self.variable_obstacles(part)

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """The variables that the model is told of, by id."""
        hidden = self.hidden_variables
        key = ("visible", hidden)
        memo = self.schema.memo
        if (visible := memo.recall(key)) is None:
            visible = FrozenDict({v.id: v for v in self.schema.variables if v.id not in hidden})
            memo.keep(key, visible, _MEMO_SIZE_PER_VARIABLE * len(self.schema.variables))
        return cast(Mapping[str, Variable], visible)

    @cached_property
    def hidden_variables(self) -> frozenset[str]:
        """The ids of the variables that the model is not told of."""
        by_id = self.schema.names.by_id
        candidates: Iterable[str] = by_id
        if self.always is not None and self.state is not None:
            # A state hides only what some state may hide, or what has been switched.
            candidates = by_id.keys() & {
                *self.always.hidden_variables,
                *self.state.memory.variables,
            }
        return frozenset(id for id in candidates if self.obstacle(by_id[id]))

    @cached_property
    def writable(self) -> Mapping[str, Variable]:
        """The variables that the model may write, by id.

        With no state, these are all that are enabled and that some state could show.
        """
        if self.state is not None:
            return {id: each for id, each in self.variables.items() if each.takes_replies}
        enabled = self.schema.names.writable
        return {id: each for id, each in enabled.items() if not self.never_sees(each)}

    def shows_value_of(self, variable: Variable) -> bool:
        """Whether a prompt has a variable's value even while that is its default."""
        return self.schema.variables_to_ai == "all" and not self.obstacle(variable)

    @cached_property
    def tracks(self) -> Mapping[str, Track]:
        """The tracks that the model is told of and may play, by id."""
        return {track.id: track for track in self.schema.tracks if track.allows_ai}

    def character(self, candidates: Sequence[Entry]) -> Entry | None:
        """The first of some character entries that may give `{{char}}` its name, or `None`."""
        for entry in candidates:
            if not self.obstacle(entry) and self.worldbooks.find(entry.worldbook).station is None:
                return entry
        return None
