"""What a generator knows of a world, and the piece of a reply that it makes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs

from yumina.reply.parse import find_vocabulary
from yumina.reply.printer import spell_path
from yumina.reply.table import ReplyTable
from yumina.state.declarations import Variable
from yumina.state.effects import Effect
from yumina.state.paths import Path
from yumina.state.value_schema import ANYTHING, ValueSchema
from yumina.syntax.nodes import Node
from yumina.testing.dice import Choices
from yumina.testing.values import NAMES
from yumina.world.world import World

_DEEPEST = 5
_MOST_MEMBERS = 6


class StatePlace(NamedTuple):
    path: Path
    value: Any
    is_in_list: bool = False
    schema: ValueSchema = ANYTHING


class Scene:
    """`places` are those of the variables that a reply may write, or with none, of them all."""

    def __init__(self, world: World) -> None:
        self.world, self.state = world, world.initial_state()
        self.vocabulary = find_vocabulary(world, None)
        self.table, self.syntax = self.vocabulary.table, self.vocabulary.syntax
        active = world.schema.active(self.state).values()
        named = [variable for variable in active if is_head(variable.id, self.table)]
        self.places = [
            place
            for variable in [each for each in named if each.takes_replies] or named
            for place in _places(self._place_of(variable))
        ]
        self.tracks = list(world.view().tracks) or list(NAMES)

    def _place_of(self, variable: Variable) -> StatePlace:
        is_shaped = variable.schema or variable.model_schema.enum
        schema = variable.model_schema if is_shaped else ANYTHING
        return StatePlace((variable.id,), self.state.variables[variable.id], schema=schema)


def is_head(name: str, table: ReplyTable) -> bool:
    """Whether a directive can start with this name, and not be taken for a tag."""
    return bool(spell_path((name,))) and name.casefold() not in table.tags_by_name


def _places(place: StatePlace) -> Iterator[StatePlace]:
    yield place
    path, value, is_in_list, schema = place
    if isinstance(value, dict | list) and len(path) < _DEEPEST:
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, member in list(members)[:_MOST_MEMBERS]:
            if spell_path((str(key),)):
                inner, is_item = schema.inside(str(key)) or ANYTHING, type(key) is int
                yield from _places(
                    StatePlace((*path, str(key)), member, is_in_list or is_item, inner)
                )


class PieceContext:
    """What makes one piece. Unless it `is_free`, it keeps to the documented format.

    `dice` choose what is said, `style` how it is spelt, and `drift` the spellings that only a
    language with drift reads. Dice with an empty tape always make the plainest choice.
    """

    def __init__(self, scene: Scene, dice: Choices, is_free: bool) -> None:
        self.scene, self.dice, self.is_free = scene, dice, is_free
        self.style = dice if is_free and dice.one_in(2) else Choices.replaying()
        self.drift = self.style if scene.syntax.drifts else Choices.replaying()


@attrs.frozen
class GeneratedPiece:
    """A stretch of a reply, and all that it means wherever it stands.

    `node` is what a language's passes are shown, and `room` is the least gap on each side. It
    looks like a write to its `suspect`, which is warned of unless the reply writes that too.
    """

    text: str
    effects: tuple[Effect, ...] = ()
    node: Node | None = None
    story: str = ""
    thought: str = ""
    codes: frozenset[str] = frozenset()
    room: str = ""
    suspect: str = ""


Maker = Callable[[PieceContext], GeneratedPiece]
"""It may raise `Stuck`."""
