"""`yumina play`, which serves the playground of `yumina.play` on this machine and opens it."""

import click

from yumina.cli.options import Session, command, model_options, needing_extra, seed_option
from yumina.syntax.messages import phrase


@command
@click.argument("world_path", metavar="[WORLD]", required=False)
@click.option("--injections", "library_path", metavar="LIB", help="A prompt injection library.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@model_options(is_required=False)
@seed_option
def play(
    session: Session,
    world_path: str | None,
    library_path: str | None,
    port: int,
    no_browser: bool,
    base_url: str | None,
    model: str | None,
    budget: int | None,
    seed: int,
) -> None:
    """Try, play and edit a world in the browser. With no file, it opens the example."""
    import secrets
    import socket
    import threading
    import webbrowser

    if model and not base_url:
        raise click.UsageError("--model needs --base-url")
    with needing_extra("play"):
        from yumina.play.drafts import drafts_for
        from yumina.play.game import LiveGame
        from yumina.play.server import serve
        from yumina.play.sources import open_sources
        from yumina.play.workspace import Workspace

        narrator = None
        if base_url:
            from yumina.narrator import AsyncNarrator

            # An author is here to see what the model does with the world's own prompt.
            narrator = AsyncNarrator(base_url, model, writes="inline", budget=budget)
    console = session.console
    locale = "zh" if console.locale.lower().startswith("zh") else "en"
    world, library = open_sources(world_path, library_path, locale, session.language)
    drafts = drafts_for(world_path, library_path, locale)
    workspace = Workspace(world, library, LiveGame(seed, model, budget), narrator, locale, drafts)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = phrase("cannot listen on it: {reason}", reason=error.strerror)
        raise click.BadParameter(console.say(reason), param_hint="--port") from None
    path = "/" + secrets.token_hex(12)  # so that other pages and users cannot guess the address
    url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}/"
    console.tell(phrase("The playground is at {url} (Ctrl+C stops it)", url=url))
    console.write("", flush=True)
    if not no_browser:  # opening a browser may block until the page is served, so use a thread
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    serve(workspace, listener, path)
