"""A rename reaches every use, and leaves a world that plays the same."""

import json
import random
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yumina_tavern import language

import yumina
from fuzz.samples import REPLIES
from tests.conftest import WORLD, library_text
from yumina import testing
from yumina.check.edits import apply_edits
from yumina.editor.rename import left_behind, references, rename
from yumina.editor.source import Source, schema_in
from yumina.editor.words import Symbol
from yumina.language.language import STANDARD

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def at_least(id, value):
    return [{"variableId": id, "operator": "gte", "value": value}]


def write(path, value=None, **more):
    return {"type": "set", "path": path, "value": value, **more}


def on(event, *then, match=None, **more):
    tests = {key: {"operator": "eq", "value": value} for key, value in (match or {}).items()}
    return {"when": {"eventType": event, "match": tests}, "then": then, **more}


def press(button, *actions, **more):
    return {"trigger": {"type": "action", "actionId": button}, "actions": actions, **more}


# Each id stands only where it names its thing, so a rename must leave none behind.
PICK = {"kind": "list", "candidatesVar": "pouch", "historyVar": "album"}
GAME = {
    "settings": {"pinnedNote": {"content": "<think>{{coin}}</think>"}},
    "variables": [
        {"id": "coin", "name": "金币", "type": "number", "defaultValue": 5,
         "behaviorRules": "😀\n`[coin: add N]` or [金币: +1], now {{ coin }}"},
        {"id": "pouch", "name": "P", "type": "json", "defaultValue": ["a"],
         "description": "[pouch: push <item>] [**pouch**: delete {{x] [npcs.<who>.trust: +N]"},
        {"id": "album", "name": "A", "type": "json", "defaultValue": []},
        {"id": "npcs", "name": "N", "type": "json", "defaultValue": {"Ida": {"trust": 1}},
         "updateHints": '{"op": "delta", "path": "/npcs/Ida/trust", "value": N}'},
        {"id": "twice", "name": "T", "type": "number",
         "formula": "COIN*2 + npcs.Ida.trust + { coin } + 金币 + len(pouch)"},
        {"id": "mood", "name": "M", "type": "string", "worldbookId": "depths",
         "activation": {"mode": "conditions", "conditions": at_least("coin", 6)}},
    ],
    "audioTracks": [{"id": "drizzle", "name": "D"}, {"id": "anthem", "name": "An"}],
    "worldbooks": [
        {"id": "depths", "activation": {"mode": "greeting", "greetingIds": ["hello"]}},
        {"id": "attic", "activation": {"mode": "manual"}},
    ],
    "loreUiBindings": [{"slotId": "s", "entryId": "bound"}],
    "entries": [
        {"id": "hello", "role": "greeting", "initialVariables": {"coin": 7},
         "content": '[mood: set "{{coin}}"] [audio: drizzle play chain:anthem] Hi.'},
        {"id": "bound", "content": "B", "alwaysSend": True},
        {"id": "secret", "enabled": False, "worldbookId": "attic",
         "content": "{{when coin}}{{case > 1}}{{npcs.Ida.trust}}{{/when}} {{pick::{{pouch[0]}}}}"},
        {"id": "rich", "content": "{{if audio.playing.drizzle}}wet{{/if}} [audio: anthem ACTION]",
         "conditions": [{"variableId": "twice", "operator": "gt", "valueRef": "npcs.Ida.trust"}]},
    ],
    "rules": [
        press("1", {"type": "toggle-entry", "entryId": "secret"},
              {"type": "inject-directive", "content": "{{expr coin + 1}}"},
              {"type": "modify-variable", "variableId": "coin", "operation": "add", "value": 5},
              {"type": "play-audio", "trackId": "anthem"},
              {"type": "send-context", "message": "Write [coin: -1]."},
              id="opener", conditions=at_least("coin", 1), stopConditions=at_least("twice", 999)),
        press("2", {"type": "remove-directive", "directiveId": "opener"},
              {"type": "toggle-rule", "ruleId": "watcher", "enabled": False}),
        {"trigger": {"type": "variable-crossed", "variableId": "coin", "threshold": 10},
         "actions": [{"type": "notify-player", "message": "up"}]},
    ],
    "reactions": [
        on("state:changed", write("npcs.Ida.trust", valueRef="coin"),
           write("@audio.stop", "anthem"), match={"variableId": "coin"}, id="watcher"),
        {"when": {"eventType": "state:*",
                  "match": {"variableId": {"operator": "contains", "value": "mood， twice"}}},
         "then": [write("@ui.notification", "moved")]},
        on("action:fired", write("@prompt.entry.rich", True), write("@vars.enabled.album", False),
           write("@rules.disabled.opener", True), write("@worldbooks.on.attic", False),
           write("@prompt.directive.d", {"content": "{{twice}}"}),
           write("@prompt.directive.e", "{{mood}}"), write("mood", valueRandom=PICK),
           {"type": "emit", "event": {"type": "ui:moment", "title": "t", "collect": "album"}},
           match={"actionId": "3"}),
    ],
}  # fmt: skip
LIBRARY = library_text({"template": "\n中{{coin-1}} {{twice * 2}} {{'drizzle' in audio.playing}}"})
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
    return [Source(text, kind, schema, language, kind) for kind, text in files.items()]


def renamed(sources, kind, old, new):
    edits = rename(sources, Symbol(None, kind, None, old), new)
    return [apply_edits(each.text, edits.get(each.name, [])) for each in sources]


def play(world, library, coin):
    """All that a player and a model would see."""
    world, library = yumina.World.from_json(world), yumina.InjectionLibrary.from_json(library)
    chat, seen = yumina.Chat(world, library, seed=1), []
    for button in "123":
        seen += chat.act(button).notices
        chat.say("Go on.")
        seen += chat.prompt(), chat.receive(f"So. [{coin}: +2]").notices, dict(chat.state.variables)
    return repr(seen)


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize(("kind", "old"), [(k, id) for k in NAMED for id in NAMED[k].split()])
def test_a_renamed_world_plays_the_same(kind, old, ensure_ascii):
    world = "\ufeff" + json.dumps(GAME, ensure_ascii=ensure_ascii, indent=1).replace("\n", "\r\n")
    new = "新名" if ensure_ascii else "new-name"
    after = renamed(sources_of(world, library=LIBRARY), kind, old, new)
    assert old not in "".join(after).lower()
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
    text = json.dumps(GAME | {"messageRenderer": {"tsxCode": "vars.coin", "name": "coins"}})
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
