"""JSON as it is typed by hand."""

import json
import random
import re

import pytest

import yumina
from tests.conftest import LIGHTHOUSE, WORLD, cli, cli_json, faults_of, library_text, underlined
from yumina.check.fixes import fix_text, title_of
from yumina.files.json_recovery import read_despite_faults

PLAIN = ["Hello ", '"Hi," she said', '他说"好"了', "\n", "\t", "“引号”，", '[log: set "b"]']
DOUBTFUL = ['{"k": "v"}', '6" tall', '"a", "b"', '": ', "}", "]", "”", "“"]


def library(fields):
    return f'{{"version": 1, "promptInjectionEntries": [{{{fields}}}]}}'


def slips(text, kind="library"):
    return [found for found in yumina.check_file(text, kind) if found.code == "invalid-json"]


def test_one_run_shows_every_slip_and_the_faults_behind_them(tmp_path):
    source = library(
        '“title”："a"，\u3000"template": "say "hi"\r\n{{glod}}", "depth": １,'
        '"sourceTypes": 【"user"、"system"】, "conditionType": "regex", "condition": "\\d"，'
    )
    at = [*"“”：，\u3000", '"hi"\r\n', "glod", *"１【、】\\，"]
    assert underlined(yumina.check_file(source, "library", WORLD), source) == at
    assert len(faults_of(yumina.InjectionLibrary.from_json, source)) == len(at) - 1
    path = tmp_path / "library.json"
    path.write_bytes(source.encode())
    assert cli_json("check", path, "--fix")["diagnostics"] == []
    [entry] = yumina.InjectionLibrary.load(path).entries
    assert (entry.template, entry.condition) == ('say "hi"\n{{glod}}', "\\d")


@pytest.mark.parametrize(
    "fields",
    [
        '"title": "a,\n"template": "x"\n',
        '"title": "a, "template": "x"',
        '"title": "6" tall", "template": "x"',
        '"title": "a", "template": "x", "condition": "rain" | "storm"',
        '"title": "a", "template": "Stay," she said, "please."',
        '"title": "a", "template": "x", "sourceTypes": ["user"or"system"]',
        '"title": "a", "template": "走，"她说，"快"',
        '"title": "C:\\temp\\data", "template": "x"',
        '"title": "it\\\'s", "template": "x"',
    ],
)
def test_a_string_in_doubt_is_not_fixed_unattended(fields):
    assert slips(library(fields))
    assert fix_text(library(fields), slips)[1] == 0


@pytest.mark.parametrize("words", [PLAIN, PLAIN + DOUBTFUL])
def test_fixing_gives_the_data_that_was_meant_or_changes_nothing(words):
    rng = random.Random(1)

    def mistype(token):
        if token[0] in ",:":
            return rng.choice([token[0], {",": "，", ":": "："}[token[0]]])
        return rng.choice(['"{}"'] * 4 + ["“{}”"]).format(json.loads(token[0]))

    for _ in range(300):
        entry = {
            "title": "t",
            "template": "".join(rng.choices(words, k=3)),
            "sourceTypes": ["user"],
        }
        data = {"version": 1, "promptInjectionEntries": [entry, entry]}
        text = json.dumps(data, indent=rng.choice([None, 2]))
        typed = re.sub(r'"(?:[^"\\]|\\.)*"|[,:]', mistype, text)
        fixed, count = fix_text(typed, slips)
        if count:
            assert json.loads(fixed) == data, typed
        else:
            assert words is not PLAIN and fixed == typed, typed


def test_a_lost_mark_never_leads_to_a_fix_that_changes_the_data():
    source = (LIGHTHOUSE / "world.json").read_text(encoding="utf-8")
    for mark in re.finditer(r'[",:{}\[\]]', source):
        typed = source[: mark.start()] + source[mark.end() :]
        fixed, count = fix_text(typed, lambda text: slips(text, "world"))
        assert not count or json.loads(fixed) == json.loads(source), typed


def test_a_fix_that_holds_a_lone_surrogate_can_be_written(tmp_path):
    path = tmp_path / "injections.json"
    path.write_text(
        library_text({"template": "{{pick:a\ud800, b}} {{pick:c,d}}"}, ensure_ascii=True)
    )
    cli("check", "--fix", path)
    assert "{{pick::a\\ud800::b}}" in path.read_text()


def offered(typed, kind="world"):
    """The text after each fix that is on offer."""
    fixes = (found for found in yumina.check_file(typed, kind) if found.fix is not None)
    return [typed[: each.span.start] + each.fix + typed[each.span.end :] for each in fixes]


