"""`yumina fuzz`, as a process, with parsers that are processes too."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.conformance import check_reply
from tests.conftest import ENVIRONMENT, LIGHTHOUSE, ROOT, YUMINA, cli, cli_json

WORLD = LIGHTHOUSE / "world.json"
OURS = """
import functools, json, os, sys, time, yumina
load = functools.cache(yumina.World.from_json)
for line in sys.stdin:
    request = json.loads(line)
    reply, world = request["reply"], request["world"] and load(json.dumps(request["world"]))
    if len(reply) > 5000:
        reply = ""  # the long replies, which only time it
    answer = yumina.parse_reply(reply, world, in_reasoning="in_reasoning" in request).to_dict()
    {fault}
    print(json.dumps(answer), flush=True)
"""


@pytest.fixture
def parser(tmp_path):
    def command(fault="pass"):
        (tmp_path / "parser.py").write_text(OURS.format(fault=fault), encoding="utf-8")
        return "--command", shlex.join([sys.executable, str(tmp_path / "parser.py")])

    return command


@pytest.mark.parametrize(
    "options", [["--profile", "models", "--world", WORLD, "--count", 200], ["--conformance"]]
)
def test_this_library_passes_as_a_command(parser, options):
    report = cli_json("fuzz", *parser(), "--timeout", 60, *options)
    assert (report["cases"] >= 200, report["failures"]) == (True, [])


def test_a_failure_shows_expected_beside_got_and_text_only_leaves_effects_out(parser):
    command = parser('answer["effects"] = [e for e in answer["effects"] if e["op"] != "toggle"]')
    out, errors = cli("fuzz", *command, "--count", 60, status=1)
    assert errors == ""
    assert out.splitlines()[1:4] == [
        "  input:    [hasKey: toggle]",
        '  expected: effects [{"op": "toggle", "path": ["hasKey"]}]',
        "  got:      effects []",
    ]
    assert cli_json("fuzz", *command, "--count", 60, "--text-only")["failures"] == []
    [failure] = cli_json("fuzz", *command, "--conformance", status=1)["failures"]
    assert len(failure["where"]) == failure["count"] > 1


def scripted(fault, when="'toggle' in r"):
    """A parser that starts quickly, finds nothing, and goes wrong on some replies."""
    lines = ["import json, sys, time", "for line in sys.stdin:", "  r = json.loads(line)['reply']"]
    lines += [f"  if {when}: {fault}", "  print(json.dumps({'text': r}), flush=True)"]
    return "--text-only", "--command", shlex.join([sys.executable, "-Sc", "\n".join(lines)])


@pytest.mark.parametrize(
    ("fault", "kind", "detail"),
    [
        ("raise KeyError('boom')", "crash", "KeyError: 'boom'"),
        ("time.sleep(600)", "hang", "0.3 s"),
        ("print('\\x1b[2Jdebug')", "rubbish", "debug"),
        ("print('{\"text\": NaN}')", "rubbish", "NaN"),
        ("sys.stdout.buffer.write(b'\\xff\\n')", "rubbish", "�"),
    ],
)
def test_it_survives_a_parser_that_goes_wrong(fault, kind, detail):
    timeout = 0.3 if kind == "hang" else 60
    options = ["--profile", "documented", "--count", 30, "--timeout", timeout]
    report = cli_json("fuzz", *scripted(fault), *options, status=1)
    [failure] = (each for each in report["failures"] if each["kind"] == kind)
    assert (failure["input"], report["cases"]) == ("[hasKey: toggle]", 30)
    assert detail in failure["detail"]


def test_what_a_parser_prints_does_not_reach_the_terminal_raw():
    out, _ = cli("fuzz", *scripted("sys.exit('\\x1b[2J')"), "--count", 30, status=1)
    assert ("\\x1b[2J" in out, "\x1b" in out) == (True, False)


def test_it_gives_up_on_a_parser_that_keeps_stopping():
    command = """read a; echo '{"text": "Hello.", "effects": []}'; read b"""
    report = cli_json("fuzz", "--command", command, status=1)
    assert (report["gave_up"], report["cases"]) == (True, 100)


def test_a_command_that_cannot_start_is_named_with_its_own_words():
    [failure] = cli_json("fuzz", "--command", "./no-such-parser", status=1)["failures"]
    assert (failure["kind"], "no-such-parser" in failure["detail"]) == ("no-start", True)


def test_time_that_grows_faster_than_the_input_is_reported():
    command = scripted("time.sleep(600)", when="r.count('[audio: ') > 5000")
    failure = cli_json("fuzz", *command, "--count", 1, "--timeout", 0.5, status=1)["failures"][-1]
    assert (failure["kind"], failure["input"]) == ("growth", "[audio: ")


def test_exported_cases_pass_as_conformance_cases_and_follow_from_the_seed(tmp_path):
    def export(seed, **environment):
        options = ["--world", WORLD, "--profile", "models", "--count", 40, "--seed", seed]
        cli("fuzz", "--export", tmp_path / "cases.jsonl", *options, **environment)
        return (tmp_path / "cases.jsonl").read_text(encoding="utf-8")

    text = export(1, PYTHONHASHSEED="1")
    assert text == export(1, PYTHONHASHSEED="2") != export(2)
    cases = [json.loads(line) for line in text.split("\n")[:-1]]
    assert (len(cases), sum(bool(case["state"]) for case in cases) > 15) == (40, True)
    for case in cases:
        check_reply(case)


def test_with_no_command_it_plays_games_and_says_what_none_reached(tmp_path):
    data = json.loads(WORLD.read_text(encoding="utf-8"))
    never = {"conditions": [{"variableId": "hp", "operator": "gt", "value": 100}]}
    data["entries"] += [{"id": "giant", "content": "x", **never}]
    data["entries"] += [{"id": "rare", "content": "x", "keywords": ["xyzzy"]}]
    notice = [{"type": "notify-player", "message": "m"}]
    crossing = {"type": "variable-crossed", "variableId": "gold", "threshold": 987_654}
    data["rules"] += [{"id": "rich", "trigger": crossing, "actions": notice}]
    data["rules"] += [
        {"id": "never", "trigger": {"type": "every-turn"}, "actions": notice, **never}
    ]
    (tmp_path / "world.json").write_text(json.dumps(data))
    report = cli_json("fuzz", "--world", tmp_path / "world.json", "--count", 100)
    assert [each["id"] for each in report["unreached_rules"]] == ["never"]
    assert [each["id"] for each in report["unreached_entries"]] == ["giant"]
    assert "> 100" in report["unreached_rules"][0]["reason"]


def test_with_no_command_it_finds_the_faults_of_a_language(clone):
    source = (clone / "examples" / "extension.py").read_text(encoding="utf-8")
    source = source.replace("return old / self.value", "return old / (self.value - 1)")
    source = source.replace("Image, help", "Image, build=lambda name: 1 / 0, help")
    (clone / "faulty.py").write_text(source.replace('.get("weather", "fog")', '["weather"]'))
    data = {"variables": [{"id": "hp", "type": "number"}]}
    data["entries"] = [{"id": "sky", "content": "{{weather}}", "keywords": ["sky"]}]
    (clone / "world.json").write_text(json.dumps(data))
    options = ["--world", "world.json", "--language", "faulty:language", "--count", 200]
    found = {
        each["where"][0]: each["input"] for each in cli_json("fuzz", *options, status=1)["failures"]
    }
    assert (found["added-operation"], found["template"]) == ("[hp: divide 1]", "{{weather}}")
    assert found["added-tag"].replace(" ", "") in ("[image:rain]", "[image:Mira]")
    assert found["game"].count("chat.") == 1
    assert not (clone / ".hypothesis").exists()


def test_progress_is_shown_on_a_terminal(tmp_path):
    ours, theirs = os.openpty()
    command = [*YUMINA, "fuzz", "--export", tmp_path / "a", "--count", "3"]
    subprocess.run(command, stderr=theirs, env=ENVIRONMENT, check=True, cwd=ROOT)
    assert "3/3" in os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)


def test_a_missing_extra_is_named(clone):
    (clone / "hypothesis.py").write_text("raise ModuleNotFoundError(name='hypothesis')")
    assert "`testing` extra" in cli("fuzz", status=1)[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--text-only"], "need --command"),
        (["--command", "x", "--export", "y"], "not both"),
        (["--command", "x", "--conformance", "--world", WORLD], "their own worlds"),
        (["--world", "world.json", "--export", "./world.json"], "overwrite the world"),
    ],
)
def test_wrong_usage_is_refused(options, cause, clone):
    assert cause in cli("fuzz", *options, status=2)[1]
