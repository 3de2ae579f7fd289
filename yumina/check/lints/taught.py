"""The lint for example directives in a text for the model, which name what the world lacks.

The model copies such examples, and each copy would be refused.
"""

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


def taught_directive_faults(
    template: Template, schema: Schema, language: Language, paths: PathChecker
) -> Iterator[Diagnostic]:
    """Warnings for the directives and patch operations in a template that could never work."""
    if not (BRACKETS.OPENER.search(template.source) or '"op"' in template.source):
        return
    text = live_text(template)
    for attempt in outline_of(text, schema, language=language).writes:
        is_bracket = attempt.form == "bracket" and BRACKETS.CLOSER.match(attempt.text[-1])
        for write in attempt.writes:
            if not write.is_standard:
                continue
            if is_bracket:
                yield from _in_bracket(write, text, schema, paths)
            elif attempt.form == "operation" and '"op"' in attempt.text and not write.is_declared:
                name = write.path.segments[0]
                if COMMON.NAME.fullmatch(name):
                    yield from _unknown_variable(name, text.find(name, write.start), paths)


def _in_bracket(
    write: AttemptedWrite, text: str, schema: Schema, paths: PathChecker
) -> Iterator[Diagnostic]:
    """Warnings for one clause of a bracket: a write to a variable, or a tag."""
    path = write.path
    if write.is_declared:
        keys = keys_of(text[path.start : path.end], path.start)
        yield from paths.astray(path.segments[0], keys[1:])
        dotted = join_path(path.segments)
        if paths.schema_at(dotted).read_only:
            yield attrs.evolve(read_only(dotted).at(path.span), severity="warning")
    elif write.tag:
        words = [text[word.start : word.end] for word in write.words]
        if write.tag == AUDIO.name and len(words) > 1 and words[1] in ACTIONS:
            yield from _unknown_track(words[0], write.words[0], schema)
        elif words and (pictures := pictures_of(write.tag, schema.staging)):
            yield from _unknown_picture(words[0].strip('"'), write.words[0], pictures)
    elif _looks_like_write(write):
        yield from _unknown_variable(path.segments[0], path.start, paths)


def _looks_like_write(write: AttemptedWrite) -> bool:
    """Whether a clause has two of: an operator, an operand, and a name like a variable's.

    One is not enough, since headings such as `[Setting: a cave]` and `[Day: 3]` are common.
    """
    signs = write.has_operator, write.has_operand, write.is_misspelt
    return signs.count(True) >= 2 and not write.path.segments[0].isdigit()


def _is_placeholder(name: str) -> bool:
    """Whether a name in an example stands for any name."""
    return LINTS.ANY_NAME.fullmatch(name) is not None


def _unknown_variable(name: str, start: int, paths: PathChecker) -> Iterator[Diagnostic]:
    if not _is_placeholder(name):
        message = phrase(
            "this teaches a directive for `{name}`, but there is no such variable",
            name=excerpt(name),
        )
        meant = paths.meant_by(name)
        span = Span(start, start + len(name))
        advice = did_you_mean(meant) or phrase("add it to the world's `variables`")
        yield Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "warning", advice, fix=meant)


def _unknown_picture(handle: str, span: Span, pictures: Sequence[Picture]) -> Iterator[Diagnostic]:
    try:
        find_picture(pictures, handle)
    except Refusal as refusal:
        if COMMON.SEGMENT.fullmatch(handle) and not _is_placeholder(handle):
            yield attrs.evolve(refusal.at(span), severity="warning")


def _unknown_track(name: str, span: Span, schema: Schema) -> Iterator[Diagnostic]:
    tracks = schema.tracks_by_id
    is_name = COMMON.NAME.fullmatch(name)
    if tracks and is_name and name not in tracks and not _is_placeholder(name):
        message = phrase("the world has no track `{track}`", track=excerpt(name))
        near = nearest_track(name, tracks)
        yield Diagnostic(
            codes.UNKNOWN_TRACK, message, span, "warning", did_you_mean(near), fix=near
        )
