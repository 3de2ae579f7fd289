"""Making up sample sentences: short texts that a grammar should accept.

`conflicts.py` tests an extension's grammar on them, and the guide shows one to the model.
"""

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

# A sample token for each terminal that the library provides.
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
_MOST_DERIVATIONS = 5000
_FULL_DERIVATIONS = 50
"""For this many steps of the search every rule is expanded. After that, only new rules are."""
_LONGEST_SAMPLE = 40


class Sentence(NamedTuple):
    """One sample text of a grammar, as tokens.

    `terminals` has each token's name and `texts` its text. `rules` are the rules that the sentence
    was derived by, outermost first.
    """

    terminals: tuple[str, ...]
    texts: tuple[str, ...]
    rules: tuple[str, ...]


def sentences(source: str, start: str, closer: str = "") -> Iterator[Sentence]:
    """Sample sentences of the rule `start` in the grammar `source`, which cover each alternative.

    `closer` is the text of a snippet's closing bracket. A sentence is left out if no sample text
    can be found for one of its terminals.
    """
    productions, terminals = read_productions(source, start)
    by_rule: dict[str, list[Production]] = {}
    used: set[str] = set()
    for production in productions:
        # JSON is the library's own syntax, so the empty `{}` and `[]` are sample enough.
        if plain_name(production.rule) != "container" or len(production.symbols) == 2:
            by_rule.setdefault(production.rule, []).append(production)
            used.update(production.symbols)
    texts = {name: _sample(name, each, source) for name, each in terminals.items() if name in used}
    texts[CLOSER] = closer
    distinct = dict(_derivations(by_rule, start))
    for symbols, rules in distinct.items():
        if all(texts[name] for name in symbols):
            yield Sentence(symbols, tuple(texts[name] for name in symbols), rules)


def has_sentences(source: str, start: str) -> bool:
    """Whether the rule `start` accepts any text, which it does not if it always recurses."""
    productions, _ = read_productions(source, start)
    by_rule = groupby(sorted(productions), lambda production: production.rule)
    return start in _shortest({rule: list(group) for rule, group in by_rule})


@lru_cache(maxsize=256)
def example_of(snippet: Snippet) -> str:
    """An example of a snippet: the shortest of the sentences with the most kinds of token."""

    def score(sentence: Sentence) -> tuple[int, int]:
        kinds = {name for name in sentence.terminals if "CLOSE_" not in name}
        return len(kinds), -len(sentence.texts)

    samples = sentences(snippet.grammar.source, START, snippet.setting.sample_closer)
    best = max(samples, key=score, default=None)
    if best is None:
        return ""
    numbers = map(str, count(2, 4))  # 2, 6, 10…, so that the numbers differ, as in `2d6`
    pairs = zip(best.terminals, best.texts, strict=True)
    return join_tokens(
        [next(numbers) if plain_name(name) == "NUMBER" else text for name, text in pairs]
    )


class _Derivation(NamedTuple):
    """A row of symbols, and the rules that were expanded to reach it."""

    symbols: tuple[str, ...]
    rules: tuple[str, ...]


def _derivations(by_rule: Mapping[str, Sequence[Production]], start: str) -> Iterator[_Derivation]:
    """Rows of terminals that `start` derives.

    The search expands one rule at a time, breadth first, and completes each row that it reaches
    in the shortest way.
    """
    shortest = _shortest(by_rule)
    waiting = deque([_Derivation((start,), ())])
    expanded: set[str] = set()
    for done in range(_MOST_DERIVATIONS):
        if not waiting:
            return
        symbols, rules = waiting.popleft()
        for at, rule in enumerate(symbols):
            if rule in by_rule and (rule not in expanded or done < _FULL_DERIVATIONS):
                expanded.add(rule)
                for production in by_rule[rule]:
                    longer = symbols[:at] + production.symbols + symbols[at + 1 :]
                    waiting.append(_Derivation(longer, (*rules, rule)))
                    if complete := _completed(longer, (*rules, rule), by_rule, shortest):
                        yield complete


def _shortest(by_rule: Mapping[str, Sequence[Production]]) -> dict[str, _Derivation]:
    """The shortest row of terminals that each rule derives. A rule that never ends has none."""
    shortest: dict[str, _Derivation] = {}
    for _ in by_rule:  # each round settles at least one more rule
        for productions in by_rule.values():
            for rule, symbols in productions:
                complete = _completed(symbols, (rule,), by_rule, shortest)
                if complete is None:
                    continue
                if rule not in shortest or len(complete.symbols) < len(shortest[rule].symbols):
                    shortest[rule] = complete
    return shortest


def _completed(
    symbols: Sequence[str],
    rules: tuple[str, ...],
    by_rule: Mapping[str, Sequence[Production]],
    shortest: Mapping[str, _Derivation],
) -> _Derivation | None:
    """`symbols` with each rule replaced by its `shortest` terminals, or `None` if one has none."""
    terminals: tuple[str, ...] = ()
    for symbol in symbols:
        if symbol not in by_rule:
            terminals += (symbol,)
        elif symbol in shortest:
            terminals += shortest[symbol].symbols
            rules += shortest[symbol].rules
        else:
            return None
    return _Derivation(terminals, rules)


def _sample(name: str, terminal: Terminal, source: str) -> str:
    """A text that a terminal of the grammar `source` matches, or "" if none is found."""
    if terminal.literal:
        return terminal.literal
    is_redefined = name in PROVIDED and f"{name}:" in source
    if plain_name(name) in _SAMPLES and not is_redefined:
        return _SAMPLES[plain_name(name)]
    return _text_matching(terminal.pattern)


@lru_cache(maxsize=256)
def _text_matching(pattern: str) -> str:
    """A short text that a regex matches, or "" if a breadth-first search finds none."""
    # Try the regex's own characters, and one of each common class, such as digits and letters.
    own = "".join(filter(str.isprintable, pattern[:400]))
    alphabet = list(dict.fromkeys("2a" + own + "A中 "))
    prefixes = Prefixes(pattern)
    waiting = deque([""])
    seen: set[object] = set()
    while waiting:
        text = waiting.popleft()
        if len(text) >= _LONGEST_SAMPLE:
            break
        longer = [text + each for each in alphabet if prefixes.may_start(text + each)]
        if whole := next(filter(prefixes.is_whole, longer), None):
            return whole
        # Texts of one length that can go on in the same ways are alike, so only one is followed.
        key = (len(text), *(each[-1] for each in longer))
        if key not in seen:
            seen.add(key)
            waiting += longer
    return ""
