"""Random walks through a grammar's LALR automaton.

A walk picks terminals and then a text for each, so it knows what the text means with no lexing.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lark import UnexpectedToken

from yumina.files.values import MISSING
from yumina.snippets.literals import Omitted, flatten, reader_for
from yumina.snippets.printer import join_tokens
from yumina.snippets.snippet import CLOSER
from yumina.syntax.grammar import Grammar, Token
from yumina.syntax.lark_adapter import END, Stack
from yumina.syntax.terminals import plain_name
from yumina.testing.choices import Choices, Stuck
from yumina.testing.terminals import sample

_MOST_TOKENS = 30
_OPENERS = ("OPEN_OBJECT", "OPEN_ARRAY")


class SampledToken(NamedTuple):
    """A token of a generated text: the terminals that it may be, and its text.

    A token `is_stretched` if its regex matches only its start and another parser takes the rest, as
    with a JSON object or an expression.
    """

    terminals: Sequence[str]
    text: str
    is_stretched: bool = False


Examples = Mapping[str, Callable[[], tuple[str, Any]]]
"""For a terminal's plain name, a function that makes up a token's text and its value."""


class Improvised(NamedTuple):
    """A random sentence of an extension's grammar, with the values that were put into it.

    `text` ends in the closer, if there is one. `terminals` has the plain name of each value's
    terminal. An optional value that was left out is `MISSING`, and its terminal is empty.
    """

    text: str
    values: list[Any]
    terminals: list[str]


@lru_cache(maxsize=4096)
def next_terminals(grammar: Grammar, start: str, stack: Stack) -> dict[str, Stack]:
    """The terminals that can come next, each with the parser's stack after it."""
    onward = {}
    for name in grammar.choice(stack[-1]).patterns:
        if after := grammar.tables.step(start, stack, name):
            onward[name] = after
    return onward


def check_lexing(grammar: Grammar, text: str, sampled: Sequence[SampledToken]) -> str:
    """Return `text`, the joined tokens, or raise `Stuck` if a lexer would split it otherwise.

    Each token was sampled alone, and may run into its neighbour once they are joined.
    """
    end = 0
    for terminals, token, is_stretched in sampled:
        start = text.index(token, end)
        end = start + len(token)
        matches = (re.compile(grammar.patterns[name]).match(text, start) for name in terminals)
        if not any(m and (is_stretched or m[0].rstrip() == token.rstrip()) for m in matches):
            raise Stuck
    return text


def improvise(
    choices: Choices, grammar: Grammar, start: str, examples: Examples, closer: str = ""
) -> Improvised:
    """A random sentence of the rule `start`. Raises `Stuck` if the walk does not end in time."""
    stack: Stack = (grammar.tables.first_state(start),)
    sampled: list[SampledToken] = []
    values: list[Any] = []
    tokens: list[Token] = []  # for Lark's parser, each with its index in `sampled` as its position
    while len(sampled) < _MOST_TOKENS:
        # The ways to end come first, so that the simplest choice gives the shortest sentence.
        options = sorted(next_terminals(grammar, start, stack), key=lambda name: name != CLOSER)
        if END in grammar.tables.accepted[stack[-1]]:
            options.insert(0, END)
        name = choices.pick(options)
        if name == END:
            join = choices.pick((" ".join, join_tokens))
            text = join([token.text for token in sampled])
            indexes = _indexes_of_values(grammar, start, tokens)
            return Improvised(
                check_lexing(grammar, text, sampled),
                [MISSING if at is None else values[at] for at in indexes],
                ["" if at is None else plain_name(sampled[at].terminals[0]) for at in indexes],
            )
        if name == CLOSER:
            text, value = closer, None
        else:
            text, value = _example(choices, grammar, name, examples)
        terminals = [name]
        if plain_name(name) in _OPENERS:  # the example is a whole container, so it closes too
            terminals.append(name.replace("OPEN_", "CLOSE_"))
        for terminal in terminals:
            stack = next_terminals(grammar, start, stack)[terminal]
            tokens.append(Token(terminal, "", len(sampled), len(sampled)))
        sampled.append(SampledToken((name,), text, _is_stretched(name)))
        values.append(value)
    raise Stuck


def _is_stretched(name: str) -> bool:
    return plain_name(name) in (*_OPENERS, "EXPRESSION")


def _example(choices: Choices, grammar: Grammar, name: str, examples: Examples) -> tuple[str, Any]:
    """A text and a value for a terminal: from `examples` if that fits, or else from its regex.

    An example may not fit, since a grammar may define a terminal with the name of one of ours.
    """
    if make := examples.get(plain_name(name)):
        text, value = make()
        if _is_stretched(name) or grammar.terminal(name).fullmatch(text):
            return text, value
    text = sample(choices, grammar.patterns[name])
    return text, reader_for(name)(text)


def _indexes_of_values(grammar: Grammar, start: str, tokens: list[Token]) -> list[int | None]:
    """The indexes of the tokens that the rule keeps as values, with `None` for an omitted one."""
    parser = grammar.tables.parser(start)
    try:
        for token in tokens:
            parser.feed_token(token)
        tree = parser.feed_token(Token(END, "", 0, 0), True)
    except UnexpectedToken:
        raise Stuck from None
    return [None if type(leaf) is Omitted else leaf.start for leaf in flatten(tree, decodes=False)]
