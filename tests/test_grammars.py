"""Stock Lark loads every grammar, and parses the examples in its opening comment."""

import re
from functools import cache

import pytest
from lark import Lark

from yumina.syntax.grammar import Spelling, Terminals
from yumina.syntax.store import GRAMMARS
from yumina.template.expression_nodes import MEANINGS

NAMES = sorted(path.stem for path in GRAMMARS.glob("*.lark"))
PATTERN_FILES = sorted(path.stem for path in (GRAMMARS / "patterns").glob("*.lark"))
FOR_TAGS = ("audio", "snippets")
"""A tag's grammar says nothing of white space: a `Tag` adds the `%ignore`."""


def examples(grammar):
    """The rule or terminal, and the text, of each indented line of the opening comment."""
    header = (GRAMMARS / f"{grammar}.lark").read_text(encoding="utf-8").partition("\n\n")[0]
    lines = [line for line in header.splitlines() if line.startswith("//   ")]
    found = [re.fullmatch(r"//   (\w+): `(.+)`", line) for line in lines]
    assert all(found), f"an example in {grammar}.lark is not written as rule: `text`"
    return [each.groups() for each in found]


@cache
def parser(grammar, start):
    options = {"parser": "lalr", "keep_all_tokens": True, "import_paths": [GRAMMARS]}
    if start.isupper():  # Lark starts only at a rule, and common.lark has none
        return Lark(f"%import .{grammar} ({start})\nstart: {start}", **options)
    stock = Lark.open(GRAMMARS / f"{grammar}.lark", start=start, **options)
    if grammar in FOR_TAGS:
        spaces = "%import .common.WS -> SPACE\n%ignore SPACE"
        return Lark(f"{stock.source_grammar}\n{spaces}", start=start, **options)
    return stock


@pytest.mark.parametrize("grammar", NAMES)
def test_a_grammar_has_examples(grammar):
    assert examples(grammar)


@pytest.mark.parametrize(
    ("grammar", "start", "text"), [(name, *each) for name in NAMES for each in examples(name)]
)
def test_stock_lark_parses_an_example(grammar, start, text):
    tokens = parser(grammar, start).parse(text).scan_values(bool)
    assert "".join(tokens).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("name", PATTERN_FILES)
def test_every_search_pattern_compiles(name):
    terminals = Terminals(f"patterns/{name}").defined
    assert terminals
    for terminal in terminals.values():
        re.compile(terminal.pattern)


@pytest.mark.parametrize(
    ("grammar", "names"),
    [
        ("expressions", [*MEANINGS, "NOT", "OPEN_GROUP", "CLOSE_INDEX", "_QUESTION", "_DOT"]),
        ("match", ["OR", "AND", "NOT", "WORD", "OPEN_GROUP", "CLOSE_GROUP"]),
        ("directives", ["_LEFT", "_RIGHT", "NEXT", "COLON"]),
    ],
)
def test_what_is_printed_for_a_terminal_is_one_of_its_texts(grammar, names):
    spelt, terminals = Spelling(grammar), Terminals(grammar)
    assert [n for n in names if not getattr(terminals, n).fullmatch(getattr(spelt, n))] == []
