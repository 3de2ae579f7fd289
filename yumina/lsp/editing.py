"""The language server's handlers that answer with edits: code actions, formatting and rename."""

from lsprotocol import types as lsp

from yumina.check.fixes import title_of
from yumina.editor import rename
from yumina.editor.first_schema import first_schema
from yumina.editor.formatting import format_source
from yumina.lsp.connection import Request, RequestFailed, Server
from yumina.lsp.documents import Family, name_of
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import LineIndex, Span

ACTION_KINDS = (lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.RefactorRewrite)


def code_actions(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    """The quick fixes and rewrites for a range, of the kinds that the editor asks for."""
    actions = [*_quick_fixes(request, params), *_rewrites(request, params)]
    if params.context.only is None:
        return actions
    # `refactor` includes `refactor.rewrite`, and the empty kind includes all.
    wanted = map(_kind_name, params.context.only)
    prefixes = tuple(f"{kind}." if kind else "" for kind in wanted)
    return [each for each in actions if f"{_kind_name(each.kind)}.".startswith(prefixes)]


def _kind_name(kind: lsp.CodeActionKind | str | None) -> str:
    return kind.value if isinstance(kind, lsp.CodeActionKind) else kind or ""


def _rewrites(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    source = request.source
    offset = request.offset_of(params.range.start)
    if source.kind != "world" or (added := first_schema(source.text, offset)) is None:
        return []
    change = lsp.TextEdit(request.range_of(added.span), added.text)
    edit = lsp.WorkspaceEdit(changes={request.document.uri: [change]})
    title = request.server.localize(phrase("Write a `schema` from the default value"))
    return [lsp.CodeAction(title, lsp.CodeActionKind.RefactorRewrite, edit=edit)]


def _quick_fixes(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    """An action for each diagnostic that touches the range and has a fix."""
    server, document = request.server, request.document
    start, end = request.offset_of(params.range.start), request.offset_of(params.range.end)
    actions = []
    for found in document.diagnostics:
        if found.fix is None or not found.span or found.span.start > end or found.span.end < start:
            continue
        shown = server.to_lsp(document, found)
        action = lsp.CodeAction(
            title=server.localize(title_of(found)),
            kind=lsp.CodeActionKind.QuickFix,
            diagnostics=[shown],
            is_preferred=found.fix_is_certain,
            edit=lsp.WorkspaceEdit(changes={document.uri: [lsp.TextEdit(shown.range, found.fix)]}),
        )
        actions.append(action)
    return actions


def formatting(request: Request, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    """One edit that replaces the whole text, or none if it is tidy or its JSON is broken."""
    indent = " " * params.options.tab_size if params.options.insert_spaces else "\t"
    text = request.source.text
    try:
        tidy = format_source(request.source, indent)
    except YuminaError:  # it is already underlined, and saving must not fail
        return []
    return [] if tidy == text else [lsp.TextEdit(request.range_of(Span(0, len(text))), tidy)]


def prepare_rename(
    request: Request, params: lsp.PrepareRenameParams
) -> lsp.PrepareRenamePlaceholder | None:
    """The range and the id of the name under the cursor, or `None` if it cannot be renamed."""
    if (symbol := request.declared_at(params.position)) is None:
        return None
    return lsp.PrepareRenamePlaceholder(request.range_of(symbol.span), symbol.declared or "")


def rename_symbol(request: Request, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    """The edits that change an id in a world and its files. Raises `RequestFailed` if unsafe."""
    server = request.server
    symbol = request.declared_at(params.position)
    if symbol is None:
        return None
    family = server.documents.family(request.document)
    if family is None:
        return None
    if family.is_in_picture:
        raise RequestFailed(server.localize(phrase("a picture cannot be edited")))
    try:
        edits = rename.rename(family.sources, symbol, params.new_name)
    except YuminaError as error:
        [fault] = error.diagnostics
        message = fault.message
        if fault.span:
            place = _place(error.path or "", error.source or "", fault.span)
            message = phrase("{place}: {problem}", place=place, problem=message)
        raise RequestFailed(server.notice(message)) from None
    changes = {}
    for source in (each for each in family.sources if each.name in edits):
        lines = LineIndex(source.text)
        changes[source.name] = [
            lsp.TextEdit(server.range_of(lines, span), text) for span, text in edits[source.name]
        ]
    _warn_of_what_is_left(server, family, symbol.declared or "")
    return lsp.WorkspaceEdit(changes)


def _place(uri: str, text: str, span: Span) -> str:
    """A file's name and a line, as in `world.json:12`."""
    return f"{name_of(uri)}:{LineIndex(text).position(span.start)[0] + 1}"


def _warn_of_what_is_left(server: Server, family: Family, id: str) -> None:
    """Tell the user of the words and the files that a rename did not change."""
    if left := list(rename.left_behind(family.sources, id)):
        source, span = left[0]
        message = phrase(
            "`{name}` is left in {count} place(s) in prose or the host's fields, first at {place}",
            name=excerpt(id),
            count=len(left),
            place=_place(source.name, source.text, span),
        )
        server.warn(message)
    if family.ambiguous:
        message = phrase(
            "{count} file(s) beside several worlds went unchanged, such as {name}: "
            "choose a world with the option `world`",
            count=len(family.ambiguous),
            name=family.ambiguous[0].name,
        )
        server.warn(message)
