"""Symbols and completion in templates, with no language server in between."""

import pytest

import yumina
from yumina.editor.completion import Completer
from yumina.editor.regions import Region
from yumina.editor.symbols import Symbols

# Thai vowel and tone marks are letters to the grammar, but not to Python's `\w`.
WORLD = yumina.World(
    variables=[
        yumina.Variable("ผู้เล่น", type="json", default={"ชื่อ": "Kai"}),
        yumina.Variable("slot-1", type="json", default={"item": "rope"}),
        yumina.Variable("gold", type="number"),
    ]
)


def complete(text):
    """The text that would be replaced, and what is offered for it."""
    region = Region(text, "template")
    span, found = Completer(WORLD.schema, WORLD.language).complete(region, len(text))
    return text[span.start : span.end], {each.text for each in found}


def symbols(text):
    found = Symbols(WORLD.schema, WORLD.language).of(Region(text, "template"))
    return " ".join(f"{each.kind}:{text[each.span.start : each.span.end]}" for each in found)


@pytest.mark.parametrize(
    ("text", "replaced", "offered"),
    [
        ("{{ผู้เล่", "ผู้เล่", "ผู้เล่น"),
        ("{{if 1 < ผู้เ", "ผู้เ", "ผู้เล่น"),
        ("{{if ผู้เล่น.ชื่", "ชื่", "ชื่อ"),
        ("{{slot-1.", "", "item"),
        ("{{if 5-go", "go", "gold"),
        ("<</i", "/i", "/if"),
    ],
)
def test_completion_replaces_the_name_that_the_grammar_sees(text, replaced, offered):
    typed, found = complete(text)
    assert typed == replaced
    assert offered in found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ผู้เล่น.ชื่อ}}", "variable:ผู้เล่น property:ชื่อ"),
        ("{{slot-1.item}}", "variable:slot-1 property:item"),
        ("{{expr len（ผู้เล่น）}}", "keyword:expr function:len variable:ผู้เล่น"),
        (
            "{{expr order or a.in}}",
            "keyword:expr variable:order operator:or variable:a property:in",
        ),
        ("{{expr inside in index}}", "keyword:expr variable:inside operator:in variable:index"),
        ("{{case >= 80}}", "keyword:case operator:>= number:80"),
        ('{{case "a", true}}', 'keyword:case string:"a" keyword:true'),
        ("{{if @ * gold gold}}", "keyword:if operator:* variable:gold variable:gold"),
        ("{{if {{roll::d6}} > 1}}", "keyword:if macro:roll operator:> number:1"),
    ],
)
def test_symbols_are_the_tokens_that_the_parser_takes(text, expected):
    assert symbols(text) == expected
