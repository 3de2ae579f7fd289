"""What must hold for any text that an author writes: a template, a condition or a file."""

import json
import random
from collections.abc import Sequence
from typing import Any

import attrs

from yumina.check import checker
from yumina.check.kinds import FileKind
from yumina.check.results import injections_of
from yumina.editor.completion import Completer
from yumina.editor.regions import regions
from yumina.editor.symbols import Symbols
from yumina.injection.library import InjectionLibrary
from yumina.injection.parser import parse_condition
from yumina.language.language import STANDARD, Language
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, has_errors
from yumina.syntax.nodes import walk
from yumina.template.compile import compile_template
from yumina.template.context import Context, Message
from yumina.template.nodes import Broken
from yumina.template.parser import parse_template
from yumina.testing.promises import NOW, check_diagnostics, expect
from yumina.world.world import World


def _context(world: World | None, context: Context | None) -> Context:
    """A context whose dice fall the same way each time that it is made."""
    given = context or (world.context() if world else Context())
    return attrs.evolve(given, now=given.now or NOW, rng=random.Random(0))


def check_template(
    source: str,
    world: World | None = None,
    context: Context | None = None,
    *,
    language: Language | None = None,
) -> str:
    """Compile any text as an entry, and render it. Returns what it renders."""
    language = language or (world.language if world else STANDARD)
    template, found = compile_template(source, language=language), list[Diagnostic]()
    text = template.render(_context(world, context), found.append)
    checked = checker.check_template(source, world=world, language=language)
    check_diagnostics([*template.diagnostics, *found, *checked], source)
    again = template.render(_context(world, context), found.append)
    expect("a render can be reproduced", again, text)
    if not any(opener in source for opener in ("{{", "<<", "｛｛")):
        expect("text with no tags renders as itself", text, source)
    if not any(isinstance(node, Broken) for node in walk(template.tree)):
        printed = template.tree.to_source()
        parsed = parse_template(printed, language=language)
        expect(f"a tree parses back from {printed!r}", parsed, template.tree)
    try:
        injection = compile_template(source, "injection", language=language)
    except YuminaError as error:
        check_diagnostics(error.diagnostics, source)
        expect("a refusal has an error", has_errors(error.diagnostics))
    else:
        rendered = injection.render(_context(world, context), found.append)
        if not template.diagnostics and not found and "Match" not in source:
            expect("both dialects render the same", rendered, text)
    return text


def check_condition(source: str, *, language: Language | None = None) -> None:
    """Any text is a condition or is refused with a place, as a match expression and as a regex."""
    for kind in ("plainText", "regex"):
        check_diagnostics(checker.check_condition(source, kind, language=language), source)
    try:
        tree = parse_condition(source, language=language)
    except YuminaError as error:
        check_diagnostics(error.diagnostics, source)
        found = checker.check_condition(source, language=language)
        expect("the checker refuses it too", has_errors(found))
    else:
        parsed = parse_condition(tree.to_source(), language=language)
        expect("a condition parses back", parsed, tree)


def check_library(
    source: str | dict[str, Any],
    messages: Sequence[Message] = (),
    world: World | None = None,
    *,
    language: Language | None = None,
) -> InjectionLibrary | None:
    """Import a library, or see it refused as the checker would; then export and evaluate it."""
    text = source if isinstance(source, str) else json.dumps(source)
    language = language or (world.language if world else STANDARD)
    is_faulty = has_errors(checker.check_file(text, "library", language=language))
    try:
        library = InjectionLibrary.from_json(text, language)
    except YuminaError as error:
        check_diagnostics(error.diagnostics, text)
        expect("the checker finds an error in what the importer refuses", is_faulty)
        return None
    expect("the checker finds no error in what the importer takes", not is_faulty)
    imported = InjectionLibrary.from_json(library.to_json(), language)
    expect("export then import is the identity", imported, library)
    context = attrs.evolve(_context(world, None), messages=tuple(messages))
    found: list[Diagnostic] = []
    injections = library.evaluate(_context(world, context), found.append)
    explained = injections_of(library.explain(_context(world, context), found.append))
    if not any(fault.code == codes.REGEX_TIMEOUT for fault in found):
        expect("explain agrees with evaluate", explained, injections)
    check_diagnostics([*library.diagnostics, *found], text)
    return library


def check_file(
    text: str, kind: FileKind, world: World | None = None, *, language: Language | None = None
) -> None:
    """What an editor does with a file never raises, however half typed the file is."""
    check = checker.checker_for(world, language)
    check_diagnostics(check.file(text, kind), text)
    for region in regions(text, kind):
        for symbol in Symbols(check.schema, check.language).of(region):
            span = region.to_file(symbol.span)
            expect("a symbol is inside its file", 0 <= span.start <= span.end <= len(text))
        for offset in range(0, len(region.text) + 1, len(region.text) // 16 + 1):
            span, _ = Completer(check.schema, check.language).complete(region, offset)
            is_before = 0 <= span.start <= span.end == offset
            expect("a completion replaces text before the cursor", is_before)
