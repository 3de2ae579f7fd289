"""An extension's grammar and declaration work, or are refused with a place and a reason."""

import attrs
import pytest

import yumina
from tests.conftest import WORLD, codes, faults_of
from yumina import testing
from yumina.reply.audio import AUDIO
from yumina.snippets.conflicts import snippet_problems

DICE = "\nDICE: /[0-9]+d[0-9]+/"


@attrs.frozen
class Three(yumina.Effect):
    first: object = None
    second: object = None
    third: object = "default"


def language_of(grammar, **options):
    return yumina.Language(tags=[yumina.Tag("t", grammar, Three, **options)])


def problem_of(make):
    [found] = faults_of(make)
    assert found.code == "invalid-language"
    assert found.translated("zh").message != found.message
    return found.message


@pytest.mark.parametrize(
    ("grammar", "text", "values"),
    [
        ('start: ["in" NUMBER] ["out" NUMBER] "go"', "out 3 go", (None, 3)),
        ('start: ["in" NUMBER] ["out" NUMBER] "go"', "in 2 go", (2, None)),
        ('start: ("in" NUMBER)? ("out" NUMBER)? "go"', "out 3 go", (None, 3)),
        ('start: [pair] NAME\npair: NUMBER "x" NUMBER', "a", (None, None, "a")),
        ('start: NAME NAME ["for" NUMBER]', "a b", ("a", "b", "default")),
        ("start: [NUMBER] [NUMBER]", "4", (4,)),
        ('start: ["with" container] NAME', "a", (None, "a")),
        ("start: NUMBER | DICE" + DICE, "2d6", ("2d6",)),
        ("start: NUMBER | DICE" + DICE, "26", (26,)),
        ("start: COLOUR | NAME\nCOLOUR.2: /red|green/", "redwood", ("redwood",)),
        ("start: NAME | TEXT", "two words", ("two words",)),
        ("start: items\nitems: NAME NUMBER", "a 1", ("a", 1)),
        ("start: NUMBER TEXT", "1,000 coins", (1000, "coins")),
        ('start: NUMBER "," NUMBER', "1，200", (1, 200)),
        ('start: NUMBER ":" NUMBER', "14:05", (14, 5)),
        ('start: [VERB] NAME\nVERB: "start" | "fail"', "failure", (None, "failure")),
        ("start: BOOLEAN | NAME", "false", (False,)),
        ("%import common.INT\nstart: INT", "12", ("12",)),
        ('start: value "," value', '{"a": [1]}, null', ({"a": [1]}, None)),
    ],
)
def test_a_grammar_reads_and_prints_what_it_says(grammar, text, values):
    language = language_of(grammar)
    reply = testing.check_reply(f"A [t: {text}] B", WORLD, language=language)
    assert (reply.text, reply.effects, reply.diagnostics) == ("A B", (Three(*values),), ())
    printed = yumina.print_effects(reply.effects, language)
    assert yumina.parse_reply(printed, language=language).effects == reply.effects


@pytest.mark.parametrize(
    ("grammar", "parts"),
    [
        ('start: TEXT "fade" NUMBER', ["`some text fade 2`", "`TEXT` (1:8)", "`start` (1:1)"]),
        ("start: a NAME\na: NAME | NAME NAME", ["`name name`", "`start` (1:1), `a` (2:1)"]),
        ("start: a | b\na: NAME\nb: NAME", ["`name`", "`a` (2:1)", "`b` (3:1)"]),
        ("start: NUMBER NAME | DICE" + DICE, ["`2d2`", "`NUMBER` (1:8) takes `2`"]),
        ("start: NAME NAME NAME NAME", ["gives 4 value(s), which `Three`"]),
        ("start: start NAME", ["never ends"]),
        ("begin: NAME", ["no rule `start`"]),
        ('start: NUMBER\n | "say" TEXT NAME', ["`TEXT` (2:10)"]),
    ],
)
def test_a_grammar_that_would_misread_is_refused(grammar, parts):
    message = problem_of(lambda: language_of(grammar))
    assert [part for part in parts if part not in message] == []


