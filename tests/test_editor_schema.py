"""The fields that editors and the JSON Schema know are those that the readers read."""

import json

import jsonschema

import yumina
from tests.conftest import ROOT, WORLD
from tests.full_world import FULL_WORLD
from yumina.editor.file_fields import FILES
from yumina.editor.formulas import FUNCTIONS
from yumina.editor.json_schema import SHIPPED, world_schema
from yumina.formulas.functions import ARITIES

SCHEMA = json.loads(SHIPPED.read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
SAMPLES = {"string": "x", "number": 1, "integer": 1, "boolean": True, "array": [], "object": {}}
PROBES = [None, "", "x", 1, 0.5, True, [], {}]
STRUCTURAL = ("invalid-field", "missing-field")


def sample(field, variant=None):
    """A value with what it must have. A write and a test need a `value` unless it is elsewhere."""
    if field.types != "object":
        return field.choices[0] if field.choices else SAMPLES.get(field.types.split(" ")[0], "1")
    variant = variant or next(iter(field.variants), None)
    members = {**field.members, **field.variants.get(variant, {})}
    value = {k: sample(f) for k, f in members.items() if f.is_required or k == "value"}
    return value | ({field.chosen_by: variant} if variant else {})


def places(field, path=(), wrap=lambda value: value):
    """Each field under every variant, with a function that makes a file around a value for it."""
    yield path, field, wrap
    if field.title == "valueSchema" and path[-1] != "schema":  # its top level stands for all
        return
    if field.each:
        key = 0 if field.types == "array" else "variableId"
        yield from places(field.each, (*path, key), lambda v: wrap([v] if key == 0 else {key: v}))
    for variant in (None, *field.variants) if field.types == "object" else ():
        for key, member in field.variants.get(variant, field.members).items():

            def around(value, key=key, variant=variant):
                return wrap(sample(field, variant) | {key: value})

            yield from places(member, (*path, key), around)


PLACES = list(places(FILES["world"], wrap=lambda world: {"variables": []} | world))[1:]


MAY_BE_UNUSED = {path for path, field, _ in PLACES if field.may_be_unused}


def faults(world, path):
    pointer = "".join(f"/{key}" for key in path)
    found = yumina.check_file(json.dumps(world), "world")
    return [
        d for d in found if d.code in STRUCTURAL and (d.pointer + "/").startswith(pointer + "/")
    ]


def test_the_shipped_schema_is_up_to_date():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    advice = "run `python -m yumina.editor.json_schema`"
    assert SHIPPED.read_text(encoding="utf-8") == world_schema(), advice


def test_it_accepts_worlds():
    examples = [json.loads(p.read_bytes()) for p in ROOT.glob("examples/*/world.json")]
    for world in (
        *examples,
        json.loads(WORLD.source),
        WORLD.to_dict(),
        json.loads(json.dumps(FULL_WORLD)),
    ):
        VALIDATOR.validate(world)


def is_unused(path):
    """The reader passes over a field that its object ignores, and the schema does not."""
    return any(path[: len(each)] == each for each in MAY_BE_UNUSED)


def is_mistyped(fault):
    return fault.message.template.startswith(("expected", "`{key}` must be a whole"))


def test_it_takes_what_the_reader_takes_and_refuses_what_has_the_wrong_type():
    """The reader also passes over `[]` in place of some objects, which no editor writes."""
    wrong = []
    for path, field, around in PLACES:
        for value in (*PROBES, *field.choices, *field.also):
            found = faults(world := around(value), path)
            errors = (tuple(each.absolute_path) for each in VALIDATOR.iter_errors(world))
            if any(each[: len(path)] == path for each in errors):
                is_right = found or is_unused(path) or (field.types, value) == ("object", [])
            else:
                is_right = (field.is_open and value in ("", "x")) or not any(
                    map(is_mistyped, found)
                )
            wrong += [] if is_right else [(path, value)]
    assert wrong == []


def test_every_field_has_help():
    every = (each for file in FILES.values() for each in places(file))
    assert [p for p, f, _ in every if p[-1:] not in ((), (0,)) and not f.help] == []


def test_the_fields_of_a_library_and_the_functions_of_a_formula_are_all_described():
    entry = FILES["library"].members["promptInjectionEntries"].each
    assert entry.members.keys() == yumina.InjectionEntry("", "").to_dict().keys()
    assert FUNCTIONS.keys() == ARITIES.keys()
