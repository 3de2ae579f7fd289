"""`Node`, the base of every syntax tree, with `walk` to read one and `Transformer` to edit one."""

from collections.abc import Callable, Iterator
from functools import cache
from operator import is_
from typing import Any, get_args

import attrs

from yumina.syntax.spans import Span


@attrs.frozen(weakref_slot=False)
class Node:
    """The base class of the immutable nodes in the trees of replies, templates and conditions.

    `start` and `end` are the node's offsets in its source. Equality ignores them, so the same
    syntax in two places gives equal nodes.
    """

    start: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)
    end: int = attrs.field(default=0, kw_only=True, eq=False, repr=False)

    @property
    def span(self) -> Span:
        """Where the node is in its source."""
        return Span(self.start, self.end)

    def children(self) -> list["Node"]:
        """Return the nodes directly inside this one, in source order."""
        found: list[Node] = []
        for name in _child_fields(type(self)):
            value = getattr(self, name)
            if type(value) is tuple:
                found += value
            elif value is not None:
                found.append(value)
        return found

    def to_source(self) -> str:
        """Return source text that parses to an equal node. Each subclass defines this."""
        raise NotImplementedError


def field_names(node_class: type) -> tuple[str, ...]:
    """The names of the positional fields of a node or effect class, which leaves out its span."""
    names: tuple[str, ...] = getattr(node_class, "__match_args__", ())
    return names


def _find_child_fields(node_class: Any) -> tuple[str, ...]:
    """The fields whose type is a node, an optional node or a tuple of nodes."""

    def is_node(hint: Any) -> bool:
        if isinstance(hint, type):
            return issubclass(hint, Node)
        return any(map(is_node, get_args(hint)))

    fields = attrs.fields(node_class)
    return tuple(field.name for field in fields if not field.kw_only and is_node(field.type))


_child_fields: Callable[[type], tuple[str, ...]] = cache(_find_child_fields)


def walk(node: Node) -> Iterator[Node]:
    """Yield `node` and every node inside it, parents first, in source order.

    tree = yumina.parse_template("Hello, {{user}}.")
    kinds = [type(node).__name__ for node in yumina.walk(tree)]
    """
    waiting = [node]
    while waiting:
        current = waiting.pop()
        yield current
        if _child_fields(type(current)):
            waiting += current.children()[::-1]


def depth_of(tree: Node, kinds: type | tuple[type, ...]) -> int:
    """How deeply nodes of these `kinds` are nested. It does not recurse, so any tree is safe."""
    deepest = 0
    waiting = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, kinds):
            depth += 1
        deepest = max(deepest, depth)
        waiting += [(child, depth) for child in node.children()]
    return deepest


class Transformer:
    """The base class of a pass that rewrites a syntax tree, children first.

    A method `visit_Name(self, node)` returns what replaces a node of the class `Name`. Returning
    `None` drops a node from a tuple of children. Untouched branches are shared with the old tree.

        class Shout(yumina.Transformer):
            def visit_Text(self, node):
                return attrs.evolve(node, text=node.text.upper())

        tree = Shout().transform(yumina.parse_template("Hello, {{user}}."))
    """

    def transform(self, node: Node) -> Any:
        """Return what replaces `node`, once its children have been transformed and it is visited.

        The result is `node` itself if nothing changed, and `None` if its visitor dropped it.
        """
        names, visit = _plan(type(self), type(node))
        if names:
            changed: dict[str, Any] = {}
            for name in names:
                old = getattr(node, name)
                if type(old) is tuple:
                    items = list(map(self.transform, old))
                    if not all(map(is_, items, old)):  # some child was replaced or dropped
                        changed[name] = tuple(filter(None, items))
                elif old is not None and (new := self.transform(old)) is not old:
                    changed[name] = new
            if changed:
                node = attrs.evolve(node, **changed)
        return node if visit is None else visit(self, node)


def _make_plan(transformer: Any, node_class: Any) -> tuple[tuple[str, ...], Any]:
    """The fields of a node class that hold children, and the class's `visit_…` method, if any."""
    return _child_fields(node_class), getattr(transformer, f"visit_{node_class.__name__}", None)


_plan: Callable[[type, type], tuple[tuple[str, ...], Any]] = cache(_make_plan)
