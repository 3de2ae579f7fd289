"""Every way of writing means the same, and a hosted model's schemas admit nothing broken."""

import json

import jsonschema
from hypothesis import given
from hypothesis import strategies as st

import yumina
from yumina import testing
from yumina.prompt.styles import STYLES, as_object

STRICT_KEYWORDS = {
    "type", "properties", "required", "additionalProperties", "items", "anyOf", "enum", "pattern",
    "minimum", "maximum", "maxItems",
}  # fmt: skip
IN_EVERY_WAY = (yumina.Set, yumina.Add, yumina.Subtract, yumina.Push)


def means_the_same_in_a_patch(effect):
    """Unquoted text has rules of its own, and a patch's `insert` may go into an object."""
    is_amount = type(effect) not in (yumina.Add, yumina.Subtract) or effect.value > 0
    return type(effect) in IN_EVERY_WAY and effect.written is None and is_amount


@given(testing.worlds(), st.data())
def test_the_same_writes_give_the_same_state_in_every_way(world, data):
    drawn = data.draw(st.lists(testing.effects(world, patches=False), max_size=8))
    writes, state = [], world.initial_state()
    for effect in filter(means_the_same_in_a_patch, drawn):
        if not (outcome := state.apply([effect])).refusals:
            writes, state = [*writes, effect], outcome.state
    table = world.reply_table
    for reply, attached in (
        (f"Go. {STYLES['brackets'].spell(writes, table)}", None),
        (f"Go. {STYLES['patch'].spell(writes, table)}", None),
        (as_object("Go.", writes, table), None),
        ("Go.", yumina.parse_tool_call(STYLES["tool"].spell(writes, table), world)),
    ):
        turn = yumina.Chat(world).receive(reply, effects=attached)
        assert (turn.text, turn.state.variables) == ("Go.", state.variables), reply


@st.composite
def instances(draw, schema):
    """Values of a schema, which must keep to what OpenAI's strict mode takes."""
    assert schema.keys() <= STRICT_KEYWORDS
    if "anyOf" in schema:
        return draw(instances(draw(st.sampled_from(schema["anyOf"]))))
    if "enum" in schema:
        return draw(st.sampled_from(schema["enum"]))
    types = schema["type"]
    match types if isinstance(types, str) else draw(st.sampled_from(types)):
        case "object":
            assert (schema["required"], schema["additionalProperties"]) == (
                [*schema["properties"]],
                False,
            )
            return {key: draw(instances(each)) for key, each in schema["properties"].items()}
        case "array":
            return draw(st.lists(instances(schema["items"]), max_size=schema.get("maxItems", 3)))
        case "string" if "pattern" in schema:
            return draw(st.from_regex(schema["pattern"], fullmatch=True))
        case "string":
            return draw(st.text(max_size=8) | testing.mangled())
        case "integer":
            return draw(st.integers(-1000, 1000))
        case "number":
            return draw(st.floats(schema.get("minimum", -1e6), schema.get("maximum", 1e6)))
        case "boolean":
            return draw(st.booleans())
    return None


@given(testing.worlds(), st.booleans(), st.data())
def test_any_instance_of_either_schema_parses_with_no_syntax_fault(world, is_reply, data):
    tool, reply = yumina.json_schemas(world, world.initial_state())
    schema, parse = (reply, yumina.parse_reply) if is_reply else (tool, yumina.parse_tool_call)
    instance = data.draw(instances(schema))
    jsonschema.validate(instance, schema)
    parsed = parse(json.dumps(instance, ensure_ascii=data.draw(st.booleans())), world)
    assert [each for each in parsed.diagnostics if each.severity == "error"] == []
    writes = [each for each in parsed.effects if isinstance(each, yumina.Write)]
    assert len(writes) >= len(instance.get("stateChanges", ()))
    refused = world.initial_state().apply(writes[:1]).diagnostics
    assert {each.code for each in refused}.isdisjoint({"read-only", "unknown-variable"})


CHANGE = {"variableId": "hp", "operation": "add", "value": 1}
OBJECT = json.dumps({"narrative": '[speaker: Bo]\nHe said "go".', "stateChanges": [CHANGE], "x": 1})
PATTERNS = (r"\(c: (.+?)\)", r"\d+", r"^a.*", r"b$", r"(?<=a )\w+(?! b)", r"<([\s\S]*?)>|x")


@given(testing.worlds(), testing.mangled([OBJECT, f"```json\n{OBJECT}\n```\nMore."]), st.data())
def test_a_damaged_object_keeps_every_invariant(world, text, data):
    testing.check_reply(text, world, data.draw(testing.chunkings(text)))


@given(
    st.lists(st.sampled_from(PATTERNS), min_size=1, max_size=3),
    testing.mangled(["a 12 (c: x) b\n<s>hp: 5</s> *a* [hp: -1] <b>\n\n[s]hp=1[/s] b"]),
    st.data(),
)
def test_reply_rules_hide_the_same_in_a_stream(patterns, text, data):
    matches = [{"tag": "s"}, *({"pattern": each} for each in patterns)]
    world = yumina.World(
        variables=[yumina.Variable("hp", type="number")],
        reply_rules=[{"match": each, "hide": True, "to": [{"kind": "fields"}]} for each in matches],
    )
    testing.check_reply(text, world, data.draw(testing.chunkings(text)))
