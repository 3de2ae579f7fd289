"""Rendering a block that a `Language` adds."""

from collections.abc import Callable, Mapping, Set
from typing import Any

import attrs

from yumina.files.values import MISSING, FrozenDict, FrozenList, Missing, Value
from yumina.snippets.literals import Absent, Literal
from yumina.snippets.snippet import call_with
from yumina.state.values import admit
from yumina.syntax import codes, limits
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import phrase
from yumina.template.codegen.writer import Writer
from yumina.template.evaluator import Fault, Undecided, as_fault, decide
from yumina.template.nodes import Body
from yumina.template.operators import check_length
from yumina.template.render_nodes import Repetition

_SAFE = frozenset({str, bool, FrozenDict, FrozenList})
_CONSTANT = frozenset({Literal, Absent})
_set = dict.__setitem__


def repeat(writer_of: Callable[[Body], Writer], node: Repetition, run: Any, out: list[str]) -> None:
    """A block that fails renders nothing, not even its `else`."""
    first, names = node.branches[0], node.names
    head: Any = first.test
    start, repeats = len(out), run.repeats
    hidden = _hide(names, run) if names else None
    try:
        values = []
        for each in head.arguments:
            values.append(each.value if type(each) in _CONSTANT else decide(each, run))
        for given in call_with(node.block.call, values):
            if names or given:
                _bind(names, given, run.state.variables)
            if run.repeats == repeats:  # the size limit has room for each short text once
                writer_of(first.body)(run, out)
            else:
                _write_again(writer_of(first.body), node, run, out)
            run.repeats += 1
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
        if hidden:
            _restore(hidden, run.state.variables)
    if run.repeats == repeats and len(node.branches) > 1:
        writer_of(node.branches[1].body)(run, out)


def _hide(names: Set[str], run: Any) -> list[tuple[str, Value | Missing]]:
    """The variables that local names will cover, in a copy that a render makes once."""
    state = run.state
    if state is run.context.state:
        state = run.state = attrs.evolve(state, variables=FrozenDict(state.variables))
    return [(name, state.variables.get(name, MISSING)) for name in names]


def _bind(names: Set[str], given: Mapping[str, Any], variables: FrozenDict) -> None:
    if not names >= given.keys():
        raise KeyError(f"the block has no local name {min(given.keys() - names)!r}")
    for name in names:
        value = given.get(name)
        _set(variables, name, value if type(value) in _SAFE else admit(value))


def _restore(hidden: list[tuple[str, Value | Missing]], variables: FrozenDict) -> None:
    for name, value in hidden:
        if value is MISSING:
            dict.pop(variables, name, None)
        else:
            _set(variables, name, value)


def _write_again(write: Writer, node: Repetition, run: Any, out: list[str]) -> None:
    if run.repeats >= limits.REPEATS:
        message = phrase("blocks repeat more than {limit} times", limit=f"{limits.REPEATS:,}")
        raise YuminaError([Diagnostic(codes.LIMIT_EXCEEDED, message, node.span)])
    length, written = run.length, len(out)
    write(run, out)
    run.length = length + len("".join(out[written:]))
    check_length(run.length)
