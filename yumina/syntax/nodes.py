"""The base of every syntax tree, and the two ways to go through one."""

from collections.abc import Callable, Iterator
from functools import cache
from operator import is_
from typing import Any, get_args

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

    def children(self) -> list["Node"]:
        found: list[Node] = []
        for name in _child_fields(type(self)):
            value = getattr(self, name)
            if type(value) is tuple:
                found += value
            elif value is not None:
                found.append(value)
        return found

    def to_source(self) -> str:
        """Source text that parses to an equal node."""
        raise NotImplementedError


def field_names(node_class: type) -> tuple[str, ...]:
    """The fields that a class of nodes or effects adds to its position."""
    names: tuple[str, ...] = getattr(node_class, "__match_args__", ())
    return names


def _find_child_fields(node_class: Any) -> tuple[str, ...]:
    """The fields whose type is a node, an optional node or a tuple of nodes."""

    def is_node(hint: Any) -> bool:
        return (
            issubclass(hint, Node) if isinstance(hint, type) else any(map(is_node, get_args(hint)))
        )

    return tuple(f.name for f in attrs.fields(node_class) if not f.kw_only and is_node(f.type))


_child_fields: Callable[[type], tuple[str, ...]] = cache(_find_child_fields)


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, parents first, in source order."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        if _child_fields(type(current)):
            waiting += current.children()[::-1]


def depth_of(tree: Node, kinds: type | tuple[type, ...]) -> int:
    """The most nodes of these kinds on any way down a tree. It takes no recursion to find out."""
    deepest, waiting = 0, [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        depth += isinstance(node, kinds)
        deepest = max(deepest, depth)
        waiting += [(child, depth) for child in node.children()]
    return deepest


class Transformer:
    """A pass over a tree, children first.

    A method `visit_Name(self, node)` returns what replaces a `Name` node. Returning `None`
    drops a node from a tuple of children. Untouched branches are shared with the old tree.
    """

    def transform(self, node: Node) -> Any:
        names, visit = _plan(type(self), type(node))
        if names:
            changed: dict[str, Any] = {}
            for name in names:
                old = getattr(node, name)
                if type(old) is tuple:
                    items = list(map(self.transform, old))
                    if not all(map(is_, items, old)):
                        changed[name] = tuple(filter(None, items))
                elif old is not None and (new := self.transform(old)) is not old:
                    changed[name] = new
            if changed:
                node = attrs.evolve(node, **changed)
        return node if visit is None else visit(self, node)


def _make_plan(transformer: Any, node_class: Any) -> tuple[tuple[str, ...], Any]:
    return _child_fields(node_class), getattr(transformer, f"visit_{node_class.__name__}", None)


_plan: Callable[[type, type], tuple[tuple[str, ...], Any]] = cache(_make_plan)
