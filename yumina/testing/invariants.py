"""What must hold for any state, reply, author's text or game.

Each check raises `AssertionError` with the promise that was broken.
"""

import json
import pickle
import random
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import attrs

from yumina.chat.session import Chat
from yumina.chat.turns import Turn
from yumina.check import checker
from yumina.check.kinds import FileKind
from yumina.check.results import injections_of
from yumina.editor.completion import Completer
from yumina.editor.regions import regions
from yumina.editor.symbols import Symbols
from yumina.injection.library import InjectionLibrary
from yumina.injection.parser import parse_condition
from yumina.language.language import STANDARD, Language
from yumina.reply.cursor import with_line_feeds
from yumina.reply.grammars import RESIDUE
from yumina.reply.parse import Reply, lower_reply, parse_reply, parse_reply_tree, print_effects
from yumina.reply.stream import ReplyStream
from yumina.state.changes import Change
from yumina.state.effects import Effect, Write
from yumina.state.host_effects import SetFace, SetSpeaker
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.state.values import same
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic, YuminaError, has_errors
from yumina.syntax.literals import write_json
from yumina.syntax.nodes import walk
from yumina.template.compile import compile_template
from yumina.template.context import Context, Message
from yumina.template.nodes import Broken
from yumina.template.parser import parse_template
from yumina.testing.generator import ReplyCase
from yumina.world.world import World

NOW = datetime(2026, 3, 23, 14, 30, tzinfo=UTC)
STILL: dict[str, Any] = {"clock": lambda: NOW, "report": lambda fault: None}
"""The options of a chat whose clock stands still, and which logs nothing."""

_TYPES = {"number": (int, float), "string": (str,), "boolean": (bool,)}

# What the reader may clean away from the story along with a directive: white space and Markdown,
# the ends of a pair that held nothing else, a fence's language, and the number of a list item.
_MAY_GO_WITH_A_PIECE = re.compile(r"[\s*`~•>-]")
_OPENERS = "(（[【<! \t\r\n*`~_-"
_CLOSERS = ")）]】>,，;；、|｜ \t\r\n*`~_-"
_PAIR_END = re.compile(r"<!--\s*|\s*-->|[^\s*]")
_FENCE_INFO_OR_NUMBER = re.compile(
    rf"(?:```|~~~)[ \t]*[\w+#.-]+|(?m:^[ \t>]*|\A[{re.escape(_CLOSERS)}]*)[0-9]{{1,2}}[.)、]"
)


def expect(promise: str, got: object, wanted: object = True) -> None:
    """Raise `AssertionError` with the promise unless `got` equals `wanted`. Runs under `-O` too."""
    if got != wanted:
        raise AssertionError(
            promise if wanted is True else f"{promise}: got {got!r}, expected {wanted!r}"
        )


def check_diagnostics(diagnostics: Iterable[Diagnostic], source: str | None) -> None:
    """Assert that diagnostics are fit to show, and that none reports an extension's crash."""
    for found in diagnostics:
        expect(f"no extension fails, but: {found.message}", found.code != codes.EXTENSION_ERROR)
        # `__ANON` is Lark's name for a terminal that the grammar did not name.
        is_plain = "__ANON" not in found.message or source is None or "__ANON" in source
        expect(f"a message speaks the author's language: {found.message}", is_plain)
        if source is not None and (span := found.span):
            expect(f"{found} is inside its source", 0 <= span.start <= span.end <= len(source))
        json.dumps(found.translated("zh").to_dict(source, "utf-16"))


