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

# Lark gives these no types.
_parser: Callable[..., Any] = ParserState
_table: Callable[..., Any] = IntParseTable
_tree_builder: Callable[..., Any] = ParseTreeBuilder

Stack = tuple[int, ...]
"""The states of a parser, innermost last."""

Placeholders = Literal["none", "brackets", "all"]
"""Which optional parts leave `None` for each value when absent: those in `[ ]`, or with `?` too."""


class Production(NamedTuple):
    rule: str
    symbols: tuple[str, ...]


class Terminal(NamedTuple):
    """`literal` is its text, if it has only one."""

    pattern: str
    literal: str | None


class _HasType(Protocol):
    type: str


class Parser(Protocol):
    """`feed_token` raises `UnexpectedToken`, and returns the result once `is_end`."""

    state_stack: list[int]

    def feed_token(self, token: _HasType, is_end: bool = False) -> Any: ...


class _Bare:
    def __init__(self, type: str) -> None:
        self.type = type


class _NoLexer(Lexer):
    """Keeps Lark from building a lexer that would go unused."""

    def __init__(self, configuration: object) -> None: ...

    def lex(self, lexer_state: Any, parser_state: Any) -> Any:
        raise NotImplementedError


class _KeepTerminals:
    """Lark drops the terminals that no rule names, unless a post-lexer asks for them."""

    def __init__(self, names: Collection[str]) -> None:
        self.always_accept = names

    def process(self, stream: Iterator[Any]) -> Iterator[Any]:
        return stream


def _load(source: str) -> Any:
    load: Callable[..., Any] = load_grammar
    return load(source, str(GRAMMARS / "grammar.lark"), [], False)[0]


def _is_keyword(terminal: TerminalDef) -> bool:
    return isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1:].isalnum()


def _describe(terminals: Collection[TerminalDef]) -> dict[str, Terminal]:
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
    """JSON gives each back as a list."""
    return {name: Terminal(*each) for name, each in data.items()}


def _list_terminals(source: str) -> dict[str, Terminal]:
    return _describe(_load(source).compile([], "*")[0])


def read_productions(source: str, start: str) -> tuple[list[Production], dict[str, Terminal]]:
    """A grammar as plain alternatives, even if no parser can be built for it."""
    loaded = _load(source)
    _mark_absences(loaded, "none")
    terminals, rules, _ = loaded.compile([start], "*")
    named = (Production(str(r.origin.name), tuple(str(s.name) for s in r.expansion)) for r in rules)
    return list(named), _describe(terminals)


def colliding_rules(error: Exception) -> list[str]:
    """The rules that Lark could not choose between, if that is what the error says."""
    is_collision = str(error).startswith("Reduce/Reduce")
    return re.findall(r"<(\w+) :", str(error).partition("\n\n")[0]) if is_collision else []


def _mark_absences(loaded: Any, placeholders: Placeholders) -> None:
    """Lark's own placeholders count a rule as one value, and leave `?` out."""
    rules = {name: (tree, options) for name, _, tree, options in loaded.rule_defs}

    def size(item: Any, keeps_all: bool, within: tuple[str, ...]) -> int:
        if not isinstance(item, Tree):
            name = str(getattr(item, "name", ""))
            if name not in rules or name.endswith("container"):
                return int(bool(name) and item != _EMPTY and (keeps_all or name[0] != "_"))
            tree, options = rules[name]
            return 0 if name in within else size(tree, options.keep_all_tokens, (*within, name))
        if item.data == "literal":
            return int(keeps_all or getattr(item.children[0], "type", "") == "REGEXP")
        sizes = [
            size(child, keeps_all, within)
            for child in item.children[: 1 if item.data == "alias" else None]
        ]
        is_repeated = item.data == "expr" and item.children[1] != "?"
        return 0 if is_repeated else max(sizes) if item.data == "expansions" else sum(sizes)

    for name, (tree, options) in rules.items():
        is_imported = "__" in name or name == "container"
        for part in () if is_imported else list(tree.iter_subtrees()):
            is_question = part.data == "expr" and part.children[1] == "?"
            if part.data == "maybe" or (is_question and placeholders == "all"):
                count = 0 if placeholders == "none" else size(part, options.keep_all_tokens, ())
                blanks = [Tree("value", [_EMPTY]) for _ in range(count)]
                part.data, part.children = (
                    "expansions",
                    [part.children[0], Tree("expansion", blanks)],
                )


