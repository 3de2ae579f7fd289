"""Every use of Lark's internals. The rest of the package sees terminals, states and tokens.

Lark builds the tables, drives the parser and calls the transformer, but it does not make the
tokens: its lexer cannot start in the middle of a text without counting the lines before, stop
where a rule ends, or say that more input might complete a token.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Protocol

from lark import Lark, Tree
from lark.exceptions import GrammarError, UnexpectedToken
from lark.grammar import NonTerminal, Rule, RuleOptions
from lark.grammar import Terminal as LarkTerminal
from lark.lexer import Lexer, PatternStr, TerminalDef
from lark.load_grammar import _EMPTY, load_grammar
from lark.parse_tree_builder import ParseTreeBuilder
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from yumina.syntax.store import GRAMMARS, stored

END = "$END"
"""Lark's name for the terminal that stands for the end of the input."""

# Lark's constructors have no annotations, so strict mypy only lets us call them by these names.
_ParserState: Callable[..., Any] = ParserState
_IntParseTable: Callable[..., Any] = IntParseTable
_ParseTreeBuilder: Callable[..., Any] = ParseTreeBuilder

Stack = tuple[int, ...]
"""The states of a parser, innermost last."""

Placeholders = Literal["none", "brackets", "all"]
"""Which optional parts of a rule, when absent, leave a `None` in the tree for each of their values.

"brackets" means the parts written as `[x]`, and "all" means those written as `x?` too.
"""


class Production(NamedTuple):
    """One alternative of a rule: the rule's name, and the symbols that it is made of."""

    rule: str
    symbols: tuple[str, ...]


class Terminal(NamedTuple):
    """A terminal's definition: its regex, and its `literal` text if it matches only one text."""

    pattern: str
    literal: str | None


class _HasType(Protocol):
    """All that Lark's parser needs of a token: the name of its terminal."""

    type: str


class Parser(Protocol):
    """One run of Lark's LALR parser, which is fed a token at a time.

    `feed_token` raises `UnexpectedToken` for a token that cannot come next. Called with `is_end`,
    it returns the result of the parse.
    """

    state_stack: list[int]

    def feed_token(self, token: _HasType, is_end: bool = False) -> Any: ...


class _BareToken:
    """A token with no text, for trying whether a terminal can come next."""

    def __init__(self, type: str) -> None:
        self.type = type


class _NoLexer(Lexer):
    """A lexer that does nothing, which keeps Lark from building one that would go unused."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, lexer_state: Any, parser_state: Any) -> Any:
        raise NotImplementedError


class _KeepTerminals:
    """A post-lexer that only keeps Lark from dropping the terminals that no rule names."""

    def __init__(self, names: Collection[str]) -> None:
        self.always_accept = names

    def process(self, stream: Iterator[Any]) -> Iterator[Any]:
        return stream


def _load(source: str) -> Any:
    """Lark's unprocessed form of a grammar, whose `%import`s are found in `grammars/`."""
    load: Callable[..., Any] = load_grammar
    return load(source, str(GRAMMARS / "grammar.lark"), [], False)[0]


def _is_keyword(terminal: TerminalDef) -> bool:
    return isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1:].isalnum()


def _by_name(terminals: Collection[TerminalDef]) -> dict[str, Terminal]:
    return {
        str(each.name): Terminal(
            each.pattern.to_regexp(),
            each.pattern.value if isinstance(each.pattern, PatternStr) else None,
        )
        for each in terminals
    }


def read_terminals(source: str) -> dict[str, Terminal]:
    """All the terminals of a grammar, in the order of its text, with no parser built."""
    return _as_terminals(stored(_list_terminals, source))


def _as_terminals(data: Mapping[str, Any]) -> dict[str, Terminal]:
    """Rebuild stored terminals, each of which JSON gives back as a list."""
    return {name: Terminal(*each) for name, each in data.items()}


def _list_terminals(source: str) -> dict[str, Terminal]:
    return _by_name(_load(source).compile([], "*")[0])


