"""Symbols and completion for the functions in a plain-text condition."""

from collections.abc import Iterator

from yumina.editor.words import Completion, Symbol
from yumina.injection.parser import grammar_with
from yumina.language.language import Language
from yumina.syntax.spans import Span

_LOOK_BACK = 200


def condition_symbols(source: str, language: Language) -> Iterator[Symbol]:
    functions = language.match_table
    terminals = grammar_with(functions).terminals
    for found in terminals.any_of("QUOTED", "CALL").finditer(source) if functions else ():
        name = found[0][:-1].rstrip()
        before = source[max(found.start() - _LOOK_BACK, 0) : found.start()]
        if found.lastgroup == "CALL" and _starts_operand(before, language):
            span = Span(found.start(), found.start() + len(name))
            yield Symbol(span, "function", functions[name.lower()].help)


def complete_in_condition(stem: str, language: Language) -> Iterator[Completion]:
    if _starts_operand(stem, language):
        yield from (Completion(f.name, "function", f.help) for f in language.match_functions)


def _starts_operand(before: str, language: Language) -> bool:
    marks = grammar_with(language.match_table).terminals.any_of("OR", "AND", "NOT", "OPEN_GROUP")
    last = before.rstrip()[-1:]
    return not last or marks.match(last) is not None
