"""A browser, an author at the playground's page, and a scripted model."""

import queue
import shutil
import warnings
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.playground import CHROMIUM, chromium, served
from tests.conftest import ENVIRONMENT, ROOT
from tests.mock_model import Handler, event, serving

EXAMPLE = ROOT / "examples" / "lighthouse-en"
PATIENCE_MS = 60_000


# Playwright runs an event loop while it is open, so it must close before other modules' tests.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        reason = "the playground's browser tests were skipped: there is no chromium on PATH"
        warnings.warn(reason, stacklevel=1)  # a quiet run shows warnings, but no skip's reason
        pytest.skip(reason)
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


class Author:
    """Someone at one page of the playground."""

    def __init__(self, page, process=None):
        self.page, self.process = page, process

    def see(self, selector):
        return self.page.locator(".view:visible").locator(selector)

    def open(self, view):
        self.page.locator(".bar").get_by_role("button", name=view, exact=True).click()
        expect(self.page.locator(".bar .tabs [aria-pressed=true]")).to_have_text(view)

    def press(self, label):
        self.page.locator(".view:visible").get_by_role("button", name=label, exact=True).click()

    def write(self, text):
        self.see(".cm-content").press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)

    def replace(self, old, new):
        self.select(old)
        self.page.keyboard.insert_text(new)

    def select(self, old):
        self.see(".nicegui-codemirror").evaluate(
            """(element, old) => {
                const {editor} = getElement(element);
                const anchor = editor.state.doc.toString().indexOf(old);
                editor.dispatch({
                    selection: {anchor, head: anchor + old.length}, scrollIntoView: true
                });
                editor.focus();
            }""",
            old,
        )

    def send(self, line):
        field = self.see(".composer textarea")
        field.fill(line)
        field.press("Enter")
        expect(self.see("article").last).to_contain_text(line.partition(" [")[0])
        expect(field).to_have_value("")

    def confirm(self, label):
        self.page.locator(".question").get_by_role("button", name=label, exact=True).click()
        expect(self.page.locator(".question")).to_have_count(0)

    def paste(self, text):
        self.see(".cm-content").evaluate(
            """(content, text) => {
                const clipboardData = new DataTransfer();
                clipboardData.setData("text/plain", text);
                content.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
            }""",
            text,
        )

    def in_editor(self, expression):
        """The value of some JavaScript, in which `editor` is the CodeMirror in view."""
        return self.see(".nicegui-codemirror").evaluate(
            f"(element) => {{ const {{editor}} = getElement(element); return {expression}; }}"
        )

    @property
    def text(self):
        return self.in_editor("editor.state.doc.toString()")

    def save(self, path):
        """Press Ctrl+S, and give what the file then holds."""
        expect(self.see(".status")).to_have_text("Not saved yet")
        self.page.keyboard.press("ControlOrMeta+s")
        expect(self.see(".status")).to_have_text("Saved")
        return path.read_text(encoding="utf-8")

    def value(self, name):
        return self.see(f".variable:has(.name:text-is('{name}')) .value")


@pytest.fixture
def start(browser, tmp_path):
    """Start a playground. No page may fail or call another host, and the server may not log."""
    complaints, log = [], tmp_path / "log"
    (folder := tmp_path / "cwd").mkdir()
    with ExitStack() as stack:

        def start(*arguments):
            environment = ENVIRONMENT | {"no_proxy": "127.0.0.1", "OPENAI_API_KEY": "secret"}
            environment["XDG_STATE_HOME"] = str(tmp_path / "state")
            options = {"stderr": stack.enter_context(log.open("a")), "cwd": folder}
            process, url = stack.enter_context(served(*arguments, env=environment, **options))
            context = stack.enter_context(browser.new_context(base_url=url))
            context.set_default_timeout(PATIENCE_MS)
            page = context.new_page()
            page.on("pageerror", lambda error: complaints.append(error))
            page.on("request", lambda r: r.url.startswith(url) or complaints.append(r.url))
            page.goto("./")
            page.wait_for_function("window.did_handshake")
            return Author(page, process)

        yield start
    assert (complaints, log.read_text(), list(folder.iterdir())) == ([], "", [])


@pytest.fixture
def files(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "files")
    return folder / "world.json", folder / "injections.json"


class _Model(Handler):
    """It streams the choices that a test puts in `script`, up to a `None`. A number is a status."""

    def do_GET(self):
        self.begin(200, "application/json")
        self.wfile.write(b'{"data": [{"id": "mock"}]}')

    def do_POST(self):
        body = self.read_json()
        self.server.requests.put(body | {"key": self.headers["Authorization"]})
        if isinstance(choice := self.server.script.get(), int):
            self.begin(choice, "text/plain")
            return
        self.begin(200, "text/event-stream")
        while choice is not None:
            self.wfile.write(event([choice]))
            choice = self.server.script.get()


@pytest.fixture
def model():
    with serving(_Model) as server:
        server.requests, server.script = queue.Queue(), queue.Queue()
        yield server
        server.script.put(None)