def test_the_audio_tag_passes_the_same_checks():
    assert list(snippet_problems(AUDIO.snippet)) == []


def test_with_build_an_absent_question_mark_gives_no_value():
    language = language_of("start: NUMBER? NAME", build=lambda *values: Three(len(values)))
    assert yumina.parse_reply("[t: a]", language=language).effects == (Three(1),)


@pytest.mark.parametrize("text", ["<think>", "<maintext>", "[gold: +1]", "[THINK]"])
def test_no_built_in_hides_a_shape(text):
    def read(site):
        return yumina.Found(site.opening.end(), [yumina.Add("luck", 7)])

    language = yumina.Language(shapes=[yumina.Shape("s", text[0], f'opening: "{text}"', read)])
    reply = testing.check_reply(f"A [luck: 1] {text} B", WORLD, language=language)
    assert (reply.text, reply.effects) == ("A B", (yumina.Set("luck", 1), yumina.Add("luck", 7)))


def test_a_shape_that_could_never_open_is_refused():
    shape = yumina.Shape("s", "(", 'opening: "{" "s"', lambda site: None)
    assert "none of `opens_with`" in problem_of(lambda: yumina.Language(shapes=[shape]))


class Divide(yumina.Update):
    def update(self, old):
        return old / self.value


def test_an_operation_may_have_a_sign():
    language = yumina.Language(
        operations=[yumina.Operation("divide", "NUMBER", Divide, signs="/÷")]
    )
    reply = testing.check_reply("[gold: /2] [gold: ÷ 5] [log: /home]", WORLD, language=language)
    assert reply.effects == (Divide("gold", 2), Divide("gold", 5), yumina.Set("log", "/home"))
    assert yumina.print_effects(reply.effects[:1], language) == "[gold: /2]"


@pytest.mark.parametrize(
    ("field", "added", "part"),
    [
        ("operations", yumina.Operation("d", "NUMBER", Divide, signs="+"), "already taken"),
        ("operations", yumina.Operation("d", "NUMBER", Divide, signs=","), "has a meaning"),
        ("operations", yumina.Operation("d", "STRING", Divide, signs="/"), "must take NUMBER"),
        ("operations", yumina.Operation("d", "NUMBER", yumina.RandomUpdate), "define `roll`"),
        ("operations", "divide", "must be a `yumina.Operation`"),
        ("tags", yumina.Tag("t", 'start: "a"', yumina.StatefulEffect), "a `variable`"),
        ("statements", yumina.Statement("{x", "start: NAME", Three), "start with a letter"),
        ("blocks", yumina.Block("if", "start: NAME", zip), "already give"),
        ("blocks", yumina.Block("b", 'start: EXPRESSION "in" NAME', zip), "takes `bag in name`"),
        ("operators", yumina.Infix("||", max, looser_than="+"), "already give"),
        ("operators", yumina.Infix("<-", max, looser_than="+"), "already give"),
        ("operators", yumina.Infix("~", abs, looser_than="+"), "a left and a right"),
        ("operators", yumina.Infix(">>", max, looser_than="+"), "an operator is"),
        ("operators", yumina.Infix("~", max, looser_than="plus"), "is not one of"),
        ("match_functions", yumina.MatchFunction("word", "start: TERM", max), "already taken"),
        ("passes", type("P", (yumina.Pass,), {"visit_Pth": None}), "no node `Pth`"),
    ],
)
def test_a_bad_addition_is_refused(field, added, part):
    assert part in problem_of(lambda: yumina.Language(**{field: [added]}))


def test_a_tag_that_gives_a_built_in_effect_prints_as_that_effect():
    tag = yumina.Tag("go", "start: NAME", yumina.Set, build=lambda to: yumina.Set("location", to))
    language = yumina.Language(tags=[tag])
    effects = yumina.parse_reply("[go: inn] [gold: 5]", WORLD, language=language).effects
    assert yumina.print_effects(effects, language) == '[location: set "inn"] [gold: set 5]'


