"""Files as people save them give the clean file's result, or a message that names the cause."""

import json

import pytest

import yumina
from tests.conftest import GAME, LIGHTHOUSE, cli, cli_json, faults_of, underlined
from yumina.chat.transcript import read_chat
from yumina.files.text import read_text

LOADERS = {
    "world": yumina.World.load,
    "injections": yumina.InjectionLibrary.load,
    "chat": lambda path: read_chat(read_text(path)),
}


def reordered_with_nulls(data):
    if isinstance(data, list):
        return [reordered_with_nulls(item) for item in data]
    if not isinstance(data, dict):
        return data
    nulls = {"enabled": None} if "title" in data or "id" in data else {}
    return nulls | {
        k: v if k == "defaultValue" else reordered_with_nulls(v) for k, v in reversed(data.items())
    }


SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "crlf and blank lines": lambda text: f"\n\n{text}\n".replace("\n", "\r\n\r\n").encode(),
    "escaped": lambda text: json.dumps(json.loads(text)).encode(),
    "reordered with nulls": lambda text: json.dumps(
        reordered_with_nulls(json.loads(text)), indent=1
    ).encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", LOADERS)
def test_a_json_file_reads_the_same(name, saving, tmp_path):
    clean, path = LIGHTHOUSE / f"{name}.json", tmp_path / "我的 文件.json"
    path.write_bytes(SAVINGS[saving](clean.read_text(encoding="utf-8")))
    assert LOADERS[name](path) == LOADERS[name](clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_replies_logs_and_templates_read_the_same(encoding):
    assert (
        cli_json("parse", stdin="甲\r\n[hp: -1]\r\n乙\r\n".encode(encoding))["text"] == "甲\n\n乙"
    )
    assert cli_json("parse", "--stream", stdin="甲\r\n乙".encode(encoding))["text"] == "甲\n乙"
    assert cli_json("parse", "--jsonl", stdin='"甲"\r\n'.encode(encoding))[0]["text"] == "甲"
    assert cli("render", stdin="{{if 1}}\r\n甲\r\n{{/if}}\r\n乙".encode(encoding))[0] == "甲\n乙\n"


def test_gbk_gets_a_message_and_a_place(tmp_path):
    path = tmp_path / "world.json"
    path.write_bytes(GAME.source.encode("gbk"))
    with pytest.raises(
        yumina.YuminaError, match=r"world.json:2:\d+: error\[invalid-encoding\].*GBK"
    ):
        yumina.World.load(path)


@pytest.mark.parametrize(
    ("loader", "name", "cause"),
    [
        ("injections", "world", "a world"),
        ("world", "injections", "an injection library"),
        ("chat", "world", "a world"),
    ],
)
def test_a_file_of_another_kind_is_named(loader, name, cause):
    [found] = faults_of(LOADERS[loader], LIGHTHOUSE / f"{name}.json")
    assert f"looks like {cause}" in found.help


@pytest.mark.parametrize(
    ("source", "at", "message"),
    [
        ("", "", "no JSON"),
        ('{"a": 1', "", "`}` is missing"),
        ('{"a": [1', "", "is missing before"),
        ('{"a": [1,]}', ",", "no comma"),
        ("{'a': 1}", "'a'", "double quotes"),
        ('{"a"：1}', "：", "`:`"),
        ('{"a": x}', "x", "a JSON value"),
        ('{"a": "x\ny"}', "\n", "line break"),
        ('{"a": "\\d"}', "\\", "escape"),
        ('{"a": "x}', '"', "never closed"),
        ("{} x", "x", "the end"),
        ('{"NaN": NaN}', "NaN", "not a number"),
        ("[1e999x", "1e999", "not a number"),
        ('{"a": 1e999}', "1e999", "not a number"),
        ("[]", "[", "an object"),
    ],
)
def test_bad_json_is_explained(source, at, message):
    found = faults_of(yumina.World.from_json, source)
    assert (underlined(found, source), message in found[0].message) == ([at], True)


@pytest.mark.parametrize(
    ("source", "cause"), [("```json\n{}\n```", "fence"), ("// x\n{}", "comments")]
)
def test_what_surrounds_pasted_json_is_named(source, cause):
    assert cause in faults_of(yumina.InjectionLibrary.from_json, source)[0].help
