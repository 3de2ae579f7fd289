"""`Snippet`: the small Lark grammar of an extension, whose rule `start` gives a row of values.

For example, `start: NAME ("for" NUMBER)?` reads `screen for 2` as `["screen", 2]`. `call_with` then
passes those values to the extension's function.
"""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from yumina.files.values import MISSING
from yumina.snippets.literals import Omitted, SnippetBuilder, flatten, reader_for
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.lark_adapter import END, Placeholders
from yumina.syntax.nodes import Node
from yumina.syntax.terminals import plain_name, words_of
from yumina.syntax.unroll import RegexStep, TokenPath, Unrolled

START = "whole_snippet"
"""The rule that a parse begins with: the author's `start`, then the closing bracket if any."""
CLOSER = "_SNIPPET_END"
"""The terminal of that closing bracket."""
PROVIDED = (
    *("NAME", "NUMBER", "STRING", "BOOLEAN", "NULL", "TEXT", "container", "value"),
    *("QUOTED_PATH", "EXPRESSION", "LOCAL", "TERM"),
)
"""The names in snippets.lark, which an author's grammar may use without defining them."""
_STRINGS_AND_COMMENTS = re.compile(r'"(?:\\.|[^"\\])*"|//.*|/(?:\\.|[^/\\\n])+/')
_FULL_WIDTH = dict(zip(",:;()", "，：；（）", strict=True))
_MOST_ATTEMPTS = 24
"""How often one text is parsed with different choices of token, before it is given up on."""

Embed = Callable[[str, int, int], tuple[Node, int]]
"""A parser for the template expression that an EXPRESSION token stands for.

Given a source, a position and a limit, it returns the expression's node and the offset of its end.
"""

_ValueReaders = list[tuple[Callable[[str], object], int]]
"""For each value of a match: the function that decodes it, and the regex group with its text."""


class SnippetContext(NamedTuple):
    """What surrounds a snippet in the larger text, which decides how the snippet ends."""

    closer: str = ""
    """A regex for the one character that ends the snippet, such as `]`, if there is one."""
    sample_closer: str = ""
    """A text that `closer` matches, for examples and for printing."""
    after: str = ""
    """A regex that must match after the snippet, for `Snippet.match` to accept it."""
    is_operand: bool = False
    """Whether the snippet is a directive's operand, where TEXT stops at the next clause."""


def with_provided_rules(source: str, is_operand: bool = False) -> str:
    """A grammar with imports for the names of snippets.lark that it uses and leaves undefined."""
    code = _STRINGS_AND_COMMENTS.sub("", source)
    wanted = []
    for name in PROVIDED:
        use = rf"(?<!-> )\b{name}\b"
        definition = rf"(?m)^\s*(?:[?!]?{name}(?:\.-?\d+)?\s*:|%import.*\b{name}\b)"
        if re.search(use, code) and not re.search(definition, code):
            wanted.append(name)
    lines = [source, "%import .snippets.WS -> SNIPPET_SPACE", "%ignore SNIPPET_SPACE"]
    for name in wanted:
        given = "CLAUSE_TEXT" if name == "TEXT" and is_operand else name
        lines.append(f"%import .snippets.{given} -> {name}")
    # `1,000` can be one number only if the grammar has no other use for a comma.
    if "NUMBER" in wanted and not any(comma in source for comma in ",，"):
        lines += ["%import .snippets.GROUPED -> SNIPPET_GROUPED", "%extend NUMBER: SNIPPET_GROUPED"]
    return "\n".join(lines) + "\n"


class SnippetGrammar(Grammar):
    """The `Grammar` of an extension, with two changes to the terminals that its author wrote.

    Punctuation also matches its full-width form. A choice of plain words, such as `"on" | "off"`,
    does not match the start of a longer English word.
    """

    @cached_property
    def patterns(self) -> dict[str, str]:
        patterns = dict(super().patterns)
        for name, pattern in patterns.items():
            literal = self.tables.terminals[name].literal
            if literal and literal in _FULL_WIDTH:
                patterns[name] = f"[{re.escape(literal + _FULL_WIDTH[literal])}]"
            elif literal is None and words_of(pattern):
                patterns[name] = f"(?:{pattern})(?![A-Za-z_](?<=[A-Za-z].))"
        return patterns


def builder_for(written: str) -> SnippetBuilder:
    """The transformer for an author's grammar, which may define a `container` rule of its own."""
    return SnippetBuilder(re.search(r"(?m)^\s*[?!]?container\s*:", written) is not None)


