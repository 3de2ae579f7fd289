"""The forms of a language's own tags, statements and operations, from their grammars."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from yumina.decoding.forms import NOTHING, Characters, Form, choice, optional, repeat, row, rule
from yumina.decoding.regexes import UnsupportedRegex, fixed, form_of
from yumina.decoding.slots import KINDS, Members, Slot, fit_of
from yumina.decoding.values import DOTTED, ONE_WORD, paths, unquoted, values
from yumina.reply import tags
from yumina.reply.table import ReplyTable
from yumina.snippets.sentences import example_of, sentences
from yumina.snippets.snippet import CLOSER, START, Snippet
from yumina.state.effects import Update
from yumina.syntax.diagnostics import YuminaError, invalid_language
from yumina.syntax.lark_adapter import Terminal, read_productions
from yumina.syntax.messages import phrase
from yumina.syntax.partial import Prefixes
from yumina.syntax.terminals import COMMON, plain_name

_RECURSION = 6
_FIRST_CHARACTERS = '2a_-"{'
_NAME = ""
"""What stands before a snippet: the name of a tag or a statement, or an operation's word."""

_Rules = dict[str, list[tuple[str, ...]]]
_Before = frozenset[str]
"""The terminals of which one has just been written."""


def expand(snippet: Snippet, provided: Mapping[str, Form]) -> Form:
    """A snippet, less its closer. `provided` has what stands for the names of snippets.lark."""
    return _Expander(snippet, provided).whole()


@lru_cache(maxsize=256)
def _read(snippet: Snippet) -> tuple[_Rules, dict[str, Terminal], dict[str, str]]:
    """Its rules, its terminals, and a text for each terminal."""
    source, rules = snippet.grammar.source, _Rules()
    productions, terminals = read_productions(source, START)
    for name, symbols in productions:
        rules.setdefault(name, []).append(symbols)
    every = sentences(source, START, snippet.setting.sample_closer)
    samples = dict(pair for each in every for pair in zip(each.terminals, each.texts, strict=True))
    return rules, terminals, samples


class _Expander:
    def __init__(self, snippet: Snippet, provided: Mapping[str, Form]) -> None:
        self._grammar, self._provided = snippet.grammar, provided
        self._rules, self._terminals, self._samples = _read(snippet)
        self._made: dict[tuple[str, _Before, int], tuple[Form, _Before]] = {}

    def whole(self) -> Form:
        return self._symbol(START, frozenset({_NAME}), len(self._rules) + _RECURSION)[0]

    def _is_provided(self, name: str) -> bool:
        """Whether a name is ours, and not one that the extension has defined anew."""
        terminal = self._terminals.get(name)
        is_string = terminal is not None and terminal.pattern == COMMON.STRING.pattern
        return is_string or "__" in name.lstrip("_") or f"-> {name}\n" in self._grammar.source

    def _symbol(self, name: str, before: _Before, room: int) -> tuple[Form, _Before]:
        if name == CLOSER:
            return "", before
        given = self._provided.get(plain_name(name)) if self._is_provided(name) else None
        if given is not None or name not in self._rules:
            return self._token(name, given, before), frozenset({name})
        key = name, before, room
        if key not in self._made:
            self._made[key] = self._rule(name, before, room) if room else (NOTHING, before)
        return self._made[key]

    def _rule(self, name: str, before: _Before, room: int) -> tuple[Form, _Before]:
        """Lark writes `*` and `+` as rules that start with themselves."""
        starts = [symbols for symbols in self._rules[name] if symbols[:1] != (name,)]
        tails = [symbols[1:] for symbols in self._rules[name] if symbols[:1] == (name,)]
        start, after = self._any_of(starts, before, room - 1)
        after |= self._any_of(tails, after, room - 1)[1]
        return rule("added", row(start, repeat(self._any_of(tails, after, room - 1)[0]))), after

    def _any_of(
        self, rows: Sequence[Sequence[str]], before: _Before, room: int
    ) -> tuple[Form, _Before]:
        options, after = [], frozenset[str]()
        for symbols in rows:
            parts, last = [], before
            for symbol in symbols:
                part, last = self._symbol(symbol, last, room)
                parts.append(part)
            options.append(row(*parts))
            after |= last
        return choice(*options), after

    def _token(self, name: str, given: Form | None, before: _Before) -> Form:
        form = given
        if form is None:
            form = self._terminals[name].literal or _terminal(self._terminals[name].pattern)
        if given is fixed("NUMBER"):  # `d6` may touch where `d-6` may not
            touching = fixed("UNSIGNED") if self._may_touch(before, name, "2") else NOTHING
            return choice(row(" ", form), form if self._may_touch(before, name, "-2") else touching)
        may_touch = self._may_touch(before, name, _FIRST_CHARACTERS)
        return row(optional(" ") if may_touch else " ", form)

    def _may_touch(self, before: _Before, name: str, firsts: str) -> bool:
        """Whether each token before it still ends where it should. One of the two must be fixed."""
        terminal = self._terminals.get(name)
        literal = terminal and terminal.literal
        may_start = Prefixes(terminal.pattern if terminal else r"\{").may_start
        texts = [literal] if literal else list(filter(may_start, firsts))

        def ends(last: str, text: str) -> bool:
            if last == _NAME:
                return bool(literal) and text[0] == "("
            if last not in self._terminals:
                return True
            sample = self._samples.get(last, "")
            found = re.match(self._grammar.patterns[last], f"{sample}{text}2")
            is_fixed = literal or self._terminals[last].literal
            return bool(is_fixed and found and found.end() == len(sample))

        return bool(texts) and all(ends(last, text) for last in before for text in texts)


