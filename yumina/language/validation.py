"""Checking a host's additions when its `Language` is built, so that a fault is reported at once.

Each `_check_…` function yields problems: the messages for the faults in one addition. Each problem
is then paired with its place, such as `tags['say']`, and becomes a diagnostic.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from typing import Any, NamedTuple

from yumina.injection.functions import MatchFunction
from yumina.reply.grammars import BRACKETS
from yumina.reply.operations import VALUE_KINDS, Operation
from yumina.reply.shapes import Shape, grammar_of
from yumina.reply.standard import STANDARD_TABLE as REPLIES
from yumina.reply.tags import NamedSyntax, Statement, Tag
from yumina.snippets.conflicts import building_problem, parser_problem, snippet_problems, takes
from yumina.snippets.sentences import sentences
from yumina.state.declarations import Variable
from yumina.state.effects import BUILT_IN, Effect, RandomUpdate, StatefulEffect, Update
from yumina.syntax.diagnostics import YuminaError, invalid_language
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node
from yumina.syntax.passes import Pass, visited_classes
from yumina.syntax.terminals import COMMON, Terminals
from yumina.template.expression_parser import GRAMMAR as EXPRESSIONS
from yumina.template.expression_parser import LEVELS, read_expression
from yumina.template.lexer import keyword_of
from yumina.template.passes.check_dialect import capture_number
from yumina.template.standard import STANDARD_TABLE as TEMPLATES
from yumina.template.table import Block, Infix

_RESERVED_WORDS = ("true", "false", "null", "not")
_EXPRESSION_PATTERNS = Terminals("patterns/expressions")

_Problems = Iterator[str]
_PlacedProblems = Iterator[tuple[str, str]]
"""Pairs of a place in the `Language` and the problem there."""


class _FieldCheck(NamedTuple):
    """How to check one field of a `Language` that holds a tuple of additions."""

    kind: type
    """The class of the additions."""
    name_attribute: str
    """The attribute that names an addition in a diagnostic."""
    check: Callable[[Any], _Problems]


def check_additions(language: Any) -> None:
    """Raise `YuminaError` with every fault in a `Language`'s additions, if there are any.

    `language.py` imports this module, so the argument's class cannot be named here.
    """
    found = list(_wrong_types(language))
    if not found:  # the other checks rely on the types
        found = list(_problems(language))
    if found:
        raise YuminaError([invalid_language(place, problem) for place, problem in found])


def _wrong_types(language: Any) -> _PlacedProblems:
    for field, (kind, _, _) in _FIELDS.items():
        for added in getattr(language, field):
            # A pass is given as a class, and all else as an instance.
            is_right = _is_subclass(added, Pass) if kind is Pass else isinstance(added, kind)
            if not is_right:
                yield field, phrase("each must be a `yumina.{kind}`", kind=kind.__name__)


def _problems(language: Any) -> _PlacedProblems:
    yield from _all_name_problems(language)
    for pair in language.reasoning_tags:
        if not isinstance(pair, str) and not _is_pair(pair):
            problem = phrase(
                "a pair is two different texts of two or more characters, with no leading space"
            )
            yield f"reasoning_tags[{pair!r}]", problem
    for field, (_, name_attribute, check) in _FIELDS.items():
        for added in getattr(language, field):
            for problem in check(added):
                yield f"{field}[{getattr(added, name_attribute)!r}]", problem
    for field in ("macros", "functions"):
        for name, added in getattr(language, field).items():
            for problem in _check_template_name(name, added.call):
                yield f"{field}[{name!r}]", problem
    effects = [each for each in language.effect_classes if _is_subclass(each, Effect)]
    yield from _check_effects(effects)


def _all_name_problems(language: Any) -> _PlacedProblems:
    """The added names that are malformed, repeated, or taken by the standard syntax."""
    words = [each.word for each in language.operations]
    signs = [sign for each in language.operations for sign in each.signs]
    tag_names = [each for each in language.reasoning_tags if isinstance(each, str)]
    macros = [*filter(TEMPLATES.hides, TEMPLATES.macros), *_RESERVED_WORDS]
    for field, added, taken in (
        ("operations", words, [*REPLIES.by_operator, *_RESERVED_WORDS]),
        ("tags", [each.name for each in language.tags], REPLIES.tags_by_name),
        ("reasoning_tags", tag_names, REPLIES.other_angle_tags),
        ("macros", language.macros, macros),
        ("functions", language.functions, [*TEMPLATES.functions, *_RESERVED_WORDS]),
        ("blocks", [each.name for each in language.blocks], [*macros, *language.macros]),
        ("match_functions", [each.name for each in language.match_functions], ["word"]),
    ):
        yield from _name_problems(field, added, taken, is_name=_is_word)
    # These names need not be words: any text that is not empty will do.
    statements = [each.name for each in language.statements]
    symbols = [each.symbol for each in language.operators]
    yield from _name_problems("operations", signs, REPLIES.by_operator, is_name=bool)
    yield from _name_problems("statements", statements, (), is_name=bool)
    yield from _name_problems("operators", symbols, (), is_name=bool)


def _is_word(name: str) -> bool:
    return all(map(COMMON.WORD.fullmatch, name.split("-"))) and not name[0].isdigit()


def _is_pair(pair: object) -> bool:
    """Whether `pair` can be the opening and closing marks of a reasoning block."""
    if not isinstance(pair, tuple) or not all(isinstance(text, str) for text in pair):
        return False
    if len(pair) != 2 or pair[0] == pair[1]:
        return False
    return all(len(text) >= 2 and not text[0].isspace() for text in pair)


def _is_subclass(value: object, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _name_problems(
    field: str, names: Iterable[str], taken: Iterable[str], is_name: Callable[[str], bool]
) -> _PlacedProblems:
    """The `names` in one field that fail `is_name`, are `taken` or repeat, in any letter case."""
    folded = {name.casefold() for name in taken}
    for name in names:
        if not is_name(name):
            yield f"{field}[{name!r}]", phrase("a name is one word, which starts with a letter")
        elif name.casefold() in folded:
            yield f"{field}[{name!r}]", phrase("this name is already taken")
        folded.add(name.casefold())


def _check_effects(classes: list[Any]) -> _PlacedProblems:
    """The faults in the effect classes. No two may share an `op`, or disagree about a state."""
    ops = {effect.op: effect for effect in BUILT_IN}
    states: dict[str, Variable] = {}
    for effect in classes:
        name = effect.__name__
        if effect not in BUILT_IN and ops.setdefault(effect.op, effect) is not effect:
            yield name, phrase("another effect class has the `op` `{op}`", op=effect.op)
        if is_dataclass(effect):
            yield name, phrase("an effect is a class of `attrs.frozen`, not a dataclass")
        if not issubclass(effect, StatefulEffect):
            continue
        variable = getattr(effect, "variable", None)
        if not isinstance(variable, Variable) or effect.update is StatefulEffect.update:
            yield name, phrase("it must have a `variable`, and define `update`")
        elif states.setdefault(variable.id, variable) != variable:
            yield name, phrase("another effect has a state `{name}`", name=variable.id)


def _check_template_name(name: str, call: object) -> _Problems:
    """The faults in the name and the callable of a macro, function or block."""
    is_keyword = keyword_of(name) or capture_number(name) is not None
    if is_keyword or (_is_word(name) and not EXPRESSIONS.terminal("NAME").fullmatch(name)):
        yield phrase("templates already give this name a meaning")
    yield from _check_callable(call)


def _check_callable(call: object) -> _Problems:
    if not callable(call):
        yield phrase("this is not callable")


def _check_operation(operation: Operation) -> _Problems:
    known = (*VALUE_KINDS, "VALUE", "NOTHING")
    effect = operation.effect
    if "OWN" in operation.kinds:
        yield from snippet_problems(REPLIES.operand_snippet(operation, REPLIES.syntax))
    for kind in sorted(operation.kinds - {*known, "OWN"}):
        yield phrase("`{kind}` is not one of {known}", kind=kind, known=", ".join(known))
    if not _is_subclass(effect, Update):
        yield phrase("its effect must be a subclass of `yumina.{base}`", base="Update")
    elif effect not in BUILT_IN:
        base, method = (
            (RandomUpdate, "roll") if issubclass(effect, RandomUpdate) else (Update, "update")
        )
        if getattr(effect, method) is getattr(base, method):
            yield phrase("its effect must define `{method}`", method=method)
    if operation.signs and "NUMBER" not in operation.kinds:
        yield phrase("a sign stands before a number, so the operation must take NUMBER")
    for sign in operation.signs:
        if not BRACKETS.FREE_SIGN.match(sign):
            yield phrase("`{sign}` already has a meaning in a directive", sign=sign)


def _check_tag_or_statement(form: NamedSyntax) -> _Problems:
    effect = form.effect if _is_subclass(form.effect, Effect) else None
    if effect is None:
        yield phrase("its effect must be a subclass of `yumina.{base}`", base="Effect")
    if isinstance(form, Statement) and not BRACKETS.STATEMENT_NAME.fullmatch(form.name):
        yield phrase("its name must start with a letter or `_`, and hold no space")
    else:
        yield from snippet_problems(form.snippet, form.build or effect)


def _check_shape(shape: Shape) -> _Problems:
    grammar = grammar_of(shape.grammar)
    if not shape.opens_with or any(character.isspace() for character in shape.opens_with):
        yield phrase("`opens_with` needs at least one character, and no white space")
    elif shape.opening not in grammar.starts:
        yield phrase("its grammar has no rule `{rule}`", rule=shape.opening)
    elif problem := building_problem(grammar, shape.grammar, shape.opening):
        yield problem
    else:
        for rule in grammar.starts:
            for sentence in sentences(grammar.source, rule):
                if problem := parser_problem(grammar, rule, sentence, shape.grammar):
                    yield problem
                    break
        first = grammar.first_choice(shape.opening).prefixes
        if not any(map(first.may_start, shape.opens_with)):
            yield phrase("its rule `{rule}` starts with none of `opens_with`", rule=shape.opening)
        _ = shape.opening_pattern  # build it now, and not in the middle of the first reply


def _check_block(block: Block) -> _Problems:
    yield from _check_template_name(block.name, block.call)
    yield from snippet_problems(
        block.snippet, block.call, embed=partial(read_expression, EXPRESSIONS)
    )


def _check_operator(operator: Infix) -> _Problems:
    if not takes(operator.call, 2):
        yield phrase("its `call` must take a left and a right side")
    if operator.looser_than not in LEVELS:
        known = ", ".join(LEVELS)
        yield phrase("`{kind}` is not one of {known}", kind=operator.looser_than, known=known)
    symbol = operator.symbol
    terminals = EXPRESSIONS.patterns.keys() - {"NAME", "KEY"}
    matches = (EXPRESSIONS.terminal(name).fullmatch(symbol) for name in terminals)
    if not _EXPRESSION_PATTERNS.FREE_OPERATOR.fullmatch(symbol):
        yield phrase(
            "an operator is a word, or marks with no bracket, quote, comma, `<<`, `>>` or `::`"
        )
    elif any(matches) or _is_two_operators(symbol):
        yield phrase("templates already give this name a meaning")


def _is_two_operators(symbol: str) -> bool:
    """Whether a symbol already parses as two operators in a row, as `<-` does in `hp<-1`."""
    with suppress(SyntaxFault):
        return not symbol[0].isalnum() and bool(EXPRESSIONS.parse("expression", f"1 {symbol} 1"))
    return False


def _check_match_function(function: MatchFunction) -> _Problems:
    yield from _check_callable(function.call)
    yield from snippet_problems(function.snippet, function.call, leading=1)


def _check_pass(pass_class: type[Pass]) -> _Problems:
    node_names: set[str] = set()
    waiting = [Node]
    while waiting:
        node_class = waiting.pop()
        node_names.add(node_class.__name__)
        waiting += node_class.__subclasses__()
    visited = visited_classes(pass_class)
    if not visited:
        yield phrase("it has no `visit_` method")
    for name in sorted(visited - node_names):
        yield phrase("there is no node `{name}` to visit", name=name)
    if isinstance(pass_class.variables, str):
        yield phrase("its `variables` must be a list of ids")


_FIELDS = {
    "operations": _FieldCheck(Operation, "word", _check_operation),
    "tags": _FieldCheck(Tag, "name", _check_tag_or_statement),
    "statements": _FieldCheck(Statement, "name", _check_tag_or_statement),
    "shapes": _FieldCheck(Shape, "name", _check_shape),
    "blocks": _FieldCheck(Block, "name", _check_block),
    "operators": _FieldCheck(Infix, "symbol", _check_operator),
    "match_functions": _FieldCheck(MatchFunction, "name", _check_match_function),
    "passes": _FieldCheck(Pass, "__name__", _check_pass),
}
