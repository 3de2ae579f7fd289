"""The language server's features, from a real client over standard input and output."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig

from tests.conftest import ENVIRONMENT, ROOT, WORLD, YUMINA, library_text

CURSOR = "‸"


class Editor:
    def __init__(self, client, folder, encoding):
        self.client, self.folder, self.encoding, self.texts = client, folder, encoding, {}

    def uri(self, name):
        return (self.folder / name).as_uri()

    def width(self, text):
        return (
            len(text.encode(f"{self.encoding}-le")) // 2
            if self.encoding == "utf-16"
            else len(text.encode())
        )

    def text_in(self, name, span):
        line = self.texts[name].split("\n")[span.start.line]
        offsets = {self.width(line[:n]): n for n in range(len(line) + 1)}
        return line[offsets[span.start.character] : offsets[span.end.character]]

    async def type(self, name, text):
        """Open or change a document, and return the place of its cursor."""
        before, uri = text.partition(CURSOR)[0].split("\n"), self.uri(name)
        is_open, self.texts[name] = name in self.texts, text.replace(CURSOR, "")
        self.client.diagnostics.pop(uri, None)
        if is_open:
            change = lsp.TextDocumentContentChangeWholeDocument(self.texts[name])
            self.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(
                    lsp.VersionedTextDocumentIdentifier(1, uri), [change]
                )
            )
        else:
            self.client.text_document_did_open(
                lsp.DidOpenTextDocumentParams(
                    lsp.TextDocumentItem(uri, "json", 0, self.texts[name])
                )
            )
        await self.settle()
        return lsp.TextDocumentIdentifier(uri), lsp.Position(
            len(before) - 1, self.width(before[-1])
        )

    async def settle(self):
        """The server works in order, so after one answer all earlier diagnostics have come."""
        nowhere = lsp.HoverParams(lsp.TextDocumentIdentifier("file:///nowhere"), lsp.Position(0, 0))
        assert await asyncio.wait_for(self.client.text_document_hover_async(nowhere), 60) is None

    def underlined(self, name):
        return [
            self.text_in(name, found.range) for found in self.client.diagnostics[self.uri(name)]
        ]

    async def labels(self, name, text):
        items = await self.client.text_document_completion_async(
            lsp.CompletionParams(*await self.type(name, text))
        )
        return {item.label: item for item in items}

    def edited(self, text, edits):
        """Only LF splits lines here, so a CR stays at the end of its line."""
        lines = text.split("\n")

        def offset(at):
            line = lines[at.line]
            column = next(n for n in range(len(line) + 1) if self.width(line[:n]) == at.character)
            return sum(len(each) + 1 for each in lines[: at.line]) + column

        for edit in reversed(edits):
            text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
        return text

    async def hover(self, name, text):
        answer = await self.client.text_document_hover_async(
            lsp.HoverParams(*await self.type(name, text))
        )
        return answer and answer.contents.value


@asynccontextmanager
async def editing(folder, encoding="utf-16", options=None, arguments=(), locale=None, able=None):
    """`able` is what the client can do with a document."""
    (folder / "world.json").write_text(WORLD.source, encoding="utf-8")
    command = [*YUMINA, "lsp", *arguments]
    client = await ClientServerConfig(
        command, server_env=ENVIRONMENT | {"PYTHONPATH": str(ROOT)}
    ).start()
    capabilities = lsp.ClientCapabilities(
        general=lsp.GeneralClientCapabilities(position_encodings=[encoding]), text_document=able
    )
    started = await client.initialize_session(
        lsp.InitializeParams(
            capabilities, root_uri=folder.as_uri(), initialization_options=options, locale=locale
        )
    )
    editor = Editor(client, folder, encoding)
    editor.offered = started.capabilities
    editor.legend = started.capabilities.semantic_tokens_provider.legend.token_types
    try:
        yield editor
        assert client.messages == []
    finally:
        await client.shutdown_session()
        await client.stop()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
async def test_positions_are_right_after_awkward_characters(tmp_path, encoding):
    async with editing(tmp_path, encoding) as editor:
        await editor.type("a.ytpl", "😀中\u2028\f{{helth}}\r\n😀{{if gold > * 2}}{{/if}}")
        assert editor.underlined("a.ytpl") == ["helth", "*"]
        source = library_text(
            {"title": "😀\u2028", "template": '中\n"😀"{{金币}}{{Match1}}'}, indent=1
        )
        await editor.type(
            "b.json",
            source.replace("\n", "\r\n")
            .replace("币", "\\u5e01")
            .replace('"😀\\"', '"\\ud83d\\ude00\\"'),
        )
        assert editor.underlined("b.json") == ["金\\u5e01", "Match1"]
        start, end = (
            lsp.Position(0, editor.width(text))
            for text in ("😀中\u2028\f{{he", "😀中\u2028\f{{hel")
        )
        change = lsp.TextDocumentContentChangePartial(lsp.Range(start, end), "al")
        editor.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(2, editor.uri("a.ytpl")), [change]
            )
        )
        await editor.settle()
        assert editor.underlined("a.ytpl") == ["*"]


async def test_completion_works_in_half_typed_text(tmp_path):
    async with editing(tmp_path) as editor:
        assert {"char", "random::", "if", "心情"} <= set(await editor.labels("a.ytpl", "😀 {{‸"))
        found = await editor.labels("a.ytpl", "{{if len(log) > 1 and he‸")
        assert ({"health", "max", "turnCount"} <= set(found), "if" in found) == (True, False)
        assert editor.text_in("a.ytpl", found["health"].text_edit.range) == "he"
        assert set(await editor.labels("a.ytpl", "{{gameState.factions.‸}}")) == {"fire"}
        assert set(await editor.labels("a.ytpl", "<</‸")) == {"/if", "/when"}
        assert (
            await editor.labels("a.ytpl", "{{char}} plain‸")
            == await editor.labels("a.ytpl", "{{// no‸")
            == {}
        )
        assert "gold" in await editor.labels(
            "b.json", '{"promptInjectionEntries": [{"template": "\\n\\u4e2d{{go‸'
        )
        assert await editor.labels("b.json", '{"promptInjectionEntries": [{"title": "{{go‸') == {}
        found = await editor.labels("c.yreply", "Ow. [he‸")
        assert ({"health", "audio"} <= set(found), "level" in found) == (True, False)
        assert {"set", "toggle"} <= set(await editor.labels("c.yreply", "[gold: ‸"))
        assert "gold" in await editor.labels("c.yreply", "[health: -1, ‸")
        assert "rain" in await editor.labels("c.yreply", "[audio: intro_bgm play chain:‸")
        assert "crossfade" in await editor.labels("c.yreply", "[audio: rain ‸")


async def test_hover_and_definition(tmp_path):
    async with editing(tmp_path) as editor:
        assert "number from 0 to 100" in await editor.hover("a.ytpl", "😀{{if hea‸lth > 1}}")
        assert "dice" in await editor.hover("a.ytpl", "{{ro‸ll::d6}}")
        assert "may not change" in await editor.hover("c.yreply", "[lev‸el: +1]")
        assert await editor.hover("a.ytpl", "pla‸in") is None
        editor.texts["world.json"] = WORLD.source
        for name, text, id in [
            ("c.yreply", "[生命‸值: -1]", "health"),
            ("c.yreply", "[audio: ra‸in play]", "rain"),
            ("b.json", library_text({"template": "\n{{time-‸period}}"}), "time-period"),
        ]:
            place = await editor.client.text_document_definition_async(
                lsp.DefinitionParams(*await editor.type(name, text))
            )
            assert (place.uri, editor.text_in("world.json", place.range)) == (
                editor.uri("world.json"),
                f'"{id}"',
            )


async def test_quick_fixes_and_semantic_tokens(tmp_path):
    async with editing(tmp_path) as editor:
        document, cursor = await editor.type(
            "b.json", library_text({"template": "😀{{gl‸od}}{{helth}}"})
        )
        request = lsp.CodeActionParams(
            document, lsp.Range(cursor, cursor), lsp.CodeActionContext([])
        )
        [action] = await editor.client.text_document_code_action_async(request)
        [edit] = action.edit.changes[document.uri]
        assert (editor.text_in("b.json", edit.range), edit.new_text) == ("glod", "gold")

        document, _ = await editor.type("a.ytpl", "😀{{if len(stats.a) > 1}}{{// a\nb}}{{char}}")
        data = (
            await editor.client.text_document_semantic_tokens_full_async(
                lsp.SemanticTokensParams(document)
            )
        ).data
        line, column, tokens = 0, 0, []
        for down, across, length, kind in zip(*(data[n::5] for n in range(4)), strict=True):
            line, column = line + down, across if down else column + across
            span = lsp.Range(lsp.Position(line, column), lsp.Position(line, column + length))
            tokens.append(f"{editor.text_in('a.ytpl', span)}={editor.legend[kind]}")
        assert tokens == [
            "if=keyword",
            "len=function",
            "stats=variable",
            "a=property",
            ">=operator",
            "1=number",
            "{{// a=comment",
            "b}}=comment",
            "char=macro",
        ]


async def test_faults_of_rules_and_formulas_are_underlined_inside_their_strings(tmp_path):
    async with editing(tmp_path) as editor:
        world = (
            '{"variables": [{"id": "a", "type": "number", "formula": "1 + 金币"}], "reactions": '
        )
        world += (
            '[{"when": {"eventType": "x"}, "then": [{"type": "set", "path": "@prompt.entry.e"}]}]}'
        )
        await editor.type("world.json", world)
        assert editor.underlined("world.json") == ["金币", "e"]


async def test_which_world_a_document_gets(tmp_path):
    async with editing(tmp_path) as editor:
        await editor.type("package.json", '{"name": "{{oops", }')
        await editor.type("a.ytpl", "{{gold}}{{mana}}")
        assert (editor.underlined("package.json"), editor.underlined("a.ytpl")) == ([], ["mana"])
        other = lsp.CompletionParams(*await editor.type("package.json", '{"a": "{{‸'))
        assert await editor.client.text_document_completion_async(other) is None
        world = '{"variables": [{"id": "mana", "type": "number"}], '
        world += '"entries": [{"alwaysSend": true, "content": "{{gold}}‸"}]}'
        await editor.type("world.json", world)
        assert editor.underlined("world.json") == editor.underlined("a.ytpl") == ["gold"]
        assert "mana" in await editor.labels("world.json", world[: world.index("gold")] + CURSOR)
        editor.client.text_document_did_close(
            lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(editor.uri("world.json")))
        )
        await editor.settle()
        assert editor.underlined("a.ytpl") == ["mana"]
        (tmp_path / "second.json").write_text(WORLD.source, encoding="utf-8")
        await editor.type("a.ytpl", "{{mana}}")
        assert editor.underlined("a.ytpl") == []


async def test_options_and_an_extended_language(tmp_path):
    options, arguments = (
        {"world": "world.json", "lang": "zh"},
        ("--language", "examples.extension:language"),
    )
    async with editing(tmp_path, options=options, arguments=arguments) as editor:
        await editor.type("sub/a.ytpl", "{{weather}}{{mana}}")
        assert [d.message for d in editor.client.diagnostics[editor.uri("sub/a.ytpl")]] == [
            "没有名为 `mana` 的变量"
        ]
        assert "weather" in await editor.labels("a.ytpl", "{{‸")
        assert {"image", "speaker"} <= set(await editor.labels("c.yreply", "[‸"))
        assert "divide" in await editor.labels("c.yreply", "[gold: ‸")
        assert (
            await editor.hover("a.ytpl", "{{wea‸ther}}")
            == "Today's weather, as the host reports it."
        )
        assert await editor.hover("c.yreply", "[gold: div‸ide 2]") == "Divide a number."
        assert await editor.hover("c.yreply", "[ ima‸ge: x]") == "Show a picture."


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
async def test_rename_and_references_reach_open_and_closed_files(tmp_path, encoding):
    library = library_text({"title": "😀", "template": '中"😀"\n{{心情}}'}, indent=1)
    library = library.replace("\n", "\r\n").replace("心", "\\u5fc3")
    for folder in ("sub", "other", "node_modules"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "库.json").write_text(library, encoding="utf-8-sig", newline="")
    (tmp_path / "other" / "world.json").write_text(WORLD.source, encoding="utf-8")
    (tmp_path / "a.ytpl").write_text("what is on disk is stale")
    async with editing(tmp_path, encoding) as editor:
        client, place = (
            editor.client,
            await editor.type("a.ytpl", "\ufeff😀{{心‸情}} [心情: set X]"),
        )
        texts = {
            editor.uri("world.json"): WORLD.source,
            editor.uri("a.ytpl"): editor.texts["a.ytpl"],
            editor.uri("sub/库.json"): library,
        }
        for has_declaration in (False, True):
            request = lsp.ReferenceParams(lsp.ReferenceContext(has_declaration), *place)
            uses = await client.text_document_references_async(request)
            assert len(uses) == 3 + has_declaration
        prepared = await client.text_document_prepare_rename_async(lsp.PrepareRenameParams(*place))
        assert editor.text_in("a.ytpl", prepared.range) == prepared.placeholder == "心情"
        answer = await client.text_document_rename_async(lsp.RenameParams(*place, "mood"))
        assert {uri: editor.edited(texts[uri], edits) for uri, edits in answer.changes.items()} == {
            uri: text.replace('"心情"', '"mood", "formerIds": ["心情"]', 1)
            if "world" in uri
            else text.replace("\\u5fc3", "心").replace("心情", "mood")
            for uri, text in texts.items()
        }
        with pytest.raises(JsonRpcException, match=r"world.json:\d+: `gold` is already in use"):
            await client.text_document_rename_async(lsp.RenameParams(*place, "gold"))


async def test_a_rename_says_what_it_left(tmp_path):
    (tmp_path / "b.json").write_text(library_text({"template": "{{a}}"}))
    (tmp_path / "second.json").write_text(WORLD.source, encoding="utf-8")
    async with editing(tmp_path) as editor:
        text = '{"variables": [{"id": "‸a", "type": "number"}],\n"customUI": ["get(a)"]}'
        place = await editor.type("world.json", text)
        answer = await editor.client.text_document_rename_async(lsp.RenameParams(*place, "b"))
        assert list(answer.changes) == [editor.uri("world.json")]
        host, library = (editor.client.messages.pop(0).message for _ in range(2))
        assert ("world.json:2" in host, "b.json" in library) == (True, True)


async def test_formatting_outline_and_folding(tmp_path):
    nests = lsp.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True)
    able = lsp.TextDocumentClientCapabilities(document_symbol=nests)
    async with editing(tmp_path, able=able) as editor:
        text = '{"promptInjectionEntries":[\r\n{"title":"😀","template":"{{ gold }}"}\r\n]}'
        client, (document, _) = editor.client, await editor.type("b.json", text)
        request = lsp.DocumentFormattingParams(document, lsp.FormattingOptions(4, False))
        assert editor.edited(text, await client.text_document_formatting_async(request)) == (
            '{\r\n\t"promptInjectionEntries": [\r\n'
            '\t\t{ "title": "😀", "template": "{{gold}}" }\r\n\t]\r\n}\r\n'
        )
        [listed] = await client.text_document_document_symbol_async(
            lsp.DocumentSymbolParams(document)
        )
        assert editor.text_in("b.json", listed.children[0].selection_range) == '"😀"'
        [fold] = await client.text_document_folding_range_async(lsp.FoldingRangeParams(document))
        assert (fold.start_line, fold.end_line) == (0, 1)
        assert '"depth"' in await editor.labels("b.json", text.replace('"title', '‸"title'))
        await editor.type("b.json", text[:-1])
        assert not await client.text_document_formatting_async(request)


@pytest.mark.parametrize(
    ("options", "arguments", "said"),
    [(None, (), "没有"), ({"lang": "en"}, (), "there"), (None, ("--lang", "en"), "there")],
)
async def test_it_follows_the_clients_locale_unless_told_otherwise(
    tmp_path, options, arguments, said
):
    async with editing(tmp_path, options=options, arguments=arguments, locale="zh-cn") as editor:
        await editor.type("a.ytpl", "{{mana}}")
        assert editor.client.diagnostics[editor.uri("a.ytpl")][0].message.startswith(said)


@pytest.mark.parametrize(
    ("known", "kind"), [(None, lsp.SymbolKind.Field), (list(lsp.SymbolKind), lsp.SymbolKind.Object)]
)
async def test_symbols_are_flat_and_of_known_kinds_unless_the_client_takes_more(
    tmp_path, known, kind
):
    symbols = lsp.DocumentSymbolClientCapabilities(symbol_kind=lsp.ClientSymbolKindOptions(known))
    able = lsp.TextDocumentClientCapabilities(document_symbol=symbols)
    async with editing(tmp_path, able=able) as editor:
        document, _ = await editor.type("b.json", library_text({"title": "Rain"}))
        request = lsp.DocumentSymbolParams(document)
        listed, item = await editor.client.text_document_document_symbol_async(request)
        assert (item.name, item.kind, item.container_name) == ("Rain", kind, listed.name)
        assert item.location.uri == document.uri


async def test_code_actions_are_only_of_the_kinds_asked_for(tmp_path):
    async with editing(tmp_path) as editor:
        text = '{"variables": [{"id": "bag", "type": "json", "defaultValue": [1], "min": "‸0"}]}'
        document, cursor = await editor.type("other.json", text)

        async def kinds(only):
            context = lsp.CodeActionContext([], only)
            request = lsp.CodeActionParams(document, lsp.Range(cursor, cursor), context)
            return [a.kind for a in await editor.client.text_document_code_action_async(request)]

        assert await kinds(None) == ["quickfix", "refactor.rewrite"]
        assert await kinds(["quickfix"]) == ["quickfix"]
        assert await kinds(["refactor"]) == ["refactor.rewrite"]
        assert await kinds(["source.fixAll", "refactor.re"]) == []


async def test_formatting_is_registered_only_for_our_own_files(tmp_path):
    able = lsp.TextDocumentClientCapabilities(
        formatting=lsp.DocumentFormattingClientCapabilities(dynamic_registration=True)
    )
    async with editing(tmp_path, able=able) as editor:
        client, selectors = editor.client, {}

        @client.feature(lsp.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            for each in params.registrations:
                selectors[each.id] = each.register_options["documentSelector"]

        @client.feature(lsp.CLIENT_UNREGISTER_CAPABILITY)
        def unregister(params):
            for each in params.unregisterations:
                del selectors[each.id]

        assert not editor.offered.document_formatting_provider
        await editor.type("package.json", '{"name": "other"}')
        assert selectors == {}
        for text in ("{{gold}}", "{{ gold }}"):
            document, _ = await editor.type("雾 [1].json", library_text({"template": text}))
        pattern = f"**{tmp_path.as_posix()}/雾 ?1?.json"
        assert list(selectors.values()) == [[{"scheme": "file", "pattern": pattern}]]
        request = lsp.DocumentFormattingParams(document, lsp.FormattingOptions(2, True))
        assert "{{gold}}" in (await client.text_document_formatting_async(request))[0].new_text
        await editor.type("雾 [1].json", "{}")
        assert selectors == {}
        document, _ = await editor.type("a.ytpl", "{{gold}}")
        assert len(selectors) == 1
        client.text_document_did_close(lsp.DidCloseTextDocumentParams(document))
        await editor.settle()
        assert selectors == {}


async def test_skeletons_and_a_variable_s_options_are_completed(tmp_path):
    async with editing(tmp_path) as editor:
        assert editor.offered.document_formatting_provider  # this client takes no registration
        offered = await editor.labels("other.json", '{"variables": [‸]}')
        assert '"id": "variable1"' in offered["Number variable"].text_edit.new_text
        mood = '{"id": "mood", "type": "string", "options": ["calm"]}'
        text = f'{{"variables": [{mood}], "entries": [{{"content": "[mood: set ‸"}}]}}'
        assert any("calm" in label for label in await editor.labels("other.json", text))