@lru_cache(maxsize=256)
def _terminal(pattern: str) -> Form:
    return rule("token", form_of(pattern))


def in_marks(table: ReplyTable) -> Characters:
    """A character of each mark. One ends a block even from inside its analysis or a statement."""
    return Characters.of(["<", *(text[-1] for text in table.delimiter_texts if "<" not in text)])


def example_values(snippet: Snippet) -> list[Any]:
    example = example_of(snippet)
    return snippet.read(example, 0, len(example))[0]


def own_operand(snippet: Snippet, word: str) -> Form:
    provided = _provided(values(), KINDS, unquoted()) | {"QUOTED_PATH": fixed("QUOTED_KEY")}
    return _expand(snippet, provided, f"operations[{word!r}]")


def after_name(table: ReplyTable, form: tags.NamedSyntax, variables: Members) -> Form:
    """A path in it leads to a variable that may be written, and to a slot that its effect suits."""
    is_tag = isinstance(form, tags.Tag)
    place = f"{'tags' if is_tag else 'statements'}[{form.name!r}]"
    kinds = values() if is_tag else values(in_marks(table))
    text = fixed("TAG_TEXT") if is_tag else NOTHING
    first, *others = example_values(form.snippet) or [None]
    is_write = issubclass(form.effect, Update) and form.build is None
    fit = fit_of(form.effect, KINDS if others else ("NOTHING",)) if is_write else None
    is_bare = is_write and getattr(first, "terminal", None) == "NAME"
    if not (is_bare or "QUOTED_PATH" in form.snippet.written):
        return _expand(form.snippet, _provided(kinds, KINDS, text), place)
    spelling = ONE_WORD if is_bare else DOTTED

    def operands(slot: Slot) -> Sequence[str]:
        return fit.operands(slot) if fit else KINDS

    def with_paths(suited: Sequence[str]) -> Form:
        found = paths(variables, spelling, lambda slot: "" if operands(slot) == suited else NOTHING)
        bare = rule("path", found)
        path = {"NAME": bare} if is_bare else {"QUOTED_PATH": row('"', bare, '"')}
        return _expand(form.snippet, _provided(kinds, suited, text) | path, place)

    slots = (Slot(kind, is_variable=is_variable) for kind in KINDS for is_variable in (True, False))
    return choice(*map(with_paths, filter(None, dict.fromkeys(map(operands, slots)))))


def _provided(kinds: Mapping[str, Form], suited: Sequence[str], text: Form) -> dict[str, Form]:
    provided = {kind: kinds[kind] if kind in suited else NOTHING for kind in KINDS}
    container = choice(provided["OBJECT"], provided["ARRAY"])
    return provided | {"container": container, "TEXT": text if "STRING" in suited else NOTHING}


def _expand(snippet: Snippet, provided: Mapping[str, Form], place: str) -> Form:
    try:
        return expand(snippet, provided)
    except UnsupportedRegex:
        problem = phrase("a decoder cannot follow a regex that looks around or refers back")
        raise YuminaError([invalid_language(place, problem)]) from None
