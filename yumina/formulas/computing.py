"""Computing variables from others, each after those that it reads."""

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
from yumina.template.evaluator import Fault, Scope, evaluate
from yumina.template.operators import is_text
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

    def gives_text(self, scope: Scope) -> bool:
        with suppress(Fault):
            value = evaluate(self.tree, scope)
            return bool(value) and is_text(value)
        return False


class Formulas:
    """The formulas of a schema, whose variables are listed at `place` in the world file.

    A formula with a fault, or in a cycle, is left out, so its variable keeps its value.
    """

    def __init__(self, schema: Schema, place: JsonPath) -> None:
        self._faults: dict[str, Sequence[Diagnostic]] = {}
        self._formulas = list(self._in_order(dict(self._compiled(schema, place))))
        readers = defaultdict(list)
        for rank, formula in enumerate(self._formulas):
            for id in (formula.variable.id, *formula.inputs):  # a direct write is computed over
                readers[id].append(rank)
        self._readers = dict(readers)

    def _compiled(self, schema: Schema, place: JsonPath) -> Iterator[tuple[str, Formula]]:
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
        reads = {id: formula.inputs for id, formula in formulas.items()}
        for group in map(set, in_dependency_order(reads)):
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
        scope, faults = Scope(State(writer.variables), lambda fault: None), dict(self._faults)
        for formula in self._formulas:
            fault = formula.compute(writer, scope)
            if formula.gives_text(scope):
                message = phrase("a formula gives a number, and this one gives text")
                fault = Diagnostic(codes.INVALID_FORMULA, message)
            if fault is not None:
                faults[formula.variable.id] = [attrs.evolve(fault, span=Span(0, 0))]
        return faults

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
