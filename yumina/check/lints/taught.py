"""The directives that a text teaches the model, for what the world does not have."""

import re
from collections.abc import Iterator

from yumina.check.lints.reads import LINTS, live_text
from yumina.language.language import Language
from yumina.reply.attempts import attempts_in
from yumina.reply.audio import AUDIO
from yumina.reply.grammars import BRACKETS
from yumina.reply.names import Vocabulary
from yumina.reply.nodes import Aim
from yumina.reply.parse import find_vocabulary
from yumina.state.audio import nearest_track
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.syntax.terminals import COMMON
from yumina.template.compile import Template
from yumina.world.paths import Paths, keys_of


def taught_in_vain(
    template: Template, schema: Schema, language: Language, paths: Paths
) -> Iterator[Diagnostic]:
    if not (BRACKETS.OPENER.search(template.source) or '"op"' in template.source):
        return
    text, vocabulary = live_text(template), find_vocabulary(schema, language)
    for attempt in attempts_in(text, 0, len(text), vocabulary):
        is_bracket = attempt.form == "bracket" and BRACKETS.CLOSER.match(attempt.text[-1])
        for aim in (aim for aim in attempt.aims if aim.is_standard):
            if is_bracket:
                yield from _in_bracket(aim, text, vocabulary, schema, paths)
            elif attempt.form == "operation" and '"op"' in attempt.text and not aim.is_declared:
                name = aim.path.segments[0]
                if COMMON.NAME.fullmatch(name):
                    yield from _unknown_variable(name, text.find(name, aim.start), paths)


def _in_bracket(
    aim: Aim, text: str, vocabulary: Vocabulary, schema: Schema, paths: Paths
) -> Iterator[Diagnostic]:
    path, action = aim.path, vocabulary.syntax.grammar.skip_space(text, aim.action_start, aim.end)
    if aim.is_declared:
        keys = keys_of(text[path.start : path.end], path.start)
        yield from paths.astray(path.segments[0], keys[1:])
    elif aim.tag:
        if aim.tag == AUDIO.name and (track := LINTS.TRACK.match(text, action)):
            yield from _unknown_track(track, schema)
    elif _is_write(aim, text[action : aim.end], vocabulary):
        yield from _unknown_variable(path.segments[0], path.start, paths)


def _is_write(aim: Aim, action: str, vocabulary: Vocabulary) -> bool:
    """Whether a clause has two of: an operator, an operand, and a name like a variable's.

    One is not enough, since headings such as `[Setting: a cave]` and `[Day: 3]` are common.
    """
    word = vocabulary.syntax.terminals.OPERATION.match(action)
    operator = word or LINTS.SIGN.match(action)
    operand = LINTS.OPERAND.match(action, operator.end() if operator else 0)
    operand = operand or (word and LINTS.CHINESE_OPERAND.match(action, word.end()))
    signs = operator, operand, aim.is_misspelt
    return sum(map(bool, signs)) > 1 and not aim.path.segments[0].isdigit()


def _unknown_variable(name: str, start: int, paths: Paths) -> Iterator[Diagnostic]:
    if not LINTS.ANY_NAME.fullmatch(name):
        message = phrase(
            "this teaches a directive for `{name}`, but there is no such variable",
            name=excerpt(name),
        )
        meant, span = paths.meant_by(name), Span(start, start + len(name))
        advice = did_you_mean(meant) or phrase("add it to the world's `variables`")
        yield Diagnostic(codes.UNKNOWN_VARIABLE, message, span, "warning", advice, fix=meant)


def _unknown_track(found: re.Match[str], schema: Schema) -> Iterator[Diagnostic]:
    name, tracks = found["track"], schema.tracks_by_id
    if tracks and name not in tracks and not LINTS.ANY_NAME.fullmatch(name):
        message = phrase("the world has no track `{track}`", track=excerpt(name))
        near, span = nearest_track(name, tracks), Span(*found.span("track"))
        yield Diagnostic(
            codes.UNKNOWN_TRACK, message, span, "warning", did_you_mean(near), fix=near
        )