@pytest.mark.parametrize(
    "prose",
    [
        'The door opens.\n\n"Who is there?"\n\nNobody answers.',
        '"Stay," she said.\n"No."',
        'Write [log: set "a"], then\n\t[log: set "b"].',
        "\\d matches a digit.\r\nThe end.",
    ],
)
def test_one_fix_mends_a_whole_string(prose):
    typed = (
        f'{{\n "entries": [\n  {{\n   "content": "{prose}",\n   "alwaysSend": true\n  }}\n ]\n}}'
    )
    [found] = slips(typed, "world")
    mended = typed[: found.span.start] + found.fix + typed[found.span.end :]
    assert json.loads(mended)["entries"][0]["content"] == prose.replace("\r", "")
    assert title_of(found) == "Keep all of this as text"


@pytest.mark.parametrize("indent", [None, 2, "as written"])
def test_a_lost_or_doubled_mark_is_named_and_no_fix_on_offer_changes_the_data(indent):
    source = (LIGHTHOUSE / "world.json").read_text(encoding="utf-8")
    data = json.loads(source)
    if indent != "as written":
        source = json.dumps(data, indent=indent, ensure_ascii=False)
    tokens = re.finditer(r'"(?:[^"\\]|\\.)*"|[{}\[\],:]', source)
    places = sorted({at for token in tokens for at in (token.start(), token.end() - 1)})
    brackets = [at for at in places if source[at] in "{}[]"]
    slipped = [(at, source[:at] + source[at + 1 :]) for at in {*brackets, *places[::5]}]
    slipped += [(at, source[: at + 1] + source[at:]) for at in brackets]
    fixed = 0
    for at, typed in slipped:
        [found] = read_despite_faults(typed)[1]
        if found.fix is not None or source[at] in "{}[]":
            assert f"`{source[at]}`" in found.message, typed
        if found.fix is not None:
            fixed += 1
            assert (
                json.loads(typed[: found.span.start] + found.fix + typed[found.span.end :]) == data
            )
    assert fixed > len(slipped) * 0.8


def test_a_file_that_lacks_several_brackets_gets_no_fix_for_its_quotes():
    source = (LIGHTHOUSE / "world.json").read_text(encoding="utf-8")
    typed = source.replace('{ "id": "hp"', '"id": "hp"').replace('{ "id": "gold"', '"id": "gold"')
    [found] = slips(typed, "world")
    assert (found.fix, "`{` is missing" in found.message) == (None, True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"enabled": True', '"enabled": true'),
        ('"enabled": FALSE', '"enabled": false'),
        ('"enabled": "false"', '"enabled": false'),
        ('"min": None', '"min": null'),
        ('"min": "10"', '"min": 10'),
        ('"min": "－１.5"', '"min": -1.5'),
        ('"min": 0 "max": 1', '"min": 0, "max": 1'),
        ('"name": "a""max": 1', '"name": "a","max": 1'),
        ('"name": 7', '"name": "7"'),
    ],
)
def test_a_small_slip_has_its_fix(typed, meant):
    def world(members):
        return f'{{"variables": [{{"id": "a", "type": "number", {members}}}]}}'

    assert offered(world(typed)) == [world(meant)]


def test_a_number_in_quotes_has_a_fix_in_a_condition_and_in_a_write():
    def world(compared, added):
        test = {"variableId": "a", "operator": "gt", "value": compared}
        write = {"type": "modify-variable", "variableId": "a", "operation": "add", "value": added}
        rule = {"trigger": {"type": "every-turn"}, "conditions": [test], "actions": [write]}
        return json.dumps({"variables": [{"id": "a", "type": "number"}], "rules": [rule]})

    assert offered(world("10", "2")) == [world(10, "2"), world("10", 2)]
    assert offered(world("ten", 2)) == []


@pytest.mark.parametrize("margin", ["    ", "\t"])
def test_the_fix_for_a_typed_line_break_leaves_out_the_editor_s_indentation(margin):
    typed = library(f'\n{margin}"title": "t", "template": "One.\n\n{margin}Two.\n{margin}  Three."')
    [mended] = offered(typed, "library")
    assert yumina.InjectionLibrary.from_json(mended).entries[0].template == "One.\n\nTwo.\n  Three."


@pytest.mark.parametrize("text", ["}", "[", '\ufeff{"a": 1', '{"a": "' + '\\"' * 200_000], ids=len)
def test_the_search_for_a_lost_mark_ends_on_any_text(text):
    document, found = read_despite_faults(text)
    assert (document, [each.code for each in found]) == (None, ["invalid-json"])
