"""Rendering a block that a `Language` adds."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs

from yumina.snippets.literals import Absent, Literal
from yumina.snippets.snippet import call_with
from yumina.state.values import FrozenDict, FrozenList, admit
from yumina.syntax import limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.template.evaluator import Fault, Undecided, as_fault, decide
from yumina.template.nodes import Body
from yumina.template.operators import check_length
from yumina.template.render_nodes import Repetition


def repeat(node: Repetition, run: Any, out: list[str], write: Callable[[Body], None]) -> None:
    """A block that fails renders nothing, not even its `else`."""
    first, *otherwise = node.branches
    outer, start, count = run.state, len(out), 0
    variables = FrozenDict(outer.variables)
    inner = attrs.evolve(outer, variables=variables)
    try:
        for names in _bindings(node, run):
            dict.update(variables, names)
            run.state, before, written, count = inner, run.length, len(out), count + 1
            write(first.body)
            run.length = before + sum(map(len, out[written:]))  # even short texts add up here
            check_length(run.length)
            _count(run, node)
    except (Fault, Undecided) as fault:
        if isinstance(fault, Fault):
            run.report(fault.diagnostic)
        del out[start:]
        return
    finally:
        run.state = outer
    for branch in otherwise if count == 0 else ():
        write(branch.body)


def _bindings(node: Repetition, run: Any) -> Iterator[Mapping[str, Any]]:
    head = node.branches[0].test
    assert head is not None
    values = [
        a.value if isinstance(a, Literal | Absent) else decide(a, run) for a in head.children()
    ]
    try:
        for given in call_with(node.block.call, values):
            if unknown := given.keys() - node.names:
                raise KeyError(f"the block has no local name {min(unknown)!r}")
            values_now = (given.get(name) for name in node.names)
            frozen = (v if type(v) in (FrozenDict, FrozenList) else admit(v) for v in values_now)
            yield dict(zip(node.names, frozen, strict=True))
    except Exception as error:
        raise as_fault(node.block.name, error, head) from None


def _count(run: Any, node: Repetition) -> None:
    run.repeats += 1
    if run.repeats > limits.REPEATS:
        message = phrase("blocks repeat more than {limit} times", limit=f"{limits.REPEATS:,}")
        raise YuminaError([Diagnostic("limit-exceeded", message, node.span)])
