"""`yumina run`, `parse`, `render` and `inject` as processes, with their terminals and pipes."""

import json
import os
import pty
import subprocess

import pytest
from rich.cells import cell_len

import yumina
from tests.conftest import ENVIRONMENT, LIGHTHOUSE, YUMINA, cli, cli_json, library_text

WORLD, CHAT, LIBRARY = (LIGHTHOUSE / f"{name}.json" for name in ("world", "chat", "injections"))
ODD_TEXT = "a\x1b[2J\0\x9b\r\u202e\ud800"


def test_run_shows_the_whole_loop_and_saves_it(tmp_path):
    result = cli_json("run", WORLD, CHAT, "--injections", LIBRARY, "--save", tmp_path / "save.json")
    assert [turn["role"] for turn in result["turns"]] == ["character", "user"] * 3 + [
        "character",
        "host",
        "user",
    ]
    assert result["turns"][6]["notices"] == [{"text": "灯塔重新亮了", "style": "achievement"}]
    assert result["turns"][7]["fired"] == ["buy-tea"]
    assert result["state"]["variables"]["hp"] == 85
    assert [result["turns"][4]["diagnostics"][0][key] for key in ("code", "line", "column")] == [
        "invalid-directive",
        2,
        64,
    ]
    chat = yumina.Chat.load(
        tmp_path / "save.json", yumina.World.load(WORLD), yumina.InjectionLibrary.load(LIBRARY)
    )
    assert chat.prompt() == result["prompt"]
    assert "<game-state>" in cli("run", WORLD, CHAT, "--prompt")[0]


def test_save_does_not_overwrite_an_input(clone):
    chat = clone / "examples/lighthouse/chat.json"
    assert "overwrite" in cli("run", WORLD, chat, "--save", chat, status=2)[1]


def test_the_faults_of_all_inputs_are_shown_at_once(tmp_path):
    (tmp_path / "world.json").write_text('{"variables": [{"id": 1, "type": "x"}]}')
    arguments, chat = (
        ("run", tmp_path / "world.json"),
        '{"role": "npc", "content": 1}\n{"role": "user" "content": ""}\n',
    )
    out, errors = cli(*arguments, stdin=chat, status=1)
    assert (out, errors.count("error["), "<stdin>:2:17" in errors) == ("", 5, True)
    places = [
        (d["line"], d["column"]) for d in cli_json(*arguments, stdin=chat, status=1)["diagnostics"]
    ]
    assert places == [(1, 23), (1, 34), (1, 10), (1, 28), (2, 17)]


@pytest.mark.parametrize("before", ["你好，世界", "e\u0301😀\t", "很长" * 99])
def test_the_caret_sits_under_the_fault(before):
    *_, line, marks = (
        cli("parse", "--world", WORLD, stdin=f"{before}[体力: -5 瘀伤]")[0].rstrip().splitlines()
    )
    assert (marks.index("^"), marks.count("^")) == (cell_len(line[: line.index("瘀伤")]), 4)


def test_control_characters_never_reach_the_terminal(tmp_path):
    reply = f'{ODD_TEXT} [location: "{ODD_TEXT}"] [hp: -1 \x1b] '
    reply += f"[hp: +{'9' * 5000}] <think>{ODD_TEXT}</think>"
    chat, library = tmp_path / "chat.json", tmp_path / "library.json"
    chat.write_text(
        json.dumps([{"role": "user", "content": ODD_TEXT}, {"role": "assistant", "content": reply}])
    )
    library.write_text(
        library_text(
            {
                "title": ODD_TEXT,
                "template": ODD_TEXT + "{{location}}",
                "conditionType": "plainText",
                "condition": "a",
            },
            ensure_ascii=True,
        )
    )
    typed = reply.replace("\ud800", "")
    for command, stdin in [
        (
            (
                "run",
                WORLD,
                chat,
                "--injections",
                library,
                "--prompt",
                "--save",
                tmp_path / "save.json",
            ),
            "",
        ),
        (("inject", library, chat, "--explain"), ""),
        (("parse", "--world", WORLD), typed),
        (("parse", "--stream"), typed),
        (("parse", "--ast"), typed),
        (("parse", "--jsonl"), json.dumps(reply)),
        (("render",), typed + "{{\x1b}}"),
    ]:
        for form in ((), ("--json",)):
            output = "".join(cli(*command, *form, stdin=stdin))
            assert not set(output) & set("\x1b\0\x9b\r\u202e"), command
    assert cli_json("run", WORLD, chat)["state"]["variables"]["location"] == ODD_TEXT.replace(
        "\r", "\n"
    )
    assert (
        yumina.Chat.load(tmp_path / "save.json", yumina.World.load(WORLD)).turns[1].text == ODD_TEXT
    )


