"""A card's text stays text, any card converts or is refused, and printed YAML reads back."""

import json

from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import yumina
from yumina.files.yaml import read_yaml, write_yaml

SYNTAX = ["{{", "}}", "<<", ">>", "{", "}", "<", ">", "%", "｛", "｝", "#", "/", "::", '"', "\\"]
WORDS = [
    "if",
    "else",
    "Else",
    "elif",
    "endif",
    "when",
    "case",
    "expr",
    "hp",
    "如果",
    "否则",
    " ",
    "\n",
]
MACROS = ["{{user}}", "<BOT>", "random", "roll", "getvar", "stat_data", "//", "description", ","]


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


def world_with(**fields):
    return yumina.World.from_json(json.dumps({"name": "Ann", "first_mes": "Hi.", **fields}))


@given(texts(*SYNTAX, *WORDS).filter(lambda text: "<%" not in text and "//" not in text))
def test_a_text_with_no_macro_renders_as_it_is(text):
    text = f"a{text}a"
    [entry] = (each for each in world_with(scenario=text).entries if each.id == "scenario")
    template = yumina.compile_template(entry.content)
    assert (template.render(), template.diagnostics) == (text, ())


@given(texts(*SYNTAX, *WORDS, *MACROS))
def test_any_text_gives_a_template_with_no_fault(text):
    for entry in world_with(scenario=text, description=text).entries:
        assert yumina.compile_template(entry.content).diagnostics == ()


STRINGS = texts(
    "a", "no", "null", "1", ".", "e3", "0x", ":", " ", "#", "-", "\n", "'", '"', "中", "_"
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 999) | st.just(2.5) | STRINGS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
)
SETTINGS = ["id", "keys", "key", "content", "position", "constant", "order", "insertion_order"]
ENTRIES = st.dictionaries(st.sampled_from([*SETTINGS, "enabled", "comment", "extensions"]), VALUES)


@given(VALUES)
def test_printed_yaml_reads_back(value):
    text = write_yaml(value)
    assert read_yaml(text)[0] == YAML(typ="safe", pure=True).load(text) == value


@given(st.lists(ENTRIES, max_size=3), VALUES, VALUES)
def test_a_card_of_any_shape_is_refused_or_plays_as_its_written_world(entries, state, scripts):
    start = {"comment": "[initvar]", "content": write_yaml(state)}
    extensions = dict.fromkeys(("tavern_helper", "regex_scripts", "depth_prompt", "world"), scripts)
    try:
        world = world_with(character_book={"entries": [start, *entries]}, extensions=extensions)
    except yumina.YuminaError as error:
        assert all(each.span for each in error.diagnostics)
        return
    written = yumina.World.from_json(json.dumps(world.to_dict()))
    first, second = (yumina.Chat(each, seed=1, report=lambda _: None) for each in (world, written))
    assert (first.prompt(), first.state.variables) == (second.prompt(), second.state.variables)