def check_apply(state: State, effects: Sequence[Effect]) -> State:
    """Apply `effects` to `state`, assert what must hold, and return the new state.

    Raises `AssertionError` unless types, bounds and access hold, the effects do the same one by one
    as together, a refused effect changes nothing, the old state is untouched, and the new one
    survives saving and pickling.
    """
    before = _as_json(state)
    outcome = state.apply(effects, rng=random.Random(0))
    check_diagnostics(outcome.diagnostics, None)
    # Gates are read before a reply's first effect, and formulas run after its last.
    # So one by one is the same as together only under a schema that has neither.
    bare = _ungated(state.schema) if state.schema else None
    _check_one_by_one(attrs.evolve(state, schema=bare), effects)
    expect("the old state is left alone", _as_json(state), before)
    active = state.schema.active(state) if state.schema else {}
    writable = {id for id, variable in active.items() if variable.takes_replies}
    for variable in state.schema.variables if state.schema else ():
        old, new = state.variables[variable.id], outcome.state.variables[variable.id]
        if isinstance(old, dict | list):
            is_kept = isinstance(new, dict | list)
        else:
            is_kept = variable.type not in _TYPES or type(new) in _TYPES[variable.type]
        expect(f"{variable.id} keeps its type", is_kept)
        if variable.type == "number":
            low = new if variable.minimum is None else variable.minimum
            high = new if variable.maximum is None else variable.maximum
            expect(f"{variable.id} keeps its bounds", low <= new <= high)
        is_fixed = variable.id not in writable or (variable.once_true and old is True)
        if is_fixed and not variable.formula.strip():
            expect(f"{variable.id} is read-only", same(old, new))
    if not state.mismatches:
        expect("every value fits its schema", outcome.state.mismatches, ())
    loaded = State.from_dict(outcome.state.to_dict(), state.schema)
    expect("a state loads as it was saved", loaded, outcome.state)
    expect("a state pickles", pickle.loads(pickle.dumps(outcome.state)), outcome.state)
    return outcome.state


def _check_one_by_one(state: State, effects: Sequence[Effect]) -> None:
    """Assert that the effects give the same state and changes one by one as all at once."""
    outcome = state.apply(effects, rng=random.Random(0))
    rng = random.Random(0)
    changes = _as_json(*outcome.changes)
    stepped = state
    step_changes: list[Change] = []
    for effect in effects:
        step = stepped.apply([effect], rng=rng)
        is_same = _as_json(step.state) == _as_json(stepped) and not step.changes
        expect(f"the refused {effect} changes nothing", is_same or not step.refusals)
        stepped = step.state
        step_changes += step.changes
    expect("effects apply the same one by one", _as_json(stepped), _as_json(outcome.state))
    expect("the changes are the same one by one", _as_json(*step_changes), changes)


def _as_json(*values: State | Change) -> str:
    """States or changes as JSON, in which `true` is not 1 and the order of keys counts."""
    return write_json([each.to_dict() for each in values])


def _ungated(schema: Schema) -> Schema:
    """The schema with every variable always active, and with no formulas."""
    variables = tuple(attrs.evolve(each, activation=None) for each in schema.variables)
    return attrs.evolve(schema, variables=variables, worldbooks=None, formulas=None)


def _exact(effects: Iterable[Effect]) -> list[tuple[object, ...]]:
    """Effects with all that equality leaves out: spans, spellings, and `true` against 1."""
    return [(each, each.span, getattr(each, "written", None), repr(each)) for each in effects]


