"""Checking a reply, or the directives of a greeting, against a world."""

import re
from bisect import bisect_left
from collections import defaultdict

import attrs

from yumina.language.language import Language
from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import Literal, VariablePath
from yumina.reply.parse import parse_reply, parse_reply_tree
from yumina.state.audio import nearest_track
from yumina.state.effects import AudioEffect, Effect, Write
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.nodes import walk
from yumina.syntax.spans import Span
from yumina.template.lexer import scan

_LONGEST_DIRECTIVE = 200
"""How far before a template's tag to look for the bracket of a directive around it."""

_MOST_FIXED = 200
"""How many of a reply's diagnostics may be offered a fix, since each one costs a parse."""
_Places = dict[object, list[Span]]
"""For each name in a reply, the paths that start with it and the literals that are it."""


def check_reply(source: str, schema: Schema | None, language: Language) -> list[Diagnostic]:
    """The reply's own faults, and what the world's initial state refuses."""
    reply = parse_reply(source, schema, language=language)
    if schema is None:
        return list(reply.diagnostics)
    # Of the effects that share a span, the first is kept.
    effects = {effect.span: effect for effect in reversed(reply.effects)}
    refusals = State.initial(schema).apply(reply.effects).diagnostics
    places = _places_of_names(source, schema, language) if refusals else {}
    narrowed = (_narrow(each, effects[each.span], source, schema, places) for each in refusals)
    own = [
        _with_bracket_fix(each, source, schema, language)
        for each in reply.diagnostics[:_MOST_FIXED]
    ]
    return [*own, *reply.diagnostics[_MOST_FIXED:], *narrowed]


def _with_bracket_fix(
    found: Diagnostic, source: str, schema: Schema, language: Language
) -> Diagnostic:
    """Offer `[gold: +5]` for `【gold: +5】`, if that is a write which the world takes."""
    if found.code != codes.POSSIBLE_DIRECTIVE or found.fix is not None or found.span is None:
        return found
    written = BRACKETS.IN_OTHER_BRACKETS.fullmatch(source, found.span.start, found.span.end)
    if written is None:
        return found
    directive = f"[{written['inside'].strip()}]"
    reply = parse_reply(directive, schema, language=language)
    if reply.text or reply.diagnostics or State.initial(schema).apply(reply.effects).diagnostics:
        return found
    return attrs.evolve(found, fix=directive)


def _places_of_names(source: str, schema: Schema, language: Language) -> _Places:
    places = defaultdict[object, list[Span]](list)
    for node in walk(parse_reply_tree(source, schema, language=language)):
        if isinstance(node, VariablePath):
            places[node.segments[0]].append(node.span)
        elif isinstance(node, Literal) and node.terminal in ("TRACK", "STRING"):
            places[node.value].append(node.span)
    return {name: sorted(spans) for name, spans in places.items()}


def _narrow(
    refusal: Diagnostic, effect: Effect, source: str, schema: Schema, places: _Places
) -> Diagnostic:
    """A refusal as the checker reports it: on just the unknown name, with the nearest as a fix."""
    if refusal.code in (codes.MISSING_PATH, codes.MISSPELT_KEY, codes.OCCUPIED_PATH):
        # What a path holds may differ later in the game.
        return attrs.evolve(refusal, severity="warning")
    name, near = _unknown_name(refusal.code, effect, schema)
    within = effect.span
    if not name or not within:
        return refusal
    # Search the name's own node if there is one, since a keyword before it may be spelt the same.
    spans = places.get(name, [])
    index = bisect_left(spans, within.start, key=lambda span: span.start)
    if index < len(spans) and spans[index].end <= within.end:
        within = spans[index]
    word = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", source[within.start : within.end])
    if word is None:
        return refusal
    span = Span(within.start + word.start(), within.start + word.end())
    is_certain = near is not None and near.casefold() == name.casefold()
    return attrs.evolve(refusal, span=span, fix=near, fix_is_certain=is_certain)


def _unknown_name(code: str, effect: Effect, schema: Schema) -> tuple[str | None, str | None]:
    """The variable or track that an effect was refused for, and the declared one nearest to it."""
    if code == codes.UNKNOWN_VARIABLE and isinstance(effect, Write):
        # A move also has a `source` path.
        roots = (*getattr(effect, "source", ())[:1], effect.path[0])
        name = next((root for root in roots if not schema.names.resolve(root)), None)
        near = schema.names.nearest(name) if name else None
        return name, near
    if code == codes.UNKNOWN_TRACK and isinstance(effect, AudioEffect):
        named = (effect.track, *getattr(effect, "chain", ()))
        name = next(track for track in named if track not in schema.tracks_by_id)
        return name, nearest_track(name, schema.tracks_by_id)
    return None, None


def check_greeting(source: str, schema: Schema, language: Language) -> list[Diagnostic]:
    """The faults of the directives in a greeting, which is a template and then a reply.

    A directive that holds a tag is whatever the tag makes it, so it is not judged.
    """
    if not BRACKETS.OPENER.search(source) and "<" not in source:
        return []
    # Blank out each tag, and the opener of any bracket around it. No offset moves.
    characters = list(source)
    for tag in scan(source, language.template_table.blocks):
        reach = max(tag.start - _LONGEST_DIRECTIVE, 0)
        opener = max(source.rfind(mark, reach, tag.start) for mark in BRACKETS.spell("OPENERS"))
        if opener >= 0 and not BRACKETS.CLOSER.search(source, opener, tag.start):
            characters[opener] = " "
        characters[tag.start : tag.end] = " " * max(tag.end - tag.start, 0)
    return check_reply("".join(characters), schema, language)
