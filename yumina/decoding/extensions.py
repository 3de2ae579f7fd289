"""The forms of an extension's tags, statements and operands, made from their own grammars.

A form cannot be recursive, so each rule is expanded in place, to a fixed depth.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from yumina.decoding.forms import (
    IMPOSSIBLE,
    Characters,
    Form,
    choice,
    concat,
    named,
    optional,
    repeat,
)
from yumina.decoding.regexes import UnsupportedRegex, form_of, terminal_form
from yumina.decoding.slots import KINDS, Members, Slot, probe_for
from yumina.decoding.values import DOTTED, ONE_WORD, paths, unquoted, value_forms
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
"""How much deeper than its number of rules a grammar is expanded."""
_FIRST_CHARACTERS = '2a_-"{'
"""Characters that a token may start with, to try whether the token before it would take them."""
_NAME = ""
"""In a `_Before`, what precedes the snippet: a tag's or a statement's name, or an operation."""

_Rules = dict[str, list[tuple[str, ...]]]
"""The alternatives of each rule, as sequences of symbols."""
_Before = frozenset[str]
"""The terminals that may have just been written. They decide whether a space must come next."""


def arguments_of(table: ReplyTable, form: tags.NamedSyntax, variables: Members) -> Form:
    """The arguments of a tag or a statement: all that stands between its name and its closer.

    A path among them leads to a variable that may be written, and to a slot that the effect suits.
    """
    if isinstance(form, tags.Tag):
        place = f"tags[{form.name!r}]"
        kinds = value_forms()
        text = terminal_form("TAG_TEXT")
    else:
        place = f"statements[{form.name!r}]"
        kinds = value_forms(mark_characters(table))
        text = IMPOSSIBLE
    arguments = example_values(form.snippet)
    probe = None
    has_bare_path = False
    # With no `build`, a write's first argument is its path, and any other is its operand.
    if issubclass(form.effect, Update) and form.build is None:
        probe = probe_for(form.effect, KINDS if len(arguments) > 1 else ("NOTHING",))
        has_bare_path = bool(arguments) and getattr(arguments[0], "terminal", None) == "NAME"
    if not (has_bare_path or "QUOTED_PATH" in form.snippet.written):
        return _expand(form.snippet, _provided(kinds, KINDS, text), place)
    spelling = ONE_WORD if has_bare_path else DOTTED

    def operands(slot: Slot) -> Sequence[str]:
        return probe.operands(slot) if probe else KINDS

    def with_paths(suited: Sequence[str]) -> Form:
        """The snippet with these kinds of operand, and the paths to the slots that take them."""

        def ending(slot: Slot) -> Form:
            return "" if operands(slot) == suited else IMPOSSIBLE

        bare = named("path", paths(variables, spelling, ending))
        path = {"NAME": bare} if has_bare_path else {"QUOTED_PATH": concat('"', bare, '"')}
        return _expand(form.snippet, _provided(kinds, suited, text) | path, place)

    slots = (Slot(kind, is_variable=is_variable) for kind in KINDS for is_variable in (True, False))
    operand_sets = dict.fromkeys(map(operands, slots))
    return choice(*(with_paths(suited) for suited in operand_sets if suited))


def own_operand(snippet: Snippet, word: str) -> Form:
    """The operand of an extension's operation that has a grammar of its own."""
    provided = _provided(value_forms(), KINDS, unquoted()) | {
        "QUOTED_PATH": terminal_form("QUOTED_KEY")
    }
    return _expand(snippet, provided, f"operations[{word!r}]")


def example_values(snippet: Snippet) -> list[Any]:
    """The arguments of a snippet's example, as nodes."""
    example = example_of(snippet)
    return snippet.read(example, 0, len(example))[0]


def mark_characters(table: ReplyTable) -> Characters:
    """One character of each mark, to bar from the texts inside an `<UpdateVariable>` block.

    A mark would end the block, even from inside its analysis or a statement.
    """
    return Characters.of(["<", *(text[-1] for text in table.delimiter_texts if "<" not in text)])


def _provided(kinds: Mapping[str, Form], suited: Sequence[str], text: Form) -> dict[str, Form]:
    """The forms for the names of snippets.lark, with only the `suited` kinds of value possible."""
    provided = {kind: kinds[kind] if kind in suited else IMPOSSIBLE for kind in KINDS}
    container = choice(provided["OBJECT"], provided["ARRAY"])
    return provided | {"container": container, "TEXT": text if "STRING" in suited else IMPOSSIBLE}


def _expand(snippet: Snippet, provided: Mapping[str, Form], place: str) -> Form:
    """The form of a snippet, less its closer. `place` names the snippet in an error."""
    try:
        return _Expander(snippet, provided).whole()
    except UnsupportedRegex:
        problem = phrase("a decoder cannot follow a regex that looks around or refers back")
        raise YuminaError([invalid_language(place, problem)]) from None


