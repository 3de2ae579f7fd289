"""Finding faults in an extension's grammar, by building it and parsing its own sample sentences.

`language/validation.py` calls this when a `Language` is made. A "problem" here is the message for
one fault, which that module puts in a diagnostic. `written` is always the grammar as its author
wrote it, which is what a message's lines and columns refer to.
"""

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
    snippet: Snippet, call: Any = None, leading: int = 0, embed: Embed | None = None
) -> Iterator[str]:
    """Yield the first problem with a snippet, if it has any.

    `call` is the function or class that will be given the snippet's values, if there is one. It
    must accept those of each sentence, after `leading` other arguments.
    """
    grammar, written = snippet.grammar, snippet.written
    if not re.search(r"(?m)^\s*[?!]?start\b", written):
        yield phrase("its grammar has no rule `{rule}`", rule="start")
    elif problem := building_problem(grammar, written, START):
        yield problem
    elif not has_sentences(grammar.source, START):
        yield phrase("its rule `start` never ends, so it takes no text")
    else:
        for sentence in sentences(grammar.source, START, snippet.setting.sample_closer):
            problem = (
                parser_problem(grammar, START, sentence, written)
                or _lexer_problem(snippet, sentence, embed)
                or _call_problem(snippet, sentence, embed, call, leading)
            )
            if problem:
                yield problem
                return


def _call_problem(
    snippet: Snippet, sentence: Sentence, embed: Embed | None, call: Any, leading: int
) -> str | None:
    """The problem, if `call` cannot take as many arguments as a sentence gives it."""
    text = " ".join(sentence.texts)
    nodes, _ = snippet.read(text, 0, len(text), embed, to_limit=True)
    count = len(nodes)
    if call is None or takes(call, leading + count):
        return None
    name = getattr(call, "__name__", type(call).__name__)
    return phrase(
        "`{text}` gives {count} value(s), which `{name}` does not take",
        text=_shown(sentence),
        count=count,
        name=name,
    )


def takes(call: Any, count: int) -> bool:
    """Whether `call` can be called with `count` positional arguments."""
    try:
        inspect.signature(call).bind(*[None] * count)
    except ValueError:  # some built-in functions have no signature
        return True
    except TypeError:
        return False
    return True


def building_problem(grammar: Grammar, written: str, start: str) -> str | None:
    """The problem, if the parser or the lexer's regexes cannot be built for a grammar."""
    try:
        for name, pattern in grammar.patterns.items():
            if re.compile(pattern).fullmatch(""):
                return phrase("the terminal {name} matches empty text", name=name)
        for state in grammar.tables.accepted:
            _ = grammar.choice(state).next_token  # compiles the state's regex
    except Exception as error:  # Lark passes on whatever `re`, `regex` or an import raised
        if rules := colliding_rules(error):
            samples = sentences(grammar.source, start, " ")
            examples = (sample for sample in samples if set(rules) & set(sample.rules))
            return _conflict(rules, next(examples, Sentence((), (), ())), written)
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
    """The problem, if the parser refuses the terminals of one of the grammar's own sentences.

    That happens when Lark has silently settled a shift/reduce conflict by shifting.
    """
    stack: Stack = (grammar.tables.first_state(start),)
    for name in sentence.terminals:
        after = grammar.tables.step(start, stack, name)
        if after is None:
            return _conflict(sentence.rules, sentence, written)
        stack = after
    if END in grammar.tables.accepted[stack[-1]]:
        return None
    return _conflict(sentence.rules, sentence, written)


def _conflict(rules: Iterable[str], sentence: Sentence, written: str) -> str:
    return phrase(
        "in `{text}`, one token ahead is too few to choose a way through {rules}",
        text=_shown(sentence),
        rules=_places(rules, written),
    )


def _lexer_problem(snippet: Snippet, sentence: Sentence, embed: Embed | None) -> str | None:
    """The problem, if the lexer does not split a sentence into the tokens that it was made of."""
    text = " ".join(sentence.texts)
    with suppress(SyntaxFault):
        _, _, tokens = snippet.read_tokens(text, 0, len(text), embed, to_limit=True)
        if [text[each.start : each.end].strip() for each in tokens] == list(sentence.texts):
            return None
    # Go through the sentence again, to find the first token that is not the intended one.
    grammar = snippet.grammar
    position = 0
    stack: Stack = (grammar.tables.first_state(START),)
    for name, wanted in zip(sentence.terminals, sentence.texts, strict=True):
        found = grammar.choice(stack[-1]).next_token.match(text, position)
        kind = found.lastgroup if found and found.lastgroup else name
        taken = found[kind].strip() if found else ""
        if embed is not None and kind == "EXPRESSION":
            with suppress(SyntaxFault):
                _, end = embed(text, position, len(text))
                taken = text[position:end]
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
    """A sentence's text for a message, without the closing bracket, which is not the author's."""
    pairs = zip(sentence.terminals, sentence.texts, strict=True)
    return " ".join(text for name, text in pairs if name != CLOSER)


def _places(names: Iterable[str], written: str) -> str:
    """A list, for a message, of the names in the author's text, each with its line and column.

    If the author's text has none of the names, all are listed, with no places.
    """
    # For an `x*` or `x+` in `rule`, Lark makes up a rule with a name like `__rule_star_0`.
    own = (re.sub(r"^__(\w+?)_(?:star|plus)_\d+$", r"\1", name) for name in names)
    places = {name: _place_of(name, written) for name in own}
    shown = []
    for name, place in places.items():
        if place is not None:
            line, column = place
            shown.append(f"`{name}` ({line}:{column})")
    return ", ".join(shown or places.keys())


def _place_of(name: str, written: str) -> tuple[int, int] | None:
    """The 1-based line and column where a name is defined, or else first used."""
    word = re.escape(name)
    defined = re.search(rf"(?m)^\s*[?!]?({word})\s*[.:]", written)
    found = defined or re.search(rf"\b({word})\b", written)
    if found is None:
        return None
    before = written[: found.start(1)]
    return before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1


def _place_of_error(error: Exception, written: str) -> tuple[int, int]:
    """The 1-based line and column of an error that Lark raised.

    Lark's message has a place for a syntax error, and for other errors only the name at fault.
    """
    lines = written.split("\n")
    if place := re.search(r"at line (\d+),? col(?:umn)? (\d+)", str(error)):
        line, column = map(int, place.groups())
        if line > len(lines):  # in the lines that we added, so point at the end of the author's
            return len(lines), len(lines[-1]) + 1
        return line, column
    places = (_place_of(name, written) for name in re.findall(r"'(\w+)'", str(error)))
    return next(filter(None, places), (1, 1))
