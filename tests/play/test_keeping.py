"""The page loses none of an author's work."""

import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.play.conftest import Author

TEXT = '{\n "name": "雾港 🌙",\n "variables": []\n}\n'


def test_reverting_asks_first_and_can_be_undone_even_inside_an_emoji(start, tmp_path):
    (path := tmp_path / "world.json").write_text(TEXT, encoding="utf-8")
    author = start(path)
    author.open("World")
    author.replace("🌙", "🌞")  # the two have the same first half
    author.press("Revert")
    author.confirm("Cancel")
    assert "🌞" in author.text
    author.press("Revert")
    author.confirm("Discard edits")
    expect(author.see(".cm-content")).to_contain_text("🌙")
    author.see(".cm-content").press("ControlOrMeta+z")
    assert author.save(path) == TEXT.replace("🌙", "🌞")


def test_the_next_start_offers_the_edits_and_the_game(start, files, tmp_path):
    world, _ = files
    author = start(world)
    author.send("I wait.")
    author.send("Time passes. [gold: -10]")
    author.press("Restart")
    author.confirm("Cancel")
    author.open("World")
    author.replace("Coins", "Pennies")
    author.open("Play")
    expect(author.value("Pennies")).to_have_text("20")
    author.open("World")
    author.replace('"defaultValue": 30', '"defaultValue": thirty')
    expect(author.see(".problems .error")).to_have_count(1)
    author.process.send_signal(signal.SIGINT)
    author.process.wait()
    author.page.close()

    author = start(world)
    banner = author.page.locator(".draft")
    expect(author.value("Coins")).to_have_text("30")
    banner.get_by_role("button", name="Restore").click()
    expect(author.value("Pennies")).to_have_text("20")
    expect(banner).to_be_empty()
    author.open("World")
    expect(author.see(".underline")).to_have_text("thirty")
    assert len(list((tmp_path / "state").rglob("*.json"))) == 1


def test_a_file_in_gbk_is_shown_and_downloaded_whole(start, tmp_path):
    (path := tmp_path / "world.json").write_bytes(TEXT.encode("gb18030"))
    author = start(path)
    author.open("World")
    expect(author.see(".problems")).to_contain_text("not UTF-8")
    author.page.keyboard.press("ControlOrMeta+s")
    expect(author.see(".refusal")).to_contain_text("Download it")
    with author.page.expect_download() as download:
        author.press("Download")
    assert Path(download.value.path()).read_bytes() == TEXT.encode()


def test_no_key_is_lost_after_enter_and_each_tab_has_its_own_line(start):
    author = start()
    other = Author(author.page.context.new_page())
    other.page.goto("./")
    other.see(".composer textarea").fill("Half a thought")
    author.page.bring_to_front()
    author.see(".composer textarea").focus()
    author.page.keyboard.type("One.\nTwo.\nThree.\nFour")
    for each in (author, other):
        expect(each.see("article .prose")).to_contain_text(["fog", "One.", "Two.", "Three."])
    expect(author.see(".composer textarea")).to_have_value("Four")
    expect(other.see(".composer textarea")).to_have_value("Half a thought")
    author.press("Send")
    expect(author.see("article.character .prose").last).to_have_text("Four")
