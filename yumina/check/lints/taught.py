"""The directives that a text teaches the model, for what the world does not have."""

import re
from collections.abc import Iterator

from yumina.check.lints.reads import LINTS, live_text
from yumina.language.language import Language
from yumina.reply.audio import AUDIO
from yumina.reply.names import Head
from yumina.reply.parse import find_vocabulary
from yumina.state.audio import nearest_track
from yumina.state.schema import Schema
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean
from yumina.template.compile import Template
from yumina.world.paths import Paths, keys_of


def taught_in_vain(
    template: Template, schema: Schema, language: Language, paths: Paths
) -> Iterator[Diagnostic]:
    if not (LINTS.TAUGHT.search(template.source) or '"op"' in template.source):
        return
    text, vocabulary = live_text(template), find_vocabulary(schema, language)
    for bracket in LINTS.TAUGHT.finditer(text):
        for clause in LINTS.CLAUSE.finditer(bracket[0]):
            if not (head := clause["head"] and vocabulary.head(clause["head"])):
                continue
            start, action = bracket.start() + clause.start("head"), bracket[0][clause.end() :]
            if head.is_declared:
                keys = keys_of(clause["head"][:-1].rstrip(), start)
                yield from paths.astray(head.path[0], keys[1:])
            elif head.tag:
                track = LINTS.TRACK.match(text, bracket.start() + clause.end())
                if track and head.tag is AUDIO:
                    yield from _unknown_track(track, schema)
            elif _is_write(head, action, vocabulary.syntax.terminals.OPERATION.match(action)):
                yield from _unknown_variable(head.root, start, paths)
    for patch in LINTS.PATCH_PATH.finditer(text):
        path, has_prefix = vocabulary.pointer(patch["root"], None)
        if not (has_prefix or vocabulary.declares(path)):
            yield from _unknown_variable(patch["root"], patch.start("root"), paths)


def _is_write(head: Head, action: str, word: re.Match[str] | None) -> bool:
    """Whether a clause has two of: an operator, an operand, and a name like a variable's.

    One is not enough, since headings such as `[Setting: a cave]` and `[Day: 3]` are common.
    """
    operator = word or LINTS.SIGN.match(action)
    operand = LINTS.OPERAND.match(action, operator.end() if operator else 0)
    operand = operand or (word and LINTS.CHINESE_OPERAND.match(action, word.end()))
    signs = operator, operand, head.misspelt
    return sum(map(bool, signs)) > 1 and not head.root.isdigit()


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
