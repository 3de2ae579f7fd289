"""What a host adds to a language works everywhere, and its faults stop nothing else."""

import itertools
import math
import pickle
from pathlib import PurePath

import attrs
import pytest

import yumina
from examples.extension import Divide, Image, Speaker, language
from tests.conftest import (
    ROOT,
    WORLD,
    cli,
    cli_json,
    codes,
    faults_of,
    reloaded,
    underlined,
    world_of,
)
from yumina import testing

EXTENDED = yumina.World.from_json(WORLD.source, language)
SOURCE = 'A [health: Divide 4] [image: harbour] [speaker: "Mira Vale", calm] B'
EFFECTS = (Divide("health", 4), Image("harbour"), Speaker("Mira Vale", "calm"))


def test_one_registration_parses_streams_prints_and_applies():
    reply = testing.check_reply(SOURCE, EXTENDED)
    assert (reply.text, reply.effects) == ("A B", EFFECTS)
    assert reply.effects[1].to_dict() == {"op": "image", "name": "harbour", "span": [21, 37]}
    assert yumina.print_effects(EFFECTS, language) == SOURCE[2:-2].replace("Div", "div")
    assert EXTENDED.initial_state().apply(EFFECTS).state.variables["health"] == 25


def test_the_engine_sees_to_access_paths_and_bounds():
    reply = yumina.parse_reply(
        "[level: divide 2] [health: divide 0.1] [stats.rank: divide 4] [gold: divide 0]", EXTENDED
    )
    outcome = EXTENDED.initial_state().apply(reply.effects)
    assert codes(outcome.diagnostics) == ["read-only", "out-of-range"]
    assert (outcome.state.variables["health"], outcome.state.variables["stats"]["rank"]) == (
        100,
        0.25,
    )


def test_faults_are_underlined():
    source = '[gold: divide "x"] [image: a b] [Image: a b] [speaker: Mi'
    reply = testing.check_reply(source, EXTENDED)
    assert (underlined(reply.diagnostics, source), reply.text) == (
        ['"x"', "b", "[speaker: Mi"],
        "[Image: a b]",
    )


def test_it_claims_only_its_words_and_two_languages_live_side_by_side():
    assert yumina.parse_reply("[log: divide the loot]", EXTENDED).effects == (
        yumina.Set("log", "divide the loot"),
    )
    assert yumina.parse_reply("[log: divide 2] [image: x]", WORLD).effects == (
        yumina.Set("log", "divide 2"),
    )
    assert yumina.compile_template("{{weather}}").render(report=lambda _: None) == "{{weather}}"
    assert yumina.compile_template("{{weather}}", language=language).render() == "fog"


def test_a_save_holds_an_extension_s_effects_and_opens_without_it():
    chat = yumina.Chat(EXTENDED)
    chat.receive(SOURCE)
    chat.apply([Divide("gold", 2), Image("x")])
    assert (
        yumina.Chat.from_dict(chat.to_dict(), pickle.loads(pickle.dumps(EXTENDED))).turns
        == chat.turns
    )
    assert reloaded(chat, WORLD).state == chat.state


@attrs.frozen
class Clip(yumina.Effect):
    file: PurePath = attrs.field(converter=PurePath)
    options: object = None


@attrs.frozen
class Checked(yumina.Update):
    def __attrs_post_init__(self):
        if self.value == 13:
            raise RuntimeError("unlucky")

    def update(self, old):
        return old // self.value


def boom(*arguments):
    raise RuntimeError("boom")


ODD = yumina.Language(
    operations=[yumina.Operation("除以", "NUMBER | NOTHING", Checked)],
    tags=[
        yumina.Tag("clip", "start: STRING container?", Clip),
        yumina.Tag("bad", "start: TEXT", Image, build=boom),
        yumina.Tag("none", "start: NAME", Image, build=str),
    ],
    shapes=[
        yumina.Shape("boom", "%", 'opening: "%%"', boom),
        yumina.Shape("backwards", "^", 'opening: "^"', lambda site: yumina.Found(0)),
    ],
    macros={
        "boom": boom,
        "set_of": lambda context: {1},
        "one": yumina.Macro(lambda *_: 9, chooses=True),
        "vet": yumina.Macro(boom, check=boom),
    },
    functions={"boom": boom, "hypot": math.hypot},
)


def test_an_exception_in_an_extension_names_it_and_stops_nothing():
    world = yumina.World.from_json(WORLD.source, ODD)
    reply = yumina.parse_reply(
        "[gold: 除以13] [bad: x] [none: x] %% ^ [gold: 除以 0] [gold: 除以2] end", world
    )
    outcome = world.initial_state().apply(reply.effects)
    names = [found.message.split("`")[1] for found in reply.diagnostics + outcome.diagnostics]
    assert names == ["除以", "bad", "none", "boom", "backwards", "Checked"]
    assert (reply.text, outcome.state.variables["gold"]) == ("%% ^ end", 250)
    template, found = (
        yumina.compile_template(
            "{{boom}}{{expr boom()}}{{one::a}}{{set_of}}{{vet::a}}{{expr hypot(3, 4)}}",
            language=ODD,
        ),
        [],
    )
    assert template.render(report=found.append) == "{{vet::a}}5"
    assert codes([*found, *template.diagnostics]) == ["extension-error"] * 3 + [
        "evaluation-error",
        "extension-error",
    ]


