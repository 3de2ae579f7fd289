"""Computing variables from others, each after those that it reads."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from typing import NamedTuple

from yumina.formulas.functions import to_number
from yumina.state.declarations import Variable
from yumina.state.effects import Computed
from yumina.state.refusals import Refusal
from yumina.state.state import State
from yumina.state.writer import Writer
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.evaluator import Fault, Scope, evaluate
from yumina.template.table import Unfit


class Formula(NamedTuple):
    """`inputs` says where it first reads each variable. `pointer` is its place in the world."""

    variable: Variable
    tree: Node
    inputs: Mapping[str, Span]
    pointer: str

    def compute(self, writer: Writer, scope: Scope) -> Diagnostic | None:
        """Write the result. If there is none, the variable keeps its value, and this says why."""
        variable = self.variable
        if variable.once_true and writer.variables.get(variable.id) is True:
            return None
        try:
            number = to_number(evaluate(self.tree, scope))
            effect = Computed(variable.id, number != 0 if variable.type == "boolean" else number)
            writer.update_variable(effect, variable, effect)
            return None
        except Fault as fault:
            cause = fault.diagnostic.message
        except (Unfit, Refusal) as error:
            cause = error.message
        except YuminaError as error:
            cause = error.diagnostics[0].message
        name = excerpt(variable.id)
        message = phrase("the formula of `{name}` has no result: {cause}", name=name, cause=cause)
        return Diagnostic(codes.EVALUATION_ERROR, message, None, "warning", pointer=self.pointer)


class Formulas:
    def __init__(self, in_order: Iterable[Formula]) -> None:
        self._formulas = list(in_order)
        readers = defaultdict(list)
        for rank, formula in enumerate(self._formulas):
            for id in (formula.variable.id, *formula.inputs):  # a direct write is computed over
                readers[id].append(rank)
        self._readers = dict(readers)

    def recompute(self, writer: Writer, is_computed: bool) -> list[Diagnostic]:
        """Compute the formulas that are `due` from the writer's edits, and give their faults.

        Unless the state `is_computed`, the others are computed too. Their faults are not news.
        """
        due = {rank for edit in writer.edits for rank in self._readers.get(edit[1][0], ())}
        waiting = sorted(due) if is_computed else list(range(len(self._formulas)))
        scope = Scope(State(writer.variables), lambda fault: None) if waiting else None
        faults = []
        while waiting and scope:
            formula, count = self._formulas[rank := heappop(waiting)], len(writer.edits)
            if (fault := formula.compute(writer, scope)) and rank in due:
                faults.append(fault)
            if len(writer.edits) > count:
                for reader in set(self._readers[formula.variable.id]) - due:
                    due.add(reader)
                    if is_computed:
                        heappush(waiting, reader)
        return faults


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
