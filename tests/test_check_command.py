"""`yumina check` on files and folders: which it reads, with which world, and `--fix`."""

import gc
import json
import weakref

import pytest

import yumina
from tests.conftest import WORLD, cli, cli_json, library_text
from yumina.check.folders import WorldsOnDisk
from yumina.check.kinds import detect_kind


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")],
)
def test_fix_makes_only_certain_fixes_and_keeps_every_other_byte(encoding, mark, tmp_path):
    def file(kind, condition, template, comma):
        entry = f'{{"title": "\\u4e2d😀",\t"conditionType": "{kind}", '
        entry += f'"condition": "{condition}", "template": "{template}"{comma}}}'
        return f'{mark}{{"version": 1.0,\r\n\r\n "promptInjectionEntries": [{entry}]}}'.encode(
            encoding
        )

    path, world = tmp_path / "库 1.json", tmp_path / "world.json"
    world.write_text(WORLD.source, encoding="utf-8")
    path.write_bytes(
        file(
            "plaintext",
            "风\\u3001雨 | 你好，世界",
            '\\n{{#if 生命值 = \\"5\\"}}{{helth}}{{/if}}',
            ",",
        )
    )
    assert cli_json("check", path, "--world", world, "--fix")["fixed"] == 5
    assert path.read_bytes() == file(
        "plainText", "风\\u3001雨 | 你好，世界", '\\n{{if health == \\"5\\"}}{{helth}}{{/if}}', ""
    )


def test_a_folder_is_checked_by_content_and_other_json_is_skipped(tmp_path):
    files = {
        "a.json": library_text({"title": ""}),
        "deep/b.json": '{"variables": [{"id": "x"}]}',
        "c.ytpl": "{{if a}}",
        "d.yreply": "[a: push {oops}]",
        "package.json": '{"name": "x", "variables": [{"key": 1}]}',
        "save.json": json.dumps(yumina.Chat(WORLD).to_dict()),
        ".hidden/e.ytpl": "{{if a}}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = cli_json("check", tmp_path, tmp_path / "a.json", status=1)
    assert (result["files"], [d["code"] for d in result["diagnostics"]]) == (
        4,
        ["invalid-field", "unclosed-block", "invalid-directive", "missing-field"],
    )
    assert "unknown-kind" in cli("check", tmp_path / "package.json", status=1)[0]
    cli("check", tmp_path / "c.ytpl")
    cli("check", tmp_path / "c.ytpl", "--strict", status=1)


def test_a_file_that_only_mentions_the_format_is_no_library():
    assert detect_kind("a.json", '{"required": ["promptInjectionEntries"]}') is None


@pytest.mark.parametrize(
    "text",
    [
        library_text({}).replace('"', "'"),
        library_text({}).replace(":", "："),
        library_text({}).replace("promptInjectionEntries", "promptInjectionEntry"),
        library_text({}).replace("promptInjectionEntries", "entries"),
        library_text({})[:37],
        f"[{library_text({})}]",
    ],
)
def test_a_broken_library_in_a_folder_is_reported(text, tmp_path):
    (tmp_path / "library.json").write_text(text, encoding="utf-8")
    (tmp_path / "package.json").write_text('{"name": "x", "entries": [{"url": 1}],}')
    found = cli_json("check", tmp_path, status=1)["diagnostics"]
    assert {each["file"] for each in found} == {str(tmp_path / "library.json")}


def test_a_folder_is_checked_against_its_own_world(tmp_path):
    for name in ("game/lore", "other"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.ytpl").write_text("{{glod}}")
    (tmp_path / "game" / "w.json").write_text(WORLD.source, encoding="utf-8")
    result = cli_json("check", tmp_path)
    assert [(d["code"], d["file"]) for d in result["diagnostics"]] == [
        ("unknown-variable", str(tmp_path / "game/lore/a.ytpl"))
    ]
    assert result["namesUnchecked"] == [str(tmp_path / "other/a.ytpl")]
    assert "names went unchecked in 1 file(s)" in cli("check", tmp_path)[0]


def test_an_earlier_version_of_a_world_on_disk_is_not_kept(tmp_path):
    path, on_disk = tmp_path / "world.json", WorldsOnDisk(WORLD.language)
    path.write_text('{"variables": [{"id": "a", "type": "number"}]}')
    first = weakref.ref(on_disk.at(path).schema)
    assert on_disk.at(path).schema is first()
    path.write_text('{"variables": []}')
    assert on_disk.at(path).schema.variables == ()
    gc.collect()
    assert first() is None
