"""The base of every syntax tree, and the two ways to go through one."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import attrs

from yumina.syntax.spans import Span


@attrs.frozen(weakref_slot=False)
class Node:
    """A piece of syntax. Equality ignores where it stood."""

    start: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)
    end: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def children(self) -> Iterator["Node"]:
        for name in field_names(type(self)):
            value = getattr(self, name)
            if isinstance(value, Node):
                yield value
            elif type(value) is tuple:
                yield from (item for item in value if isinstance(item, Node))

    def to_source(self) -> str:
        """Source text that parses to an equal node."""
        raise NotImplementedError


@cache
def field_names(node_class: Any) -> tuple[str, ...]:
    """The fields that a node class adds to its position."""
    return tuple(field.name for field in attrs.fields(node_class) if not field.kw_only)


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, parents first, in source order."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        waiting += reversed(list(current.children()))


class Transformer:
    """A pass over a tree, children first.

    A method `visit_Name(self, node)` returns what replaces a `Name` node. Returning `None`
    drops a node from a tuple of children. Untouched branches are shared with the old tree.
    """

    def transform(self, node: Node) -> Any:
        changed = {}
        for name in field_names(type(node)):
            old = getattr(node, name)
            if isinstance(old, Node):
                if (new := self.transform(old)) is not old:
                    changed[name] = new
            elif type(old) is tuple and old and isinstance(old[0], Node):
                items = [self.transform(item) for item in old]
                if any(new is not item for new, item in zip(items, old, strict=True)):
                    changed[name] = tuple(item for item in items if item is not None)
        if changed:
            node = attrs.evolve(node, **changed)
        visit = getattr(self, f"visit_{type(node).__name__}", None)
        return node if visit is None else visit(node)
