"""Whatever llguidance lets through a decoding grammar, the reader takes without a fault."""

import json
import os
import random
import re
from collections import Counter
from functools import cache

import attrs
import pytest
import yumina_tavern
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper, grammar_from

import yumina
from examples.extension import language as example_language
from tests.conftest import GAME, LIGHTHOUSE, ROOT, WORLD, cli, faults_of, world_of
from tests.test_schemas import WORLD as SHAPED
from yumina.decoding.regexes import characters
from yumina.fuzzing.cases import conformance_cases
from yumina.prompt.guide import directive_guide
from yumina.state.effects import BUILT_IN
from yumina.syntax.terminals import COMMON

BYTES = LLTokenizer("byte")
FORMATS = ("lark", "gbnf")


@attrs.frozen
class Cue(yumina.Effect):
    values: tuple


class Shout(yumina.Update):
    def update(self, old):
        if not isinstance(old, str):
            raise yumina.Refusal("only text can be shouted")
        return self.value.upper()


def cue(name, grammar):
    return yumina.Tag(name, grammar, Cue, "A cue.", build=lambda *values: Cue(values))


ODD_LANGUAGE = yumina.Language(
    operations=[
        yumina.Operation("喊", "TEXT", Shout),
        yumina.Operation("raise", "NUMBER", yumina.Add, "Raise it.", signs="^~"),
    ],
    tags=[
        cue("cast", 'start: NAME+ ("with" value ("," value)*)?'),
        cue("tint", 'start: COLOUR ["at" INT "x" INT]\nCOLOUR: /#[0-9a-f]{3,6}/\nINT: /\\d+/'),
        cue("tree", 'start: node\nnode: NAME | "(" node "&" node ")"'),
        yumina.Tag("give", "start: NAME NUMBER", yumina.Add),
        cue("旁白", "start: TEXT"),
    ],
    statements=[
        yumina.Statement("put", 'start: QUOTED_PATH "=" value', yumina.Set, "Set it."),
        yumina.Statement("_.unset", 'start: "(" QUOTED_PATH ")"', yumina.Delete),
    ],
    reasoning_tags=["plan", ("<<plan", "◆end>>"), ("[[hm", "/hm]]"), ("\\hm{", "}end")],
)
ODD_IDS = [
    *("Enemy", "Enemy HP", "hp", "hp-max", "HP", "a.b", 'q"\\/~', "x]: +1] [y", "</JSONPatch>"),
    *("straße", "İl", "ชื่อ", "🙂", "7", "state", "var", "audio", "think", "set", "it's", "-x"),
    *("\n\x1b\0\u202e\u0600\ud800", "root ::= x", "/(?i)/", "long" * 20),
]
ODD_VALUES = [0, "", False, ["a"], {"n": 1, "two words": "x", "a/b": True, "in": {"n": [{"k": 1}]}}]
TYPES = {int: "number", str: "string", bool: "boolean"}


def odd_world(language=None):
    values = (ODD_VALUES[n % len(ODD_VALUES)] for n in range(len(ODD_IDS)))
    return world_of(
        *(
            {"id": id, "type": TYPES.get(type(value), "json"), "defaultValue": value}
            for id, value in zip(ODD_IDS, values, strict=True)
        ),
        {"id": "twin", "name": "Enemy", "type": "string"},
        {"id": "rank", "name": "位阶", "type": "number", "aiAccess": "read"},
        {"id": "culprit_name", "type": "string", "aiAccess": "none"},
        {"id": "seed", "type": "number", "internal": True},
        {"id": "later", "type": "number", "enabled": False},
        {"id": "double", "type": "number", "formula": "rank * 2"},
        {"id": "met", "type": "boolean", "onceTrue": True},
        {"id": "loose", "type": "json", "defaultValue": 3},
        {"id": "empty", "type": "json", "defaultValue": []},
        audioTracks=[
            *({"id": id} for id in ("night rain", "play", 'a"]', "雨", "2")),
            {"id": "closed", "allowAiControl": False},
        ],
        language=language,
    )


