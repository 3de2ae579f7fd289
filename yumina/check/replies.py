"""Checking a reply, or the directives of a greeting, against a world."""

import attrs

from yumina.language.language import Language
from yumina.reply.parse import parse_reply
from yumina.state.audio import nearest_track
from yumina.state.effects import AudioEffect, Effect, Write
from yumina.state.schema import Schema
from yumina.state.state import State
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.spans import Span
from yumina.template.lexer import scan


def check_reply(source: str, schema: Schema | None, language: Language) -> list[Diagnostic]:
    """The reply's own faults, and what the world's initial state refuses."""
    reply = parse_reply(source, schema, language=language)
    if schema is None:
        return list(reply.diagnostics)
    effects = {effect.span: effect for effect in reversed(reply.effects)}
    refusals = State.initial(schema).apply(reply.effects).diagnostics
    return [*reply.diagnostics, *(_narrow(r, effects[r.span], source, schema) for r in refusals)]


def _narrow(refusal: Diagnostic, effect: Effect, source: str, schema: Schema) -> Diagnostic:
    """Underline only the unknown name. A missing path may exist later, so it only warns."""
    name = near = None
    if refusal.code == "missing-path":
        return attrs.evolve(refusal, severity="warning")
    if refusal.code == "unknown-variable" and isinstance(effect, Write):
        roots = (*getattr(effect, "source", ())[:1], effect.path[0])
        name = next((root for root in roots if not schema.names.resolve(root)), None)
        near = name and schema.names.nearest(name)
    elif refusal.code == "unknown-track" and isinstance(effect, AudioEffect):
        named = (effect.track, *getattr(effect, "chain", ()))
        name = next(track for track in named if track not in schema.tracks_by_id)
        near = nearest_track(name, schema.tracks_by_id)
    after_head = (
        source.find(":", effect.start, effect.end) if isinstance(effect, AudioEffect) else -1
    )
    start = source.find(name, max(effect.start or 0, after_head), effect.end) if name else -1
    if name is None or start < 0:
        return refusal
    is_certain = bool(near) and (near or "").casefold() == name.casefold()
    return attrs.evolve(
        refusal, span=Span(start, start + len(name)), fix=near, fix_is_certain=is_certain
    )


def check_greeting(source: str, schema: Schema, language: Language) -> list[Diagnostic]:
    """A directive that holds a tag is whatever the tag makes it, so it is not judged."""
    if "[" not in source and "<" not in source:
        return []
    characters = list(source)
    for tag in scan(source, language.template_table.blocks):
        opener = source.rfind("[", max(tag.start - 200, 0), tag.start)
        if opener >= 0 and "]" not in source[opener : tag.start]:
            characters[opener] = " "
        characters[tag.start : tag.end] = " " * max(tag.end - tag.start, 0)
    return check_reply("".join(characters), schema, language)
