"""Every use of Lark's internals. The rest of the package sees terminals, states and tokens.

Lark builds the tables, drives the parser and calls the transformer, but it does not make the
tokens: its lexer cannot start in the middle of a text without counting the lines before, stop
where a rule ends, or say that more input might complete a token.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lark import Lark
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer, PatternStr, TerminalDef
from lark.load_grammar import load_grammar
from lark.parsers.lalr_parser_state import ParseConf, ParserState

_PACKAGE = Path(__file__).parent.parent
GRAMMARS = next(p for p in (_PACKAGE / "grammars", _PACKAGE.parent / "grammars") if p.is_dir())
"""Inside the package when it is installed, and beside it in a clone."""

END = "$END"

Stack = tuple[int, ...]
"""The states of a parser, innermost last."""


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
    return _describe(_load(source).compile([], "*")[0])


class Tables:
    """The LALR automaton of a grammar."""

    def __init__(self, source: str, starts: tuple[str, ...], transformer: object) -> None:
        loaded = _load(source)
        keep: Any = _KeepTerminals([name for name, _ in loaded.term_defs])
        lark = Lark(
            loaded,
            parser="lalr",
            start=list(starts),
            maybe_placeholders=False,
            lexer=_NoLexer,
            postlex=keep,
            transformer=transformer,
        )
        self.terminals = _describe(lark.terminals)
        self.ignored: list[str] = list(lark.ignore_tokens)
        symbols: list[tuple[Any, Any]] = [
            (symbol, rule) for rule in lark.rules for symbol in rule.expansion if symbol.is_term
        ]
        self.kept = frozenset(
            str(symbol.name)
            for symbol, rule in symbols
            if rule.options.keep_all_tokens or not symbol.filter_out
        )
        """The terminals whose tokens reach the tree."""
        used = {symbol.name for symbol, _ in symbols}
        ranked = sorted((each for each in lark.terminals if each.name in used), key=_rank)
        self.preference = [str(each.name) for each in ranked]
        """The terminals that rules name, in Lark's order of preference but with keywords first."""
        self._setups = {s: lark.parse_interactive("", s).parser_state.parse_conf for s in starts}
        self.accepted: Mapping[int, Collection[str]] = self._setups[starts[0]].states
        """The symbols that each state has an action for."""

    def first_state(self, start: str) -> int:
        state: int = self._setups[start].start_state
        return state

    def parser(self, start: str) -> Parser:
        make: Callable[..., Any] = ParserState
        parser: Parser = make(self._setups[start], None)
        return parser

    def step(self, start: str, stack: Stack, terminal: str) -> Stack | None:
        """The parser's states after one more terminal, or `None` if it cannot come next."""
        make: Callable[..., Any] = ParserState
        setup = ParseConf(self._setups[start].parse_table, {}, start)
        parser = make(setup, None, list(stack), [None] * len(stack))
        try:
            parser.feed_token(_Bare(terminal))
        except UnexpectedToken:
            return None
        return tuple(parser.state_stack)


def _rank(terminal: TerminalDef) -> tuple[int, ...]:
    pattern = terminal.pattern
    return -terminal.priority, not _is_keyword(terminal), -pattern.max_width, -len(pattern.value)
