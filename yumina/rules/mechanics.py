"""All that a world does by itself, compiled from its file."""

from functools import cached_property
from typing import Any

import attrs

from yumina.files.documents import Origin
from yumina.files.fields import Fields
from yumina.rules.book import RuleBook
from yumina.rules.nodes import Steer
from yumina.rules.reading.declared import Declared, EditorFields
from yumina.rules.reading.rules import read_rules
from yumina.rules.reading.variables import read_formulas, read_gates
from yumina.state.schema import Schema
from yumina.syntax.diagnostics import in_source_order
from yumina.world.targets import TARGETS


class Mechanics:
    """No fault stops a world from playing, so each is a warning."""

    def __init__(self, file: Fields, schema: Schema, origin: Origin) -> None:
        root = EditorFields(file.document, file.data, (), [])
        declared = Declared(root, schema)
        self.gates = read_gates(root, declared)
        self.formulas = read_formulas(root, declared)
        self.rules = list(read_rules(root, declared))
        self.templates, self.ids = declared.templates, declared.ids
        place: Any = {"file": origin.file} if origin.source else {"span": None, "fix": None}
        found = in_source_order(dict.fromkeys(root.found))
        self.faults = [attrs.evolve(each, severity="warning", **place) for each in found]

    @cached_property
    def book(self) -> RuleBook:
        """Only play needs the index; the checker reads the rules again at each keystroke."""
        return RuleBook(self.rules)

    @property
    def switched_entries(self) -> set[str]:
        actions = (action for rule in self.rules for action in rule.actions)
        return {
            a.id for a in actions if isinstance(a, Steer) and TARGETS[a.target].names == "entry"
        }
