"""Walks through a grammar's automaton, which give a text and what it means with no lexing."""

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
from yumina.testing.dice import Choices, Stuck
from yumina.testing.terminals import sample

_MOST_TOKENS = 30
_OPENERS = ("OPEN_OBJECT", "OPEN_ARRAY")


class SampledToken(NamedTuple):
    """A token's text, and the terminals that it may be. A regex only starts a stretched one."""

    terminals: Sequence[str]
    text: str
    is_stretched: bool = False


Examples = Mapping[str, Callable[[], tuple[str, Any]]]
"""For a terminal's plain name, what makes up a text and its value."""


class Improvised(NamedTuple):
    """`text` ends in the closer, if there is one. Each value has its terminal's plain name."""

    text: str
    values: list[Any]
    terminals: list[str]


@lru_cache(maxsize=4096)
def steps(grammar: Grammar, start: str, stack: Stack) -> dict[str, Stack]:
    """The terminals that can come next, and where each leads."""
    tried = ((n, grammar.tables.step(start, stack, n)) for n in grammar.choice(stack[-1]).patterns)
    return {name: after for name, after in tried if after}


def admitted(grammar: Grammar, text: str, words: Sequence[SampledToken]) -> str:
    """The text, if each word is still one of its terminals now that it has neighbours."""
    end = 0
    for terminals, word, is_stretched in words:
        start = text.index(word, end)
        end = start + len(word)
        matches = (re.compile(grammar.patterns[name]).match(text, start) for name in terminals)
        if not any(m and (is_stretched or m[0].rstrip() == word.rstrip()) for m in matches):
            raise Stuck
    return text


def improvise(
    dice: Choices, grammar: Grammar, start: str, examples: Examples, closer: str = ""
) -> Improvised:
    """Any sentence of an extension's rule, with the values that were put in."""
    stack: Stack = (grammar.tables.first_state(start),)
    words, values, tokens = list[SampledToken](), list[Any](), list[Token]()
    while len(words) < _MOST_TOKENS:
        onward = steps(grammar, start, stack)
        ends = [END] * (END in grammar.tables.accepted[stack[-1]])
        name = dice.pick(ends + sorted(onward, key=lambda name: name != CLOSER))
        if name == END:
            texts = [word.text for word in words]
            text = dice.pick((" ".join, join_tokens))(texts)
            places = _places_of_values(grammar, start, tokens)
            return Improvised(
                admitted(grammar, text, words),
                [MISSING if at is None else values[at] for at in places],
                ["" if at is None else plain_name(words[at].terminals[0]) for at in places],
            )
        text, value = (closer, None) if name == CLOSER else _example(dice, grammar, name, examples)
        is_container = plain_name(name) in _OPENERS
        for each in (name, name.replace("OPEN_", "CLOSE_")) if is_container else (name,):
            stack = steps(grammar, start, stack)[each]
            tokens.append(Token(each, "", len(words), len(words)))
        words.append(SampledToken((name,), text, _is_stretched(name)))
        values.append(value)
    raise Stuck


def _is_stretched(name: str) -> bool:
    return plain_name(name) in (*_OPENERS, "EXPRESSION")


def _example(dice: Choices, grammar: Grammar, name: str, examples: Examples) -> tuple[str, Any]:
    """A grammar may define a terminal that has the name of one of ours."""
    if make := examples.get(plain_name(name)):
        text, value = make()
        if _is_stretched(name) or grammar.terminal(name).fullmatch(text):
            return text, value
    text = sample(dice, grammar.patterns[name])
    return text, reader_for(name)(text)


def _places_of_values(grammar: Grammar, start: str, tokens: list[Token]) -> list[int | None]:
    """Which words the rule keeps as values, with `None` where an optional one is absent."""
    parser = grammar.tables.parser(start)
    try:
        for token in tokens:
            parser.feed_token(token)
        tree = parser.feed_token(Token(END, "", 0, 0), True)
    except UnexpectedToken:
        raise Stuck from None
    return [None if type(leaf) is Omitted else leaf.start for leaf in flatten(tree, decodes=False)]