class Snippet:
    """An extension's grammar, completed with the provided rules and ready to read text.

    `written` is the grammar as its author wrote it, and `setting` is the context that it is read
    in. Get one from `snippet_of`, which builds each grammar only once.
    """

    def __init__(
        self, written: str, setting: SnippetContext, placeholders: Placeholders = "all"
    ) -> None:
        self.written = written
        self.setting = setting
        ending = f"{START}: start\n"
        if setting.closer:  # its priority of -2 lets all the author's terminals be tried first
            ending = f"{START}: start {CLOSER}\n{CLOSER}.-2: /{setting.closer}/\n"
        source = with_provided_rules(written, setting.is_operand) + ending
        self.grammar = SnippetGrammar(source, (START,), builder_for(written), placeholders)

    def read(
        self, source: str, position: int, limit: int, embed: Embed | None = None, **options: Any
    ) -> tuple[list[Any], int]:
        """Parse the snippet at `position`, and return a node for each value and its end offset.

        `options` go to `Grammar.read`. Raises `SyntaxFault` if the text does not parse.
        """
        tree, end, _ = self.read_tokens(source, position, limit, embed, **options)
        return flatten(tree), end

    def read_tokens(
        self, source: str, position: int, limit: int, embed: Embed | None = None, **options: Any
    ) -> tuple[Any, int, list[Token]]:
        """Parse as `read` does, and return Lark's tree, the end offset and the tokens.

        An author's terminals may overlap. So after a failure, the last token that another terminal
        could have matched is refused, and the text is parsed again. If every attempt fails, the
        fault that got furthest is raised.
        """
        refused: set[tuple[int, str]] = set()  # each is an offset and a terminal
        taken: list[tuple[Token, frozenset[str]]] = []  # each token, with what was expected there
        faults: list[SyntaxFault] = []

        def judge(token: Token, last: Token | None, expected: frozenset[str]) -> bool:
            if (token.start, token.type) in refused:
                return False
            if embed is not None and token.type == "EXPRESSION":
                token.node, token.end = embed(source, token.start, limit)
            taken.append((token, expected))
            return True

        for _ in range(_MOST_ATTEMPTS):
            try:
                tree, end = self.grammar.read(
                    START, source, position, limit, judge=judge, **options
                )
                return tree, end, [token for token, _ in taken]
            except SyntaxFault as fault:
                faults.append(fault)
            for token, expected in reversed(taken):
                if self._has_rival(token, expected, source, limit):
                    break
            else:
                break  # no token could have been anything else
            # Later refusals were made for a reading that is now abandoned.
            refused = {(start, name) for start, name in refused if start <= token.start}
            refused.add((token.start, token.type))
            taken.clear()
        raise max(faults, key=lambda fault: fault.position)

    def _has_rival(self, token: Token, expected: frozenset[str], source: str, limit: int) -> bool:
        """Whether another of the `expected` terminals also matches where `token` starts."""
        rivals = (self.grammar.terminal(name) for name in expected - {token.type})
        return any(rival.match(source, token.start, limit) for rival in rivals)

    def expected_after(self, text: str, embed: Embed | None = None) -> list[str]:
        """The terminals that may follow `text`, if it is the unfinished start of the snippet."""
        try:
            self.read(text, 0, len(text), embed, to_limit=True)
        except SyntaxFault as fault:
            if fault.position == len(text):
                return [name for name in self.grammar.patterns if name in fault.expected]
        return []

    def fixed_text(self, terminal: str) -> str | None:
        """The text to print for a terminal that is always the same, or else `None`."""
        if terminal == CLOSER:
            return self.setting.sample_closer
        return self.grammar.tables.terminals[terminal].literal

    @cached_property
    def openers(self) -> list[str]:
        """The terminals that start a container."""
        return [
            name
            for name in self.grammar.patterns
            if plain_name(name) in ("OPEN_OBJECT", "OPEN_ARRAY")
        ]

    @cached_property
    def _regex_step(self) -> RegexStep[_ValueReaders | None]:
        return Unrolled(self.grammar, START, self._plan, after=self.setting.after).first

    def _plan(self, path: TokenPath) -> _ValueReaders | None:
        """How `match` gets the values of one path of tokens, or `None` to leave it to `read`."""
        if path.onward or any(name in (*self.openers, "QUOTED_PATH") for name, _ in path.tokens):
            return None
        # Only the parser knows where an optional value is absent, so run it on empty tokens.
        parser = self.grammar.tables.parser(START)
        for name in path.terminals:
            parser.feed_token(Token(name, "", 0, 0))
        leaves = flatten(parser.feed_token(Token(END, "", 0, 0), is_end=True), decodes=False)
        readers = ((reader_for(name), group) for name, group in path.tokens)
        return [(_absent, 0) if type(leaf) is Omitted else next(readers) for leaf in leaves]

    def match(self, source: str, position: int) -> tuple[list[Any], int] | None:
        """Read the snippet with one regex, and return its plain values and its end offset.

        `None` does not mean that the text is bad, only that the slower `read` must decide.
        """
        step = self._regex_step
        found = step.match(source, position)
        if found is None:
            return None
        readers = step.plans[found.lastindex]
        if readers is None:
            return None
        values = []
        for read, group in readers:  # quicker than a comprehension, for so few
            values.append(read(found[group]))
        return values, found.end()


def _absent(text: str) -> object:
    return MISSING


snippet_of = lru_cache(maxsize=256)(Snippet)
"""The `Snippet` for these arguments, shared by all who ask for it."""


def call_with(call: Callable[..., Any], values: Sequence[Any], *first: object) -> Any:
    """Call an extension's function with the arguments `first`, and then a snippet's `values`.

    A `MISSING` value is replaced with its parameter's default, or with `None` if there is none.
    """
    if MISSING not in values:
        return call(*first, *values)
    defaults = defaults_of(call)[len(first) :] + (None,) * len(values)
    pairs = zip(values, defaults, strict=False)
    return call(*first, *(default if value is MISSING else value for value, default in pairs))


def _defaults_of(call: Callable[..., Any]) -> tuple[Any, ...]:
    """The default of each positional parameter of `call`, with `None` where there is none."""
    parameters = inspect.signature(call).parameters.values()
    named = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return tuple(None if p.default is p.empty else p.default for p in named)


defaults_of: Callable[[Any], tuple[Any, ...]] = lru_cache(maxsize=256)(_defaults_of)
