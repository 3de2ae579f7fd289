"""A variable's `schema`, `options` and largest steps."""

import json

import pytest

import yumina
from yumina.editor.first_schema import first_schema
from yumina.syntax.spans import apply_edits

MEMBER = {
    "type": "object",
    "properties": {
        "trust": {"type": "number", "minimum": 0, "maximum": 100, "default": 10},
        "mood": {"enum": ["calm", "angry"], "default": "calm", "description": "How they feel."},
        "born": {"type": "integer", "readOnly": True},
        "scars": {"type": "integer", "minimum": 0},
        "note": {"type": "string"},
        "gifts": {"items": {"type": "string"}, "maxItems": 2, "default": ["coin"]},
    },
    "required": ["trust"],
    "additionalProperties": False,
}
INES = {"trust": 20, "mood": "calm", "gifts": ["coin"], "born": 1900}
NEW = {"trust": 10, "mood": "calm", "gifts": ["coin"]}
CREW = {
    "id": "crew",
    "type": "json",
    "defaultValue": {"Ines": INES},
    "schema": {"additionalProperties": MEMBER},
}
ITEM = {"properties": {"name": {"type": "string"}, "qty": {"default": 1}}, "required": ["name"]}
BAG = {"id": "bag", "type": "json", "schema": {"type": "array", "items": ITEM, "maxItems": 2}}
MOOD = {"id": "mood", "type": "string", "defaultValue": "", "options": ["calm", "Angry", ""]}
HP = {"id": "hp", "type": "number", "defaultValue": 9, "deltaUp": 2, "deltaDown": 3}


def world_of(*variables, **more):
    return yumina.World.from_json(json.dumps({"variables": variables, **more}))


WORLD = world_of(CREW, BAG, MOOD, HP)


def patch(op, path, **fields):
    return f"<JSONPatch>{json.dumps([{'op': op, 'path': path, **fields}])}</JSONPatch>"


def applied(text, world=WORLD, by="reply"):
    reply = yumina.parse_reply(text, world)
    assert reply.effects
    return world.initial_state().apply(reply.effects, by=by)


@pytest.mark.parametrize(
    ("text", "crew"),
    [
        ("[crew.Ines.trust: *1e30]", {"Ines": INES | {"trust": 100}}),
        ('[crew.Ines.trust: set "55"]', {"Ines": INES | {"trust": 55}}),
        ("[crew.Ines.mood: ANGRY]", {"Ines": INES | {"mood": "angry"}}),
        ("[crew.Ines.note: 3.50]", {"Ines": INES | {"note": "3.50"}}),
        ("[crew.Ines.scars: -4]", {"Ines": INES | {"scars": 0}}),
        ("[crew.Ines.born: 1900]", {"Ines": INES}),
        ('[crew: set {"Ines": {"trust": 500, "born": 1900}}]', {"Ines": INES | {"trust": 100}}),
        ("[crew.Bo.trust: *3]", {"Ines": INES, "Bo": NEW | {"trust": 30}}),
        ("[crew.Bo.gifts: push map]", {"Ines": INES, "Bo": NEW | {"gifts": ["coin", "map"]}}),
        ('[crew.Bo.note: append "hi"]', {"Ines": INES, "Bo": NEW | {"note": "hi"}}),
        ('[crew.Bo: merge {"trust": -1}]', {"Ines": INES, "Bo": NEW | {"trust": 0}}),
        ('[crew: merge {"Bo": {}}]', {"Ines": INES, "Bo": NEW}),
        ('[crew: delete "Ines"]', {}),
        (patch("insert", "/crew/Bo", value={}), {"Ines": INES, "Bo": NEW}),
        (patch("move", "/crew/Inez", **{"from": "/crew/Ines"}), {"Inez": INES}),
    ],
)
def test_a_write_is_made_to_fit(text, crew):
    outcome = applied(text)
    assert (outcome.state.variables["crew"], outcome.diagnostics) == (crew, ())


