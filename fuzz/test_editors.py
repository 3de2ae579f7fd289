"""Checking half-typed files never raises, and places stay right through escapes and units."""

import json

from hypothesis import given
from hypothesis import strategies as st

import yumina
from fuzz.samples import LIBRARIES, REPLIES, TEMPLATES, WORLD
from yumina import testing
from yumina.syntax.spans import LineIndex

BEFORE = st.sampled_from(["", "第一行\n", '"😀"\\', "\u2028\t"])
TAGS = st.sampled_from(
    [
        ("{{", "char}}", ""),
        ("{{", "stats.rank}}", ""),
        ("{{", "expr max(0, health - 1.5) * 2}}", ""),
        ("{{", "if gold >= 10 and not hasKey || 心情 != null}}", "x{{/if}}"),
        ("{{if hasKey}}x{{", "else if inventory[0] in inventory}}", "y{{/if}}"),
        ("{{if hasKey}}x{{", "/if}}", ""),
        ("{{when gold}}{{", "case >= 80}}", "x{{/when}}"),
        ("{{", "roll::2d6+1}}", ""),
    ]
)
TERMS = st.lists(st.sampled_from(["吃醋", "rain", "😀", "dark forest"]), min_size=1, max_size=4)


def escaped(data, text):
    """A JSON string in which each character is spelt in any legal way, and each one's offset."""
    spellings = []
    for character in text:
        units = character.encode("utf-16-be").hex(" ", 2).split()
        long_form = "".join(f"\\u{unit}" for unit in units)
        spellings.append(
            data.draw(st.sampled_from([json.dumps(character, ensure_ascii=False)[1:-1], long_form]))
        )
    return spellings


def assert_covered(data, fields, key, text, index):
    spellings = escaped(data, text)
    entry = json.dumps(
        {"title": "😀", "template": "x", **fields, key: "HERE"}, ensure_ascii=False, indent=1
    )
    head, tail = f'{{"version": 1,\r\n"promptInjectionEntries": [{entry}]}}'.split("HERE")
    start = len(head) + len("".join(spellings[:index]))
    found = yumina.check_file(head + "".join(spellings) + tail, "library")
    assert any(
        d.span.start <= start and start + len(spellings[index]) <= d.span.end for d in found
    ), (text, found)


@given(BEFORE, TAGS, st.sampled_from("§@😀`"), st.data())
def test_an_illegal_character_in_a_tag_is_underlined_in_the_file(before, tag, illegal, data):
    head, inside, tail = tag
    at = data.draw(st.integers(0, len(inside) - 1))
    text = before + head + inside[:at] + illegal + inside[at:] + tail
    assert_covered(data, {}, "template", text, len(before + head) + at)


@given(TERMS, st.sampled_from([" | ", "&&", " & !", "｜"]), st.sampled_from(")）"), st.data())
def test_an_illegal_character_in_a_condition_is_underlined_in_the_file(
    terms, between, illegal, data
):
    valid = between.join(terms)
    at = data.draw(st.integers(0, len(valid)))
    assert_covered(
        data, {"conditionType": "plainText"}, "condition", valid[:at] + illegal + valid[at:], at
    )


@given(st.data())
def test_half_typed_files_never_raise(data):
    samples = {
        "library": LIBRARIES,
        "world": [WORLD.source],
        "template": TEMPLATES,
        "reply": REPLIES,
    }
    kind = data.draw(st.sampled_from(list(samples)))
    testing.check_file(data.draw(testing.mangled(st.sampled_from(samples[kind]))), kind, WORLD)


@given(
    st.text("a中😀\r\n\u2028\ud800"), st.sampled_from(["utf-8", "utf-16", "code-points"]), st.data()
)
def test_a_position_leads_back_to_its_offset(text, units, data):
    offset, lines = data.draw(st.integers(0, len(text))), LineIndex(text)
    is_inside_crlf = text[offset - 1 : offset + 1] == "\r\n"
    assert lines.offset(*lines.position(offset, units), units) == offset - is_inside_crlf