def check_reply(
    reply: str | ReplyCase,
    world: World | None = None,
    chunks: Sequence[str] | None = None,
    *,
    in_reasoning: bool = False,
    language: Language | None = None,
) -> Reply:
    """Parse a reply in every way, assert that the ways agree, and return the parsed `Reply`.

    `reply` is any text, or a `ReplyCase`, which brings its own world and must give its known
    answer. `chunks` is how to cut the text for the stream: by default, both by character and not at
    all. `in_reasoning` and `language` are as for `parse_reply`.

    Raises `AssertionError` unless the segments cover the source, no story is lost, both parsers,
    the tree and the stream agree, printed effects parse back, and `check_apply` passes.

        reply = testing.check_reply("Ow. [hp: -5]", world)
        assert reply.text == "Ow."
    """
    source, world = (reply, world) if isinstance(reply, str) else (reply.source, reply.world)
    options: dict[str, Any] = {"world": world, "in_reasoning": in_reasoning, "language": language}
    parsed = parse_reply(source, **options)
    check_diagnostics(parsed.diagnostics, source)
    if isinstance(reply, ReplyCase):
        expect("the story", parsed.text, reply.story)
        expect("the reasoning", parsed.reasoning, reply.reasoning)
        expect("the effects", parsed.effects, reply.effects)
        faults = {found.code for found in parsed.diagnostics if found.severity != "note"}
        expect("the faults", faults, reply.codes)
    _check_segments(parsed)
    slow = parse_reply(source, fast=False, **options)
    exact = _exact(parsed.effects)
    expect("the fast route reads as LALR does", (parsed, exact), (slow, _exact(slow.effects)))
    lowered = lower_reply(parse_reply_tree(source, **options), world, language=language)
    expect("lowering the tree gives the same effects", _exact(lowered.effects), exact)
    expect("lowering the tree gives the same faults", lowered.diagnostics, parsed.diagnostics)
    chunkings = [list(source), [source]] if chunks is None else [chunks]
    for chunking in chunkings:
        _check_stream(parsed, chunking, ReplyStream(**options))
    roots = {each.path[0] for each in parsed.effects if isinstance(each, Write)}
    # A tag that opens a reply cannot be printed just anywhere.
    has_opening = any(isinstance(each, SetSpeaker | SetFace) for each in parsed.effects[1:])
    if world is not None and roots <= world.variables.keys() and not has_opening:
        with suppress(ValueError):  # a shape can say what no directive can
            printed = print_effects(parsed.effects, language or world)
            again = parse_reply(
                printed, world, language=_without_passes(language or world.language)
            )
            expect(f"printed effects parse back from {printed!r}", again.effects, parsed.effects)
    check_apply(world.initial_state() if world else State(), parsed.effects)
    json.dumps(parsed.to_dict(), allow_nan=False, default=repr)
    return parsed


@lru_cache(maxsize=16)
def _without_passes(language: Language) -> Language:
    """The language with no passes, which could change printed effects a second time."""
    return attrs.evolve(language, passes=())


def _check_segments(reply: Reply) -> None:
    """Assert that the segments cover the source, and account for the story and the effects."""
    source = with_line_feeds(reply.source)
    segments = reply.segments
    # Each segment starts where the last one ended, so the edges come in equal pairs.
    edges = [0, *(edge for segment in segments for edge in segment.span.to_list()), len(source)]
    expect("segments tile the source", edges[::2], edges[1::2])

    story = [source[s.span.start : s.span.end] for s in segments if s.kind == "story"]
    shown = _MAY_GO_WITH_A_PIECE.sub("", reply.text)
    at_most = _MAY_GO_WITH_A_PIECE.sub("", "".join(story))
    if not any(segment.kind in ("kept", "escape") for segment in segments):
        expect("the text holds nothing but story", _is_subsequence(shown, at_most))
    parts = [_FENCE_INFO_OR_NUMBER.sub("", part) for part in story]
    if len(story) < len(segments):
        parts = [RESIDUE.LABEL.sub("", "".join(map(_without_pair_ends, parts)))]
    at_least = _MAY_GO_WITH_A_PIECE.sub("", "".join(parts))
    is_whole = _is_subsequence(at_least, shown)
    expect("no story is lost, unless a reply rule hides it", is_whole or bool(reply.blocks))

    scanned = [effect for effect in reply.effects if effect.span not in reply.blocks]
    starts = [effect.start or 0 for effect in scanned]
    expect("effects come in text order", starts, sorted(starts))
    acting = [s.span for s in segments if s.kind in ("directive", "patch", "shape", "kept")]
    for span in (effect.span for effect in scanned[:50]):  # a few, since this is quadratic
        is_inside = any(span and s.start <= span.start < span.end <= s.end for s in acting)
        expect("an effect lies in a removed piece", is_inside)


def _is_subsequence(part: str, whole: str) -> bool:
    remaining = iter(whole)  # each `in` uses the iterator up as far as its match
    return all(character in remaining for character in part)


