"""Strategies for expressions and templates that compile with no fault in either dialect."""

from collections.abc import Sequence
from functools import partial

from hypothesis import strategies as st

from yumina.language.language import STANDARD, Language
from yumina.state.values import to_literal
from yumina.template.expression_parser import GRAMMAR
from yumina.template.lexer import spell_call
from yumina.template.table import TemplateTable
from yumina.testing.derivation import Improvised
from yumina.testing.snippets import snippet_cases
from yumina.testing.worlds import IDS, NUMBERS, STRINGS
from yumina.world.world import World

_TEXT = st.sampled_from(
    ("Rain. ", "她笑了", "\n", "  ", "a > b", "[hp: +1]", "it's", "} ", "😀", "\r\n")
)
_OPERATORS = st.sampled_from(
    ["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "contains"]
)
_CONNECTIVES = st.sampled_from(("and", "or", "&&", "||"))
_LITERALS = (st.integers(0, 3) | NUMBERS | STRINGS | st.booleans() | st.none()).map(to_literal)


def _vocabulary(world: World | None, language: Language | None) -> tuple[list[str], TemplateTable]:
    """The names that a template may use with no arguments, and the language's table.

    Variables and an extension's macros are repeated in the list, to be picked more often.
    """
    table = (language or (world.language if world else STANDARD)).template_table
    macros = [name for name, m in table.macros.items() if 0 in m.arity and not m.reads_messages]
    variables = list(filter(GRAMMAR.terminal("NAME").fullmatch, world.variables if world else IDS))
    added = [name for name in macros if name not in STANDARD.template_table.macros]
    return variables * 4 + added * 8 + macros, table


def _arguments(
    each: st.SearchStrategy[str], arity: range, least: int = 0
) -> st.SearchStrategy[list[str]]:
    """Lists of as many arguments as `arity` allows, with at most two optional ones."""
    most = min(arity.stop - 1, arity.start + 2)
    return st.lists(each, min_size=max(arity.start, least), max_size=most)


def expressions(
    world: World | None = None, language: Language | None = None
) -> st.SearchStrategy[str]:
    """A strategy for the sources of template expressions that compile with no fault.

    They use the variables of `world`, and the macros, functions and operators of `language`, which
    defaults to the world's.
    """
    names, table = _vocabulary(world, language)
    lookups = st.tuples(
        st.sampled_from(names), st.sampled_from(("", "", "", ".a", "[0]", '["rank"]'))
    ).map("".join)

    def extend(inner: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
        calls = [
            _arguments(inner, function.arity).map(", ".join).map(f"{name}({{}})".format)
            for name, function in table.functions.items()
        ]
        unary = [name for name, function in table.functions.items() if 1 in function.arity]
        calls += [
            st.builds(
                "({} {} {})".format,
                inner,
                st.just(symbol),
                st.sampled_from(unary) if operator.takes_function else inner,
            )
            for symbol, operator in table.operators.items()
        ]
        return st.one_of(
            st.builds("({} {} {})".format, inner, _OPERATORS, inner),
            st.builds("(not {} {} not {})".format, inner, _CONNECTIVES, inner),
            st.builds("({} ? {} : {})".format, inner, inner, inner),
            inner.map("(-{})".format),
            st.lists(inner, max_size=2).map(", ".join).map("[{}]".format),
            st.one_of(calls),
        )

    return st.recursive(lookups | _LITERALS, extend, max_leaves=4)


def _tag(inside: str, angled: bool) -> str:
    return f"<<{inside} >>" if angled else "{{" + inside + "}}"


def _block(
    opener: str, branches: Sequence[tuple[str, str]], otherwise: str | None, angled: bool
) -> str:
    """An `if` or a `when` block. Each branch is a test and a body."""
    is_if = opener == "if"
    text = "" if is_if else _tag(opener, angled)
    for index, (test, body) in enumerate(branches):
        if not is_if:
            keyword = "case"
        elif index == 0:
            keyword = "if"
        else:
            keyword = "else if"
        text += _tag(f"{keyword} {test}", angled) + body
    if otherwise is not None:
        text += _tag("else", angled) + otherwise
    return text + _tag("/if" if is_if else "/when", angled=False)


def _added_block(name: str, head: Improvised, body: str) -> str:
    return _tag(f"{name} {head.text} ", angled=False) + body + _tag(f"/{name}", angled=False)


def templates(
    world: World | None = None, language: Language | None = None
) -> st.SearchStrategy[str]:
    """A strategy for the sources of templates that compile with no fault in either dialect.

    They have every kind of tag, in `{{…}}` and in `<<…>>`. They use the variables of `world`, and
    the macros and blocks of `language`, which defaults to the world's.

        @given(testing.templates(world))
        def test_templates(source):
            testing.check_template(source, world)
    """
    names, table = _vocabulary(world, language)
    tests = expressions(world, language)
    lone_names = st.sampled_from(names)
    simple_tests = st.builds("{} {} {}".format, lone_names, _OPERATORS, _LITERALS) | lone_names
    cases = (
        _LITERALS
        | st.builds("{}, {}".format, _LITERALS, _LITERALS)
        | st.builds(">= {}".format, NUMBERS)
    )
    leaves = st.one_of(
        _TEXT,
        lone_names.map("{{{{{}}}}}".format),
        st.builds(_tag, tests.map("expr {}".format), st.booleans()),
        st.sampled_from(("{{roll::2d6+1}}", "{{// a note}}")),
    )

    def extend(inner: st.SearchStrategy[str]) -> st.SearchStrategy[str]:
        def blocks(
            openers: st.SearchStrategy[str], heads: st.SearchStrategy[str]
        ) -> st.SearchStrategy[str]:
            branches = st.lists(st.tuples(heads, inner), min_size=1, max_size=3)
            return st.builds(_block, openers, branches, st.none() | inner, st.booleans())

        calls = [
            _arguments(inner, macro.arity, least=1).map("::".join).map(partial(spell_call, name))
            for name, macro in table.macros.items()
            if macro.arity.stop > 1 and macro.check is None
        ]
        parts = lone_names | tests
        calls += [
            st.builds(_added_block, st.just(name), snippet_cases(block.snippet, parts), inner)
            for name, block in table.blocks.items()
        ]
        return st.one_of(
            st.lists(inner, min_size=2, max_size=4).map("".join),
            blocks(st.sampled_from(("if", "when")), simple_tests | tests),
            blocks((lone_names | tests).map("when {}".format), cases),
            st.one_of(calls),
        )

    return st.recursive(leaves, extend, max_leaves=6)
