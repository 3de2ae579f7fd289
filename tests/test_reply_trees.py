"""Replies as trees: passes over them, and syntax that comes from the grammar alone."""

import shutil
import subprocess
import sys

import attrs
import pytest

import yumina
from tests.conftest import ROOT, WORLD, codes, faults_of
from yumina import testing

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


def test_a_language_adds_a_pair_of_delimiters_and_may_repeat_a_name():
    language = yumina.Language(reasoning_tags=["thought", ("%%plan", "done%%")])
    source = "%%plan [gold: +1] done%%Ok.<thought>b</thought>"
    reply = testing.check_reply(source, WORLD, language=language)
    assert (reply.text, reply.reasoning, reply.effects) == ("Ok.", "[gold: +1]\n\nb", ())


@pytest.mark.parametrize("pair", [("a", "a"), ("", "b"), ("a",), 5])
def test_a_bad_pair_is_refused(pair):
    assert codes(faults_of(yumina.Language, reasoning_tags=[pair])) == ["invalid-language"]


def test_an_extension_may_have_its_own_remove():
    class Remove(yumina.Update):
        def update(self, old):
            return old

    language = yumina.Language(operations=[yumina.Operation("remove", "STRING", Remove)])
    reply = yumina.parse_reply('[inventory: remove "rope"]', WORLD, language=language)
    assert (reply.effects, reply.diagnostics) == ((Remove("inventory", "rope"),), ())


_WITH_AMPERSAND = """
import sys
import yumina
from yumina import testing
from yumina.editor.reply_completion import complete_in_bracket
from yumina.reply import scanner

world = yumina.World.load(sys.argv[1])
source = "A [location: the pier & gold: +2 & luck: 3] [log: salt & pepper]."
print(*[effect.value for effect in testing.check_reply(source, world).effects], sep="|")
offered = complete_in_bracket("[location: the pier & ", [], world.schema, world.language)
print("gold" in [each.text for each in offered])
scanner.read_bracket = None  # so only the fast route can read it
print(len(yumina.parse_reply(source, world).effects))
"""


def test_a_separator_is_added_by_editing_the_grammar_alone(tmp_path):
    """`check_reply` compares the fast route, LALR, the tree and a stream."""
    for folder in ("yumina", "grammars"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    grammar = tmp_path / "grammars" / "directives.lark"
    text = grammar.read_text(encoding="utf-8")
    grammar.write_text(text.replace("NEXT.7: /[,，]/", "NEXT.7: /[,，&]/"), encoding="utf-8")
    command = [sys.executable, "-c", _WITH_AMPERSAND, ROOT / "tests" / "cases" / "world.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["the pier|2|3|salt & pepper", "True", "4"], done.stderr