def read_productions(source: str, start: str) -> tuple[list[Production], dict[str, Terminal]]:
    """A grammar's productions and terminals, which can be read even if it has a conflict."""
    loaded = _load(source)
    _insert_placeholders(loaded, "none")
    terminals, rules, _ = loaded.compile([start], "*")
    productions = [
        Production(str(rule.origin.name), tuple(str(symbol.name) for symbol in rule.expansion))
        for rule in rules
    ]
    return productions, _by_name(terminals)


def colliding_rules(error: Exception) -> list[str]:
    """The rules that Lark could not choose between, if that is what the error says."""
    is_collision = str(error).startswith("Reduce/Reduce")
    return re.findall(r"<(\w+) :", str(error).partition("\n\n")[0]) if is_collision else []


def _insert_placeholders(loaded: Any, placeholders: Placeholders) -> None:
    """Rewrite each optional part of a loaded grammar as "the part, or a `None` for each value".

    Lark's own placeholders will not do: they count a rule as one value, however many it gives,
    and leave out `x?`. In Lark's tree of a grammar, a "maybe" is `[x]`, an "expr" is `x?`, `x*`
    or the like, an "expansion" is a sequence, and "expansions" is a choice between sequences.
    """
    rules = {name: (tree, options) for name, _, tree, options in loaded.rule_defs}

    def count_values(item: Any, keeps_all: bool, within: tuple[str, ...]) -> int:
        """The most values that a part of a rule gives. `within` has the rules being counted."""
        if not isinstance(item, Tree):
            name = str(getattr(item, "name", ""))
            if name in rules and not name.endswith("container"):
                if name in within:
                    return 0
                tree, options = rules[name]
                return count_values(tree, options.keep_all_tokens, (*within, name))
            if not name or item == _EMPTY:
                return 0
            # A terminal or a JSON container is one value, but Lark drops a `_NAME` from the tree.
            return 1 if keeps_all or not name.startswith("_") else 0
        if item.data == "literal":
            is_regex = getattr(item.children[0], "type", "") == "REGEXP"
            return 1 if keeps_all or is_regex else 0
        is_repeated = item.data == "expr" and item.children[1] != "?"
        if is_repeated:
            return 0
        children = item.children[:1] if item.data == "alias" else item.children
        counts = [count_values(child, keeps_all, within) for child in children]
        return max(counts) if item.data == "expansions" else sum(counts)

    for name, (tree, options) in rules.items():
        is_imported = "__" in name or name == "container"
        if is_imported:
            continue
        for part in list(tree.iter_subtrees()):
            is_question = part.data == "expr" and part.children[1] == "?"
            if part.data == "maybe" or (is_question and placeholders == "all"):
                count = 0
                if placeholders != "none":
                    count = count_values(part, options.keep_all_tokens, ())
                blanks = [Tree("value", [_EMPTY]) for _ in range(count)]
                part.data = "expansions"
                part.children = [part.children[0], Tree("expansion", blanks)]


def _build(
    source: str, starts: tuple[str, ...], placeholders: Placeholders, is_retry: bool = False
) -> Lark:
    """Have Lark build an LALR parser, with fewer placeholders if those asked for are ambiguous."""
    loaded = _load(source)
    if placeholders != "none" or is_retry:
        _insert_placeholders(loaded, placeholders)
    keep: Any = _KeepTerminals([name for name, _ in loaded.term_defs])
    try:
        return Lark(
            loaded,
            parser="lalr",
            start=list(starts),
            maybe_placeholders=placeholders != "none",
            lexer=_NoLexer,
            postlex=keep,
        )
    except GrammarError as error:
        if placeholders == "none" or "defined twice" not in str(error):
            raise
    # In `[A] [A]` a lone value could be either, and with no placeholders it is the first.
    return _build(source, starts, "brackets" if placeholders == "all" else "none", is_retry=True)


def _write_rule(rule: Any) -> list[Any]:
    """A rule as plain data. Lark's own `serialize` is several times slower to read back."""
    symbols = [(str(s.name), s.filter_out if s.is_term else None) for s in rule.expansion]
    options = [getattr(rule.options, name) for name in RuleOptions.__serialize_fields__]
    return [str(rule.origin.name), symbols, rule.order, rule.alias, options]


