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

_A_HEAD = "x:"
_TAKE_CHOICES = (Set.op, Push.op, Delete.op)


def complete_in_bracket(
    stem: str, parents: list[str], schema: Schema, language: Language
) -> Iterator[Completion]:
    """`stem` is the text before the word that is being typed."""
    vocabulary = find_vocabulary(schema, language)
    syntax, table = vocabulary.syntax, vocabulary.table
    _, left, inside = stem.rpartition(syntax.left)
    bracket = left + inside
    opening = syntax.opening.match(bracket)
    head = opening and vocabulary.head(opening[1])
    if opening and head and head.tag:
        if stands_for(table, head.tag.name) and not bracket[opening.end() :].strip():
            listed = pictures_of(head.tag.name, schema.staging)
            yield from (Completion(each.id, "string", each.scene or each.name) for each in listed)
        yield from _in_snippet(head.tag.snippet, bracket[opening.end() :], schema)
        return
    word, _, operand = bracket[opening.end() :].lstrip().partition(" ") if opening else ("",) * 3
    if snippet := vocabulary.operand_snippets.get(word.lower()):
        yield from _in_snippet(snippet, operand, schema)
    # A head is one token, so the way to learn whether one may come is to supply it.
    probe = _stop_at_end(syntax.grammar, bracket + _A_HEAD)
    if probe and probe.after and probe.after.type in HEADS and probe.after.text == _A_HEAD:
        yield from complete_path(schema, parents, writable_only=True)
        if probe.after.type == "HEAD" and not parents:
            yield from (
                Completion(tag.name, "macro", tag.help)
                for tag in table.tags
                if not (tag.opens_reply and stem[: -len(bracket)].strip())
            )
    elif (stop := _stop_at_end(syntax.grammar, bracket)) and "OPERATION" in stop.expected:
        yield from (Completion(o.word, "keyword", o.help) for o in table.operations)
    if opening and head and bracket[opening.end() :].strip().lower() in ("", *_TAKE_CHOICES):
        yield from complete_choices(schema, head.path)


def _in_snippet(snippet: Snippet, text: str, schema: Schema) -> Iterator[Completion]:
    expected = snippet.expected_after(text)
    if "TRACK" in expected:
        yield from complete_tracks(schema)
    yield from complete_keywords(snippet, expected)


def complete_in_block(stem: str, typed: str, language: Language) -> Iterator[Completion]:
    """The statements of an extension, if the cursor is in a patch block."""
    table = language.reply_table
    tags = [tag for tag in MARKS.TAG.finditer(stem) if table.role_of(tag["name"].casefold())]
    role = table.role_of(tags[-1]["name"].casefold()) if tags else None
    if role == "wrapper" and not tags[-1]["slash"]:
        named = (each for each in table.statements if each.name.startswith(typed))
        yield from (Completion(each.name[len(typed) :], "function", each.help) for each in named)


def _stop_at_end(grammar: Grammar, text: str) -> SyntaxFault | None:
    """How the parser stands at the end of a text, if the text is a good start of a directive."""
    try:
        grammar.parse("directive", text)
    except SyntaxFault as fault:
        return fault if fault.at_end else None
    return None