def test_an_effect_that_is_not_json_is_read_again_from_its_reply():
    chat = yumina.Chat(yumina.World.from_json(WORLD.source, ODD))
    turn = chat.receive('[clip: "a/b.mp4" {loop: true}]')
    assert turn.effects == (Clip("a/b.mp4", {"loop": True}),)
    assert reloaded(chat).turns == (turn,)
    assert ODD.tags[0].spell(["a", {"k": [1]}]) == '[clip: "a" {"k": [1]}]'


def test_a_host_s_macro_is_never_folded():
    count = itertools.count()
    counting = yumina.Language(
        macros={"n": lambda context: next(count)}, functions={"f": lambda: next(count)}
    )
    template = yumina.compile_template("{{n}} {{expr n + 0}} {{expr f()}}", language=counting)
    for n in (0, 3, 6):  # the last two run as generated code
        assert template.render() == f"{n} {n + 1} {n + 2}"


@pytest.mark.parametrize(
    ("additions", "problem"),
    [
        (
            {"operations": [yumina.Operation("ADD", "NUMBER", Divide)]},
            "operations['ADD']: this name is already taken",
        ),
        ({"operations": [yumina.Operation("2x", "NUMBER", Divide)]}, "one word"),
        ({"operations": [yumina.Operation("x", "NUMBR", Divide)]}, "`NUMBR` is not one of"),
        ({"operations": [yumina.Operation("x", "NUMBER", Image)]}, "yumina.Update"),
        (
            {"operations": [yumina.Operation("x", "NUMBER", type("Lazy", (yumina.Update,), {}))]},
            "define `update`",
        ),
        ({"tags": [yumina.Tag("Audio", "start: NAME", Image)]}, "taken"),
        ({"tags": [yumina.Tag("x", "start: NAME", dict)]}, "yumina.Effect"),
        (
            {"tags": [yumina.Tag("x", 'start: "go"', type("Push", (yumina.Effect,), {}))]},
            "`op` `push`",
        ),
        ({"tags": [yumina.Tag("x", "start: a\na: NAME )", Image)]}, "tags['x']: line 2, column 9"),
        ({"tags": [yumina.Tag("x", "start: thing", Image)]}, "line 1, column 8"),
        ({"tags": [yumina.Tag("x", "start: /(/", Image)]}, "of its grammar"),
        ({"tags": [yumina.Tag("x", "start: /a*/", Image)]}, "matches empty text"),
        ({"shapes": [yumina.Shape("x", " ", 'opening: "a"', boom)]}, "opens_with"),
        ({"shapes": [yumina.Shape("x", "a", 'start: "a"', boom)]}, "no rule `opening`"),
        ({"shapes": [yumina.Shape("x", "a", "opening: b", boom)]}, "of its grammar"),
        ({"macros": {"User": boom}}, "taken"),
        ({"macros": {"if": boom}}, "already give"),
        ({"macros": {"x": 5}}, "not callable"),
        ({"functions": {"and": boom}}, "already give"),
        ({"reasoning_tags": "game-state"}, "taken"),
    ],
)
def test_a_bad_extension_raises_when_it_is_built_and_says_where(additions, problem):
    [found] = faults_of(yumina.Language, **additions)
    assert problem in found.message


def test_every_command_takes_a_language(clone):
    option, world = (
        ("--language", "examples.extension:language"),
        clone / "examples/lighthouse/world.json",
    )
    (clone / "chat.json").write_text('[{"role": "assistant", "content": "[hp: divide 4]"}]')
    (clone / "library.json").write_text(
        '{"version": 1, "promptInjectionEntries": [{"title": "t", "template": "{{weather}}"}]}'
    )
    assert cli_json("run", world, "chat.json", *option)["state"]["variables"]["hp"] == 25
    assert cli_json("render", *option, stdin="{{weather}}")["text"] == "fog"
    assert (
        cli_json("inject", "library.json", "chat.json", *option)["injections"][0]["text"] == "fog"
    )
    assert cli_json("check", "library.json", "--world", world, *option)["diagnostics"] == []
    assert "No module named 'nope'" in cli("parse", "--language", "nope:x", status=1)[1]
    assert "not a yumina.Language" in cli("parse", "--language", "json:loads", status=1)[1]
    cli("parse", "--language", ROOT, status=2)


@pytest.mark.parametrize("language", ["oops", "", yumina.Language])
@pytest.mark.parametrize(
    ("enter", "arguments"),
    [
        (yumina.compile_template, [""]),
        (yumina.check_template, [""]),
        (yumina.check_file, ["", "reply", yumina.World()]),
        (yumina.World, []),
        (yumina.World.load, ["missing.json"]),
        (yumina.World.from_json, [""]),
        (yumina.InjectionLibrary.load, ["missing.json"]),
        (yumina.InjectionLibrary.from_json, [""]),
    ],
)
def test_what_is_not_a_language_is_a_type_error(enter, arguments, language):
    with pytest.raises(TypeError, match="language"):
        enter(*arguments, language=language)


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


def test_a_variable_with_the_name_of_an_added_tag_gets_a_warning():
    variables = ({"id": id, "type": "string"} for id in ("Image", "picture", "audio"))
    [found] = world_of(*variables, language=language).diagnostics
    assert (found.code, found.pointer) == ("shadowed-variable", "/variables/0/id")
