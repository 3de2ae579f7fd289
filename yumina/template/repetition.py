"""Rendering a block that a `Language` adds."""

from collections.abc import Callable
from typing import Any

import attrs

from yumina.snippets.literals import Absent, Literal
from yumina.snippets.snippet import call_with
from yumina.state.values import MISSING, FrozenDict, FrozenList, admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.template.codegen.writer import Writer
from yumina.template.evaluator import Fault, Undecided, as_fault, decide
from yumina.template.nodes import Body
from yumina.template.operators import check_length
from yumina.template.render_nodes import Repetition

_SAFE = frozenset({str, bool, FrozenDict, FrozenList})


def repeat(node: Repetition, run: Any, out: list[str], writer_of: Callable[[Body], Writer]) -> None:
    """A block that fails renders nothing, not even its `else`."""
    head: Any = node.branches[0].test
    variables, start, repeats = _own_variables(run), len(out), run.repeats
    hidden = [(name, variables.get(name, MISSING)) for name in node.names]
    try:
        values = [
            a.value if type(a) in (Literal, Absent) else decide(a, run) for a in head.arguments
        ]
        _render_each(node, call_with(node.block.call, values), run, out, writer_of)
    except Undecided:
        return
    except Exception as error:
        fault = as_fault(node.block.name, error, head)
        if not isinstance(fault, Fault):
            raise
        run.report(fault.diagnostic)
        del out[start:]
        return
    finally:
        for name, value in hidden:
            if value is MISSING:
                dict.pop(variables, name, None)
            else:
                dict.__setitem__(variables, name, value)
    for branch in node.branches[1:] if run.repeats == repeats else ():
        writer_of(branch.body)(run, out)


def _own_variables(run: Any) -> FrozenDict:
    """Local names go into a copy of the variables, which a render makes at its first block."""
    if run.state is run.context.state:
        run.state = attrs.evolve(run.state, variables=FrozenDict(run.state.variables))
    variables: FrozenDict = run.state.variables
    return variables


def _render_each(
    node: Repetition, bindings: Any, run: Any, out: list[str], writer_of: Callable[[Body], Writer]
) -> None:
    variables, body = run.state.variables, node.branches[0].body
    for given in bindings:
        if not node.names.issuperset(given):
            raise KeyError(f"the block has no local name {min(given.keys() - node.names)!r}")
        for name in node.names:
            value = given.get(name)
            dict.__setitem__(variables, name, value if type(value) in _SAFE else admit(value))
        length, written = run.length, len(out)
        writer_of(body)(run, out)
        for text in out[written:]:  # even short texts add up here
            length += len(text)
        run.length, run.repeats = length, run.repeats + 1
        check_length(length)
        if run.repeats > limits.REPEATS:
            message = phrase("blocks repeat more than {limit} times", limit=f"{limits.REPEATS:,}")
            raise YuminaError([Diagnostic("limit-exceeded", message, node.span)])