@pytest.mark.parametrize(
    "found", [5, yumina.Found(9, ["x"]), yumina.Found(9, (), ["x"]), yumina.Found(None)]
)
def test_a_shape_that_returns_nonsense_costs_only_its_piece(found):
    shape = yumina.Shape("s", "(", 'opening: "(s)"', lambda site: found)
    reply = yumina.parse_reply(
        "A (s) and [gold: 1]", WORLD, language=yumina.Language(shapes=[shape])
    )
    assert (reply.text, codes(reply.diagnostics)) == ("A (s) and", ["extension-error"])
    assert reply.effects == (yumina.Set("gold", 1),)


def test_joining_keeps_what_is_shared_once_and_refuses_a_clash():
    first, second = language_of("start: NAME"), yumina.Language(functions={"f": abs}, drift=False)
    joined = first | second | first | second
    assert (joined.tags, list(joined.functions), joined.drift) == (first.tags, ["f"], False)
    assert "already taken" in problem_of(lambda: first | language_of("start: NUMBER"))
    assert "already taken" in problem_of(lambda: second | yumina.Language(functions={"f": len}))


class Keep(yumina.Update):
    def update(self, old):
        return tuple(self.value)


@pytest.mark.parametrize(
    ("grammar", "text", "value"),
    [("start: TEXT", "a, b", ["a, b"]), ('start: value ("," value)*', "1, null", [1, None])],
)
def test_an_operand_ends_at_the_next_clause(grammar, text, value):
    language = yumina.Language(operations=[yumina.Operation("keep", grammar, Keep)])
    reply = testing.check_reply(f"[inventory: keep {text}, gold: -1]", WORLD, language=language)
    assert reply.effects == (Keep("inventory", value), yumina.Subtract("gold", 1))
    assert WORLD.initial_state().apply(reply.effects).state.variables["inventory"] == value


class Modest(yumina.Pass):
    variables = ("gold",)

    def visit_Literal(self, node):
        return attrs.evolve(node, value=min(node.value, 9))


def pay(site):
    return yumina.Found(site.opening.end(), [yumina.Add("gold", 500)])


PAYING = yumina.Language(
    shapes=[yumina.Shape("pay", "(", 'opening: "(pay)"', pay)],
    tags=[yumina.Tag("pay", "start: NAME NUMBER", yumina.Add)],
    passes=[Modest],
)


def test_a_pass_sees_the_writes_that_shapes_and_tags_make():
    reply = testing.check_reply("(pay) [pay: gold 500] [pay: luck 500]", WORLD, language=PAYING)
    assert [effect.value for effect in reply.effects] == [9, 9, 500]


def test_a_shape_in_quotation_marks_is_story():
    reply = testing.check_reply('Say "(pay)".', WORLD, language=PAYING)
    assert (reply.text, codes(reply.diagnostics)) == ('Say "(pay)".', ["possible-directive"])


def test_a_wrong_word_lists_the_choices_and_build_may_refuse():
    def build(switch):
        raise yumina.Refusal("not now", code="busy")

    language = language_of('start: SWITCH\nSWITCH: "on" | "off"', build=build)
    found = yumina.parse_reply("[t: up] [t: on]", language=language).diagnostics
    assert [each.message for each in found] == ["expected `off` or `on`, found `up`", "not now"]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a{{GM}}SECRET{{/gm}}b", "ab"),
        ("a{{gmm}}SECRET{{/gm}}b", "ab"),
        ("a{{除非true}}SECRET{{/除非}}b", "ab"),
        ("{{let (1 + 1)，-2 -> x}}{{x}}{{/let}}", "0"),
    ],
)
def test_heads_of_blocks(source, text):
    let = 'start: "(" EXPRESSION ")" "," EXPRESSION "->" LOCAL'
    blocks = [
        yumina.Block("gm", "start:", list),
        yumina.Block("除非", "start: EXPRESSION", lambda holds: [] if holds else [{}]),
        yumina.Block("let", let, lambda a, b, name: [{name: a + b}]),
    ]
    assert testing.check_template(source, language=yumina.Language(blocks=blocks)) == text
