"""Symbols and completion for the functions that a host adds to plain-text conditions."""

from collections.abc import Iterator

from yumina.editor.words import Completion, Symbol
from yumina.injection.parser import grammar_with
from yumina.language.language import Language
from yumina.syntax.spans import Span

_LOOK_BACK = 200
"""How many characters before a call are searched for an operator."""


def condition_symbols(source: str, language: Language) -> Iterator[Symbol]:
    """A symbol for the name of each function that a condition calls."""
    functions = language.match_table
    if not functions:
        return
    terminals = grammar_with(functions).terminals
    # Quoted terms are matched too, so that a call inside quotes is skipped.
    for found in terminals.any_of("QUOTED", "CALL").finditer(source):
        name = found[0][:-1].rstrip()  # a `CALL` ends with its opening parenthesis
        before = source[max(found.start() - _LOOK_BACK, 0) : found.start()]
        if found.lastgroup == "CALL" and _expects_operand(before, language):
            span = Span(found.start(), found.start() + len(name))
            yield Symbol(span, "function", functions[name.lower()].help)


def complete_in_condition(stem: str, language: Language) -> Iterator[Completion]:
    """The functions that may follow `stem`, the text before the word being typed."""
    if _expects_operand(stem, language):
        yield from (
            Completion(each.name, "function", each.help) for each in language.match_functions
        )


def _expects_operand(before: str, language: Language) -> bool:
    """Whether a text is blank, or ends in an operator or an opening parenthesis."""
    marks = grammar_with(language.match_table).terminals.any_of("OR", "AND", "NOT", "OPEN_GROUP")
    last = before.rstrip()[-1:]
    return not last or marks.match(last) is not None
