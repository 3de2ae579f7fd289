"""Replies as trees, and passes over them."""

import attrs
import pytest

import yumina
from tests.conftest import WORLD, underlined

_DELTA = '{"op": "delta", "path": "/gold", "value": 5}'


class Rename(yumina.Transformer):
    def visit_VariablePath(self, node):
        root, *rest = node.segments
        return attrs.evolve(node, segments=("luck", *rest)) if root == "gold" else node


def read_reward(site):
    return yumina.Found(site.opening.end(), [yumina.Add("gold", 5)])


@pytest.mark.parametrize(
    "source",
    [
        "[gold: +5]",
        "[GOLD: add 5]",
        "[gold | +5]",
        "[variable: gold: +5]",
        "[gold += 5]",
        r"\[**gold**: +5\]",
        f"<JSONPatch>[{_DELTA}]</JSONPatch>",
        '<UpdateVariable target="gold">[{op: "delta", path: "", value: 5}]</UpdateVariable>',
        "<UpdateVariable>_.add('gold', 5);</UpdateVariable>",
        f"[{_DELTA}]",
        '```json\n{"gold": "+5"}\n```',
    ],
)
def test_one_pass_renames_a_variable_in_every_spelling(source):
    renamed = Rename().transform(yumina.parse_reply_tree(source, WORLD))
    assert yumina.lower_reply(renamed, WORLD).effects == (yumina.Add("luck", 5),)
    printed = yumina.parse_reply(renamed.to_source(), WORLD)
    assert (printed.effects, printed.diagnostics) == ((yumina.Add("luck", 5),), ())


def test_a_pass_reaches_the_effects_of_an_extension_s_shape():
    shape = yumina.Shape("reward", "(", 'opening: "(reward)"', read_reward)
    language = yumina.Language(shapes=[shape])
    renamed = Rename().transform(yumina.parse_reply_tree("(reward)", WORLD, language=language))
    assert yumina.lower_reply(renamed, WORLD, language=language).effects == (yumina.Add("luck", 5),)


@pytest.mark.parametrize(("word", "message"), [("merge", "needs an object"), ("x", "not an op")])
def test_a_pass_that_breaks_a_directive_gets_a_diagnostic(word, message):
    class Swap(yumina.Transformer):
        def visit_Operator(self, node):
            return attrs.evolve(node, text=word)

    tree = Swap().transform(yumina.parse_reply_tree("[gold: +5]", WORLD))
    effects, [fault] = yumina.lower_reply(tree, WORLD)
    assert effects == ()
    assert message in fault.message


def test_nodes_under_markdown_keep_their_places():
    source = r"x \[**enemy\_hp**: *-5*\]"
    tree = yumina.parse_reply_tree(source, WORLD)
    leaves = [source[n.start : n.end] for n in yumina.walk(tree) if not n.children()]
    assert leaves == ["x ", r"enemy\_hp", "-", "5"]


def test_a_user_s_pass_over_a_reply():
    class DropAudio(yumina.Transformer):
        def visit_BracketTag(self, node):
            return None

        def visit_Literal(self, node):
            return attrs.evolve(node, value=node.value * 2) if node.written else node

    tree = yumina.parse_reply_tree("A[audio: rain play][gold：＋5, log: x]<think>b</think>", WORLD)
    assert DropAudio().transform(tree).to_source() == "A[gold: ＋10, log: x]<think>b</think>"


def test_a_pass_reports_a_patch_s_value_at_its_own_place():
    class Doubt(yumina.Pass):
        def visit_Literal(self, node):
            self.report(node, "doubt", "really?")
            return node

    source = '<JSONPatch>[{"op": "delta", "path": "/gold", "value": 6}]</JSONPatch>'
    reply = yumina.parse_reply(source, language=yumina.Language(passes=[Doubt]))
    assert underlined(reply.diagnostics, source) == ["6"]