@pytest.mark.parametrize(
    ("text", "code", "says"),
    [
        ("[crew.Ines.trsut: +5]", "schema-mismatch", "`crew.Ines` has no `trsut`, but has `trust`"),
        ("[crew.Bo.luck: +5]", "schema-mismatch", "`crew.Bo` cannot have `luck`, only `trust`"),
        ('[crew.Ines.mood: append "er"]', "schema-mismatch", '`crew.Ines.mood` may be `"calm"`'),
        ('[crew: merge {"Ines": {"trust": 1, "mood": 2}}]', "schema-mismatch", "crew.Ines.mood"),
        ("[crew.Ines.scars: 1.5]", "type-mismatch", "holds a whole number, not 1.5"),
        ('[crew.Ines.scars: set "many"]', "type-mismatch", "`crew.Ines.scars` holds a whole"),
        ("[crew.Bo: 5]", "type-mismatch", "`crew.Bo` holds an object, not a number"),
        ('[crew.Ines: delete "trust"]', "schema-mismatch", "`crew.Ines` must have `trust`"),
        ('[crew.Ines: delete "born"]', "read-only", "crew.Ines.born"),
        ('[crew.Ines: set {"trust": 5}]', "read-only", "crew.Ines.born"),
        ('[crew: merge {"Bo": {"born": 5}}]', "read-only", "crew.Bo.born"),
        ('[crew.Ines.gifts: set ["a", "b", "c"]]', "list-full", "at most 2"),
        ('[bag: push {"qty": 2}]', "schema-mismatch", "must have `name`"),
        (
            patch("move", "/crew/Ines/scars", **{"from": "/crew/Ines/mood"}),
            "type-mismatch",
            "scars",
        ),
        (patch("move", "/bag/-", **{"from": "/crew/Ines/born"}), "read-only", "born"),
        ("[mood: sad]", "schema-mismatch", '`mood` may be `"calm"`, `"Angry"`'),
        ("[mood: append sad]", "schema-mismatch", "mood"),
    ],
)
def test_a_write_that_does_not_fit_is_refused_whole(text, code, says):
    outcome = applied(text)
    [fault] = outcome.diagnostics
    assert (fault.code, outcome.state, outcome.changes) == (code, WORLD.initial_state(), ())
    assert says in fault.message
    assert not outcome.clamped


def test_a_full_list_takes_no_more():
    third = patch("insert", "/bag/0", value={"name": "c"})
    outcome = applied('[bag: push {"name": "a"}, {"name": "b"}, {"name": "c"}]' + third)
    assert outcome.state.variables["bag"] == [{"qty": 1, "name": "a"}, {"qty": 1, "name": "b"}]
    assert [each.code for each in outcome.diagnostics] == ["list-full"] * 2


def test_a_clamp_is_marked():
    [change] = applied("[crew.Ines.trust: +900]").changes
    assert (change.new, change.clamped) == (100, True)


def test_read_only_and_options_bind_the_model_alone():
    outcome = applied("[crew.Ines.born: 1] [mood: sad] [crew.Ines.mood: sad]", by="host")
    variables = outcome.state.variables
    assert (variables["crew"]["Ines"]["born"], variables["mood"]) == (1, "sad")
    assert list(outcome.refusals) == [2]


def test_options_take_any_case_and_the_default():
    assert applied("[mood: angry]").state.variables["mood"] == "Angry"
    assert not applied('[mood: calm] [mood: set ""]').diagnostics
    assert not applied("[mood: sad]", world_of(MOOD | {"options": []})).diagnostics


def test_the_guide_tells_each_shape_once():
    foes = CREW | {"id": "foes", "defaultValue": {}}
    guide = yumina.Chat(world_of(CREW, foes, MOOD, HP)).prompt()[0]["content"]
    assert guide.count("How they feel.") == 1
    for line in (
        "    - trust, number, ≥ 0, ≤ 100\n",
        "    - born, integer, read-only\n",
        "- foes, json\n  - shaped as crew\n",
        '- mood, string, "calm" | "Angry"\n',
        "- hp, number, at most +2 in a turn, at most -3 in a turn\n",
        "[hp: +1] [hp: -3]",
    ):
        assert line in guide
    assert applied("[hp: +50]").state.variables["hp"] == 59


