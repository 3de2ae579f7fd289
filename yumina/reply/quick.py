"""The fast route: directives of one clause, read with a regex derived from the grammar.

It may decline anything, and then the LALR parser takes over in brackets.py.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from yumina.reply.builders import KEEP_SPELLING, OPERATORS, SCALARS
from yumina.reply.operations import PLAIN_UPDATES, SET, UpdateMould, make_update
from yumina.reply.scan import Scan
from yumina.reply.shapes import may_be_shape
from yumina.reply.strict_json import read_value
from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.reply.verdicts import form_of, is_directive, is_slice
from yumina.reply.vocabulary import Target
from yumina.state.effects import Push, Update
from yumina.state.paths import Path
from yumina.state.values import MISSING, Value
from yumina.syntax.unroll import Route, Shortcut

_CONTAINERS = {"OPEN_OBJECT": "OBJECT", "OPEN_ARRAY": "ARRAY"}

Plan = tuple[int, int, Callable[[str], Value] | None, bool, dict[str | None, type[Update]], str]
"""For one way through the pattern: the groups of the operator and operand, the operand's reader
if it is a plain one, whether its spelling is kept, each operator's class, and its kind."""


@lru_cache(maxsize=64)
def _compile(table: ReplyTable) -> tuple[Callable[..., Any], dict[Any, Plan]]:
    grammar = table.syntax.grammar
    shortcut = Shortcut(
        grammar,
        "literal_action",
        "text_action",
        stop_at=_CONTAINERS,
        before=f"({grammar.patterns['LIKELY_OPENING']})",
        after="(?<![,，])",
    )
    # A route with no operator reads one from a group that it does not go through, and gets `None`.
    unused = next(route[0][1] for route in shortcut.routes.values() if route[0][0] in OPERATORS)
    plans = {last: _plan(table, route, unused) for last, route in shortcut.routes.items()}
    return shortcut.pattern.match, plans


def _plan(table: ReplyTable, route: Route, unused_group: int) -> Plan:
    (first, first_group), (last, operand_group) = route[0], route[-1]
    kind, read = SCALARS.get(last) or (_CONTAINERS.get(last, "NOTHING"), None)
    operations = table.by_operator.items() if first in OPERATORS else [(None, SET)]
    classes: dict[str | None, type[Update]] = {
        operator: operation.effect
        for operator, operation in operations
        # `push 1,000` is two items.
        if kind in operation.kinds and not (operation.effect is Push and last == "NUMBER")
    }
    operator_group = first_group if first in OPERATORS else unused_group
    plain_read = None if kind == "TEXT" else read
    return operator_group, operand_group, plain_read, kind in KEEP_SPELLING, classes, kind


def take_directives(scan: Scan, start: int, stop: int) -> int:
    """Take directives from the `[` at `start` on, for as long as they begin before `stop`.

    Returns the next `[` that is left, or -1.
    """
    source, effects, cuts = scan.source, scan.effects, scan.cuts
    vocabulary = scan.vocabulary
    match, plans = _compile(vocabulary.table)
    declared_paths = vocabulary.declared_paths
    while start < stop:
        found = match(source, start)
        path = None if found is None else declared_paths.get(found[1])
        if path is None:
            path, end = _look_closer(scan, start, found, plans)
            if path is None:
                if not end:
                    break
                start = source.find("[", end)
                if start < 0:
                    break
                continue
        operator_group, operand_group, read, is_spelt, classes, kind = plans[found.lastindex]
        operator = found[operator_group]
        operand = found[operand_group]
        effect_class = classes.get(operator) or classes.get(operator and operator.lower())
        if effect_class is None:
            break
        end = found.end()
        if read is not None:
            value = read(operand)
        elif kind == "NOTHING":
            value = MISSING
        elif kind == "TEXT":
            if scan.growing and operand[0] == "'":
                break  # it may yet turn out to be a string that holds the bracket
            if vocabulary.table.syntax.terminals.BURIED_HEAD.search(operand):
                break  # it deserves a warning
            value = operand = operand.strip()
        else:
            strict = read_value(source, end - len(operand))
            if strict is None or source[strict[1] : strict[1] + 1] != "]":
                break
            value, end = strict[0], strict[1] + 1
        if effect_class in PLAIN_UPDATES:  # `make_update`, less a call that costs 5% of a parse
            effect = UpdateMould()
            effect.path = path
            effect.value = value
            effect.written = operand if is_spelt else None
            effect.start = start
            effect.end = end
            effect.__class__ = effect_class
        else:
            try:
                effect = make_update(
                    effect_class, path, value, operand if is_spelt else None, start, end
                )
            except Exception:
                break  # an extension's fault, which the other route reports
        effects.append(effect)
        cuts.append((start, end, "directive"))
        start = source.find("[", end)
        if start < 0:
            break
    return start


def _look_closer(
    scan: Scan, start: int, found: Any, plans: dict[Any, Plan]
) -> tuple[Path | None, int]:
    """The path of a directive whose opening is new or undeclared. Else where to go on, or 0."""
    vocabulary = scan.vocabulary
    target = None if found is None else vocabulary.target_of_opening(found[1])
    if target is not None:
        if target.tag is not None:
            return None, _take_tag(scan, target.tag, found)
        if target.declared:
            return (target.path if target.ordinary else None), 0
    if vocabulary.names is not None:
        return None, start + 1 if _is_plain_story(scan, start, target) else 0
    if target is None or not target.ordinary or is_slice(scan.source, *found.span(1)):
        return None, 0
    operator_group, *_, kind = plans[found.lastindex]
    form = form_of(found[operator_group] is not None, kind)
    return (target.path if is_directive(scan, target, form) else None), 0


def _is_plain_story(scan: Scan, start: int, target: Target | None) -> bool:
    """Under a world, a bracket with no operator and no name that matters needs no more thought."""
    syntax = scan.vocabulary.table.syntax
    bracket = syntax.terminals.INERT_BRACKET.match(scan.source, start)
    if bracket is None or syntax.any_operator.search(scan.source, start, bracket.end()):
        return False
    is_unremarkable = target.misspelt is None if target else bracket[1] is None
    return is_unremarkable and not may_be_shape(scan, start)


def _take_tag(scan: Scan, tag: Tag, found: re.Match[str]) -> int:
    """Where the tag ends, or 0 if it is declined."""
    match, readers = tag.syntax.shortcut
    start, position = found.span(1)
    body = match(scan.source, position)
    route = body and readers.get(body.lastindex)
    if body is None or route is None or scan.growing:
        return 0
    end: int = body.end()
    values = []
    for read, group in route:
        values.append(read(body[group]) if read else body[group])
    try:
        scan.effects.append(tag.make(values, start, end))
    except Exception:
        return 0  # an extension's fault, which the other route reports
    scan.cuts.append((start, end, "directive"))
    return end
