"""The grammar files define the syntax: stock Lark reads them as we do, and an edit takes effect."""

import re
import shutil
import subprocess
import sys
from functools import cache

import pytest
from lark import Lark

from tests.conftest import ROOT
from yumina.fuzzing.cases import CASES
from yumina.reply.standard import STANDARD_TABLE
from yumina.syntax.grammar import Grammar
from yumina.syntax.store import GRAMMARS
from yumina.syntax.terminals import Spelling, Terminals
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


def test_the_grammar_file_lists_the_standard_operations():
    words = Grammar.named("directives", ("directive",)).terminal("OPERATION")
    assert all(words.fullmatch(operation.word) for operation in STANDARD_TABLE.operations)


@pytest.mark.parametrize(
    ("name", "rule", "text"),
    [
        ("directives", "directive", "[s: merge {a: [1, 'x',], // c\n b: None}]"),
        ("directives", "directive", "[s: set north gate, 2, b: -1]"),
        ("expressions", "expression", 'not a-b.c[1] + 2 * -f(x, "y") in [1] ? a : b or c'),
        ("match", "condition", '(rain | "R&D") & !word(cat) | wow!'),
    ],
)
def test_our_tokens_give_the_tree_that_lark_s_own_lexer_does(name, rule, text):
    def shape(tree):
        return (
            [tree.data, *map(shape, tree.children)]
            if hasattr(tree, "data")
            else (tree.type, getattr(tree, "text", tree).strip())
        )

    grammar = Grammar.named(name, (rule,))
    assert shape(grammar.parse(rule, text)) == shape(
        Lark.open(
            GRAMMARS / f"{name}.lark", parser="lalr", start=rule, maybe_placeholders=False
        ).parse(text)
    )


_WITH_AMPERSAND = """
import sys
import yumina
from yumina import testing
from yumina.editor.reply_completion import complete_in_bracket
from yumina.reply import scanner

world = yumina.World.load(sys.argv[1])
source = "A [location: the pier & gold: +2 & luck: 3] [log: salt & pepper]."
print(*[effect.value for effect in testing.check_reply(source, world).effects], sep="|")
offered = complete_in_bracket("[location: the pier & ", [], world.schema, world.language)
print("gold" in [each.text for each in offered])
scanner.read_bracket = None  # so only the fast route can read it
print(len(yumina.parse_reply(source, world).effects))
"""


def test_a_separator_is_added_by_editing_the_grammar_alone(tmp_path):
    """`check_reply` compares the fast route, LALR, the tree and a stream."""
    for folder in ("yumina", "grammars"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    grammar = tmp_path / "grammars" / "directives.lark"
    text = grammar.read_text(encoding="utf-8")
    grammar.write_text(text.replace("NEXT.7: /[,，]/", "NEXT.7: /[,，&]/"), encoding="utf-8")
    command = [sys.executable, "-c", _WITH_AMPERSAND, CASES / "world.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["the pier|2|3|salt & pepper", "True", "4"], done.stderr
