"""What may be typed in a bracket of a reply: what its grammar would take next."""

from collections.abc import Iterator

from yumina.check.words import Completion, complete_path
from yumina.language.language import Language
from yumina.reply.grammars import HEADS
from yumina.reply.parse import find_vocabulary
from yumina.reply.tags import START, Tag
from yumina.state.schema import Schema
from yumina.syntax.grammar import Grammar, SyntaxFault

_A_HEAD = "x:"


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
        yield from _in_tag(head.tag, bracket[opening.end() :], schema)
        return
    # A head is one token, so the way to learn whether one may come is to supply it.
    probe = _stop_at_end(syntax.grammar, "directive", bracket + _A_HEAD)
    if probe and probe.after and probe.after.type in HEADS and probe.after.text == _A_HEAD:
        yield from complete_path(schema, parents, writable_only=True)
        if probe.after.type == "HEAD" and not parents:
            yield from (Completion(tag.name, "macro", tag.help) for tag in table.tags)
    elif (
        stop := _stop_at_end(syntax.grammar, "directive", bracket)
    ) and "OPERATION" in stop.expected:
        yield from (Completion(o.word, "keyword", o.help) for o in table.operations)


def _in_tag(tag: Tag, body: str, schema: Schema) -> Iterator[Completion]:
    stop = _stop_at_end(tag.syntax.grammar, START, body)
    expected = [name for name in tag.syntax.grammar.patterns if stop and name in stop.expected]
    if "TRACK" in expected:
        yield from (Completion(t.id, "track", f"{t.name}: {t.type}") for t in schema.tracks)
    for word in map(tag.syntax.fixed_text, expected):
        if word and word.isalpha() and len(word) > 1:
            yield Completion(word, "keyword")


def _stop_at_end(grammar: Grammar, rule: str, text: str) -> SyntaxFault | None:
    """How the parser stands at the end of a text, if the text is a good start of the rule."""
    try:
        grammar.parse(rule, text)
    except SyntaxFault as fault:
        return fault if fault.at_end else None
    return None
