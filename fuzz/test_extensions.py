"""Every kind of extension is fuzzed from its grammar, with no further code."""

import attrs
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from yumina_tavern import language

import yumina
from fuzz.samples import CASES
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


def read_reward(site):
    if parsed := site.parse("amount", site.opening.end()):
        [amount], end = parsed
        return yumina.Found(end, [yumina.Add("gold", amount.value)])
    return None


class Modest(yumina.Pass):
    def visit_Literal(self, node):
        if type(node.value) is int and node.value > 5:
            self.report(node, "too-rich", "at most 5 at a time")
        return node


class Swap(yumina.Pass):
    def visit_VariablePath(self, node):
        return attrs.evolve(node, segments=("luck",)) if node.segments == ("health",) else node


REWARD = yumina.Shape("reward", "(", 'opening: "(" "reward"\namount: NUMBER ")"', read_reward)
STRICT = yumina.World.load(
    CASES / "world.json", language | yumina.Language(shapes=[REWARD], passes=[Modest, Swap])
)


@given(testing.replies(STRICT))
def test_a_known_answer_follows_shapes_and_passes(case):
    testing.check_reply(case)
    assert ("health",) not in [getattr(effect, "path", None) for effect in case.effects]


@pytest.mark.parametrize(
    "holds", [lambda case: "reward" in case.source, lambda case: "too-rich" in case.codes]
)
def test_the_strategies_reach_a_shape_and_a_refusal(holds):
    testing.check_reply(find(testing.replies(STRICT), holds, settings=_SEARCH))