def test_repair_asks_for_what_would_fit():
    chat = yumina.Chat(WORLD)
    chat.receive('Hm. [crew.Ines.trsut: +5] [crew.Ines.mood: set "sad"] [crew.Ines.born: +1]')
    request = chat.repair_request()
    assert request.endswith('[crew.Ines.trust: +5] [crew.Ines.mood: set "…"]')
    assert '`"calm"` or `"angry"`' in request
    turn = chat.amend("[crew.Ines.trust: +5] [crew.Ines.mood: angry]")
    assert turn.state.variables["crew"]["Ines"] == INES | {"trust": 25, "mood": "angry"}
    assert [each.code for each in turn.diagnostics] == ["read-only"]


@pytest.mark.parametrize(
    ("text", "fired"),
    [
        ("[crew.Ines.trust: +60] [crew.Ines.trust: -60]", ("friend",)),
        ("[crew.Ines.mood: angry]", ("mood",)),
        ('[crew: delete "Ines"]', ("mood",)),
        ("[crew.Bo.trust: +60]", ("new-friend",)),
        ("[crew.Ines.scars: +60]", ()),
    ],
)
def test_triggers_take_a_dotted_path(text, fired):
    crossing = {"type": "variable-crossed", "threshold": 50, "direction": "rises-above"}
    triggers = {
        "friend": crossing | {"variableId": "crew.Ines.trust"},
        "new-friend": crossing | {"variableId": "crew.Bo.trust"},
        "mood": {"type": "state-change", "variableId": "crew.Ines.mood"},
        "any-variable": crossing,
    }
    world = world_of(CREW, rules=[{"id": id, "trigger": t} for id, t in triggers.items()])
    assert (world.faults, yumina.Chat(world).receive(f"a {text}").fired) == ((), fired)


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        ("[n.fondnes: +1]", True),
        ('[n: merge {"fondnesss": 1}]', True),
        ("[n.floor2: +1]", False),
        ("[n.rote: +1]", False),
        ("[n.sword: 1] [n.swords: 1]", False),
        (patch("move", "/n/fondnes", **{"from": "/n/fondness"}), False),
    ],
)
def test_a_likely_typo_is_made_with_a_warning(text, is_doubted):
    held = {"fondness": 1, "floor1": 1, "rope": 1}
    chat = yumina.Chat(world_of({"id": "n", "type": "json", "defaultValue": held}))
    turn = chat.receive(f"a {text}")
    found = [(each.code, each.severity) for each in turn.diagnostics]
    assert found == ([("misspelt-key", "warning")] if is_doubted else [])
    assert (turn.applied, chat.repair_request()) == (turn.effects, None)


def faults_of(variable):
    text = json.dumps({"variables": [{"id": "v", "type": "json"} | variable]})
    return [(each.severity, each.pointer) for each in yumina.check_file(text, "world")]