def _read_rule(name: str, symbols: Any, order: int, alias: str | None, options: Any) -> Rule:
    """Rebuild a rule from the data of `_write_rule`. Only a terminal has a `filter_out`."""
    expansion = [
        NonTerminal(symbol) if filter_out is None else LarkTerminal(symbol, filter_out)
        for symbol, filter_out in symbols
    ]
    return Rule(NonTerminal(name), expansion, order, alias, RuleOptions(*options))


def _analyse(source: str, starts: tuple[str, ...], placeholders: Placeholders) -> dict[str, Any]:
    """A grammar's LALR automaton as plain data, which `store.py` can keep and `Tables` reads.

    Each of the "states" maps a symbol to an action: a state to shift to, or the negative number
    `~n` to reduce by rule `n`.
    """
    lark = _build(source, starts, placeholders)
    table = lark.parse_interactive("", starts[0]).parser_state.parse_conf.parse_table
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    uses: list[tuple[Any, Rule]] = [
        (symbol, rule) for rule in lark.rules for symbol in rule.expansion if symbol.is_term
    ]
    used = {symbol.name for symbol, _ in uses}
    kept = [
        symbol for symbol, rule in uses if rule.options.keep_all_tokens or not symbol.filter_out
    ]
    preferred = sorted(lark.terminals, key=_preference_key)
    return {
        "terminals": _by_name(lark.terminals),
        "ignored": lark.ignore_tokens,
        "kept": [str(symbol.name) for symbol in kept],
        "preference": [str(terminal.name) for terminal in preferred if terminal.name in used],
        "has_placeholders": lark.options.maybe_placeholders,
        "rules": list(map(_write_rule, lark.rules)),
        "states": [
            {
                str(name): to if action is Shift else ~numbers[to]
                for name, (action, to) in row.items()
            }
            for _, row in sorted(table.states.items())
        ],
        "bounds": [table.start_states, table.end_states],
    }


class Tables:
    """The LALR automaton of a grammar, from which parsers are made."""

    def __init__(
        self, source: str, starts: tuple[str, ...], transformer: object, placeholders: Placeholders
    ) -> None:
        data = stored(_analyse, source, starts, placeholders)
        self.terminals = _as_terminals(data["terminals"])
        self.ignored: list[str] = data["ignored"]
        self.kept = frozenset[str](data["kept"])
        """The terminals whose tokens reach the tree."""
        self.preference: list[str] = data["preference"]
        """The terminals that rules name, in Lark's order of preference but with keywords first."""
        rules = [_read_rule(*each) for each in data["rules"]]
        states = {
            state: {
                symbol: (Shift, action) if action >= 0 else (Reduce, rules[~action])
                for symbol, action in row.items()
            }
            for state, row in enumerate(data["states"])
        }
        self.accepted: Mapping[int, Collection[str]] = states
        """The symbols that each state has an action for."""
        table = _IntParseTable(states, *data["bounds"])
        builder = _ParseTreeBuilder(rules, Tree, maybe_placeholders=data["has_placeholders"])
        callbacks = builder.create_callback(transformer)
        callbacks |= {
            name: getattr(transformer, name) for name in self.kept if hasattr(transformer, name)
        }
        self._setups = {start: ParseConf(table, callbacks, start) for start in starts}
        # These have no callbacks, so `step` can move through the states and build nothing.
        self._dry_runs = {start: ParseConf(table, {}, start) for start in starts}

    def first_state(self, start: str) -> int:
        """The state in which a parse of the rule `start` begins."""
        state: int = self._setups[start].start_state
        return state

    def parser(self, start: str) -> Parser:
        """A new parser for the rule `start`."""
        parser: Parser = _ParserState(self._setups[start], None)
        return parser

    def step(self, start: str, stack: Stack, terminal: str) -> Stack | None:
        """The parser's states after one more terminal, or `None` if it cannot come next."""
        parser = _ParserState(self._dry_runs[start], None, list(stack), [None] * len(stack))
        try:
            parser.feed_token(_BareToken(terminal))
        except UnexpectedToken:
            return None
        return tuple(parser.state_stack)


def _preference_key(terminal: TerminalDef) -> tuple[int, ...]:
    """The order in which terminals are tried: by priority, then keywords, then the longest."""
    pattern = terminal.pattern
    return -terminal.priority, not _is_keyword(terminal), -pattern.max_width, -len(pattern.value)
