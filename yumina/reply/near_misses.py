"""Warning about story and text that were probably meant as writes."""

import re

from yumina.reply.nodes import Directive, Unquoted
from yumina.reply.scan import Scan
from yumina.reply.vocabulary import Target
from yumina.state.schema import Names
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.suggestions import did_you_mean


def warn_of_near_miss(
    scan: Scan, start: int, opening: re.Match[str] | None, target: Target | None
) -> None:
    names = scan.vocabulary.names
    if names is None:
        return
    syntax = scan.vocabulary.table.syntax
    grammar, terminals = syntax.grammar, syntax.terminals
    if opening and target and target.misspelt:
        lead = grammar.first_choice("literal_action")
        if lead.next_token.match(scan.source, opening.end()):
            root = Span(opening.start(1), opening.start(1) + len(target.segments[0]))
            message = phrase(
                "`{name}` is not a variable, so this stays in the story",
                name=excerpt(target.segments[0]),
            )
            advice, fix = did_you_mean(target.misspelt), target.misspelt
            scan.diagnostics.append(
                Diagnostic("possible-directive", message, root, "warning", advice, fix=fix)
            )
            return
    inside = terminals.SHORT_BRACKET.match(scan.source, start)
    assert inside is not None
    for operation in terminals.LOOSE_OPERATION.finditer(scan.source, start, inside.end()):
        before = scan.source[start + 1 : operation.start()]
        follows = terminals.LITERAL_START.match(scan.source, operation.end())
        has_literal = follows is not None or not operation[0][-1].isalpha()
        if path := _declared_path_ending(before, names, has_literal):
            message = phrase(
                "this looks like a write to `{path}`, but stays in the story", path=path
            )
            advice = phrase("a directive is written `[{path}: operation value]`", path=path)
            scan.diagnostics.append(
                Diagnostic("possible-directive", message, Span(*inside.span()), "warning", advice)
            )
            return


def warn_of_buried_clauses(scan: Scan, directive: Directive) -> None:
    """In `[place: the pier; gold: +3]`, the second write is a part of the first one's text."""
    names, heads = scan.vocabulary.names, scan.vocabulary.table.syntax.terminals.BURIED_HEAD
    for text in (clause.operand for clause in directive.clauses):
        if names is None or not isinstance(text, Unquoted):
            continue
        for head in heads.finditer(scan.source, text.start, text.end):
            if path := _declared_path_ending(head[1], names, may_follow_a_word=False):
                message = phrase(
                    "only a comma starts a clause, so `{path}` is a part of the text", path=path
                )
                span = Span(head.start(), head.start() + 1)
                scan.diagnostics.append(
                    Diagnostic("possible-directive", message, span, "warning", fix=",")
                )


def _declared_path_ending(text: str, names: Names, may_follow_a_word: bool) -> str | None:
    last_part = re.split("[:：|｜,，]", text.rstrip(" \t:：|｜.="))[-1].strip()
    words = last_part.split(" ")
    for count in range(len(words), 0 if may_follow_a_word else len(words) - 1, -1):
        path = " ".join(words[-count:])
        if names.resolve(path.partition(".")[0].partition("[")[0]):
            return path
    return None
