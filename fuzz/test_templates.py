"""Random and damaged templates compile, and render the same walked or as generated code."""

import random
from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

import yumina
from examples.extension import language
from fuzz.samples import TEMPLATES, WORLD
from yumina import testing


@given(testing.worlds(language), st.data())
def test_generated_templates_compile_with_no_fault(world, data):
    source = data.draw(testing.templates(world))
    assert yumina.compile_template(source, "injection", language=language).diagnostics == ()
    testing.check_template(source, world)


@given(
    st.one_of(
        st.text(),
        testing.mangled(),
        testing.mangled(st.sampled_from(TEMPLATES) | testing.templates(WORLD)),
    )
)
def test_any_text_compiles_as_an_entry(source):
    testing.check_template(source, WORLD)


@given(testing.templates(WORLD) | testing.mangled(testing.templates(WORLD)), st.booleans())
def test_generated_code_gives_the_text_and_the_faults_of_the_first_render(source, has_world):
    template, state = yumina.compile_template(source), WORLD.initial_state()
    state = state if has_world else yumina.State.from_values(state.variables)

    def render():
        found = []
        context = yumina.Context(state=state, now=datetime(2026, 3, 23), rng=random.Random(0))
        return template.render(context, found.append), found

    walked, generated = render(), render()
    assert generated == walked


@given(testing.mangled() | testing.templates())
def test_inserted_text_is_never_parsed(text):
    context = yumina.Context(
        state=yumina.State.from_values({"v": text}),
        user=text,
        messages=[yumina.Message("user", text)],
    )
    template = yumina.compile_template("{{v}}|{{user}}|{{random::{{lastMessage}}}}|{{expr v}}")
    assert template.render(context) == "|".join([text] * 4)
