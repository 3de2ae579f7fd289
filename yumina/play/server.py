"""Serving the playground to this machine's browser, and to no other site's page."""

import logging
import re
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app as nicegui_app
from nicegui import ui
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from yumina.play.views.page import Page
from yumina.play.workspace import Workspace
from yumina.syntax.messages import phrase, translate

_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::[0-9]+)?")
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def _guarded(app: ASGIApp) -> ASGIApp:
    """Any site can make a browser call loopback, or point its own name there."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            is_own_page = headers.get("origin") in (None, f"http://{host}")
            if not (_OWN_HOST.fullmatch(host) and is_own_page):
                is_http = scope["type"] == "http"
                answer = PlainTextResponse("Forbidden", 403) if is_http else WebSocketClose()
        await answer(scope, receive, send)

    return guard


def serve(workspace: Workspace, listener: socket.socket, secret_path: str) -> None:
    """Returns when the user interrupts it. Other users of the machine do not know the path."""
    ui.add_css(Path(__file__).with_name("style.css"), shared=True)

    @ui.page("/")
    def index() -> None:
        Page(workspace)

    app = FastAPI(openapi_url=None)

    @app.get("/")
    def elsewhere() -> PlainTextResponse:
        advice = phrase("Open the whole address that `yumina play` printed.")
        return PlainTextResponse(translate(advice, workspace.locale), 403)

    ui.run_with(
        app,
        mount_path=secret_path,
        title="Yumina",
        favicon="🌙",
        language="zh-CN" if workspace.locale == "zh" else "en-US",
        tailwind=False,
        binding_refresh_interval=None,
        gzip_middleware_factory=None,
        reconnect_timeout=60,  # a large file's first check keeps the loop from answering pings
    )
    nicegui_app.on_shutdown(workspace.keep_draft)
    logging.getLogger("nicegui").setLevel(logging.ERROR)  # its warnings are not for authors
    config = uvicorn.Config(
        _guarded(app),
        ws="wsproto",
        log_level="warning",
        headers=[("Content-Security-Policy", _POLICY)],
        timeout_graceful_shutdown=1,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
