"""What may be typed in a bracket of a reply: what its grammar would take next."""

from collections.abc import Iterator

from yumina.editor.words import (
    Completion,
    complete_choices,
    complete_keywords,
    complete_path,
    complete_tracks,
)
from yumina.language.language import Language
from yumina.reply.grammars import HEADS, MARKS
from yumina.reply.parse import find_vocabulary
from yumina.reply.staging import pictures_of, stands_for
from yumina.snippets.snippet import Snippet
from yumina.state.effects import Delete, Push, Set
from yumina.state.schema import Schema
from yumina.syntax.grammar import Grammar, SyntaxFault

_SAMPLE_HEAD = "x:"
"""A head is the path and colon that start a clause, as `hp:` does in `[hp: -5]`."""

_OPERATIONS_WITH_CHOICES = (Set.op, Push.op, Delete.op)


def complete_in_bracket(
    stem: str, parents: list[str], schema: Schema, language: Language
) -> Iterator[Completion]:
    """The variables, tags, operations or values that may come next in the last bracket.

    `stem` is the text before the path being typed, and `parents` are that path's finished keys.
    """
    vocabulary = find_vocabulary(schema, language)
    syntax, table = vocabulary.syntax, vocabulary.table
    _, left, inside = stem.rpartition(syntax.left)
    bracket = left + inside
    opening = syntax.opening.match(bracket)
    head = vocabulary.head(opening[1]) if opening else None
    after_head = bracket[opening.end() :] if opening else ""

    # The arguments of a tag, such as `[audio: …]`.
    if head and head.tag:
        if stands_for(table, head.tag.name) and not after_head.strip():
            for picture in pictures_of(head.tag.name, schema.staging):
                yield Completion(picture.id, "string", picture.scene or picture.name)
        yield from _in_snippet(head.tag.snippet, after_head, schema)
        return

    # The operand of an operation that has its own grammar.
    operation, _, operand = after_head.lstrip().partition(" ")
    if snippet := vocabulary.operand_snippets.get(operation.lower()):
        yield from _in_snippet(snippet, operand, schema)

    # A head is one token, so the way to learn whether one may come is to supply it.
    probe = _stop_at_end(syntax.grammar, bracket + _SAMPLE_HEAD)
    last_token = probe.after if probe else None
    if last_token and last_token.type in HEADS and last_token.text == _SAMPLE_HEAD:
        yield from complete_path(schema, parents, writable_only=True)
        if last_token.type == "HEAD" and not parents:
            follows_text = bool(stem[: -len(bracket)].strip())
            for tag in table.tags:
                if not (tag.opens_reply and follows_text):
                    yield Completion(tag.name, "macro", tag.help)
    elif (stop := _stop_at_end(syntax.grammar, bracket)) and "OPERATION" in stop.expected:
        yield from (Completion(each.word, "keyword", each.help) for each in table.operations)

    if head and after_head.strip().lower() in ("", *_OPERATIONS_WITH_CHOICES):
        yield from complete_choices(schema, head.path)


def _in_snippet(snippet: Snippet, text: str, schema: Schema) -> Iterator[Completion]:
    """The tracks and keywords that an extension's grammar would take after `text`."""
    expected = snippet.expected_after(text)
    if "TRACK" in expected:
        yield from complete_tracks(schema)
    yield from complete_keywords(snippet, expected)


def complete_in_block(stem: str, typed: str, language: Language) -> Iterator[Completion]:
    """The statements that extensions add, if the cursor is in a patch block.

    `typed` is the finished part of a dotted name, which the completions leave out.
    """
    table = language.reply_table
    marks = [mark for mark in MARKS.TAG.finditer(stem) if table.role_of(mark["name"].casefold())]
    if not marks:
        return
    last = marks[-1]
    if table.role_of(last["name"].casefold()) == "wrapper" and not last["slash"]:
        for statement in table.statements:
            if statement.name.startswith(typed):
                yield Completion(statement.name[len(typed) :], "function", statement.help)


def _stop_at_end(grammar: Grammar, text: str) -> SyntaxFault | None:
    """How the parser stands at the end of a text, if the text is a good start of a directive."""
    try:
        grammar.parse("directive", text)
    except SyntaxFault as fault:
        return fault if fault.at_end else None
    return None
