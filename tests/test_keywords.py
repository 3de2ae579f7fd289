"""Whole words, and regexes written as in JavaScript. Node.js gave the regexes' answers."""

import pytest

import yumina
from tests.conftest import codes, library_of, said, underlined, world_of


def is_sent(keyword, message, **fields):
    chat = yumina.Chat(world_of(entries=[{"content": "LORE", "keywords": [keyword], **fields}]))
    chat.say(message)
    return "LORE" in chat.prompt(report=pytest.fail)[0]["content"]


@pytest.mark.parametrize(
    ("keyword", "found_in", "not_in"),
    [
        (r"/\bHP\b/", "我的hp很低", "HPs"),
        (r"/^\w+$/", "a_1", "灯"),
        (r"/[^\W]/", "K", "灯"),
        (r"/\d/", "1", "１"),
        (r"/a\sb/", "a\ufeffb", "a\x1cb"),
        ("/a$/", "a", "a\n"),
        ("/^b$/m", "a\rb\u2028", "ab"),
        ("/a.b/", "a b", "a\rb"),
        ("/a.b/s", "a\rb", "ab"),
        ("/a[^]b|[]/", "a\nb", "ab"),
        ("/b/y", "ba", "ab"),
        (r"/(?<$x>a)\k<$x>/", "aa", "ab"),
        (r"/^(a)?\1b/", "b", "ab"),
        ("/^..$/", "😀", "a"),
        (r"/^\u{1F600}.$/u", "😀😀", "😀"),
        (r"/[\ud800-\udbff]/", "😀", "a"),
        (r"/\p{Script=Han}/u", "灯", "a"),
        (r"/\A\e\cJ\101/", "Ae\nA", "e\nA"),
        ("/a{,2}/", "a{,2}", "aa"),
        ("/[[:digit:]]/", "d]", "1"),
        (r"/[\d-x]/", "-", "a"),
    ],
)
def test_a_regex_keyword(keyword, found_in, not_in):
    assert (is_sent(keyword, found_in), is_sent(keyword, not_in)) == (True, False)


@pytest.mark.parametrize(
    ("keyword", "at"),
    [("/a++/", "+"), ("/(?i)a/", "?"), ("/[a/", "["), (r"/\b(a/", "("), ("/.[z-a]/", "[z-a]")],
)
def test_what_javascript_refuses_is_refused_at_its_place(keyword, at):
    source = world_of(entries=[{"content": "x", "keywords": [keyword]}]).source
    found = yumina.check_file(source, "world")
    assert (codes(found), underlined(found, source)) == (["invalid-regex"], [at])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (r"(?<a>x)\k<a>", "xx"),
        (r"[\u{1F600}-\u{1F64F}]", "😀"),
        (r"\ud83d\ude00", "😀"),
        (r"a\cJb", "a\nb"),
        ("a[^]*b", "a\nb"),
        (r"\[[^]]*\]\\k<a>\u0061", r"[x]\k<a>a"),
    ],
)
def test_javascript_s_escapes_work_in_an_injection(condition, message):
    library = library_of({"conditionType": "regex", "condition": condition})
    assert len(library.evaluate(said(message))) == 1


@pytest.mark.parametrize(
    ("word", "message", "is_found"),
    [
        ("แมว", "ฉันรักแมวมาก", True),
        ("ແມວ", "ຂ້ອຍມັກແມວຫຼາຍ", True),
        ("ឆ្មា", "ខ្ញុំស្រឡាញ់ឆ្មាណាស់", True),
        ("HP", "ค่าHPต่ำ", True),
        ("แม", "แม่", False),
        ("кот", "который", False),
    ],
)
def test_whole_words_in_any_script(word, message, is_found):
    assert is_sent(word, message, matchWholeWords=True) == is_found
