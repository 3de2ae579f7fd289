"""The requests that answer with edits."""

from lsprotocol import types as lsp

from yumina.check.fixes import title_of
from yumina.editor import rename
from yumina.editor.first_schema import first_schema
from yumina.editor.formatting import format_source
from yumina.lsp.connection import Refused, Request, Server
from yumina.lsp.documents import Family, name_of
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import LineIndex, Span

ACTION_KINDS = (lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.RefactorRewrite)


def code_actions(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    """Those of the kinds that the client asks for. A kind includes those whose names extend it."""
    actions, wanted = (
        [*_quick_fixes(request, params), *_rewrites(request, params)],
        params.context.only,
    )
    prefixes = (
        ("",)
        if wanted is None
        else tuple(f"{kind}." if kind else "" for kind in map(_name, wanted))
    )
    return [each for each in actions if f"{_name(each.kind)}.".startswith(prefixes)]


def _name(kind: lsp.CodeActionKind | str | None) -> str:
    return kind.value if isinstance(kind, lsp.CodeActionKind) else kind or ""


def _rewrites(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    source, offset = request.source, request.offset_of(params.range.start)
    if source.kind != "world" or (added := first_schema(source.text, offset)) is None:
        return []
    change = lsp.TextEdit(request.range_of(added.span), added.text)
    edit = lsp.WorkspaceEdit(changes={request.document.uri: [change]})
    title = request.server.say(phrase("Write a `schema` from the default value"))
    return [lsp.CodeAction(title, lsp.CodeActionKind.RefactorRewrite, edit=edit)]


def _quick_fixes(request: Request, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    server, document, _ = request
    start, end = map(request.offset_of, (params.range.start, params.range.end))
    actions, kind = [], lsp.CodeActionKind.QuickFix
    for found in document.diagnostics:
        if found.fix is None or not found.span or found.span.start > end or found.span.end < start:
            continue
        shown, title = server.to_lsp(document, found), server.say(title_of(found))
        edit = lsp.WorkspaceEdit(changes={document.uri: [lsp.TextEdit(shown.range, found.fix)]})
        actions.append(lsp.CodeAction(title, kind, [shown], found.fix_is_certain, edit=edit))
    return actions


def formatting(request: Request, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    indent = " " * params.options.tab_size if params.options.insert_spaces else "\t"
    try:
        text, tidy = request.source.text, format_source(request.source, indent)
    except YuminaError:  # it is already underlined, and saving must not fail
        return []
    return [] if tidy == text else [lsp.TextEdit(request.range_of(Span(0, len(text))), tidy)]


def prepare_rename(
    request: Request, params: lsp.PrepareRenameParams
) -> lsp.PrepareRenamePlaceholder | None:
    if (named := request.declared_at(params.position)) is None:
        return None
    return lsp.PrepareRenamePlaceholder(request.range_of(named.span), named.declared or "")


def rename_symbol(request: Request, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    (server, document, _), named = request, request.declared_at(params.position)
    if not (named and (family := server.documents.family(document))):
        return None
    if family.is_in_picture:
        raise Refused(server.say(phrase("a picture cannot be edited")))
    try:
        edits = rename.rename(family.sources, named, params.new_name)
    except YuminaError as error:
        [fault] = error.diagnostics
        message = fault.message
        if fault.span:
            place = _place(error.path or "", error.source or "", fault.span)
            message = phrase("{place}: {problem}", place=place, problem=message)
        raise Refused(server.notice(message)) from None
    changes = {}
    for source in (each for each in family.sources if each.name in edits):
        lines = LineIndex(source.text)
        changes[source.name] = [
            lsp.TextEdit(server.range_of(lines, span), text) for span, text in edits[source.name]
        ]
    _warn_of_what_is_left(server, family, named.declared or "")
    return lsp.WorkspaceEdit(changes)


def _place(uri: str, text: str, span: Span) -> str:
    return f"{name_of(uri)}:{LineIndex(text).position(span.start)[0] + 1}"


def _warn_of_what_is_left(server: Server, family: Family, id: str) -> None:
    if left := list(rename.left_behind(family.sources, id)):
        source, span = left[0]
        message = phrase(
            "`{name}` is left in {count} place(s) in prose or the host's fields, first at {place}",
            name=excerpt(id),
            count=len(left),
            place=_place(source.name, source.text, span),
        )
        server.warn(message)
    if family.in_doubt:
        message = phrase(
            "{count} file(s) beside several worlds went unchanged, such as {name}: "
            "choose a world with the option `world`",
            count=len(family.in_doubt),
            name=family.in_doubt[0].name,
        )
        server.warn(message)
