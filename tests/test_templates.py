"""Compiling and rendering templates, both walked and as generated code."""

import logging
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

import yumina
from tests.conftest import WORLD, cli, codes, faults_of

NOW = datetime(2026, 3, 23, 14, 30, tzinfo=UTC)


def render(source, turn=0, values=(), **fields):
    state = yumina.State.from_values(dict(values), turn_count=turn)
    template, context = yumina.compile_template(source), yumina.Context(state=state, **fields)
    walked, generated = template.render(context), template.render(context)
    assert walked == generated
    return generated


@pytest.mark.parametrize("count", [2, 3, 4, 5, 7, 20])
def test_pick_is_even_across_turns_and_independent_between_tags(count):
    tag = "{{pick::" + "::".join(map(str, range(count))) + "}}"
    template = yumina.compile_template(f"{tag} {tag}")
    turns = 400 * count
    pairs = [
        template.render(yumina.Context(state=yumina.State.from_values({}, t))).split()
        for t in range(turns)
    ]
    assert all(320 < times < 480 for times in Counter(first for first, _ in pairs).values())
    assert 320 < sum(first == second for first, second in pairs) < 480


def test_pick_is_the_same_in_every_process():
    source = "{{pick::a::b::c::d::e}}" * 12
    others = {cli("render", "--turn", 9, stdin=source, PYTHONHASHSEED=seed)[0] for seed in "12"}
    assert others == {render(source, turn=9) + "\n"}


def test_dice_and_random_cover_their_range():
    template, context = (
        yumina.compile_template("{{roll::2d3-1}}{{random::a::b}}"),
        yumina.Context(rng=random.Random(0)),
    )
    assert {template.render(context) for _ in range(400)} == {
        f"{n}{c}" for n in range(1, 6) for c in "ab"
    }


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-5, "just now"),
        (59, "just now"),
        (60, "1 minute"),
        (3599, "59 minutes"),
        (7200, "2 hours"),
        (86400, "1 day"),
    ],
)
def test_idle(seconds, text):
    messages = [
        yumina.Message("user", "a", at=NOW - timedelta(seconds=seconds)),
        yumina.Message("assistant", "b", at=NOW),
    ]
    assert render("{{idle}}", now=NOW, messages=messages) == text


def test_with_no_clock_a_render_reads_the_system_s_once():
    language = yumina.Language(macros={"stamp": lambda context: context.now.isoformat()})
    first, second = (
        yumina.compile_template("{{stamp}} {{stamp}}", language=language).render().split()
    )
    assert first == second


def test_without_a_report_faults_go_to_the_logger(caplog):
    with caplog.at_level(logging.WARNING, "yumina"):
        assert render("{{nope}}") == "{{nope}}"
    assert [(r.name, r.levelname) for r in caplog.records] == [("yumina", "WARNING")] * 2


def test_a_template_lists_the_variables_of_every_branch():
    source = "{{char}}{{if false}}{{a.x}}{{elif b[c] > d-1}}{{random::{{e}}}}{{/if}}"
    source += "{{a}}{{f-1}}{{Match0}}"
    assert yumina.compile_template(source, "injection", groups=0).variables == tuple("abcdef")


def test_an_unclosed_block_says_what_would_close_it():
    assert (
        faults_of(yumina.compile_template, "<<when a>>", "injection")[0].help
        == "end it with `<</when>>`"
    )


def test_long_templates_and_long_chains_render_whole():
    values = {"n": 37, "s": "x" * 5000}
    assert render("{{n}},{{if n > 1}}{{n}}{{/if}}" * 1000, values=values) == "37,37" * 1000
    chain = (
        "{{if n == 0}}0" + "".join(f"{{{{elif n == {n}}}}}{n}!" for n in range(1, 99)) + "{{/if}}"
    )
    assert render(chain, values=values) == "37!"
    for count in (40, 400):
        assert render("{{random" + "::{{n}}" * count + "}}", values=values) == "37"
    assert render("{{expr s" + " + n" * 50 + "}}", values=values) == "x" * 5000 + "37" * 50


def test_long_chains_inside_each_other_render_whole():
    source = "{{n}}!"
    for _ in range(30):
        source = "{{if n == 0}}" + "{{elif n == 1}}" * 60 + "{{else}}" + source + "{{/if}}"
    assert render(source, values={"n": 2}) == "2!"


@pytest.mark.parametrize(("n", "text"), [(1, "a1."), (0, "0."), ("x", "x."), (None, ".")])
def test_the_text_after_a_block_is_rendered_once_whatever_its_test_gives(n, text):
    assert render("{{if n > 0}}a{{/if}}{{n}}.", values={"n": n}) == text


def test_text_that_looks_like_generated_code_stays_text():
    assert render("c1{{n}}c0'{t0}\\{{n}}c2", values={"n": "c0"}) == "c1c0c0'{t0}\\c0c2"


@pytest.mark.parametrize("n", [5, -(2**24), 2**40, 2.5, "5"])
def test_inlined_arithmetic_agrees_with_the_evaluator(n):
    for expression in ("n * n + 1", "n * n * n", "n * 2 > n", "n - 1 == m"):
        inlined = f"<<expr {expression} >>|<<if {expression} >>y<</if>>"
        general = inlined.replace("n", "default(n, 0)")
        assert render(inlined, values={"n": n, "m": 4}) == render(general, values={"n": n, "m": 4})


def test_a_broken_tree_still_prints_as_it_was_written():
    source = "{{if a >}}{{nope::x}}{{else b}}{{/if}}{{ {{when}}"
    assert yumina.parse_template(source).to_source() == source.replace("else b", "else if b")
    assert codes(yumina.compile_template("{{if a}}{{/if a}}").diagnostics) == ["invalid-template"]


def test_wrong_arguments_are_the_caller_s_fault():
    with pytest.raises(ValueError, match="dialect"):
        yumina.compile_template("", "jinja")
    with pytest.raises(ValueError, match="role"):
        yumina.Message("npc", "")


@pytest.mark.parametrize(
    "inside",
    ["a + 1", "(a)", "(-a)", "(if + 1)", "(If + 1)", " {{a}} + {{b}} ", "[" * 64 + "]" * 64],
)
def test_a_bare_expression_prints_with_parentheses_only_where_it_needs_them(inside):
    source = "{{" + inside + "}}"
    assert yumina.compile_template(source).tree.to_source() == source


def test_under_a_world_a_test_with_an_unknown_name_takes_no_branch():
    source = "{{if glod < 5}}a{{else}}b{{/if}}{{when {{glod}}}}{{else}}c{{/when}}"
    source += "{{if default(glod, 0) < 5}}d{{/if}}{{if stats.nope}}e{{else}}f{{/if}}"
    found = []
    assert yumina.compile_template(source).render(WORLD.context(), found.append) == "df"
    assert codes(found) == ["unknown-variable"] * 2


def test_templates_read_the_audio_unless_something_else_has_its_name():
    source = "{{if audio.playing.storm}}{{audio.playing.storm.volume}}{{else}}calm{{/if}}"
    template, quiet = yumina.compile_template(source), yumina.State()
    loud = quiet.apply([yumina.PlayAudio("storm")]).state
    assert [template.render(yumina.Context(state=s)) for s in (quiet, loud)] == ["calm", "1"]
    own = yumina.Context(state=yumina.State.from_values({"audio": "mine"}))
    assert yumina.compile_template("{{audio}}").render(own) == "mine"
    language = yumina.Language(macros={"audio": lambda context: "added"})
    assert yumina.compile_template("{{audio}}", language=language).render() == "added"