class _Expander:
    """A converter of one snippet's grammar to a form.

    `provided` has the forms for the names that snippets.lark defines, such as `NUMBER`. The methods
    take the terminals that may come `before`, and return a form with those that it may end in.
    """

    def __init__(self, snippet: Snippet, provided: Mapping[str, Form]) -> None:
        self._grammar = snippet.grammar
        self._provided = provided
        self._rules, self._terminals, self._samples = _read(snippet)
        self._made: dict[tuple[str, _Before, int], tuple[Form, _Before]] = {}

    def whole(self) -> Form:
        return self._symbol(START, frozenset({_NAME}), len(self._rules) + _RECURSION)[0]

    def _is_provided(self, name: str) -> bool:
        """Whether a name is ours, and not one that the extension has defined anew."""
        terminal = self._terminals.get(name)
        is_string = terminal is not None and terminal.pattern == COMMON.STRING.pattern
        # Lark prefixes an indirect import with `module__`, and `%import … -> NAME` is a direct one.
        is_imported = "__" in name.lstrip("_") or f"-> {name}\n" in self._grammar.source
        return is_string or is_imported

    def _symbol(self, name: str, before: _Before, depth_left: int) -> tuple[Form, _Before]:
        if name == CLOSER:
            return "", before
        given = self._provided.get(plain_name(name)) if self._is_provided(name) else None
        if given is not None or name not in self._rules:
            return self._token(name, given, before), frozenset({name})
        key = name, before, depth_left
        if key not in self._made:
            if depth_left:
                self._made[key] = self._rule(name, before, depth_left)
            else:
                self._made[key] = IMPOSSIBLE, before
        return self._made[key]

    def _rule(self, name: str, before: _Before, depth_left: int) -> tuple[Form, _Before]:
        """Expand a rule. Lark writes `*` and `+` as left recursion, which becomes a repeat."""
        starts = [symbols for symbols in self._rules[name] if symbols[:1] != (name,)]
        tails = [symbols[1:] for symbols in self._rules[name] if symbols[:1] == (name,)]
        start, after = self._any_of(starts, before, depth_left - 1)
        # A tail may follow another tail, so first find out how tails end.
        _, after_tail = self._any_of(tails, after, depth_left - 1)
        after |= after_tail
        tail, _ = self._any_of(tails, after, depth_left - 1)
        return named("added", concat(start, repeat(tail))), after

    def _any_of(
        self, alternatives: Sequence[Sequence[str]], before: _Before, depth_left: int
    ) -> tuple[Form, _Before]:
        options = []
        after = frozenset[str]()
        for symbols in alternatives:
            parts = []
            last = before
            for symbol in symbols:
                part, last = self._symbol(symbol, last, depth_left)
                parts.append(part)
            options.append(concat(*parts))
            after |= last
        return choice(*options), after

    def _token(self, name: str, given: Form | None, before: _Before) -> Form:
        """A token with the space before it, which is optional where the two may touch."""
        form = given
        if form is None:
            form = self._terminals[name].literal or _terminal(self._terminals[name].pattern)
        if given is terminal_form("NUMBER"):  # `d6` may touch where `d-6` may not
            if self._may_touch(before, name, "-2"):
                touching = form
            elif self._may_touch(before, name, "2"):
                touching = terminal_form("UNSIGNED")
            else:
                touching = IMPOSSIBLE
            return choice(concat(" ", form), touching)
        may_touch = self._may_touch(before, name, _FIRST_CHARACTERS)
        return concat(optional(" ") if may_touch else " ", form)

    def _may_touch(self, before: _Before, name: str, firsts: str) -> bool:
        """Whether a token may follow with no space, and the token before still ends in its place.

        One of the two must be a literal. `firsts` are the first characters to try for a regex.
        """
        terminal = self._terminals.get(name)
        literal = terminal.literal if terminal else None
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
def _read(snippet: Snippet) -> tuple[_Rules, dict[str, Terminal], dict[str, str]]:
    """A snippet's rules, its terminals, and a sample text for each terminal."""
    source = snippet.grammar.source
    rules: _Rules = {}
    productions, terminals = read_productions(source, START)
    for name, symbols in productions:
        rules.setdefault(name, []).append(symbols)
    every = sentences(source, START, snippet.setting.sample_closer)
    samples = dict(pair for each in every for pair in zip(each.terminals, each.texts, strict=True))
    return rules, terminals, samples


@lru_cache(maxsize=256)
def _terminal(pattern: str) -> Form:
    return named("token", form_of(pattern))
