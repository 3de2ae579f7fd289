"""Random and damaged replies keep every invariant, whole or streamed."""

from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import yumina
from examples.extension import language
from fuzz.samples import REPLIES, WORLD
from yumina import testing

any_reply = st.one_of(
    testing.mangled(),
    testing.mangled(REPLIES),
    testing.mangled(testing.replies(WORLD).map(lambda case: case.source)),
)


@given(testing.replies(), st.data())
def test_a_reply_gives_back_what_was_put_in_however_it_is_cut(case, data):
    testing.check_reply(case, chunks=data.draw(testing.chunkings(case.source)))


@given(testing.replies(language=language))
def test_an_extension_is_fuzzed_with_no_further_code(case):
    testing.check_reply(case)


@given(any_reply, st.sampled_from([WORLD, WORLD, None]), st.sampled_from([False, False, True]))
def test_damaged_replies_keep_every_invariant(source, world, in_reasoning):
    testing.check_reply(source, world, in_reasoning=in_reasoning)


@given(
    st.lists(st.sampled_from(REPLIES), min_size=2, max_size=4),
    st.sampled_from(["", " ", "\n"]),
    st.data(),
)
def test_replies_run_together_keep_every_invariant(parts, between, data):
    source = between.join(parts)
    testing.check_reply(source, WORLD, data.draw(testing.chunkings(source)))


@given(st.text())
def test_any_text_parses(source):
    testing.check_reply(source, WORLD)


@given(st.text(st.characters(exclude_characters="[［◁<`~\r")))
def test_plain_story_is_only_trimmed(source):
    expected = source.strip(" \t\n\f\v")
    while "\n\n\n" in expected:
        expected = expected.replace("\n\n\n", "\n\n")
    assert yumina.parse_reply(source, WORLD).text == expected


@given(testing.worlds(language), st.data())
def test_printing_effects_and_parsing_them_is_the_identity(world, data):
    effects = data.draw(st.lists(testing.effects(world), max_size=5))
    assert list(yumina.parse_reply(yumina.print_effects(effects, world), world).effects) == effects


@given(testing.replies(damage=False))
def test_a_tree_prints_as_a_reply_that_means_the_same(case):
    tree = yumina.parse_reply_tree(case.source, case.world)
    again = yumina.parse_reply(tree.to_source(), case.world)
    assert (again.text, again.effects) == (case.story, case.effects)
    assert yumina.parse_reply_tree(tree.to_source(), case.world) == tree


@given(any_reply)
def test_an_extension_changes_nothing_that_lacks_its_words(source):
    assume("speaker" not in source and "image" not in source)
    extended = yumina.parse_reply(source, WORLD, language=language)
    assert extended == yumina.parse_reply(source, WORLD)


OPERANDS = ["", "5", "-0", "+.5", "1,000", "1,20", "３", "007", "1e3", '"a]"', "'a'", "“a”", "True"]
OPERANDS += ["null", "a b", "a, b", "'tis", "{}", "[1]", '{"a": [1]}', "{a: 1}", "5 x", "5, 6"]
OPERANDS += ["*a*", "「a」", "–5", "a; gold: 1", "1, gold: +1", "a, b: c", "{a: 1, a: 2}", "x2"]


@pytest.mark.parametrize(
    "operator", ["", "+", "－", "set ", "ADD ", "toggle", "push ", "delete ", "= ", "remove "]
)
def test_the_fast_route_reads_every_operator_and_operand_as_lalr_does(operator):
    for root, operand, world in product(("log", "ghost"), OPERANDS, (WORLD, None)):
        testing.check_reply(f"[{root}: {operator}{operand}] x", world)
