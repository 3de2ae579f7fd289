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
    """The attempts in `source[start:end]`, in order: brackets with a head, operations and calls."""
    openers = BRACKETS.OPENER.finditer(source, start, end)
    brackets = (bracket_at(source, opener.start(), end, vocabulary) for opener in openers)
    found = [*filter(None, brackets), *_patch_attempts(source, start, end, vocabulary)]
    return sorted(found, key=lambda attempt: attempt.start)


def bracket_at(source: str, start: int, end: int, vocabulary: Vocabulary) -> Attempt | None:
    """The bracket that opens at `start`, if it has a head. It need not be closed by `end`."""
    bracket = BRACKETS.CLOSED_BRACKET.match(source, start, end)
    bracket = bracket or BRACKETS.BRACKET.match(source, start, end)
    if bracket and (writes := tuple(_writes_in_bracket(source, Span(*bracket.span()), vocabulary))):
        return Attempt("bracket", bracket[0], writes, start=start, end=bracket.end())
    return None


def _writes_in_bracket(
    source: str, bracket: Span, vocabulary: Vocabulary
) -> Iterator[AttemptedWrite]:
    """One write for each head in a bracket. Each reaches to the start of the next."""
    syntax = vocabulary.syntax
    text = vocabulary.left + source[bracket.start + 1 : bracket.end]  # it may have opened with `【`
    first = syntax.opening.match(text)
    heads = [(first, 1)]
    # No clause starts inside a string or an object.
    quoted = [each.span() for each in BRACKETS.QUOTED_VALUE.finditer(text)]
    for separator in syntax.terminals.SEPARATOR.finditer(text):
        if not any(start < separator.start() < end for start, end in quoted):
            heads.append((syntax.later_head.match(text, separator.end()), separator.end()))
    writes = []
    for found, at in heads:
        if found and (head := vocabulary.head(found[1])):
            writes.append(
                _write_of_head(head, bracket.start + found.start(1), found[1], vocabulary)
            )
        elif write := _unfinished_path(source, bracket.start + at, bracket.end, vocabulary):
            writes.append(write)
    starts = [*(write.start for write in writes), bracket.end]
    for write, end in zip(writes, starts[1:], strict=True):
        yield _with_action(attrs.evolve(write, end=end), source, vocabulary)


def _with_action(write: AttemptedWrite, source: str, vocabulary: Vocabulary) -> AttemptedWrite:
    """The write with what can be recognised after its head. A blank such as `…` is an operand."""
    if write.tag == AUDIO.name:
        words = AUDIO.snippet.grammar.terminals.any_of("STRING", "TRACK")
        found = words.finditer(source, write.action_start, write.end)
        return attrs.evolve(write, words=tuple(Span(*word.span()) for word in found))
    start = vocabulary.syntax.grammar.skip_space(source, write.action_start, write.end)
    word = vocabulary.syntax.terminals.OPERATION.match(source, start, write.end)
    operator = word or BRACKETS.LOOSE_SIGN.match(source, start, write.end)
    operand = BRACKETS.OPERAND.match(source, operator.end() if operator else start, write.end)
    if word and not operand:
        operand = BRACKETS.CHINESE_OPERAND.match(source, word.end(), write.end)
    return attrs.evolve(write, has_operator=bool(operator), has_operand=bool(operand))


def _write_of_head(head: Head, start: int, written: str, vocabulary: Vocabulary) -> AttemptedWrite:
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
    return _write_to(path, Span(*root.span(1)), vocabulary) if vocabulary.declares(path) else None


def _write_to(path: Path, span: Span, vocabulary: Vocabulary) -> AttemptedWrite:
    is_declared = vocabulary.declares(path)
    return AttemptedWrite(
        path=VariablePath(path, start=span.start, end=span.end, root_end=span.end),
        meant=vocabulary.path_meant(path) if is_declared else (),
        is_declared=is_declared,
        action_start=span.end,
        start=span.start,
        end=span.end,
    )


def _patch_attempts(source: str, start: int, end: int, vocabulary: Vocabulary) -> Iterator[Attempt]:
    """The patch operations, calls and wrappers' targets in a stretch of the source.

    A pointer belongs to the flat object around it. One with no such object is an attempt by itself,
    and so is an object with no pointer.
    """
    objects = iter(PATCHES.FLAT_OPERATION.finditer(source, start, end))
    enclosing = next(objects, None)
    for pointer in PATCHES.POINTER.finditer(source, start, end):
        while enclosing and enclosing.end() <= pointer.start():
            yield Attempt(
                "operation", enclosing[0], (), start=enclosing.start(), end=enclosing.end()
            )
            enclosing = next(objects, None)
        whole = pointer
        if enclosing and enclosing.start() <= pointer.start():
            whole = enclosing
            enclosing = next(objects, None)
        path, has_prefix = vocabulary.pointer(pointer[1], None)
        write = _write_to(path or ("",), Span(*pointer.span(1)), vocabulary)
        write = attrs.evolve(write, is_standard=not has_prefix)
        yield Attempt("operation", whole[0], (write,), start=whole.start(), end=whole.end())
    if enclosing:
        for rest in (enclosing, *objects):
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
    """The attempt that spans `whole`, and writes to the dotted path that spans `inside`."""
    segments = tuple(COMMON.SEGMENT.findall(source, inside.start, inside.end))
    path, _ = vocabulary.rooted(segments, None)
    write = _write_to(path or ("",), inside, vocabulary)
    text = source[whole.start : whole.end]
    return Attempt("call", text, (write,), start=whole.start, end=whole.end)
