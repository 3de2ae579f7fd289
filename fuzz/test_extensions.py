"""Every kind of extension is fuzzed from its grammar, with no further code."""

from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from yumina_tavern import language

from yumina import testing

_SEARCH = settings(max_examples=2000, phases=[Phase.generate])
worlds = testing.worlds(language)


@given(testing.replies(language=language), st.data())
def test_replies(case, data):
    testing.check_reply(case)
    testing.check_reply(data.draw(testing.mangled([case.source])), case.world)


@given(worlds, st.data())
def test_templates(world, data):
    source = data.draw(testing.templates(world))
    testing.check_template(source, world)
    damaged = data.draw(testing.mangled([source]))
    testing.check_template(damaged, world)
    testing.check_file(damaged, "template", world)


@given(testing.match_expressions(language), st.data())
def test_conditions(source, data):
    testing.check_condition(source, language=language)
    testing.check_condition(data.draw(testing.mangled([source])), language=language)


def test_the_strategies_reach_every_addition():
    replies = testing.replies(language=language, damage=False).map(lambda case: case.source)
    for strategy, words in (
        (replies, ["clamp", "roll", "[scene:", "_.assign"]),
        (testing.templates(language=language), ["{{each", " | "]),
        (testing.match_expressions(language), ["near("]),
    ):
        for word in words:
            assert word in find(strategy, lambda text, word=word: word in text, settings=_SEARCH)
