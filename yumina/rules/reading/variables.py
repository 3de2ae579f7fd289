"""Reading worldbooks, and the activation and formulas of variables."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from yumina.files.documents import pointer
from yumina.files.fields import Fields
from yumina.formulas.computing import Formula, Formulas, in_dependency_order
from yumina.formulas.parser import compile_formula
from yumina.rules.activation import CLOSED, Activation, Gates, Mode
from yumina.rules.conditions import Tests
from yumina.rules.reading.declared import Declared, refuse_slips, unless_faulty
from yumina.rules.reading.rules import read_worldbook_id
from yumina.rules.reading.tests import KEYWORD_KEYS, read_conditions, read_keywords
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import Node
from yumina.syntax.spans import Span
from yumina.template.evaluator import Fault, Scope, evaluate
from yumina.template.operators import is_text

_OF_VARIABLES: tuple[Mode, ...] = ("always", "manual", "conditions", "greeting")
_OF_WORLDBOOKS: tuple[Mode, ...] = (*_OF_VARIABLES, "keywords")


def _variables(root: Fields, declared: Declared) -> Iterator[tuple[str, Fields]]:
    for fields in root.objects("variables"):
        if isinstance(id := fields.get("id"), str) and id in declared.names.by_id:
            yield id, fields


def read_gates(root: Fields, declared: Declared) -> Gates:
    worldbooks: dict[str, Activation] = {}
    names: list[str] = []  # of those that can close; given in place of an id, one must not open
    for fields in root.objects("worldbooks"):
        is_on = unless_faulty(fields, partial(_is_enabled, fields))
        activation = _read_activation(fields, _OF_WORLDBOOKS, declared)
        id = fields.text("id") if fields.require("id") else ""
        if id in worldbooks:
            fields.fault("id", phrase("the id `{id}` is used twice", id=excerpt(id)))
        if id:
            worldbooks[id] = activation if is_on and id not in worldbooks else CLOSED
            if (name := fields.get("name")) and worldbooks[id].mode != "always":
                names.append(str(name))
    for entry in root.objects("entries"):
        read_worldbook_id(entry, declared)
    for binding in root.objects("loreUiBindings"):
        declared.check("entry", binding, "entryId")
    variables = {
        id: (read_worldbook_id(fields, declared), _read_activation(fields, _OF_VARIABLES, declared))
        for id, fields in _variables(root, declared)
        if fields.get("worldbookId") or fields.get("activation")
    }
    worldbooks |= {name: CLOSED for name in names if name not in worldbooks}
    return Gates(worldbooks, variables)


def _is_enabled(worldbook: Fields) -> bool:
    refuse_slips(worldbook, "enabled activation")
    return worldbook.boolean("enabled", True)


def _read_mode(fields: Fields, modes: tuple[Mode, ...]) -> Mode:
    refuse_slips(
        fields, f"conditions conditionLogic greetingIds leaveKeywords exclusive {KEYWORD_KEYS}"
    )
    return fields.choice("mode", modes, "never") if fields.require("mode") else "never"


def _read_activation(owner: Fields, modes: tuple[Mode, ...], declared: Declared) -> Activation:
    """One that cannot be read stays shut, since what it guards may be a secret."""
    fields = unless_faulty(owner, partial(owner.child, "activation"))
    if fields is None or not fields.data:
        return CLOSED if fields is None else Activation()
    mode = unless_faulty(fields, partial(_read_mode, fields, modes))
    if mode == "conditions":
        return Activation(mode, read_conditions(fields, declared))
    if mode == "greeting":
        ids = fields.array("greetingIds")
        for index in ids.indexes():
            declared.check("entry", ids, index)
        return Activation(mode, greetings=fields.strings("greetingIds"))
    if mode == "keywords":
        words = read_keywords(fields), read_keywords(fields, "leaveKeywords")
        is_exclusive = fields.boolean("exclusive", False) or owner.boolean("exclusive", False)
        return Activation(mode, Tests(), (), *words, is_exclusive)
    return Activation(mode or "never")


def read_formulas(root: Fields, declared: Declared) -> Formulas:
    """A formula with a fault, or in a cycle, is left out, so its variable keeps its value."""
    formulas: dict[str, tuple[Formula, Fields]] = {}
    for id, fields in _variables(root, declared):
        variable = declared.names.by_id[id]
        if variable.formula.strip() and fields.get("formula") == variable.formula:
            try:
                tree, inputs = compile_formula(variable.formula, declared.names)
                place = pointer((*fields.path, "formula"))
                formulas[id] = Formula(variable, tree, inputs, place), fields
                fields.faults_inside("formula", _warn_of_text(tree, declared))
            except YuminaError as error:
                fields.faults_inside("formula", error.diagnostics)
    in_order, reads = [], {id: formula.inputs for id, (formula, _) in formulas.items()}
    for group in map(set, in_dependency_order(reads)):
        for id in group:
            formula, fields = formulas[id]
            if (circular := next(filter(group.__contains__, formula.inputs), None)) is None:
                in_order.append(formula)
                continue
            name, span = excerpt(circular), formula.inputs[circular]
            message = phrase("this formula needs its own result, through `{name}`", name=name)
            fields.faults_inside("formula", [Diagnostic(codes.FORMULA_CYCLE, message, span)])
    return Formulas(in_order)


def _warn_of_text(tree: Node, declared: Declared) -> Iterator[Diagnostic]:
    with suppress(Fault):
        value = evaluate(tree, Scope(State(declared.defaults), lambda fault: None))
        if value and is_text(value):
            message = phrase("a formula gives a number, and this one gives text")
            yield Diagnostic(codes.INVALID_FORMULA, message, Span(0, 0))
