"""JSON as it is typed by hand."""

import json
import random
import re

import pytest

import yumina
from tests.conftest import LIGHTHOUSE, WORLD, cli, cli_json, faults_of, library_text, underlined
from yumina.check.fixes import fix_text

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
    at = [*'“”：，\u3000""', "\r\n", "glod", *"１【、】\\，"]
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
