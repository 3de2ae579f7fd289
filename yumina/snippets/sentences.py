"""Making up texts that a grammar should take."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, groupby
from typing import NamedTuple

from yumina.snippets.printer import join_tokens
from yumina.snippets.snippet import CLOSER, PROVIDED, START, Snippet
from yumina.syntax.lark_adapter import Production, Terminal, read_productions
from yumina.syntax.partial import Prefixes
from yumina.syntax.terminals import plain_name

_SAMPLES = {
    "NAME": "name",
    "NUMBER": "2",
    "STRING": '"text"',
    "BOOLEAN": "true",
    "NULL": "null",
    "TEXT": "some text",
    "QUOTED_PATH": '"path"',
    "EXPRESSION": "bag",
    "LOCAL": "item",
    "TERM": "rain",
    "OPEN_OBJECT": "{",
    "CLOSE_OBJECT": "}",
    "OPEN_ARRAY": "[",
    "CLOSE_ARRAY": "]",
}
_MOST_SENTENCES = 200
_MOST_DERIVATIONS = 5000
_LONGEST_SAMPLE = 40


class Sentence(NamedTuple):
    """One text of a rule, as tokens. `rules` are those that it takes, outermost first."""

    terminals: tuple[str, ...]
    texts: tuple[str, ...]
    rules: tuple[str, ...]


def sentences(source: str, start: str, closer: str = "") -> Iterator[Sentence]:
    """One for each alternative of each rule, and then the shortest of the rest."""
    productions, terminals = read_productions(source, start)
    by_rule: dict[str, list[Production]] = {}
    for production in productions:
        if plain_name(production.rule) != "container" or len(production.symbols) == 2:
            by_rule.setdefault(production.rule, []).append(production)
    texts = {
        name: _sample(name, each, source)
        for name, each in terminals.items()
        if any(name in p.symbols for ps in by_rule.values() for p in ps)
    }
    texts[CLOSER] = closer
    for symbols, rules in dict(_derivations(by_rule, start)).items():
        if all(texts[name] for name in symbols):
            yield Sentence(symbols, tuple(texts[name] for name in symbols), rules)


def has_sentences(source: str, start: str) -> bool:
    by_rule = groupby(sorted(read_productions(source, start)[0]), lambda each: each.rule)
    return start in _shortest({rule: list(productions) for rule, productions in by_rule})


@lru_cache(maxsize=256)
def example_of(snippet: Snippet) -> str:
    """A text with as many of the snippet's kinds of token as one can have, and no more."""
    every = sentences(snippet.grammar.source, START, snippet.setting.sample_closer)
    best = max(
        every,
        key=lambda s: (len({t for t in s.terminals if "CLOSE_" not in t}), -len(s.texts)),
        default=None,
    )
    numbers = map(str, count(2, 4))
    pairs = zip(best.terminals, best.texts, strict=True) if best else ()
    return join_tokens(
        [next(numbers) if plain_name(name) == "NUMBER" else text for name, text in pairs]
    )


_Derived = tuple[tuple[str, ...], tuple[str, ...]]
"""Terminals, and the rules that led to them."""


def _derivations(by_rule: Mapping[str, Sequence[Production]], start: str) -> Iterator[_Derived]:
    shortest = _shortest(by_rule)

    def finished(symbols: Sequence[str], rules: tuple[str, ...]) -> Iterator[_Derived]:
        parts = [shortest.get(each) if each in by_rule else ((each,), ()) for each in symbols]
        if all(parts):
            known = [part for part in parts if part]
            yield sum((p[0] for p in known), ()), rules + sum((p[1] for p in known), ())

    waiting, expanded = deque[_Derived]([((start,), ())]), set[str]()
    for done in range(_MOST_DERIVATIONS):
        if not waiting:
            return
        symbols, rules = waiting.popleft()
        for at, rule in enumerate(symbols):
            if rule in by_rule and (rule not in expanded or done < _MOST_SENTENCES // 4):
                expanded.add(rule)
                for production in by_rule[rule]:
                    longer = symbols[:at] + production.symbols + symbols[at + 1 :]
                    waiting.append((longer, (*rules, rule)))
                    yield from finished(longer, (*rules, rule))


def _shortest(by_rule: Mapping[str, Sequence[Production]]) -> dict[str, _Derived]:
    found: dict[str, _Derived] = {}
    for _ in by_rule:
        for rule, symbols in (each for group in by_rule.values() for each in group):
            if all(each in found or each not in by_rule for each in symbols):
                parts = [found.get(each, ((each,), ())) for each in symbols]
                made = sum((p[0] for p in parts), ()), (rule, *sum((p[1] for p in parts), ()))
                if rule not in found or len(made[0]) < len(found[rule][0]):
                    found[rule] = made
    return found


def _sample(name: str, terminal: Terminal, source: str) -> str:
    is_ours = plain_name(name) in _SAMPLES and (name not in PROVIDED or f"{name}:" not in source)
    return terminal.literal or (
        _SAMPLES[plain_name(name)] if is_ours else _text_matching(terminal.pattern)
    )


@lru_cache(maxsize=256)
def _text_matching(pattern: str) -> str:
    """A short text that a regex matches, or nothing if this search finds none."""
    alphabet = list(dict.fromkeys("2a" + "".join(filter(str.isprintable, pattern[:400])) + "A中 "))
    prefixes, waiting, seen = Prefixes(pattern), deque([""]), set[object]()
    while waiting and len(text := waiting.popleft()) < _LONGEST_SAMPLE:
        longer = [text + each for each in alphabet if prefixes.may_start(text + each)]
        if whole := next(filter(prefixes.is_whole, longer), None):
            return whole
        # Texts of one length that can go on in the same ways are alike enough.
        if (key := (len(text), *(each[-1] for each in longer))) not in seen:
            seen.add(key)
            waiting += longer
    return ""
