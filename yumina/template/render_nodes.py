"""The nodes that a render tree has besides those of the syntax tree."""

import attrs

from yumina.syntax.nodes import Node
from yumina.template.nodes import Body, Branch, Reference
from yumina.template.table import Block, Function, Macro


@attrs.frozen(weakref_slot=False)
class Read(Node):
    """A variable, a macro or a capture, and a path into it.

    If it `yields`, a variable of this name comes before the `macro`, which is absent or is spelt in
    another case. With a `tag`, this is a whole `{{name}}`. If that names nothing, it gives the
    value of `fallback`, as `{{hp-10}}` does in an injection, or else stays as written.
    """

    name: str
    steps: tuple[Node, ...] = ()
    macro: Macro | None = None
    yields: bool = False
    capture: int | None = None
    tag: Reference | None = attrs.field(default=None, kw_only=True)
    fallback: Node | None = attrs.field(default=None, kw_only=True)
    is_local: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen(weakref_slot=False)
class Expansion(Node):
    """A macro with arguments. `ordinal` counts the uses of that macro in the source."""

    name: str
    macro: Macro
    arguments: tuple[Body, ...]
    ordinal: int
    written: str


@attrs.frozen(weakref_slot=False)
class Application(Node):
    name: str
    function: Function
    arguments: tuple[Node, ...]


@attrs.frozen(weakref_slot=False)
class Repetition(Node):
    """An added block, whose first branch has its head and may read the local `names`."""

    block: Block
    names: frozenset[str]
    branches: tuple[Branch, ...]


@attrs.frozen(weakref_slot=False)
class AllKnown(Node):
    """A test that holds if each of these tags names something."""

    tags: tuple[Read, ...]


@attrs.frozen(weakref_slot=False)
class Required(Node):
    """An id or a dotted path that must lead to a value. A list or a string has a `length`."""

    path: str