def _build(
    source: str, starts: tuple[str, ...], placeholders: Placeholders, is_retry: bool = False
) -> Lark:
    loaded = _load(source)
    if placeholders != "none" or is_retry:
        _mark_absences(loaded, placeholders)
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
    return _build(source, starts, "brackets" if placeholders == "all" else "none", True)


def _write_rule(rule: Any) -> list[Any]:
    """Lark's own `serialize` is several times slower to read back."""
    symbols = [(str(s.name), s.filter_out if s.is_term else None) for s in rule.expansion]
    options = [getattr(rule.options, name) for name in RuleOptions.__serialize_fields__]
    return [str(rule.origin.name), symbols, rule.order, rule.alias, options]


def _read_rule(name: str, symbols: Any, order: int, alias: str | None, options: Any) -> Rule:
    expansion = [
        NonTerminal(n) if drops is None else LarkTerminal(n, drops) for n, drops in symbols
    ]
    return Rule(NonTerminal(name), expansion, order, alias, RuleOptions(*options))


def _analyse(source: str, starts: tuple[str, ...], placeholders: Placeholders) -> dict[str, Any]:
    """An automaton as plain data. An action is a state to go to, or `~n` to reduce rule `n`."""
    lark = _build(source, starts, placeholders)
    table = lark.parse_interactive("", starts[0]).parser_state.parse_conf.parse_table
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    symbols = [(each, rule) for rule in lark.rules for each in rule.expansion if each.is_term]
    used = {symbol.name for symbol, _ in symbols}
    kept: list[Any] = [(symbol, rule.options.keep_all_tokens) for symbol, rule in symbols]
    return {
        "terminals": _describe(lark.terminals),
        "ignored": lark.ignore_tokens,
        "kept": [str(each.name) for each, keeps_all in kept if keeps_all or not each.filter_out],
        "preference": [str(t.name) for t in sorted(lark.terminals, key=_rank) if t.name in used],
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
    """The LALR automaton of a grammar."""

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
            state: {n: (Shift, to) if to >= 0 else (Reduce, rules[~to]) for n, to in row.items()}
            for state, row in enumerate(data["states"])
        }
        self.accepted: Mapping[int, Collection[str]] = states
        """The symbols that each state has an action for."""
        table = _table(states, *data["bounds"])
        builder = _tree_builder(rules, Tree, maybe_placeholders=data["has_placeholders"])
        callbacks = builder.create_callback(transformer)
        callbacks |= {n: getattr(transformer, n) for n in self.kept if hasattr(transformer, n)}
        self._setups = {start: ParseConf(table, callbacks, start) for start in starts}
        self._dry_runs = {start: ParseConf(table, {}, start) for start in starts}

    def first_state(self, start: str) -> int:
        state: int = self._setups[start].start_state
        return state

    def parser(self, start: str) -> Parser:
        parser: Parser = _parser(self._setups[start], None)
        return parser

    def step(self, start: str, stack: Stack, terminal: str) -> Stack | None:
        """The parser's states after one more terminal, or `None` if it cannot come next."""
        parser = _parser(self._dry_runs[start], None, list(stack), [None] * len(stack))
        try:
            parser.feed_token(_Bare(terminal))
        except UnexpectedToken:
            return None
        return tuple(parser.state_stack)


def _rank(terminal: TerminalDef) -> tuple[int, ...]:
    pattern = terminal.pattern
    return -terminal.priority, not _is_keyword(terminal), -pattern.max_width, -len(pattern.value)
