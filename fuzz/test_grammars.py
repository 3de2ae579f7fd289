"""Texts straight from each grammar. `from_lark` fuses tokens, so many are invalid."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.lark import from_lark
from lark import Lark

from fuzz.samples import WORLD
from yumina import testing
from yumina.syntax.lark_adapter import GRAMMARS

DECLARED = {"templates": ("FAULTY", "STRAY", "END_OTHER", "NO_END")}


def reply(layout):
    return lambda text: testing.check_reply(layout.replace("…", text), WORLD)


def template(layout):
    return lambda text: testing.check_template(layout.replace("…", text), WORLD)


RULES = [
    ("common", "landmark", reply("[gold: …]")),
    ("values", "container", reply("[stats: set …]")),
    ("directives", "opening", reply("… +1]")),
    ("directives", "literal_action", reply("[log: …")),
    ("directives", "text_action", reply("[log: …")),
    ("audio", "start", reply("[audio: …]")),
    ("tags", "container", reply("[audio: …]")),
    ("patch", "operation", reply("<JSONPatch>…</JSONPatch>")),
    ("markup", "landmark", reply("a …[gold: +1]… b")),
    ("drift", "placeholder_opening", reply("…: +1]")),
    ("drift", "fence_body", reply("```\n…")),
    ("drift", "wrapper_opening", reply("a…b")),
    ("macros", "dice", template("{{roll::…}}")),
    ("expressions", "expression", template("{{expr …}}")),
    ("expressions", "case", template("{{when gold}}{{case …}}x{{/when}}")),
    ("templates", "body", template("…")),
    ("match", "condition", testing.check_condition),
]


@cache
def texts(grammar, rule):
    return from_lark(
        Lark.open(GRAMMARS / f"{grammar}.lark", parser="lalr", start=rule),
        explicit=dict.fromkeys(DECLARED.get(grammar, ()), st.just("{{esle}}")),
    )


def test_every_grammar_is_fuzzed():
    assert {grammar for grammar, _, _ in RULES} == {path.stem for path in GRAMMARS.glob("*.lark")}


@pytest.mark.parametrize(("grammar", "rule", "check"), RULES, ids=[f"{g}-{r}" for g, r, _ in RULES])
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data())
def test_text_from_a_grammar_keeps_every_invariant(grammar, rule, check, data):
    check(data.draw(texts(grammar, rule)))
