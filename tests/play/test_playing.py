"""Playing in the page: whose turn it is, a model's replies, and what the panels show."""

import json
import re

from playwright.sync_api import expect


def test_the_speaker_follows_rewind_redo_and_restart(start):
    author = start()
    speaker = author.see(".composer [aria-pressed=true]")
    author.send("I climb.")
    author.send("You slip. [hp: -15]")
    author.press("Rewind")
    expect(speaker).to_have_text("Model")
    author.send("You stumble. [hp: -5]")
    expect(author.value("Stamina")).to_have_text("95")
    author.see("article").first.get_by_role("button", name="Rewind to here").click()
    expect(author.see("article")).to_have_count(1)
    expect(speaker).to_have_text("Player")
    author.press("Redo")
    expect(speaker).to_have_text("Model")
    author.press("Restart")
    author.confirm("Start again")
    expect(speaker).to_have_text("Player")


def test_a_reply_is_continued_or_replaced_and_its_writes_apply_once(start, model):
    author = start("--base-url", model.url)
    see, put, stamina = author.see, model.script.put, author.value("Stamina")
    replies = see("article.character .prose")

    def answer(content, reason="stop"):
        put({"delta": {"content": content}, "finish_reason": reason})
        put(None)

    answer("")
    answer("")  # it is asked for once more
    author.send("I climb.")
    expect(see(".failure")).to_contain_text("no story")
    author.press("Ask the model")
    put({"delta": {"reasoning_content": "A fall, I think."}})
    expect(see(".thinking")).to_have_text("A fall, I think.")
    for piece in ("You slip. [hp: -15] Then", " you", " slowly"):
        answer(piece, "length")
    expect(see("article").last).to_contain_text("length limit")
    expect(see("button:has-text('Ask the model')")).to_be_hidden()
    answer(" rise.")
    author.press("Continue")
    expect(replies.last).to_have_text("You slip. Then you slowly rise.")
    expect(see("article .fault")).to_have_count(0)
    expect(stamina).to_have_text("85")

    author.press("Another reply")
    put({"delta": {"content": "You hold on."}})
    expect(see(".arriving")).to_have_text("You hold on.")
    expect(replies).to_have_count(1)
    answer(" [hp: -1]")
    expect(see(".alternatives")).to_contain_text("2 / 2")
    expect(stamina).to_have_text("99")
    author.press("Previous reply")
    expect(stamina).to_have_text("85")
    author.press("Another reply")
    author.press("Stop")
    expect(see(".alternatives")).to_contain_text("1 / 2")
    author.press("Next reply")
    expect(replies).to_contain_text(["fog", "You hold on."])
    author.press("Rewind")
    expect(see(".composer [aria-pressed=true]")).to_have_text("Model")


def test_what_fired_says_what_was_wanted_and_found_by_name(start, tmp_path):
    write = {"type": "modify-variable", "variableId": "v1", "operation": "add", "value": 1}
    trigger = {"type": "keyword", "keywords": ["pay"]}
    blocked = {"secondaryKeywords": ["cats"], "secondaryKeywordLogic": "NOT_ANY"}
    data = {
        "variables": [{"id": "v1", "name": "Debt", "type": "number"}],
        "rules": [{"id": "r1", "name": "Paying", "trigger": trigger, "actions": [write]}],
        "entries": [
            {"name": "Pets", "content": "x", "keywords": ["cat"], "matchWholeWords": True},
            {"name": "Shop", "content": "x", "keywords": ["pay"], **blocked},
        ],
    }
    (path := tmp_path / "world.json").write_text(json.dumps(data))
    author = start(path)
    author.send("I pay for the cats.")
    expect(author.see(".rules")).to_contain_text("it waits for the reply")
    expect(author.see(".entries .verdict")).to_contain_text(["must be whole", "blocked by cats"])
    author.send("Done.")
    expect(author.see(".rules .fired")).to_contain_text("found: pay")
    expect(author.see("article").last).to_contain_text(re.compile("Debt0 → 1Paying.*: Paying"))


def test_a_long_game_shows_the_end_of_its_prompt_and_keeps_the_reader_s_place(start):
    author = start()
    author.see(".composer textarea").evaluate(
        """(box) => {
            for (let number = 1; number <= 69; number++) {
                box.value = `Line ${number}.`;
                box.dispatchEvent(new Event("input"));
                box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
            }
        }"""
    )
    expect(author.see("article").last).to_contain_text("Line 69.")
    author.press("Next prompt")
    expect(author.see(".behind .verbatim").last).to_contain_text("Line 69.")
    author.see(".story .more").scroll_into_view_if_needed()
    reading = author.see("article:has-text('Line 40.')")
    before = reading.bounding_box()
    author.press("Show earlier messages")
    expect(author.see("article")).to_have_count(60)
    assert abs(reading.bounding_box()["y"] - before["y"]) < 2


def test_no_toolbar_runs_out_of_its_panel_in_a_narrow_window(start):
    author = start()
    author.page.set_viewport_size({"width": 900, "height": 700})
    for view in ("Play", "World", "Template"):
        author.open(view)
        overflows = author.see(".head, .composer").evaluate_all(
            "(bars) => bars.map((bar) => bar.scrollWidth - bar.clientWidth)"
        )
        assert set(overflows) == {0}


def test_the_chinese_page_has_no_english_of_its_own(start):
    author = start()
    page = author.page
    page.get_by_role("button", name="中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")

    def english(selector):
        """The world's own names and texts are left out."""
        texts = author.see(selector).all_inner_texts()
        assert texts
        return set(re.findall("[a-z]{2,}", " ".join(texts))) - {"tea", "token"}

    author.press("tea")
    expect(author.see(".rules .fired")).to_contain_text("按钮 tea")
    for _ in range(3):
        author.press("tea")
    expect(author.see(".rules")).to_contain_text("Coins >= 10")
    assert english(".verdict .quiet span") == set()
    author.press("下一次的提示词")
    expect(author.see(".behind .heading").first).to_contain_text("系统")
    assert english(".behind .heading") == set()
    author.open("回复")
    author.write("[gold: +1, bag: push 1] [audio: waves volume 50%]")
    expect(author.see(".effects .node")).to_contain_text(["增加Coins 1", "加入", "音量"])
    assert english(".node .kind") == set()
    author.open("世界")
    author.see(".cm-content").press("ControlOrMeta+f")
    assert english(".cm-search") == set()
    author.replace('"defaultValue": 30', "")
    page.keyboard.type("?")
    author.open("回复")
    expect(author.see(".refusal")).to_contain_text("world.json 有错误")
    author.process.terminate()
    expect(page.locator("#popup")).to_have_attribute("aria-hidden", "false")
    expect(page.locator("#popup")).to_contain_text("连接已断开")
