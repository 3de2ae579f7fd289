"""Recognising what text was meant to write, whether or not it parses.

This is the one reader of half-formed writes. Its nodes go into the tree, where repair, the editor
and the lints find them.
"""

from collections.abc import Iterator

import attrs

from yumina.reply.audio import AUDIO
from yumina.reply.grammars import BRACKETS, PATCHES
from yumina.reply.names import Head, Vocabulary
from yumina.reply.nodes import Attempt, AttemptedWrite, VariablePath
from yumina.state.paths import Path
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON


def attempts_in(source: str, start: int, end: int, vocabulary: Vocabulary) -> list[Attempt]:
    """The brackets with a head, and the patch operations and calls, in text order."""
    openers = BRACKETS.OPENER.finditer(source, start, end)
    brackets = (bracket_at(source, opener.start(), end, vocabulary) for opener in openers)
    found = [*filter(None, brackets), *_operations(source, start, end, vocabulary)]
    return sorted(found, key=lambda attempt: attempt.start)


def bracket_at(source: str, start: int, end: int, vocabulary: Vocabulary) -> Attempt | None:
    """The bracket that opens at `start`, if it has a head. It need not be closed by `end`."""
    bracket = BRACKETS.CLOSED_BRACKET.match(source, start, end)
    bracket = bracket or BRACKETS.BRACKET.match(source, start, end)
    if bracket and (aims := tuple(_aims(source, Span(*bracket.span()), vocabulary))):
        return Attempt("bracket", bracket[0], aims, start=start, end=bracket.end())
    return None


def _aims(source: str, bracket: Span, vocabulary: Vocabulary) -> Iterator[AttemptedWrite]:
    """An aim reaches to the next one. No clause starts inside a string or an object."""
    syntax, text = vocabulary.syntax, vocabulary.left + source[bracket.start + 1 : bracket.end]
    first = syntax.opening.match(text)
    heads = [(first, 1)]
    quoted = [each.span() for each in BRACKETS.QUOTED_VALUE.finditer(text)]
    for separator in syntax.terminals.SEPARATOR.finditer(text):
        if not any(start < separator.start() < end for start, end in quoted):
            heads.append((syntax.later_head.match(text, separator.end()), separator.end()))
    aims = []
    for found, at in heads:
        if found and (head := vocabulary.head(found[1])):
            aims.append(_aim_of(head, bracket.start + found.start(1), found[1], vocabulary))
        elif aim := _unfinished_path(source, bracket.start + at, bracket.end, vocabulary):
            aims.append(aim)
    starts = [*(aim.start for aim in aims), bracket.end]
    for aim, end in zip(aims, starts[1:], strict=True):
        yield _with_action(attrs.evolve(aim, end=end), source, vocabulary)


def _with_action(aim: AttemptedWrite, source: str, vocabulary: Vocabulary) -> AttemptedWrite:
    """The aim with what can be recognised after its head. A blank counts as an operand."""
    if aim.tag == AUDIO.name:
        words = AUDIO.snippet.grammar.terminals.any_of("STRING", "TRACK")
        found = words.finditer(source, aim.action_start, aim.end)
        return attrs.evolve(aim, words=tuple(Span(*word.span()) for word in found))
    start = vocabulary.syntax.grammar.skip_space(source, aim.action_start, aim.end)
    word = vocabulary.syntax.terminals.OPERATION.match(source, start, aim.end)
    operator = word or BRACKETS.LOOSE_SIGN.match(source, start, aim.end)
    operand = BRACKETS.OPERAND.match(source, operator.end() if operator else start, aim.end)
    if word and not operand:
        operand = BRACKETS.CHINESE_OPERAND.match(source, word.end(), aim.end)
    return attrs.evolve(aim, has_operator=bool(operator), has_operand=bool(operand))


def _aim_of(head: Head, start: int, written: str, vocabulary: Vocabulary) -> AttemptedWrite:
    tag = head.tag.name if head.tag and not head.is_declared else None
    return AttemptedWrite(
        path=head.node(start),
        meant=() if tag else vocabulary.path_meant(head.path),
        tag=tag,
        is_declared=head.is_declared,
        is_misspelt=head.misspelt is not None,
        is_standard=not head.is_drifted,
        action_start=start + len(written),
        start=start,
    )


def _unfinished_path(
    source: str, start: int, end: int, vocabulary: Vocabulary
) -> AttemptedWrite | None:
    """The variable in `[npcs.{{char}}.trust: +1]`, which is all that can be told of that path."""
    root = BRACKETS.ROOT.match(source, start, end)
    colon = vocabulary.syntax.terminals.COLON.search(source, start, end)
    if not (root and colon and COMMON.DOT.match(source, root.end(), end)):
        return None
    path = vocabulary.resolve((root[1],))
    return _aim_at(path, Span(*root.span(1)), vocabulary) if vocabulary.declares(path) else None


def _aim_at(path: Path, span: Span, vocabulary: Vocabulary) -> AttemptedWrite:
    is_declared = vocabulary.declares(path)
    return AttemptedWrite(
        path=VariablePath(path, start=span.start, end=span.end, root_end=span.end),
        meant=vocabulary.path_meant(path) if is_declared else (),
        is_declared=is_declared,
        action_start=span.end,
        start=span.start,
        end=span.end,
    )


def _operations(source: str, start: int, end: int, vocabulary: Vocabulary) -> Iterator[Attempt]:
    """A path that stands in no flat object is an attempt by itself, as a wrapper's target is."""
    objects = iter(PATCHES.FLAT_OPERATION.finditer(source, start, end))
    holder = next(objects, None)
    for pointer in PATCHES.POINTER.finditer(source, start, end):
        while holder and holder.end() <= pointer.start():
            yield Attempt("operation", holder[0], (), start=holder.start(), end=holder.end())
            holder = next(objects, None)
        whole = pointer
        if holder and holder.start() <= pointer.start():
            whole, holder = holder, next(objects, None)
        path, has_prefix = vocabulary.pointer(pointer[1], None)
        aim = _aim_at(path or ("",), Span(*pointer.span(1)), vocabulary)
        aim = attrs.evolve(aim, is_standard=not has_prefix)
        yield Attempt("operation", whole[0], (aim,), start=whole.start(), end=whole.end())
    for rest in (holder, *objects) if holder else ():
        yield Attempt("operation", rest[0], (), start=rest.start(), end=rest.end())
    for call in PATCHES.CALL_START.finditer(source, start, end):
        if path_text := COMMON.STRING.match(source, call.end(), end):
            inside = Span(path_text.start() + 1, path_text.end() - 1)
            stop = PATCHES.BROKEN_CALL_END.search(source, path_text.end(), end)
            whole_call = Span(call.start(), stop.start() if stop else min(end, len(source)))
            yield _with_dotted_path(source, whole_call, inside, vocabulary)
    for target in PATCHES.TARGET.finditer(source, start, end):
        inside = Span(*target.span(target.lastindex or 0))
        yield _with_dotted_path(source, Span(*target.span()), inside, vocabulary)


def _with_dotted_path(source: str, whole: Span, inside: Span, vocabulary: Vocabulary) -> Attempt:
    segments = tuple(COMMON.SEGMENT.findall(source, inside.start, inside.end))
    aim = _aim_at(vocabulary.rooted(segments, None)[0] or ("",), inside, vocabulary)
    text = source[whole.start : whole.end]
    return Attempt("call", text, (aim,), start=whole.start, end=whole.end)
