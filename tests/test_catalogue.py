"""Every message for users has a Chinese translation, and the locale chooses it."""

import ast
import pickle
from string import Formatter

from babel.messages.pofile import read_po

import yumina
from tests.conftest import ROOT, WORLD, cli

PACKAGE = ROOT / "yumina"


def calls():
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                yield node


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_message_has_a_translation_and_no_translation_is_left_over():
    with (PACKAGE / "locale" / "zh_CN.po").open("rb") as file:
        catalogue = {message.id: message.string for message in read_po(file) if message.id}
    assert {call.args[0].value for call in calls() if call.func.id == "phrase"} == set(catalogue)
    assert [key for key, text in catalogue.items() if not text or fields(key) != fields(text)] == []


def test_no_diagnostic_has_a_message_that_bypasses_the_catalogue():
    place = {"Diagnostic": 1, "Refusal": 0, "Unfit": 0, "BadOperation": 0}
    messages = [
        call.args[place[call.func.id]] for call in calls() if call.func.id in place and call.args
    ]
    assert [ast.unparse(m) for m in messages if isinstance(m, ast.Constant | ast.JoinedStr)] == []


def test_a_message_is_translated_with_its_parts_even_after_pickling():
    [found] = pickle.loads(pickle.dumps(yumina.parse_reply('[gold: add "{x}"]', WORLD).diagnostics))
    assert found.message == "`add` needs a number, not a string"
    assert found.translated("zh_CN.UTF-8").message == "`add` 需要数字，而不是字符串"
    assert found.translated("fr") == found


def test_the_locale_chooses_the_language_and_the_option_overrides_it():
    arguments = ("check", "--kind", "template")
    assert "没有闭合" in cli(*arguments, stdin="{{if a}}", LANG="zh_CN.UTF-8")[0]
    assert (
        "never closed" in cli(*arguments, "--lang", "en", stdin="{{if a}}", LANG="zh_CN.UTF-8")[0]
    )
