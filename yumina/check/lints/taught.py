"""The directives that a text teaches the model, for what the world does not have."""

from collections.abc import Iterator, Sequence

import attrs

from yumina.check.lints.reads import LINTS, live_text
from yumina.language.language import Language
from yumina.reply.audio import ACTIONS, AUDIO
from yumina.reply.grammars import BRACKETS
from yumina.reply.nodes import AttemptedWrite
from yumina.reply.parse import outline_of
from yumina.reply.staging import find_picture, pictures_of
from yumina.state.audio import nearest_track
from yumina.state.declarations import Picture
from yumina.state.paths import join_path
from yumina.state.refusals import Refusal, read_only
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.syntax.terminals import COMMON
from yumina.template.compile import Template
from yumina.world.paths import PathChecker, keys_of


def taught_in_vain(
    template: Template, schema: Schema, language: Language, paths: PathChecker
) -> Iterator[Diagnostic]:
    if not (BRACKETS.OPENER.search(template.source) or '"op"' in template.source):
        return
    text = live_text(template)
    for attempt in outline_of(text, schema, language=language).writes:
        is_bracket = attempt.form == "bracket" and BRACKETS.CLOSER.match(attempt.text[-1])
        for aim in (aim for aim in attempt.aims if aim.is_standard):
            if is_bracket:
                yield from _in_bracket(aim, text, schema, paths)
            elif attempt.form == "operation" and '"op"' in attempt.text and not aim.is_declared:
                name = aim.path.segments[0]
                if COMMON.NAME.fullmatch(name):
                    yield from _unknown_variable(name, text.find(name, aim.start), paths)


def _in_bracket(
    aim: AttemptedWrite, text: str, schema: Schema, paths: PathChecker
) -> Iterator[Diagnostic]:
    path = aim.path
    if aim.is_declared:
        keys = keys_of(text[path.start : path.end], path.start)
        yield from paths.astray(path.segments[0], keys[1:])
        if paths.schema_at(join_path(path.segments)).read_only:
            yield attrs.evolve(
                read_only(join_path(path.segments)).at(path.span), severity="warning"
            )
    elif aim.tag:
        words = [text[word.start : word.end] for word in aim.words]
        if aim.tag == AUDIO.name and words[1:] and words[1] in ACTIONS:
            yield from _unknown_track(words[0], aim.words[0], schema)
        elif words and (pictures := pictures_of(aim.tag, schema.staging)):
            yield from _unknown_picture(words[0].strip('"'), aim.words[0], pictures)
    elif _is_write(aim):
        yield from _unknown_variable(path.segments[0], path.start, paths)


def _is_write(aim: AttemptedWrite) -> bool:
    """Whether a clause has two of: an operator, an operand, and a name like a variable's.

    One is not enough, since headings such as `[Setting: a cave]` and `[Day: 3]` are common.
    """
    signs = aim.has_operator, aim.has_operand, aim.is_misspelt
    return sum(signs) > 1 and not aim.path.segments[0].isdigit()


def _unknown_variable(name: str, start: int, paths: PathChecker) -> Iterator[Diagnostic]:
    if not LINTS.ANY_NAME.fullmatch(name):
        message = phrase(
            "this teaches a directive for `{name}`, but there is no such variable",
            name=excerpt(name),
        )
        meant, span = paths.meant_by(name), Span(start, start + len(name))
        advice = did_you_mean(meant) or phrase("add it to the world's `variables`")
        yield Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "warning", advice, fix=meant)


def _unknown_picture(handle: str, span: Span, pictures: Sequence[Picture]) -> Iterator[Diagnostic]:
    try:
        find_picture(pictures, handle)
    except Refusal as refusal:
        if COMMON.SEGMENT.fullmatch(handle) and not LINTS.ANY_NAME.fullmatch(handle):
            yield attrs.evolve(refusal.at(span), severity="warning")


def _unknown_track(name: str, span: Span, schema: Schema) -> Iterator[Diagnostic]:
    tracks, is_name = schema.tracks_by_id, COMMON.NAME.fullmatch(name)
    if tracks and is_name and name not in tracks and not LINTS.ANY_NAME.fullmatch(name):
        message = phrase("the world has no track `{track}`", track=excerpt(name))
        near = nearest_track(name, tracks)
        yield Diagnostic(
            codes.UNKNOWN_TRACK, message, span, "warning", did_you_mean(near), fix=near
        )
