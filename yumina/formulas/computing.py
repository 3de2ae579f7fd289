"""Computing the variables that have formulas, each after the variables that it reads.

A world gives its schema a `Formulas`, and `State.apply` calls `recompute` after each set of writes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import heappop, heappush
from typing import NamedTuple

import attrs

from yumina.files.documents import JsonPath, pointer
from yumina.files.values import FrozenDict
from yumina.formulas.functions import to_number
from yumina.formulas.parser import compile_formula
from yumina.state.declarations import Variable
from yumina.state.effects import Computed
from yumina.state.refusals import Refusal
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.writer import Writer
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.evaluator import EvaluationFault, Scope, evaluate
from yumina.template.operators import is_text
from yumina.template.table import Unfit


class Formula(NamedTuple):
    """One variable's compiled formula.

    `inputs` has the id of each variable that it reads, with the span of the first read. `pointer`
    is the formula's JSON Pointer in the world file.
    """

    variable: Variable
    tree: Node
    inputs: Mapping[str, Span]
    pointer: str

    def compute(self, writer: Writer, scope: Scope) -> Diagnostic | None:
        """Write the result, or else leave the variable as it is and return a diagnostic."""
        variable = self.variable
        if variable.once_true and writer.variables.get(variable.id) is True:
            return None
        try:
            number = to_number(evaluate(self.tree, scope))
            effect = Computed(variable.id, number != 0 if variable.type == "boolean" else number)
            writer.update_variable(effect, variable, effect)
            return None
        except EvaluationFault as fault:
            cause = fault.diagnostic.message
        except (Unfit, Refusal) as error:
            cause = error.message
        except YuminaError as error:
            cause = error.diagnostics[0].message
        name = excerpt(variable.id)
        message = phrase("the formula of `{name}` has no result: {cause}", name=name, cause=cause)
        return Diagnostic(codes.EVALUATION_ERROR, message, None, "warning", pointer=self.pointer)

    def gives_text(self, scope: Scope) -> bool:
        """Whether the result is text that is neither empty nor a number."""
        with suppress(EvaluationFault):
            value = evaluate(self.tree, scope)
            return bool(value) and is_text(value)
        return False


class Formulas:
    """The formulas of a schema, whose variables are listed at `place` in the world file.

    A formula with a fault, or in a cycle, is left out, so its variable keeps its value.
    """

    def __init__(self, schema: Schema, place: JsonPath) -> None:
        self._faults: dict[str, Sequence[Diagnostic]] = {}
        compiled = dict(self._compiled(schema, place))
        self._formulas = list(self._in_order(compiled))  # a formula's rank is its index here
        readers = defaultdict(list)
        for rank, formula in enumerate(self._formulas):
            # A formula's own variable is listed too, so that a direct write is overwritten.
            for id in (formula.variable.id, *formula.inputs):
                readers[id].append(rank)
        self._readers = dict(readers)  # the ranks to compute when each variable changes

    def _compiled(self, schema: Schema, place: JsonPath) -> Iterator[tuple[str, Formula]]:
        """Each formula that compiles, with its variable's id. The others go to `_faults`."""
        for index, variable in enumerate(schema.variables):
            if not variable.formula.strip():
                continue
            try:
                tree, inputs = compile_formula(variable.formula, schema.names)
            except YuminaError as error:
                self._faults[variable.id] = error.diagnostics
                continue
            yield variable.id, Formula(variable, tree, inputs, pointer((*place, index, "formula")))

    def _in_order(self, formulas: Mapping[str, Formula]) -> Iterator[Formula]:
        """The formulas in the order in which to compute them. Any in a cycle go to `_faults`."""
        reads = {id: formula.inputs for id, formula in formulas.items()}
        for group in map(set, _in_dependency_order(reads)):
            for id in group:
                circular = next((each for each in reads[id] if each in group), None)
                if circular is None:
                    yield formulas[id]
                    continue
                message = phrase(
                    "this formula needs its own result, through `{name}`", name=excerpt(circular)
                )
                self._faults[id] = [Diagnostic(codes.FORMULA_CYCLE, message, reads[id][circular])]

    def faults_at_start(self, schema: Schema) -> Mapping[str, Sequence[Diagnostic]]:
        """The faults of each variable's formula: in its text, or in computing its first value."""
        defaults = FrozenDict({id: each.default for id, each in schema.readable.by_id.items()})
        writer = Writer(State(defaults, schema=schema), "rule")
        scope = Scope(State(writer.variables), lambda fault: None)
        faults = dict(self._faults)
        for formula in self._formulas:
            fault = formula.compute(writer, scope)
            if formula.gives_text(scope):
                message = phrase("a formula gives a number, and this one gives text")
                fault = Diagnostic(codes.INVALID_FORMULA, message)
            if fault is not None:
                faults[formula.variable.id] = [attrs.evolve(fault, span=Span(0, 0))]
        return faults

    def recompute(self, writer: Writer, is_computed: bool) -> list[Diagnostic]:
        """Compute the formulas that the writer's edits affect, and return their diagnostics.

        `is_computed` says that the state was up to date before the edits. If it was not, all the
        other formulas are computed too, but their faults are not new and so are not returned.
        """
        affected = {
            rank for _, path, _, _, _ in writer.edits for rank in self._readers.get(path[0], ())
        }
        waiting = sorted(affected) if is_computed else list(range(len(self._formulas)))  # a heap
        if not waiting:
            return []
        scope = Scope(State(writer.variables), lambda fault: None)
        faults = []
        while waiting:
            rank = heappop(waiting)
            formula = self._formulas[rank]
            edits_before = len(writer.edits)
            fault = formula.compute(writer, scope)
            if fault is not None and rank in affected:
                faults.append(fault)
            if len(writer.edits) > edits_before:  # the value changed, which affects its readers
                for reader in set(self._readers[formula.variable.id]) - affected:
                    affected.add(reader)
                    if is_computed:
                        heappush(waiting, reader)
        return faults


def _in_dependency_order(inputs: Mapping[str, Collection[str]]) -> Iterator[list[str]]:
    """Group the ids that read each other, and yield each group after all that it reads.

    `inputs` has the ids that each id reads. This is Tarjan's algorithm for strongly connected
    components, with no recursion, since a chain of formulas may be long.
    """
    stack: list[str] = []  # the ids that have been visited, and are in no group yet
    lowest: dict[str, int] = {}  # the lowest position in `stack` that each visited id reaches
    for first in inputs:
        if first in lowest:
            continue
        path = [(first, 0, iter(inputs[first]))]  # each id, its position, and its inputs to go
        lowest[first] = 0
        stack.append(first)
        while path:
            id, position, rest = path[-1]
            unvisited = next((each for each in rest if each in inputs and each not in lowest), None)
            if unvisited:
                path.append((unvisited, len(stack), iter(inputs[unvisited])))
                lowest[unvisited] = len(stack)
                stack.append(unvisited)
                continue
            path.pop()
            lowest[id] = min([position, *(lowest[each] for each in inputs[id] if each in inputs)])
            if lowest[id] == position:
                group = stack[position:]
                del stack[position:]
                lowest |= dict.fromkeys(group, len(inputs))  # too high to lower any later id
                yield group