def _without_pair_ends(part: str) -> str:
    """A stretch of story less the brackets at its ends, which may have held a directive.

    Stars and line breaks stay, since a label is known by them.
    """
    rest = part.lstrip(_CLOSERS)
    inner = rest.rstrip(_OPENERS)
    before = part.removesuffix(rest)
    after = rest.removeprefix(inner)
    return _PAIR_END.sub("", before) + inner + _PAIR_END.sub("", after)


def _check_stream(whole: Reply, chunks: Sequence[str], stream: ReplyStream) -> None:
    """Assert that streaming the chunks gives the same as parsing the `whole` reply at once."""
    texts: dict[str, list[str]] = {"text": [], "reasoning": []}
    effects: list[Effect] = []
    for event in [event for chunk in chunks for event in stream.feed(chunk)] + stream.close():
        if event.kind == "restart":
            faults = [found.code for found in whole.diagnostics]
            expect("only a stray closer restarts", codes.UNOPENED_REASONING in faults)
            texts = {"text": [], "reasoning": []}
            effects = []
        elif event.kind == "effect":
            effects.append(event.effect)
        else:
            texts[event.kind].append(event.text)
    expect("text events join to the text", "".join(texts["text"]), whole.text)
    expect("reasoning events join to the reasoning", "".join(texts["reasoning"]), whole.reasoning)
    expect("effect events are the effects", _exact(effects), _exact(whole.effects))
    expect("a stream gives the same reply", stream.reply, whole)


def _context(world: World | None, context: Context | None) -> Context:
    """A context with a fixed time, whose random numbers are the same each time it is made."""
    given = context or (world.context() if world else Context())
    return attrs.evolve(given, now=given.now or NOW, rng=random.Random(0))


def check_template(
    source: str,
    world: World | None = None,
    context: Context | None = None,
    *,
    language: Language | None = None,
) -> str:
    """Compile any text as an entry's template, render it, and return the result.

    `context` and `language` default to those of `world`. Raises `AssertionError` unless the render
    can be reproduced, the tree prints and parses back, and both dialects agree.
    """
    language = language or (world.language if world else STANDARD)
    template = compile_template(source, language=language)
    found: list[Diagnostic] = []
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
    """Read any text as a condition, both as a match expression and as a regex.

    Raises `AssertionError` unless every diagnostic lies in `source`, the checker refuses what the
    parser refuses, and a valid expression prints and parses back.
    """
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
    """Import an injection library, export it, and evaluate it on `messages`.

    `source` is the text or the data of its file, and `language` defaults to that of `world`.
    Returns the library, or `None` if it is refused. Raises `AssertionError` unless the checker
    agrees with the importer, an export imports back, and `explain` agrees with `evaluate`.
    """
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
    """Check, index and complete `text` as an editor would, however half typed it is.

    `kind` is `"world"`, `"library"`, `"template"` or `"reply"`, and `world` supplies the names.
    Raises `AssertionError` if a diagnostic, a symbol or a completion has a wrong span.
    """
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


def check_turn(chat: Chat, turn: Turn) -> None:
    """Assert that a chat's last turn and next prompt are sound, and that no rule was missed.

    Play tries only the rules that are filed under an event, while `explain_rules` tries them all.
    """
    found = list[Diagnostic](turn.diagnostics)
    chat.prompt(report=found.append)
    check_diagnostics(found, None)
    explained = {verdict.id for verdict in chat.explain_rules(turn) if verdict.fired}
    expect("the rules that fired are those explained", set(turn.fired), explained)


def check_chat(chat: Chat) -> None:
    """Assert that a game survives a save, and a rewind that is played again.

    The chat must have been made with the options `STILL`.
    """
    saved = json.loads(json.dumps(chat.to_dict()))
    loaded = Chat.from_dict(saved, chat.world, **STILL)
    expect("a loaded game has the same state", loaded.state, chat.state)
    for got, wanted in zip_longest(loaded.prompt(), chat.prompt()):
        expect("a loaded game has the same prompt", got, wanted)
    loaded.replay(loaded.rewind(len(loaded.turns) // 2))
    expect("a replay leads to the same state", loaded.state, chat.state)
