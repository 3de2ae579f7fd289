"""Finding out whether a grammar reads what it says, by trying it on its own sentences."""

import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from yumina.snippets.sentences import Sentence, has_sentences, sentences
from yumina.snippets.snippet import CLOSER, START, Embed, Snippet
from yumina.syntax.grammar import Grammar, SyntaxFault
from yumina.syntax.lark_adapter import END, Stack, colliding_rules
from yumina.syntax.messages import phrase


def snippet_problems(
    snippet: Snippet, call: Any = None, given: int = 0, embed: Embed | None = None
) -> Iterator[str]:
    """At most one. `call` must take each sentence's values, after `given` other arguments."""
    grammar, written = snippet.grammar, snippet.written
    if not re.search(r"(?m)^\s*[?!]?start\b", written):
        yield phrase("its grammar has no rule `{rule}`", rule="start")
    elif problem := building_problem(grammar, written, START):
        yield problem
    elif not has_sentences(grammar.source, START):
        yield phrase("its rule `start` never ends, so it takes no text")
    else:
        for sentence in sentences(grammar.source, START, snippet.setting.sample_closer):
            problem = parser_problem(grammar, START, sentence, written)
            problem = problem or _lexer_problem(snippet, sentence, embed)
            if problem := problem or _call_problem(snippet, sentence, embed, call, given):
                yield problem
                return


def _call_problem(
    snippet: Snippet, sentence: Sentence, embed: Embed | None, call: Any, given: int
) -> str | None:
    text = " ".join(sentence.texts)
    count = len(snippet.read(text, 0, len(text), embed, to_limit=True)[0])
    if call is None or takes(call, given + count):
        return None
    name = getattr(call, "__name__", type(call).__name__)
    return phrase(
        "`{text}` gives {count} value(s), which `{name}` does not take",
        text=_shown(sentence),
        count=count,
        name=name,
    )


def takes(call: Any, count: int) -> bool:
    try:
        inspect.signature(call).bind(*[None] * count)
    except ValueError:  # some functions of Python's own do not say
        return True
    except TypeError:
        return False
    return True


def building_problem(grammar: Grammar, written: str, start: str) -> str | None:
    try:
        for name, pattern in grammar.patterns.items():
            if re.compile(pattern).fullmatch(""):
                return phrase("the terminal {name} matches empty text", name=name)
        for state in grammar.tables.accepted:
            _ = grammar.choice(state).next_token
    except Exception as error:  # Lark passes on whatever `re`, `regex` or an import raised
        if rules := colliding_rules(error):
            shown = (s for s in sentences(grammar.source, start, " ") if set(rules) & set(s.rules))
            return _conflict(rules, next(shown, Sentence((), (), ())), written)
        reason = str(error).strip().partition("\n")[0]
        reason = re.sub(r",? at line \d+,? col(?:umn)? \d+", "", reason).rstrip(": ")
        line, column = _place_of_error(error, written)
        return phrase(
            "line {line}, column {column} of its grammar: {reason}",
            line=line,
            column=column,
            reason=reason,
        )
    return None


def parser_problem(grammar: Grammar, start: str, sentence: Sentence, written: str) -> str | None:
    """Lark settles a conflict by reading on, so some sentences are then refused."""
    stack: Stack | None = (grammar.tables.first_state(start),)
    for name in sentence.terminals:
        stack = stack and grammar.tables.step(start, stack, name)
    if stack and END in grammar.tables.accepted[stack[-1]]:
        return None
    return _conflict(sentence.rules, sentence, written)


def _conflict(rules: Iterable[str], sentence: Sentence, written: str) -> str:
    return phrase(
        "in `{text}`, one token ahead is too few to choose a way through {rules}",
        text=_shown(sentence),
        rules=_places(rules, written),
    )


def _lexer_problem(snippet: Snippet, sentence: Sentence, embed: Embed | None) -> str | None:
    text = " ".join(sentence.texts)
    with suppress(SyntaxFault):
        tokens = snippet.read_tokens(text, 0, len(text), embed, to_limit=True)[2]
        if [text[each.start : each.end].strip() for each in tokens] == list(sentence.texts):
            return None
    grammar, position = snippet.grammar, 0
    stack: Stack = (grammar.tables.first_state(START),)
    for name, wanted in zip(sentence.terminals, sentence.texts, strict=True):
        found = grammar.choice(stack[-1]).next_token.match(text, position)
        kind = (found and found.lastgroup) or name
        taken = found[kind].strip() if found else ""
        if embed is not None and kind == "EXPRESSION":
            with suppress(SyntaxFault):
                taken = text[position : embed(text, position, len(text))[1]]
        if taken != wanted or kind != name:
            break
        stack = grammar.tables.step(START, stack, name) or stack
        position += len(wanted) + 1
    return phrase(
        "in `{text}`, the terminal {terminal} takes `{taken}`, so {rules} cannot be read",
        text=_shown(sentence),
        terminal=_places([kind], snippet.written),
        taken=taken,
        rules=_places(sentence.rules, snippet.written),
    )


def _shown(sentence: Sentence) -> str:
    pairs = zip(sentence.terminals, sentence.texts, strict=True)
    return " ".join(text for name, text in pairs if name != CLOSER)


def _places(names: Iterable[str], written: str) -> str:
    """Those of the names that are in the user's own text, each with its line and column."""
    own = (re.sub(r"^__(\w+?)_(?:star|plus)_\d+$", r"\1", name) for name in names)
    places = {name: _place_of(name, written) for name in own}
    shown = [f"`{name}` ({place[0]}:{place[1]})" for name, place in places.items() if place]
    return ", ".join(shown or places)


def _place_of(name: str, written: str) -> tuple[int, int] | None:
    """Where a name is defined, or else first used."""
    word = re.escape(name)
    defined = re.search(rf"(?m)^\s*[?!]?({word})\s*[.:]", written)
    found = defined or re.search(rf"\b({word})\b", written)
    if found is None:
        return None
    before = written[: found.start(1)]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


def _place_of_error(error: Exception, written: str) -> tuple[int, int]:
    """Lark gives a place for a syntax error, and for the rest only the name at fault."""
    lines = written.split("\n")
    if place := re.search(r"at line (\d+),? col(?:umn)? (\d+)", str(error)):
        line, column = map(int, place.groups())
        return (line, column) if line <= len(lines) else (len(lines), len(lines[-1]) + 1)
    places = (_place_of(name, written) for name in re.findall(r"'(\w+)'", str(error)))
    return next(filter(None, places), (1, 1))
