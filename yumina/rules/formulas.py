"""Computing variables from others, each after those that it reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from yumina.rules.formula_functions import to_number
from yumina.state.declarations import Variable
from yumina.state.state import State
from yumina.state.values import Value
from yumina.state.writes import Writer
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.nodes import Node
from yumina.template.evaluator import Fault, Scope, evaluate
from yumina.template.table import Unfit


class Formula(NamedTuple):
    variable: Variable
    tree: Node
    inputs: Collection[str]


class Formulas:
    def __init__(self, in_order: Iterable[Formula]) -> None:
        self._formulas = list(in_order)
        readers = defaultdict(list)
        for rank, formula in enumerate(self._formulas):
            for id in (formula.variable.id, *formula.inputs):  # a direct write is computed over
                readers[id].append(rank)
        self._readers = dict(readers)

    def recompute(self, writer: Writer, changed: Iterable[str] | None) -> None:
        """Compute what follows from the changed variables, or with `None` everything."""
        if changed is None:
            due = set(range(len(self._formulas)))
        else:
            due = {rank for id in changed for rank in self._readers.get(id, ())}
        waiting = sorted(due)
        scope = Scope(State(writer.variables), lambda fault: None) if waiting else None
        while waiting and scope:
            variable, tree, _ = self._formulas[heappop(waiting)]
            value = _value_of(tree, variable, scope)
            if value is not None and writer.compute(variable, value):
                for rank in set(self._readers[variable.id]) - due:
                    due.add(rank)
                    heappush(waiting, rank)


def _value_of(tree: Node, variable: Variable, scope: Scope) -> Value:
    """`None` if there is no number, and then the variable keeps its value."""
    try:
        number = to_number(evaluate(tree, scope))
    except (Fault, Unfit, YuminaError):
        return None
    return number != 0 if variable.type == "boolean" else number


def in_dependency_order(inputs: Mapping[str, Collection[str]]) -> Iterator[list[str]]:
    """Groups of ids that read each other, each after all that it reads: Tarjan's algorithm."""
    lowest: dict[str, int] = {}
    unplaced: list[str] = []
    for first in (id for id in inputs if id not in lowest):
        trail = [(first, 0, iter(inputs[first]))]
        lowest[first] = 0
        unplaced.append(first)
        while trail:
            id, place, rest = trail[-1]
            if unseen := next(
                (each for each in rest if each in inputs and each not in lowest), None
            ):
                trail.append((unseen, len(unplaced), iter(inputs[unseen])))
                lowest[unseen] = len(unplaced)
                unplaced.append(unseen)
                continue
            trail.pop()
            lowest[id] = min([place, *(lowest[each] for each in inputs[id] if each in inputs)])
            if lowest[id] == place:
                group, unplaced[place:] = unplaced[place:], []
                lowest |= dict.fromkeys(group, len(inputs))
                yield group