@pytest.mark.parametrize(
    ("variable", "severity", "pointer"),
    [
        ({"schema": {"minLength": 1, "title": "x"}}, "warning", "/schema/minLength"),
        ({"schema": {"items": {"maximun": 1}}}, "warning", "/schema/items/maximun"),
        ({"schema": {"items": {"readonly": True}}}, "error", "/schema/items/readonly"),
        ({"schema": {"type": "list"}}, "error", "/schema/type"),
        ({"schema": {"items": {"minimum": 2, "maximum": 1}}}, "error", "/schema/items/minimum"),
        ({"schema": {"type": "object", "maxItems": 1}}, "error", "/schema/maxItems"),
        ({"schema": {"items": {"enum": ["a"], "default": "b"}}}, "error", "/schema/items/default"),
        ({"schema": {"items": {"maximum": 1, "default": 2}}}, "error", "/schema/items/default"),
        ({"schema": {"items": {"type": "string", "enum": [1]}}}, "error", "/schema/items/enum/0"),
        (CREW | {"defaultValue": {"Bo": {"mood": "sad"}}}, "error", "/defaultValue/Bo/mood"),
        (CREW | {"defaultValue": {"Bo": {"trust": 900}}}, "warning", "/defaultValue"),
        ({"type": "number", "schema": {"minimum": 1}}, "error", "/schema"),
        ({"type": "string", "options": "calm"}, "warning", "/options"),
    ],
)
def test_check_places_a_fault_in_a_schema(variable, severity, pointer):
    assert faults_of(variable) == [(severity, f"/variables/0{pointer}")]


@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("{{crew.Bo.trsut}}", "schema-mismatch"),
        ("{{if crew.Ines.trust > 100}}x{{/if}}", "suspicious-condition"),
        ('{{if crew.Ines.mood == "sad"}}x{{/if}}', "suspicious-condition"),
        ("Write [crew.Ines.born: +1].", "read-only"),
        ("{{crew.Inez.scars}} {{crew.Ines.gifts.length}}", None),
    ],
)
def test_the_lints_know_the_schema(template, code):
    found = yumina.check_template(template, world=WORLD)
    assert [each.code for each in found] == ([code] if code else [])


def test_completion_knows_the_schema():
    def offered(text):
        return [each.text for each in yumina.complete(text, len(text), "reply", WORLD)]

    assert offered("[crew.Bo.") == ["trust", "mood", "scars", "note", "gifts"]
    assert offered("[crew.Bo.mood: set ") == ['"calm"', '"angry"']


def test_a_save_from_before_the_schema_opens():
    plain = {key: value for key, value in CREW.items() if key != "schema"}
    old = yumina.Chat(world_of(plain))
    old.receive("a [crew.Ines.trust: +515] [crew.Ines.mood: sad] [crew.Ines.luck: 1]")
    world, reported = world_of(CREW), []
    resumed = yumina.Chat.from_records(old.new_records(), world, report=reported.append)
    chat = yumina.Chat.from_dict(old.to_dict(), world, report=reported.append)
    kept = INES | {"trust": 100, "mood": "sad", "luck": 1}
    assert chat.state.variables["crew"] == resumed.state.variables["crew"] == {"Ines": kept}
    assert [each.code for each in reported] == ["schema-mismatch"] * 4
    turn = chat.receive('b [crew.Ines.trust: -1] [crew.Ines: delete "luck"] [crew.Ines.mood: calm]')
    assert (turn.diagnostics, turn.state.mismatches) == ((), ())
    assert yumina.Chat.from_dict(chat.to_dict(), world).state == chat.state


def test_a_world_with_schemas_is_written_as_it_was_read():
    assert yumina.World.from_json(json.dumps(WORLD.to_dict())) == WORLD
    assert yumina.Variable("crew", default={}, schema=CREW["schema"]).schema.other_members.required


@pytest.mark.parametrize("indent", [None, 2])
def test_a_first_schema_fits_its_default(indent):
    cast = {"Ines": {"trust": 1, "tags": ["a"]}, "Bo": {"trust": 2, "rival": None}}
    source = json.dumps(
        {"variables": [{"id": "n", "type": "json", "defaultValue": cast}]}, indent=indent
    )
    edited = apply_edits(source, [first_schema(source, source.index("Ines"))])
    tags = {"type": "array", "items": {"type": "string"}}
    assert json.loads(edited)["variables"][0]["schema"]["additionalProperties"] == {
        "type": "object",
        "properties": {"trust": {"type": "number"}, "tags": tags, "rival": {}},
    }
    assert not yumina.World.from_json(edited).diagnostics
    assert first_schema(edited, edited.index("Ines")) is None