def test_output_works_in_a_c_locale():
    settings = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert cli("run", WORLD, CHAT, **settings) == cli("run", WORLD, CHAT)


@pytest.mark.parametrize("options", [(), ("--jsonl",), ("--stream",)])
def test_a_closed_pipe_is_no_error_message(options):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*YUMINA, "parse", *options],
        input=b'"a"\n' * 9999,
        stdout=writer,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT,
    )
    os.close(writer)
    assert done.stderr == b""


def test_stream_shows_story_before_the_pipe_ends():
    with subprocess.Popen(
        [*YUMINA, "parse", "--stream"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=ENVIRONMENT,
    ) as process:
        process.stdin.write("雨停了。[hp".encode()[:-4])
        process.stdin.flush()
        assert process.stdout.read(9).decode() == "雨停了"
        rest, _ = process.communicate("。[hp: -1]".encode()[2:])
    assert rest.decode().startswith("。\n── effects")


def test_ast_shows_nodes_with_spans():
    assert (
        '  Directive 2..10\n    Clause 3..9\n      VariablePath 3..5 ["hp"]'
        in cli("parse", "--ast", stdin="A [hp: -1]")[0]
    )
    assert cli_json("parse", "--ast", stdin="A")["ast"]["pieces"] == [
        {"node": "Story", "span": [0, 1], "text": "A", "attempts": []}
    ]
    cli("parse", "--ast", "--jsonl", status=2)


def test_a_log_goes_on_past_a_bad_line():
    log = '"a\u2028[hp: -1]"\r\n\n{"role": "user", "content": "x"}\n'
    log += '{"reply": "b"}\n{oops\n{"role": "assistant", "content": "c"}'
    out, errors = cli("parse", "--jsonl", stdin=log, status=1)
    records = [json.loads(line) for line in out.split("\n") if line]
    assert [(r["line"], r.get("text")) for r in records] == [
        (1, "a\u2028"),
        (4, "b"),
        (5, None),
        (6, "c"),
    ]
    assert "<stdin>:5:2" in errors
    assert cli_json("parse", "--jsonl", stdin=log, status=1) == records
    assert cli_json("parse", "--jsonl") == []
    assert "<stdin>:2" in cli("parse", "--jsonl", stdin=b'"a"\n"\xc4\xe3\xba\xc3"\n', status=1)[1]


def test_a_long_log_shows_progress_on_a_terminal(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text((json.dumps("word " * 400) + "\n") * 600)
    leader, follower = pty.openpty()
    command = [*YUMINA, "parse", "--jsonl", log]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=follower, env=ENVIRONMENT | {"TERM": "xterm"}
    )
    assert (done.stdout.count(b"\n"), b"100%" in os.read(leader, 65536)) == (600, True)
    os.close(leader)
    os.close(follower)


def test_render_options():
    source = "{{char}} {{hp}} {{location}} {{x.y}} {{turnCount}} {{date}} {{time}} {{roll::1d1}}"
    settings = (
        "--var",
        "hp=500",
        "--var",
        "location=3.50",
        "--var",
        'x={"y": "é"}',
        "--turn",
        3,
        "--now",
        "2026-03-23T14:30",
    )
    assert cli("render", "--world", WORLD, *settings, stdin=source) == (
        "小月 100 3.50 é 3 2026/3/23 14:30 1\n",
        "",
    )
    assert "type-mismatch" in cli("render", "--world", WORLD, "--var", "hp=x", status=1)[1]
    assert (
        "unclosed-block" in cli("render", "--dialect", "injection", stdin="{{if a}}", status=1)[1]
    )
    cli("render", "--var", "hp", status=2)
    cli("render", "--now", "noon", status=2)


def test_inject_scans_clean_text():
    chat = json.dumps(
        [
            {"role": "assistant", "content": "<think>雨</think>好。"},
            {"role": "user", "content": "去码头"},
        ]
    )
    result = cli_json("inject", LIBRARY, "--explain", stdin=chat)
    assert [each["fired"] for each in result["explanations"]] == [True, False, True, False]
    assert "2 of 4" in cli("inject", LIBRARY, stdin=chat)[0]


@pytest.mark.parametrize("redirect", ["> /dev/full", ">&-"])
@pytest.mark.parametrize(
    "command", ["parse", "parse --stream", "parse --jsonl", "render", "--help"]
)
def test_a_full_or_closed_output_gets_a_message(command, redirect):
    done = subprocess.run(
        f"yumina {command} {redirect}",
        shell=True,
        input=b'"a"\n' * 9999,
        capture_output=True,
        env=ENVIRONMENT,
    )
    assert done.stderr.decode().startswith("error[file-error]: cannot write the output: ")
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (1, 1)
