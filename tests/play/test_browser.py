"""Each job of the playground, in Chromium."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.play.conftest import Author

MARKUP = '<img src="/x" onerror="document.title=1"> `${a}` {{1+1}} </script>'


def test_trying_a_reply_a_template_and_a_condition(start):
    author = start()
    see = author.see
    author.open("Reply")
    author.write("🌙 Ow. [glod: +2] [Stamina: -15]")
    expect(see(".underline")).to_have_text("glod")
    expect(see(".problems")).to_contain_text("the world has no variable glod")
    see(".underline").hover()
    expect(see(".cm-tooltip-hover")).to_contain_text("did you mean “gold”?")
    author.press("Change to “gold”")
    expect(see(".problems .empty")).to_be_visible()
    expect(see(".cm-content")).to_have_text("🌙 Ow. [gold: +2] [Stamina: -15]")
    expect(see(".result .prose")).to_have_text("🌙 Ow.")
    expect(see(".result .change")).to_contain_text(["30 → 32", "100 → 85"])
    see(".tree .node:has(.kind:text-is('variable'))").last.click()
    expect(see(".chosen")).to_have_text("Stamina")
    see(".effects .node").first.click()
    expect(see(".chosen").first).to_contain_text("[gold: +2")

    author.open("Template")
    author.write("{{if hp > 5}}{{user}} is well.")
    expect(see(".problems .warning")).to_contain_text("never closed")
    author.press("Injection")
    expect(see(".result")).to_contain_text("Mend the errors")
    author.write("{{if hp > 5}}{{user}} is well.{{/if}}")
    expect(see(".result .prose")).to_have_text("Kai is well.")
    expect(see(".tree")).to_contain_text("comparison")

    author.open("Condition")
    expect(see(".result mark")).to_have_text("rain")
    see(".sample textarea").fill("A sunny day, and no wind.")
    expect(see(".outcome")).to_have_text("It does not hold.")
    author.write("(day")
    expect(see(".underline")).to_have_text("(")
    author.press("Regex")
    author.write(r"s\w+y")
    expect(see(".result mark")).to_have_text("sunny")


def test_playing_rewinding_and_reloading(start):
    author = start()
    see = author.see
    expect(see("article")).to_contain_text("The fog is thick")
    author.send("I walk to the lighthouse in the rain.")
    expect(see(".entries .fired")).to_contain_text(["The lighthouse"])
    expect(see(".injections .fired")).to_contain_text(["found: rain"])
    author.send("It catches. [lamp_lit: set true] [gold: -15] [hp: -5 (ow)]")
    expect(see(".notice")).to_contain_text("The light is back")
    expect(see("article .fault mark")).to_have_text("(")
    expect(see(".variable.changed .change")).to_contain_text(["30 → 15", "false → true"])
    author.press("tea")
    expect(author.value("Coins")).to_have_text("5")
    author.press("tea")
    expect(see(".notice").last).to_contain_text("A pot of tea costs ten coins.")
    expect(see(".rules")).to_contain_text("its condition Coins >= 10 does not hold")
    see("article").nth(2).get_by_role("button", name="Explain rules").click()
    expect(see(".rules .fired")).to_contain_text("Light the lamp")
    author.press("Next prompt")
    expect(see(".behind")).to_contain_text("The fleet has seen the beam")
    expect(see(".size")).to_have_text(re.compile(r"about \d{3} tokens"))

    see("article").nth(1).get_by_role("button", name="Rewind to here").click()
    expect(author.value("Coins")).to_have_text("30")
    author.press("Redo")
    expect(author.value("Coins")).to_have_text("15")
    author.press("Redo")
    expect(author.value("Coins")).to_have_text("5")
    author.press("Rewind")
    expect(see("article")).to_have_count(3)

    see(".composer textarea").fill("Half a thought")
    author.open("World")
    author.replace('"Coins"', '"Pennies"')
    author.open("Reply")
    author.write("[glod: +1]")
    expect(see(".underline")).to_have_text("glod")
    author.page.get_by_role("button", name="中文").click()  # this reloads the page
    expect(see(".problems")).to_contain_text("是不是想写 gold")
    author.page.get_by_role("button", name="English").click()
    expect(see(".problems")).to_contain_text("did you mean gold")
    author.open("Play")
    expect(author.value("Pennies")).to_have_text("15")
    expect(see(".composer textarea")).to_have_value("Half a thought")
    author.press("Restart")
    author.confirm("Start again")
    expect(see("article")).to_have_count(1)

    author.open("World")
    expect(see(".primary")).to_be_disabled()
    with author.page.expect_download() as download:
        author.press("Download")
    assert '"Pennies"' in Path(download.value.path()).read_text(encoding="utf-8")


def test_editing_playing_on_and_saving(start, files):
    world, library = files
    before = world.read_text(encoding="utf-8").replace("\n", "\r\n")
    world.write_bytes(before.encode("utf-16"))
    author = start(world, "--injections", library)
    see = author.see
    author.send("I wait.")
    author.send("Time passes. [gold: -10]")
    author.open("World")
    author.replace('"defaultValue": 30', '"defaultValue": "many"')
    expect(see(".underline")).to_have_text('"many"')
    author.open("Play")
    expect(see(".refusal")).to_contain_text("an earlier version")
    expect(author.value("Coins")).to_have_text("20")
    author.open("World")
    author.replace('"many"', "500")
    author.open("Play")
    expect(author.value("Coins")).to_have_text("490")
    assert world.read_bytes() == before.encode("utf-16")
    author.open("World")
    see(".cm-content").press("ControlOrMeta+s")
    expect(see(".status")).to_have_text("Saved")
    assert world.read_bytes() == before.replace('e": 30', 'e": 500').encode("utf-16")

    other = Author(author.page.context.new_page())
    other.page.goto("./")
    other.open("Library")
    author.page.bring_to_front()
    author.open("Library")
    author.replace("quarrel | angry", "")
    author.page.keyboard.type("passes | typed fast")
    # The editor undoes the edits of half a second together, unless the cursor moved between them.
    author.page.keyboard.press("ArrowLeft")
    expect(other.see(".cm-content")).to_contain_text('"passes | typed fast"')
    other.page.close()
    author.open("Play")
    expect(see(".injections .fired")).to_contain_text(["A quarrel"])
    library.write_text(theirs := '{"version": 1, "promptInjectionEntries": []}')
    author.open("Library")
    author.press("Save")
    expect(see(".refusal")).to_contain_text("has changed on disk")
    assert library.read_text() == theirs
    author.press("Revert")
    author.confirm("Discard edits")
    expect(see(".cm-content")).to_have_text(theirs)
    see(".cm-content").press("ControlOrMeta+z")
    expect(see(".status")).to_have_text("Not saved yet")
    author.press("Save")
    expect(see(".status")).to_have_text("Saved")
    assert "passes | typed fast" in library.read_text()
    assert sorted(each.name for each in world.parent.iterdir()) == [
        "chat.json",
        "injections.json",
        "world.json",
    ]


def test_a_broken_file_opens_at_its_faults_and_its_text_stays_text(start, tmp_path):
    notice = {"type": "notify-player", "message": MARKUP + "{param.who}"}
    data = {
        "name": MARKUP,
        "variables": [{"id": "v", "name": MARKUP, "type": "string", "defaultValue": MARKUP}],
        "entries": [
            {"id": "a", "name": MARKUP, "role": "greeting", "content": MARKUP},
            {"id": "b", "name": "Second", "role": "greeting", "content": "Other opening"},
        ],
        "rules": [
            {"name": MARKUP, "trigger": {"type": "action", "actionId": MARKUP}, "actions": [notice]}
        ],
    }
    (path := tmp_path / "<b>.json").write_text(json.dumps(data, indent=1)[:-2] + ",\n}")
    author = start(path)
    see = author.see
    expect(see(".title").first).to_have_text("<b>.json")
    expect(see(".underline.error")).to_have_text(",")
    author.press("Remove this")
    expect(see(".underline.error")).to_have_count(0)
    author.open("Play")
    see(".world-button input").fill("Ida")
    author.press(MARKUP)
    expect(see(".notice")).to_contain_text(MARKUP + "Ida")
    author.send(MARKUP)
    expect(see(".story .title")).to_have_text(MARKUP)
    expect(see("article .prose")).to_have_text([MARKUP, MARKUP])
    author.press("Next prompt")
    expect(see(".behind")).to_contain_text("onerror")
    see(".q-select").click()
    author.page.get_by_role("option", name="Second").click()
    expect(see("article .prose")).to_have_text(["Other opening", MARKUP])
    author.page.reload()
    expect(see(".story .title")).to_have_text(MARKUP)
    expect(author.page.locator("img[onerror]")).to_have_count(0)


def test_a_model_streams_fails_and_is_stopped(start, model):
    author = start("--base-url", model.url)
    see, put = author.see, model.script.put
    author.send("I climb.")
    request = model.requests.get(timeout=60)
    assert (request["model"], request["key"]) == ("mock", "Bearer secret")
    assert "I climb." in request["messages"][-1]["content"]
    put({"delta": {"reasoning_content": "A fall."}})
    put({"delta": {"content": f"{MARKUP} You slip. [hp: -"}})
    expect(see(".arriving")).to_have_text(f"{MARKUP} You slip.")
    expect(see(".world-button .button")).to_be_disabled()
    author.page.reload()
    expect(see(".arriving")).to_have_text(f"{MARKUP} You slip.")
    put({"delta": {"content": "15] \ud83d"}, "finish_reason": "stop"})
    put(None)
    expect(author.value("Stamina")).to_have_text("85")
    see("summary:text-is('Reasoning')").click()
    expect(see("details[open]")).to_contain_text("A fall.")

    put(503)
    author.send("I rest.")
    expect(see(".failure")).to_contain_text("503")
    put({"delta": {"content": "You sleep. [hp: +15] Then"}})
    author.press("Ask the model")
    expect(see(".arriving")).to_contain_text("You sleep.")
    author.press("Stop")
    expect(see(".arriving")).to_be_hidden()
    expect(see("article")).to_have_count(4)
    expect(author.value("Stamina")).to_have_text("85")


def test_another_site_can_neither_open_the_socket_nor_frame_the_page(start, model):
    own = start().page
    connect = """(url) => new Promise((resolve) => {
        const socket = new WebSocket(url + "_nicegui_ws/socket.io/?EIO=4&transport=websocket");
        socket.onmessage = () => resolve("open");
        socket.onerror = () => resolve("refused");
    })"""
    foreign = own.context.new_page()
    foreign.goto(model.url)
    address = own.url.replace("http", "ws")
    assert (own.evaluate(connect, address), foreign.evaluate(connect, address)) == (
        "open",
        "refused",
    )
    with foreign.expect_event("requestfailed") as failed:
        foreign.evaluate(
            "(src) => document.body.append(Object.assign(document.createElement('iframe'), {src}))",
            own.url,
        )
    assert "BLOCKED_BY_RESPONSE" in failed.value.failure
