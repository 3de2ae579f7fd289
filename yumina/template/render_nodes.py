"""The nodes that a render tree has besides those of the syntax tree.

The pass `ResolveNames` makes most of them, binding each name to what it means.
"""

import attrs

from yumina.syntax.nodes import Node
from yumina.template.nodes import Body, Branch, Reference
from yumina.template.table import Block, Function, Macro


@attrs.frozen(weakref_slot=False)
class Read(Node):
    """A read of a variable, a macro or a regex's capture, and of the path `steps` in its value.

    - `yields` says to look for a variable of this name first, and only then to call any `macro`.
    - `capture` is the N of `MatchN`.
    - `tag` is set if the read is a whole `{{name}}`. If that names nothing, it gives the value of
      `fallback`, as `{{hp-10}}` does in an injection, or else stays as written.
    - `is_local` says that an enclosing block binds the name.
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
    """A call of a macro with arguments.

    `ordinal` counts the earlier calls of that macro in the source. `written` is printed if the
    macro fails.
    """

    name: str
    macro: Macro
    arguments: tuple[Body, ...]
    ordinal: int
    written: str


@attrs.frozen(weakref_slot=False)
class Application(Node):
    """A call of a function, or of an operator that a `Language` adds."""

    name: str
    function: Function
    arguments: tuple[Node, ...]


@attrs.frozen(weakref_slot=False)
class Repetition(Node):
    """A block that a `Language` adds, which renders its body any number of times.

    The first branch has the `BlockHead` for a test, and may read the local `names`. A second branch
    is the `else`.
    """

    block: Block
    names: frozenset[str]
    branches: tuple[Branch, ...]


@attrs.frozen(weakref_slot=False)
class AllKnown(Node):
    """A test that holds if each of these tags names something. `FailClosed` inserts it."""

    tags: tuple[Read, ...]


@attrs.frozen(weakref_slot=False)
class Required(Node):
    """A formula's read of a variable's id or a dotted path, which fails if there is no value.

    In the path, a list or a string has a `length`.
    """

    path: str
