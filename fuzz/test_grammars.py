"""Texts straight from each grammar. `from_lark` fuses tokens, so many are invalid."""

import json
import re
from functools import cache

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark
from lark import Lark

import yumina
from fuzz.samples import WORLD
from yumina import testing
from yumina.syntax.store import GRAMMARS
from yumina.syntax.terminals import plain_name

MISFIT = re.compile("needs|after `|belongs to no operation")
DECLARED = {"templates": ("FAULTY", "STRAY", "END_OTHER", "NO_END", "BLOCK", "END_BLOCK")}

# `from_lark` cannot honour a lookahead, and puts nothing between two tokens. So the terminals of
# directives are sampled, each with any space that it needs.
SAMPLES = {
    "WS": [" "],
    "HEAD": ["log:", "stats.a[0] ：", "Enemy HP:"],
    "LATER_HEAD": ["gold:", "心情："],
    "OPERATION": [f"{operation.word} " for operation in WORLD.reply_table.operations],
    "SIGN": list("+-*＋−"),
    "INTEGER": ["7", "250"],
    "AMOUNT": ["0", "1,000", "-2.5", "３"],
    "GROUPED": ["12,345.5"],
    "NUMBER": ["0", ".5", "1e3"],
    "TRUTH": ["True", "false"],
    "NULL": ["null"],
    "PLAIN_STRING": ['"a]"'],
    "QUOTED": ['"a\\n"', "“走”"],
    "APOSTROPHES": ["'a, b'"],
    "TEXT": ["the pier", "灯室，二楼"],
    "MORE_TEXT": [", at 14:30", ", said: no"],
    "STRING": ['"a"', "'b'"],
    "KEY": ["k", "键"],
    "JSON_NUMBER": ["1", "+2.5"],
    "BOOLEAN": ["true"],
    "JSON_NULL": ["None"],
    "OPEN_OBJECT": ["{", "{/* a */"],
    "OPEN_ARRAY": ["["],
    "CLOSE_OBJECT": ["}"],
    "CLOSE_ARRAY": ["]"],
    "COMMA": [",", "，"],
    "COLON": [":"],
    "AS_SET": ["= ", "set to "],
    "AS_DELETE": ["remove "],
    "LOOSE_STRING": ["「灯室」"],
    "SPEAKER": ["Old Tom", "老周"],
    "HANDLE": ["pier", "the pier at dawn"],
}


def reply(layout):
    return lambda text: testing.check_reply(layout.replace("…", text), WORLD)


def template(layout):
    return lambda text: testing.check_template(layout.replace("…", text), WORLD)


def formula(text):
    """It is refused at a place, or gives a number."""
    result = yumina.Variable("result", type="number", formula=text)
    world = yumina.World(variables=[*WORLD.variables.values(), result])
    assert type(world.initial_state().variables["result"]) in (int, float)
    assert all(found.span for found in yumina.check_file(json.dumps(world.to_dict()), "world"))


RULES = [
    ("formulas", "formula", formula),
    ("values", "container", reply("[stats: set …]")),
    ("directives", "directive", reply("…")),
    ("drift", "directive", reply("…")),
    ("drift", "first_action", reply("[log: …")),
    ("audio", "start", reply("[audio: …]")),
    ("snippets", "container", reply("[audio: …]")),
    ("patch", "block", reply("…")),
    ("patch", "call", reply("<UpdateVariable>…")),
    ("shapes", "fence_body", reply("```\n…")),
    ("shapes", "dressed_opening", reply("a…b")),
    ("shapes", "wrapper_opening", reply("a…b")),
    ("objects", "value", reply('{"narrative": "a", "stateChanges": […]}')),
    ("staging", "speaker", reply("[speaker: …]")),
    ("staging", "handle", reply("[image: …]")),
    ("macros", "dice", template("{{roll::…}}")),
    ("expressions", "expression", template("{{expr …}}")),
    ("expressions", "case", template("{{when gold}}{{case …}}x{{/when}}")),
    ("templates", "body", template("…")),
    ("match", "condition", testing.check_condition),
]


@cache
def texts(grammar, rule):
    parser = Lark.open(GRAMMARS / f"{grammar}.lark", parser="lalr", start=rule)
    explicit = dict.fromkeys(DECLARED.get(grammar, ()), st.just("{{esle}}"))
    if grammar in ("directives", "drift"):
        names = {terminal.name for terminal in parser.terminals}
        explicit = {
            n: st.sampled_from(SAMPLES[plain_name(n)]) for n in names if plain_name(n) in SAMPLES
        }
    return from_lark(parser, explicit=explicit)


def test_every_grammar_is_fuzzed():
    assert {grammar for grammar, _, _ in RULES} | {"common"} == {
        path.stem for path in GRAMMARS.glob("*.lark")
    }


@pytest.mark.parametrize(("grammar", "rule", "check"), RULES, ids=[f"{g}-{r}" for g, r, _ in RULES])
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data())
def test_text_from_a_grammar_keeps_every_invariant(grammar, rule, check, data):
    check(data.draw(texts(grammar, rule)))


@given(texts("directives", "directive"))
def test_whatever_the_rule_directive_generates_parses_whole(source):
    """Which operand an operation takes is in a table, so a misfit is the one fault left."""
    # After unquoted text, a clause with no head is more of that text, which holds no bracket.
    run_on = re.findall(r"(?:pier|二楼|14:30|: no)\s*[,，](?!\s*(?:gold:|心情：))(.*)\]", source)
    assume(not any("[" in rest or "]" in rest for rest in run_on))
    syntax = WORLD.reply_table.syntax
    parts, end = syntax.grammar.read("directive", source.strip(), 0, len(source.strip()))
    assert parts
    assert end == len(source.strip())
    reply = testing.check_reply(source, WORLD)
    errors = [found.message for found in reply.diagnostics if found.severity == "error"]
    assert reply.text == ""
    assert bool(reply.effects) != bool(errors)
    assert all(MISFIT.search(message) for message in errors)
