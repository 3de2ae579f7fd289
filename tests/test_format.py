"""Formatting tidies a file, and never changes what it renders."""

import json
import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yumina_tavern import language as tavern

import yumina
from fuzz.samples import CONDITIONS, TEMPLATES
from tests.conftest import LIGHTHOUSE, SEEDED, WORLD, cli, library_text
from tests.full_world import FULL_WORLD, LIBRARY, play
from yumina import testing
from yumina.editor.formatting import format_source
from yumina.editor.source import source_of
from yumina.language.language import STANDARD


def tidy(text, kind="template", language=STANDARD):
    result = format_source(source_of(text, kind, WORLD.schema, language))
    assert format_source(source_of(result, kind, WORLD.schema, language)) == result
    return result


def tidy_entry(**entry):
    return json.loads(tidy(library_text(entry), "library"))["promptInjectionEntries"][0]


def tidy_formula(formula):
    world = {"variables": [{"id": "a", "type": "number", "formula": formula}]}
    return json.loads(tidy(json.dumps(world), "world"))["variables"][0]["formula"]


def rendered(text, dialect="entry", language=None):
    context = WORLD.context(rng=random.Random(1), now=datetime(2030, 1, 1))
    try:
        template = yumina.compile_template(text, dialect, language=language)
    except yumina.YuminaError as error:
        return [each.code for each in error.diagnostics]
    return template.render(context, lambda _: None)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("{{ char }}  {{ gold }}\r\n", "{{char}}  {{gold}}\r\n"),
        (
            "{{ if gold>=1&&!hasKey }}a{{elif（gold）}}b{{ endif }}",
            "{{if gold >= 1 && !hasKey}}a{{else if (gold)}}b{{/if}}",
        ),
        ("<<expr max (1 ，- 2.50)*log [0] . a>>", "<<expr max(1, -2.50) * log[0].a>>"),
        (
            "{{when  gold}}{{case>=8}}{{case 'a' ,“ｂ”}}{{endwhen}}",
            "{{when gold}}{{case >= 8}}{{case 'a', “ｂ”}}{{/when}}",
        ),
        ("{{random:: {{ gold }} ::b}}", "{{random:: {{gold}} ::b}}"),
        ("{{if  not(a)or b not  in[1]}}{{/if}}", "{{if not (a) or b not in [1]}}{{/if}}"),
    ],
)
def test_tags(text, wanted):
    assert tidy(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "{{ nope }} {{ stats.nope }} {{//  a  }} [gold:+1]",
        "{{roll::{{ gold }}}}",
        "{{if gold>1\n  and hasKey}}a{{/if}}",
        "{{if gold>1}}never closed",
    ],
)
def test_what_could_be_sent_as_written_stays(text):
    assert tidy(text) == text


def test_conditions_and_formulas():
    def condition(text, kind="plainText"):
        return tidy_entry(conditionType=kind, condition=text)["condition"]

    assert (
        condition('（ａ｜dark  wood ）&! word (c)|"R&D"') == '(ａ | dark  wood) & !word(c) | "R&D"'
    )
    assert (condition("a|b", "regex"), condition("a|(b")) == ("a|b", "a|(b")
    assert tidy_formula("if（a>1，-2^b.c,{x-y}×「ａ」）") == "if(a > 1, -2 ^ b.c, {x-y} × 「ａ」)"
    assert tidy_formula("1+@") == "1+@"


@pytest.mark.parametrize("line_break", ["\r\n", "\r"])
def test_json_keeps_its_spelling_its_bom_and_its_line_breaks(line_break):
    text = '\ufeff{"variables":[ ],\r\n"x":{"a":1.50,"a":[1e3,"\\u4e2d😀"]},"y":[\r\n{}]}'
    assert tidy(text.replace("\r\n", line_break), "world").split(line_break) == [
        "\ufeff{",
        '  "variables": [],',
        '  "x": { "a": 1.50, "a": [1e3, "\\u4e2d😀"] },',
        '  "y": [',
        "    {}",
        "  ]",
        "}",
        "",
    ]


def test_a_formatted_world_plays_the_same():
    world = json.dumps(FULL_WORLD)
    assert play(tidy(world, "world"), tidy(LIBRARY, "library"), "coin") == play(
        world, LIBRARY, "coin"
    )


def assert_renders_the_same(text):
    assert rendered(tidy(text)) == rendered(text)
    injected = tidy_entry(template=text)["template"]
    assert rendered(injected, "injection") == rendered(text, "injection")


@st.composite
def respaced(draw, texts):
    """Each space is kept, dropped or doubled, and so is each gap inside a tag's brackets."""
    text = draw(texts).replace("{{", "{{ ").replace("}}", " }}")
    gaps = st.sampled_from(["", " ", " ", "  ", "\u3000"])
    return "".join(draw(gaps) if each == " " else each for each in text)


@SEEDED
@given(respaced(testing.templates(WORLD)) | testing.mangled(st.sampled_from(TEMPLATES)))
def test_formatting_never_changes_what_renders(text):
    assert_renders_the_same(text)


def test_formatting_never_changes_what_a_conformance_case_renders():
    for text in TEMPLATES:
        assert_renders_the_same(text)


@SEEDED
@given(respaced(testing.templates(WORLD, tavern)))
def test_formatting_never_changes_what_an_extended_language_renders(text):
    after = tidy(text, language=tavern)
    assert rendered(after, language=tavern) == rendered(text, language=tavern)


@SEEDED
@given(respaced(st.sampled_from(CONDITIONS)))
def test_formatting_never_changes_what_a_condition_means(text):
    after = tidy_entry(conditionType="plainText", condition=text)["condition"]
    assert after == text or yumina.parse_condition(after) == yumina.parse_condition(text)


@SEEDED
@given(testing.json_values(), st.sampled_from([None, 0, 4]), st.booleans())
def test_formatting_never_changes_other_json_data(value, indent, ensure_ascii):
    text = json.dumps({"variables": [], "x": [value] * 4}, indent=indent, ensure_ascii=ensure_ascii)
    assert json.loads(tidy(text, "world")) == json.loads(text)


def test_the_command_rewrites_only_our_files_in_their_own_encodings(tmp_path):
    (tmp_path / "world.json").write_bytes((LIGHTHOUSE / "world.json").read_bytes())
    (tmp_path / "a.ytpl").write_text("中{{ gold }}\r\n", encoding="utf-16", newline="")
    others = {
        "package.json": b'{"a":1}',
        "b.yreply": b"[gold:+1]",
        "c.png": b"\x89PNG",
    }
    for name, data in others.items():
        (tmp_path / name).write_bytes(data)
    assert "a.ytpl would change" in cli("format", "--check", tmp_path, status=1)[1]
    assert "2 of 3 file(s) changed" in cli("format", tmp_path)[1]
    assert (tmp_path / "a.ytpl").read_bytes() == "中{{gold}}\r\n".encode("utf-16")
    assert {name: (tmp_path / name).read_bytes() for name in others} == others
    cli("format", "--check", tmp_path)


def test_the_command_filters_standard_input_and_leaves_broken_json_alone(tmp_path):
    assert cli("format", "--kind", "template", stdin="{{expr 1+1}}") == ("{{expr 1 + 1}}", "")
    (broken := tmp_path / "w.json").write_text('{"variables": [],}')
    assert "w.json:1:17" in cli("format", broken, status=1)[1]
    assert broken.read_text() == '{"variables": [],}'
