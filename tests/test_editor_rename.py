"""A rename reaches every use, and leaves a world that plays the same."""

import json
import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yumina_tavern import language

import yumina
from fuzz.samples import REPLIES
from tests.conftest import SEEDED, WORLD, library_text
from tests.full_world import FULL_WORLD, LIBRARY, play
from yumina import testing
from yumina.editor.rename import left_behind, references, rename
from yumina.editor.source import SourceAnalysis, schema_in
from yumina.editor.words import Symbol
from yumina.language.language import STANDARD
from yumina.syntax.spans import apply_edits

NAMED = {
    "variable": "coin pouch album npcs twice mood",
    "track": "drizzle anthem",
    "entry": "hello bound secret rich",
    "rule": "opener watcher",
    "worldbook": "depths attic",
}


def sources_of(world, language=STANDARD, **others):
    schema = schema_in(world, language)
    files = {"world": world, **others}
    return [SourceAnalysis(text, kind, schema, language, kind) for kind, text in files.items()]


def renamed(sources, kind, old, new):
    edits = rename(sources, Symbol(None, kind, None, old), new)
    return [apply_edits(each.text, edits.get(each.name, [])) for each in sources]


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize(("kind", "old"), [(k, id) for k in NAMED for id in NAMED[k].split()])
def test_a_renamed_world_plays_the_same(kind, old, ensure_ascii):
    world = "\ufeff" + json.dumps(FULL_WORLD, ensure_ascii=ensure_ascii, indent=1).replace(
        "\n", "\r\n"
    )
    new = "新名" if ensure_ascii else "new-name"
    after = renamed(sources_of(world, library=LIBRARY), kind, old, new)
    assert old not in "".join(after).replace(f'"formerIds": ["{old}"]', "", 1).lower()
    played = play(*after, new if old == "coin" else "coin").replace(new, old)
    assert played == play(world, LIBRARY, "coin")


def test_references_include_display_names_which_a_rename_leaves():
    sources = sources_of(WORLD.source, reply="[生命值: -1] [HEALTH: +1] [location: health]")
    uses = references(sources[1:], Symbol(None, "variable", None, "health"))
    assert [each.text[span.start : span.end] for each, span in uses] == ["生命值", "HEALTH"]
    assert renamed(sources, "variable", "health", "hp")[1] == (
        "[生命值: -1] [hp: +1] [location: health]"
    )


@pytest.mark.parametrize(
    ("kind", "old", "text"),
    [
        ("variable", "gold", "gold {{// {{gold}} }} {{stats.gold}} {{expr 'gold'}} {{pick::gold}}"),
        (
            "track",
            "rain",
            '[location: set "rain"] {{expr audio == "rain" or stats.rain in audio.playing}}',
        ),
    ],
)
def test_what_only_looks_like_a_use_stays(kind, old, text):
    assert renamed(sources_of(WORLD.source, template=text), kind, old, "x")[1] == text


def test_a_name_is_parted_from_a_keyword_that_it_touched():
    sources = sources_of(WORLD.source, template="{{if心情}}a{{/if}}")
    assert renamed(sources, "variable", "心情", "mood")[1] == "{{if mood}}a{{/if}}"


def test_a_local_name_hides_a_variable_only_in_its_own_branch():
    text = "{{each [gold] as gold}}{{if 1}}{{else}}{{gold}}{{/if}}{{else}}{{gold}}{{/each}}{{gold}}"
    wanted = "{{each [x] as gold}}{{if 1}}{{else}}{{gold}}{{/if}}{{else}}{{x}}{{/each}}{{x}}"
    sources = sources_of(WORLD.source, language, template=text)
    assert renamed(sources, "variable", "gold", "x")[1] == wanted
    sources = sources_of(WORLD.source, language, template="{{each log as x}}{{gold}}{{/each}}")
    with pytest.raises(yumina.YuminaError, match="something else"):
        renamed(sources, "variable", "gold", "x")


@pytest.mark.parametrize(
    ("new", "others", "cause"),
    [
        *((name, {}, "cannot be an id") for name in ("", "a.b", "a]", " a", "7", "char", "Audio")),
        *((name, {}, "already in use") for name in ("health", "HEALTH", "生命值")),
        ("mana", {"template": "\n{{if mana}}a{{/if}}"}, "template:2:6: .* something else"),
        ("my gold", {"template": "{{gold}}"}, "something else"),
        ("else", {"template": "{{gold}}"}, "something else"),
        ("Match1", {"library": library_text({"template": "{{gold}}"})}, "something else"),
        ("x", {"library": library_text({})[:-1]}, "library:1:.* mend this JSON"),
    ],
)
def test_a_rename_that_would_change_a_meaning_is_refused(new, others, cause):
    sources = sources_of(WORLD.source, **others)
    with pytest.raises(yumina.YuminaError, match=cause):
        renamed(sources, "variable", "gold", new)


def test_an_id_in_prose_or_in_the_hosts_own_fields_is_pointed_out():
    text = json.dumps(FULL_WORLD | {"messageRenderer": {"tsxCode": "vars.coin", "name": "coins"}})
    left = left_behind(sources_of(text, template="{{coin}} 更新coin。"), "coin")
    assert [each.text[span.start - 1 : span.end] for each, span in left] == [
        "新coin",
        ' "vars.coin"',
    ]


def test_every_spelling_of_a_write_follows_a_rename():
    count = 0
    for text in REPLIES:
        before = yumina.parse_reply(text, WORLD)
        for old in sorted({e.path[0] for e in before.effects if hasattr(e, "path")}):
            if old in WORLD.variables:
                sources = sources_of(WORLD.source, reply=text)
                world, reply = renamed(sources, "variable", old, "zzz")
                after = yumina.parse_reply(reply, yumina.World.from_json(world))
                assert repr(after.effects).replace("zzz", old) == repr(before.effects), text
                count += 1
    assert count > 200


@SEEDED
@given(testing.templates(WORLD), st.data())
def test_a_renamed_template_renders_the_same(text, data):
    used = sorted(set(yumina.compile_template(text).variables) & set(WORLD.variables))
    old = data.draw(st.sampled_from(used or ["gold"]))
    world, after = renamed(sources_of(WORLD.source, template=text), "variable", old, "zzz")

    def render(source, world):
        context = world.context(rng=random.Random(1), now=datetime(2030, 1, 1))
        return yumina.compile_template(source).render(context, lambda _: None)

    assert render(after, yumina.World.from_json(world)).replace("zzz", old) == render(text, WORLD)
