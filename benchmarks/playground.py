"""The playground, as a real process in a real browser. The tests start it the same way."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import workloads
from benchmarks.race import Row
from benchmarks.tools import YUMINA, empty_cache, resident_peak

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LIMIT_SECONDS = 0.3
# From the key going down until the frame after the one that has the underline.
WATCH = """() => {
    window.underlined = new Promise((resolve) => {
        document.addEventListener("keydown", (key) => {
            const look = () => requestAnimationFrame(
                document.querySelector(".view-library .underline")
                    ? () => resolve((performance.now() - key.timeStamp) / 1000)
                    : look
            );
            look();
        }, {once: true, capture: true});
    });
}"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--disable-background-networking"],
            env=os.environ | {"XDG_CACHE_HOME": folder, "XDG_CONFIG_HOME": folder},
        )


@contextmanager
def served(*arguments, **options):
    """The process of `yumina play`, and its address."""
    command = [*YUMINA, "play", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield process, re.search(r"http://\S+/", process.stdout.readline())[0]
        finally:
            process.terminate()


def playground(rng):
    if CHROMIUM is None:
        print("the playground is skipped: there is no chromium on PATH", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as folder:
        world, library = Path(folder, "world.json"), Path(folder, "library.json")
        world.write_text(json.dumps(workloads.world()))
        data = workloads.mixed_library(rng, workloads.keywords(rng, 2000))
        text = json.dumps(data, ensure_ascii=False, indent=2)
        library.write_text(text, encoding="utf-8")
        with (
            empty_cache() as environment,
            served(world, "--injections", library, "--lang", "en", env=environment) as (
                process,
                url,
            ),
            chromium() as browser,
        ):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(url)
            page.get_by_role("button", name="Library", exact=True).click()
            entries = rng.sample(range(2000), 21)
            seconds = [_misspell(page, text.index(f"gold > {n}}}}}") + 4) for n in entries]
            peak = resident_peak(process)
    name = "keystroke to underline in the browser, 2,000 entries"
    yield Row(f"median {name} / 300 ms", statistics.median(seconds), LIMIT_SECONDS, peak, 1)
    yield Row(f"worst {name} / 300 ms", max(seconds), LIMIT_SECONDS, peak, None)


def _misspell(page, offset):
    """Type a letter after a variable's name, and take it away again."""
    page.locator(".view-library .problems .empty").wait_for()
    page.locator(".view-library .nicegui-codemirror").evaluate(
        """(element, anchor) => {
            const {editor} = getElement(element);
            editor.dispatch({selection: {anchor}, scrollIntoView: true});
            editor.focus();
        }""",
        offset,
    )
    page.evaluate(WATCH)
    page.keyboard.press("x")
    seconds = page.evaluate("window.underlined")
    page.keyboard.press("Backspace")
    return seconds
