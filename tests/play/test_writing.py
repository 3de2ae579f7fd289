"""Writing a world in the page: prose inside JSON, fixes, and help with adding things."""

import json

import pytest
from playwright.sync_api import expect

PROSE = 'The door opens. 🌙\n\n"Who is there?"\n\n\tNobody, says C:\\new\\{{user}}: {"a": "b"},'


def world_with(content="HERE", **more):
    entry = {"id": "e", "alwaysSend": True, "content": content}
    return json.dumps({"variables": [], "entries": [entry], **more}, indent=2, ensure_ascii=False)


def content_of(text):
    return json.loads(text)["entries"][0]["content"]


@pytest.fixture
def edit(start, tmp_path):
    """Open a text as a world, in the view that edits it."""

    def edit(text):
        (path := tmp_path / "world.json").write_text(text, encoding="utf-8")
        author = start(path)
        author.open("World")
        expect(author.see(".cm-line span").first).to_be_visible()  # JSON is known by now
        return author, path

    return edit


def test_what_is_pasted_typed_or_copied_inside_a_string_is_its_text(edit):
    author, path = edit(world_with(name="NAME"))
    keyboard = author.page.keyboard
    author.select("HERE")
    author.paste(PROSE)
    assert content_of(author.save(path)) == PROSE
    keyboard.type('\n"Me," \\d [a] {b}\n')
    keyboard.press("Backspace")
    assert content_of(author.save(path)) == PROSE + '\n"Me," \\d [a] {b}'

    author.select('\\n\\"Who is there?\\"')
    keyboard.press("ControlOrMeta+c")
    author.select("NAME")
    keyboard.press("ControlOrMeta+v")
    assert json.loads(author.save(path))["name"] == '\n"Who is there?"'

    keyboard.press("End")
    keyboard.type(',\n"size": "5", "note": "He said "hi" to me", "last": ""')
    saved = json.loads(author.save(path))
    assert (saved["size"], saved["note"], saved["last"]) == ("5", 'He said "hi" to me', "")


def test_a_paste_too_long_for_one_message_arrives_whole(edit):
    author, path = edit(world_with("", note="HERE"))
    author.select("HERE")
    author.paste(long := "雾🌙 \n" * 120_000)
    assert json.loads(author.save(path))["note"] == long


def test_one_fix_mends_a_string_a_double_click_makes_one_fix_and_one_button_the_rest(edit):
    prose = 'One.\n\n"Two," she said.\n\nThree.'
    typed = world_with(a=True, b=1, c=2).replace("HERE", prose).replace('"a": true', '"a": True')
    author, path = edit(typed.replace('"b": 1,', '"b"：1'))
    problems = author.see(".problems .error")
    expect(problems).to_have_count(4)
    author.see(".fault .fix").first.hover()
    mouse = author.page.mouse
    mouse.down()
    mouse.up()
    expect(problems).to_have_count(3)
    author.see(".fault .fix").first.hover()
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    assert '"a": True' in author.save(path)  # Ctrl+S works after a fix, too
    author.press("Make all certain fixes")
    expect(problems).to_have_count(0)
    assert json.loads(author.save(path)) == json.loads(world_with(prose, a=True, b=1, c=2))
    author.page.keyboard.press("ControlOrMeta+z")
    expect(problems).to_have_count(3)


def test_a_lost_bracket_is_named_and_other_slips_have_fixes(edit):
    text = world_with(variables=[{"id": "gold", "name": "金币", "type": "number", "min": 10}])
    author, path = edit(text.replace('{\n      "id": "e"', '\n      "id": "e"'))
    expect(author.see(".problems .message")).to_have_text(["{ is missing here"])
    author.press("Insert “{”")
    assert author.save(path) == text
    author.replace("10", '"10"')
    author.press("Change to “10”")
    expect(author.see(".status")).to_have_text("Saved")
    author.open("Reply")
    author.write("好。【金币: +5】")
    author.press("Change to “[金币: +5]”")
    expect(author.see(".result .change")).to_contain_text("10 → 15")


def test_skeletons_completion_and_hovers_in_the_page_s_language(start, tmp_path):
    (path := tmp_path / "world.json").write_text('{"variables": []}')
    author = start(path, "--lang", "zh")
    page, keyboard = author.page, author.page.keyboard
    author.open("世界")

    def add(label, id):
        author.press("添加")
        page.locator(".skeleton").get_by_text(label, exact=True).click()
        expect(author.see(".cm-activeLine")).to_contain_text('"name": ""')
        expect(author.see(".cm-content")).to_be_focused()
        assert id in author.text

    def choose(option):
        author.see(".cm-tooltip-autocomplete li").filter(has_text=option).click()

    add("数字变量", "variable1")
    keyboard.insert_text("金币")
    add("开场白", "entry1")
    keyboard.insert_text("开场")
    author.select('"content": ""')
    keyboard.press("ArrowRight")
    keyboard.press("ArrowLeft")
    keyboard.type("{{金")
    choose("variable1")
    keyboard.type("}}")
    author.see(".cm-content").get_by_text('"greeting"').hover()
    expect(author.see(".cm-tooltip-hover")).to_contain_text("“lore”：世界的背景知识。")
    author.select("reeting")
    author.press("提示")
    choose("由模型扮演的人物")
    data = json.loads(author.text)
    assert data["variables"][0]["name"] == "金币"
    assert data["entries"] == [
        {"id": "entry1", "name": "开场", "role": "character", "content": "{{variable1}}"}
    ]


def test_choosing_a_problem_shows_its_place_in_a_long_line_and_puts_the_cursor_there(edit):
    author, path = edit(world_with("🌙 A long line. " * 3000 + "{{usr}}" + " More." * 3000))
    author.see(".problems .message").click()
    expect(author.see(".chosen")).to_be_in_viewport()
    author.page.keyboard.type("!")
    assert "{{!usr}}" in author.save(path)
