"""`yumina lsp`, which starts the language server of `yumina.lsp` for an editor."""

import sys

import click

from yumina.cli.options import Session, command, needing_extra


@command
@click.option("--stdio", is_flag=True, hidden=True, help="Some editors always pass this.")
def lsp(session: Session, stdio: bool) -> None:
    """Run the language server on standard input and output."""
    with needing_extra("lsp"):
        from yumina.lsp.server import serve
    is_locale_chosen = click.get_current_context().params["lang"] is not None
    sys.exit(serve(session.language, session.console.locale, is_locale_chosen))
