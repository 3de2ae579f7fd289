"""The types that all makers of pieces share: what a maker is given, and what it returns.

A maker is a function that writes one piece of a reply, such as a directive or a paragraph.
"""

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
from yumina.testing.choices import Choices
from yumina.testing.values import NAMES
from yumina.world.world import World

_DEEPEST = 5
_MOST_MEMBERS = 6


class StatePlace(NamedTuple):
    """A variable or a member inside one, with its initial value. A write may go to it."""

    path: Path
    value: Any
    is_in_list: bool = False
    schema: ValueSchema = ANYTHING


class Scene:
    """What the generator knows of a world, worked out once for all replies.

    `places` covers the variables that a reply may write. If it may write none, it covers them all.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.state = world.initial_state()
        self.vocabulary = find_vocabulary(world, None)
        self.table = self.vocabulary.table
        self.syntax = self.vocabulary.syntax
        active = world.schema.active(self.state).values()
        named = [variable for variable in active if is_head(variable.id, self.table)]
        writable = [variable for variable in named if variable.takes_replies]
        self.places = [
            place for variable in writable or named for place in _places(self._place_of(variable))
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
    """A place, and the places nested in it whose paths a directive can spell."""
    yield place
    path, value, is_in_list, schema = place
    if isinstance(value, dict | list) and len(path) < _DEEPEST:
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, member in list(members)[:_MOST_MEMBERS]:
            if spell_path((str(key),)):
                member_schema = schema.inside(str(key)) or ANYTHING
                is_item = type(key) is int
                yield from _places(
                    StatePlace((*path, str(key)), member, is_in_list or is_item, member_schema)
                )


class PieceContext:
    """What a maker is given to write one piece: the scene, and three sources of choices.

    - `choices` decides what is said.
    - `style` decides how it is spelt: case, spacing, quotation marks.
    - `drift` decides on the spellings that only a language with drift reads.

    A source that is switched off replays an empty tape, and so always makes the plainest choice.
    Unless `is_free` is set, the piece keeps to the documented format.
    """

    def __init__(self, scene: Scene, choices: Choices, is_free: bool) -> None:
        self.scene = scene
        self.choices = choices
        self.is_free = is_free
        self.style = choices if is_free and choices.one_in(2) else Choices.replaying()
        self.drift = self.style if scene.syntax.drifts else Choices.replaying()


@attrs.frozen
class GeneratedPiece:
    """A stretch of a reply, and all that it means wherever it stands.

    - `effects`, `story` and `reasoning` are what a parser must get from `text`.
    - `node` is the tree that a language's passes are shown.
    - `codes` are those of the errors and warnings to expect.
    - `least_gap` is the least white space that the piece needs on each side.
    - `resembles_write_to` is a variable that the piece only seems to write. A warning is
      expected, unless the reply also writes that variable.
    """

    text: str
    effects: tuple[Effect, ...] = ()
    node: Node | None = None
    story: str = ""
    reasoning: str = ""
    codes: frozenset[str] = frozenset()
    least_gap: str = ""
    resembles_write_to: str = ""


Maker = Callable[[PieceContext], GeneratedPiece]
"""A function that writes one piece, or raises `Stuck`. Reports name a failure by its maker."""