WORLDS = {
    "shaped": lambda: SHAPED,
    "lighthouse": lambda: GAME,
    "english": lambda: yumina.World.load(
        ROOT / "examples/lighthouse-en/world.json", example_language
    ),
    "tavern": lambda: attrs.evolve(WORLD, language=yumina_tavern.language),
    "odd": odd_world,
    "odd language": lambda: odd_world(ODD_LANGUAGE),
    "no drift": lambda: attrs.evolve(WORLD, language=yumina.Language(drift=False)),
    "empty": yumina.World,
}


@cache
def world_named(name):
    return WORLDS[name]()


@cache
def matcher_named(name, format):
    return matcher_for(world_named(name), format)


def matcher_for(world, format="lark", tokenizer=BYTES, **options):
    grammar = yumina.decoding_grammar(world, format, **options)
    matcher = LLMatcher(tokenizer, grammar_from(format, grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher


def admits(matcher, text):
    tokens, matcher = (
        list(text.encode(errors="replace")) if isinstance(text, str) else text,
        matcher.deep_copy(),
    )
    return matcher.try_consume_tokens(tokens) == len(tokens) and matcher.is_accepting()


SYNTAX = [
    *"[[[[]]::：，,;|=*`~\\<>/{}\"'“”-+._ \n\t［］【】()0159é雨ßKı",
    *(": ", "+5", "-1", " 2", "1e9", "0.5", "50%", "2s", " chain:", "true", "null", '"a"', '"+5"'),
    *("[1]", "{}", '{"n": ', "[0]", "```json\n", "~~~", "/*", "*/", "//", "\n\n", "+=", " to "),
    *("Note: ", "mana: ", "var: ", "game-state.", "state: ", "/-", '", "value": ', '"}', "}]"),
    *('[{"op": "', '{"op": "replace", "path": "/', '{"op": "delta", "path": "/'),
    *("<UpdateVariable>", "</UpdateVariable>", "<JSONPatch>[", "]</JSONPatch>", "<Analysis>"),
    *("</Analysis>", "_.set('", "<mm:", "<answer ", "remove ", " play", " stop", " volume "),
]  # fmt: skip
ENDINGS = [b"]", b'"', b"}", b")", b"</JSONPatch>", b"</UpdateVariable>", b"</Analysis>", b"1"]


def keys_in(value):
    for key, member in value.items() if isinstance(value, dict) else ():
        yield from (key, *keys_in(member))
    for item in value if isinstance(value, list) else ():
        yield from keys_in(item)


def walks(world, matcher, seed, count):
    """Replies of a model that tries every spelling, and goes as far with each as it is allowed."""
    rng, table = random.Random(seed), world.reply_table
    names = [name for each in world.variables.values() for name in (each.id, each.name)]
    names += [*world.tracks, *table.tags_by_name, "mana", "Note"]
    keys = [key for each in world.variables.values() for key in keys_in(each.default)] or ["k"]
    marks = [*table.delimiter_texts, *(f"<{s}{n}>" for n in table.angle_roles for s in ("", "/"))]
    blocks = [f"<UpdateVariable>{name}{gap}" for name in table.statements_by_name for gap in "( "]
    blocks += [f'<JSONPatch>[{{"op": "{op}", "path": "/' for op in ("replace", "delta", "remove")]

    endings = ENDINGS + [mark.encode() for mark in marks if "/" in mark or "end" in mark.lower()]
    endings += [b"<channel|>"]

    operators = [*table.by_operator, *(each.word for each in world.language.operations * 4)]

    def name():
        text = rng.choice([str] * 4 + [str.upper, str.title])(rng.choice(names))
        at, mark = rng.randrange(len(text) + 1), rng.choice(["", "", "", "", "*", "`", "\\"])
        return mark + text[:at] + mark + text[at:]

    def action():
        return rng.choice(operators) + rng.choice(["", " ", " ", ' "', " {", " ["])

    pieces = (
        lambda: rng.choice(SYNTAX),
        lambda: rng.choice(["[", "[", "[", "[ ", "［", "\\["]) + name() + rng.choice([": ", ""]),
        lambda: f"[{name()}{rng.choice(['', '', '.' + rng.choice(keys), '[0]'])}: {action()}",
        lambda: f"[{rng.choice(list(table.tags_by_name))}: {rng.choice(names)}",
        lambda: rng.choice(blocks) + rng.choice(["", '"']) + rng.choice(names),
        lambda: rng.choice(["", ".", "/"]) + rng.choice([*keys, *names]),
        lambda: rng.choice(marks),
        action,
    )
    for _ in range(count):
        walker, text, steps = matcher.deep_copy(), b"", rng.randint(3, 40)
        while steps > 0 or not walker.is_accepting():
            steps -= 1
            assert steps > -3000, text
            piece = rng.choices(pieces, (8, 2, 3, 1, 1, 2, 1, 2))[0]().encode(errors="ignore")
            if not walker.is_accepting() and rng.random() < (0.3 if steps > 0 else 0.8):
                whole = [end for end in endings if walker.validate_tokens(list(end)) == len(end)]
                piece = rng.choice(whole or [piece])
            taken = piece[: walker.try_consume_tokens(list(piece))]
            if not taken:
                allowed = [n for n, bias in enumerate(walker.compute_logit_bias()[:256]) if bias]
                taken = bytes([rng.choice([n for n in allowed if n < 128] or allowed)])
                assert walker.consume_token(taken[0]), (text, walker.get_error())
            text += taken
        yield text.decode()


def foreseeable(world, text, state, **options):
    """The reply's effects, and its faults. Each effect is applied alone, to the state given."""
    reply = yumina.parse_reply(text, world, **options)
    in_story = ("possible-directive", "directive-in-menu")
    faults = [found for found in reply.diagnostics if found.code not in in_story]
    for effect in reply.effects:
        # Only the state can tell what is there, and only an extension's code what is in range.
        excused = {"missing-path", "misspelt-key", "occupied-path", "list-full"}
        excused |= set() if type(effect) in BUILT_IN else {"out-of-range"}
        faults += [each for each in state.apply([effect]).diagnostics if each.code not in excused]
    return reply.effects, faults


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", WORLDS)
def test_random_walks_write_nothing_broken(name, format):
    world, seen = world_named(name), Counter()
    for text in walks(world, matcher_named(name, format), f"{name} {format}", 500):
        effects, faults = foreseeable(world, text, world.initial_state())
        assert not faults, text
        seen.update(type(effect) for effect in effects)
    assert (seen.total() > 100 and len(seen) > 7) or name == "empty"
    assert set(world.language.effect_classes) <= set(seen)


@pytest.mark.parametrize("format", FORMATS)
def test_random_walks_from_inside_reasoning(format):
    world = world_named("odd language")
    matcher = matcher_for(world, format, in_reasoning=True)
    assert admits(matcher, "Maybe [rank: +1]?</think>You duck. [hp-max: set []]")
    assert not admits(matcher, "You duck.")
    for text in walks(world, matcher, format, 100):
        assert not foreseeable(world, text, world.initial_state(), in_reasoning=True)[1], text


def taught(world):
    """The writes in the guide, for the world and for each of its variables alone."""
    visible = [id for id, each in world.variables.items() if not each.is_hidden]
    for ids in (visible, *([id] for id in visible)):
        for line in directive_guide(world, world.view(), dict.fromkeys(ids, "")).splitlines():
            if line.startswith(("[", "<JSONPatch>")):
                yield line


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", [name for name in WORLDS if name != "empty"])
def test_what_the_guide_shows_is_admitted(name, format):
    lines = set(taught(world_named(name)))
    assert len(lines) > 3
    assert [line for line in lines if not admits(matcher_named(name, format), line)] == []


@pytest.mark.parametrize("name", ["english", "tavern", "odd language"])
def test_what_the_guide_shows_of_extensions_is_admitted(name):
    world = world_named(name)
    examples = re.findall(r"(?m)^- (\[.*\]|<.*>) ", directive_guide(world, world.view(), {}))
    assert len(examples) > 2
    for example in examples:
        named = (id.join(re.split(r"\b(?:id|path)\b", example)) for id in world.variables)
        assert any(admits(matcher_named(name, "lark"), text) for text in named), example


ADMITTED = {
    "shaped": [
        '[crew.Bo.mood: set "angry"] [crew.Ines.scars: +1] [crew: delete "Ines"]',
        '[crew: merge {"Ines": {"trust": 3}, "Bo": {"gifts": ["a"]}}] [mood: set "Angry"]',
        '[bag: push {"name": "rope", "qty": [1, null], "colour": "red"}]',
    ],
    "lighthouse": [
        "",
        "You slip. [Note: wet] I <3 you [1], a < b > c: think of it. ~~No~~",
        "`x` \\[2\\] <b>hi</b> <",
        "# Dusk\n\n- [ ] **rope**\n- [x] *a [map](https://example.org/a)*\n\n```python\nf(a[0])\n```",
        "雾很浓：“你来了～”【位置：码头】［旁白：很冷］[体力不支] [注：小心]",
        "[14:30] [[link]] [^1] [...]",
        "[golden light] [location unknown] [gold] [OOC: set the scene] [Note: *wet*] [thinking]",
        '[hp: +5] [hp: -5] [hp: set 5] [gold: *1.5] [gold: add 2][体力：-1] [HP: set -3]',
        '[location: set "灯室 \\"[1]\\" <think>"] [位置: append "北"]',
        '[lamp_lit: set true] [lamp_lit: toggle]',
        '[bag: push "…"] [bag: push "rope"]',
        '[bag: delete "火柴"] [bag: delete 0] [bag[0]: delete]',
        '[npcs.小月.好感: +1] [npcs.Old Tom.好感: set 70]',
        '[npcs: delete "小月"] [npcs.小月: delete]',
        '[npcs: merge {"小月": {"好感": 3}, "Tom": {}}]',
        "[audio: storm play 2s chain:dawn] [audio: waves volume 50%] [audio: waves stop]",
        '<UpdateVariable>\n<Analysis>10 -> 15</Analysis>\n<JSONPatch>\n[{"op": "delta", "path": '
        '"/npcs/小月/好感", "value": 5},\n {"op": "insert", "path": "/bag/-", "value": "rope"}]\n'
        "</JSONPatch>\n</UpdateVariable>",
        "<think>Maybe [trust: +9], or 1 < 2.</think>You duck. [hp: -1]",
        '\n<思考>"嗯"</思考>\n"走"',
        "[THINK]hm[/THINK]Go.",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Go.",
    ],
    "english": ['[hp: divide 2] [image: harbour] [speaker: name, name] [speaker: "Old Tom"]'],
    "tavern": [
        "[gold: roll 2d6+10] [gold: roll 1d20] [health: clamp 2..6] [luck: clamp -5 .. 5]",
        "[scene: name fade 2s] [scene: 酒馆]",
        '<UpdateVariable>_.assign("inventory", "text");\n_.assign("stats.x", {})</UpdateVariable>',
    ],
    "odd language": [
        "[hp-max: set []] [Enemy: ^2] [Enemy HP: 喊 go on] [give: Enemy 2] [met: set true]",
        '[cast: a b with 1, "x"] [tint: #fff at 2x3] [tree: (a & (b & c))] [旁白: 夜，很冷]',
        '<<plan it◆end>><UpdateVariable>put "Enemy" = 2; _.unset("hp-max.0")</UpdateVariable>',
    ],
}  # fmt: skip
REFUSED = {
    "shaped": [
        "[crew.Ines.born: +1]",
        "[crew.Ines.luck: +1]",
        "[crew.Ines.scars: +0.5]",
        '[crew.Bo.mood: set "sad"]',
        '[crew.Ines: delete "trust"]',
        '[crew.Ines: set {"trust": 1}]',
        '[bag: push {"qty": 2}]',
        '[mood: append "x"]',
    ],
    "lighthouse": [
        *("[hp: -5 (a bruise)]", "[hp: -5", '[hp: set "x"]', "[hp: toggle]", "[hp: +1e99]"),
        *("[hp.max: +1]", "[hp: delete]", "[trust: +1]", "[mana: +5]", '[a.b c: set "x"]'),
        *("[mana[0]: toggle]", "[mana\n: +5]", '[bag: set "x"]', "[bag: merge {}]", "[bag: +1]"),
        *("[npcs: push 1]", '[npcs.小月.好感: append "x"]'),
        '[npcs: merge {"小月": {"好感": "+5"}}]',
        *("[audio: thunder play]", "[audio: waves volume 2]", "[audio: dawn play chain:x]"),
        *("[trust add 1]", "[trust = 1]", "[trust | +1]", "[var: trust: 1]", "[*tr*ust: 1]"),
        *("\\[交情: 1\\]", "［交情：1］", "[TRUſT: 1]", '[state: {"trust": 1}]', "\\[hp: -1]"),
        *('[{"op": "remove", "path": "/hp"}]', '~~~json\n{"trust": "+1"}\n~~~', "<jsonpatch>"),
        *('<JSONPatch>[{"op": "remove", "path": "/hp"}]</JSONPatch>', "<UpdateVariable>_.set("),
        *("a<think>b</think>", "a</ THINK >b", "<mm:think>", "[THINK]", "◁think▷", "<game-state>"),
        '<think>"</think>"',
    ],
    "tavern": [
        "[location: roll 1d6]",
        "[gold: roll 2d]",
        "[scene: a fade]",
        '<UpdateVariable>_.assign("gold", 1)</UpdateVariable>',
    ],
    "odd language": [
        *("[rank: +1]", "[位阶: 1]", '[culprit_name: set "x"]', "[seed: +1]", "[later: +1]"),
        *("[double: +1]", "[met: set false]", "[met: toggle]", "[audio: closed play]"),
        *("[give: rank 1]", "[give: mana 1]", "[mana: ^1]", "[Enemy: 喊 go]", "[STRASSE: x]"),
        '<UpdateVariable>_.unset("Enemy")</UpdateVariable>',
    ],
}  # fmt: skip


def cases(table):
    return [(name, text) for name, texts in table.items() for text in texts]


@pytest.mark.parametrize(("name", "text"), cases(ADMITTED))
def test_admitted(name, text):
    world = world_named(name)
    assert all(admits(matcher_named(name, format), text) for format in FORMATS)
    assert foreseeable(world, text, world.initial_state())[1] == []


@pytest.mark.parametrize(("name", "text"), cases(REFUSED))
def test_not_admitted(name, text):
    assert not any(admits(matcher_named(name, format), text) for format in FORMATS)


def test_what_is_admitted_of_the_conformance_cases_has_no_fault():
    replies = [case["reply"] for case, _ in conformance_cases()]
    matcher = matcher_for(WORLD)
    admitted = [reply for reply in replies if admits(matcher, reply)]
    assert 50 < len(admitted) < len(replies)
    assert [
        reply for reply in admitted if foreseeable(WORLD, reply, WORLD.initial_state())[1]
    ] == []


def test_a_name_with_no_letter_is_barred_from_story():
    matcher = matcher_for(world_of({"id": "-", "type": "boolean", "aiAccess": "read"}))
    assert admits(matcher, "[Note: wet] [1]")
    assert not admits(matcher, "[-: true]")
    assert not admits(matcher, "[- set true]")


def test_a_state_says_what_is_active_and_what_it_holds():
    gate = {"conditions": [{"variableId": "open", "operator": "eq", "value": True}]}
    world = world_of(
        {"id": "open", "type": "boolean"},
        {"id": "loot", "type": "number", "activation": {"mode": "conditions", **gate}},
        {"id": "npcs", "type": "json"},
    )
    before = world.initial_state()
    after = before.apply([yumina.Set("open", True), yumina.Set(["npcs", "Ann"], "kind")]).state
    for state, wanted in ((None, (True, True)), (before, (False, True)), (after, (True, False))):
        matcher = matcher_for(world, state=state)
        assert (admits(matcher, "[loot: +1]"), admits(matcher, "[npcs.Ann: +1]")) == wanted
        assert not admits(matcher, "[loot: lots]")


def test_what_an_extension_always_refuses_is_left_out():
    variables = ({"id": id, "type": "number"} for id in ("culprit", "scene", "gold"))
    matcher = matcher_for(world_of(*variables, language=yumina_tavern.language))
    assert admits(matcher, "[gold: +1] [scene: +1]")
    assert not admits(matcher, "[culprit: +1]")
    assert not admits(matcher, "[scene: tavern]")


def test_reasoning_marks_may_be_special_tokens():
    class Vocabulary:
        tokens = (*(bytes([n]) for n in range(256)), b"<think>", b"</think>", b"<eos>")
        special_token_ids, eos_token_id, bos_token_id = (256, 257, 258), 258, None

        def __call__(self, text):
            return list(text if isinstance(text, bytes) else text.encode())

    world, tokenizer = world_named("lighthouse"), LLTokenizer(TokenizerWrapper(Vocabulary()))
    marks, reply = ["<think>", "</think>"], [256, *b"\nHm.\n", 257, *b"\n\nOw. [hp: -1]"]
    assert not admits(matcher_for(world, tokenizer=tokenizer), reply)
    matcher = matcher_for(world, tokenizer=tokenizer, special_tokens=marks)
    assert admits(matcher, reply)
    assert admits(matcher, "Ow. [hp: -1]")
    assert not admits(matcher, [*reply, 257])
    inside = matcher_for(world, tokenizer=tokenizer, special_tokens=marks, in_reasoning=True)
    assert admits(inside, reply[1:])


def test_a_large_world_stays_within_the_limits_of_llguidance():
    rng = random.Random(1)
    ids = {"".join(rng.choices("abcdefgh_体力金币位置", k=rng.randint(2, 40))) for _ in range(1000)}
    deep = json.loads('{"k": ' * 60 + "1" + "}" * 60)
    numbers = [yumina.Variable(id, type="number") for id in sorted(ids)]
    world = yumina.World(variables=[*numbers, yumina.Variable("deep", default=deep)])
    matcher = matcher_for(world)
    assert all(admits(matcher, f"[{id}: +1]") for id in ids)
    assert admits(matcher, "[Note: wet] [1] [a long day] [sighs] [注：冷] I <3 you")
    for text in walks(world, matcher, 1, 30):
        assert not foreseeable(world, text, world.initial_state())[1], text


def test_a_new_key_is_one_that_the_reader_takes():
    ranges = characters("IN_KEY").ranges
    assert COMMON.WORD.fullmatch(
        "".join(chr(n) for low, high in ranges for n in range(low, high + 1))
    )


def test_bad_arguments():
    with pytest.raises(ValueError, match='"lark" or "gbnf"'):
        yumina.decoding_grammar(WORLD, "ebnf")
    with pytest.raises(ValueError, match="<eos>"):
        yumina.decoding_grammar(WORLD, special_tokens=["<eos>"])
    language = yumina.Language(tags=[cue("hop", "start: HOP\nHOP: /(?!b)[a-z]+/")])
    [fault] = faults_of(yumina.decoding_grammar, WORLD, language=language)
    assert (fault.code, fault.message[:12]) == ("invalid-language", "tags['hop']:")


@pytest.mark.parametrize("format", FORMATS)
def test_the_command_prints_the_same_grammar(format, tmp_path):
    path = tmp_path / "world.json"
    path.write_text(json.dumps(world_named("odd").to_dict()))
    options = ["--format", format, "--in-reasoning", "--language", "yumina_tavern:language"]
    out, _ = cli("grammar", path, *options, PYTHONPATH=f"{ROOT}{os.pathsep}{ROOT}/examples/tavern")
    assert out == yumina.decoding_grammar(
        odd_world(yumina_tavern.language), format, in_reasoning=True
    )
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", out)


def test_the_command_explains_bad_input():
    assert "missing.json" in cli("grammar", "missing.json", status=1)[1]
    world = LIGHTHOUSE / "world.json"
    assert "--special-token" in cli("grammar", world, "--special-token", "x", status=2)[1]
