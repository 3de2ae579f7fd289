"""Finding what is wrong with an extension when its `Language` is built, and saying where."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from typing import Any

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

_LITERALS = ("true", "false", "null", "not")
_EXPRESSION_PATTERNS = Terminals("patterns/expressions")

Problems = Iterator[str]


def check_additions(language: Any) -> None:
    found = list(_wrong_types(language)) or list(_problems(language))
    if found:
        raise YuminaError([invalid_language(*each) for each in found])


def _wrong_types(language: Any) -> Iterator[tuple[str, str]]:
    for field, (kind, _, _) in _FIELDS.items():
        for added in getattr(language, field):
            if not (_is_subclass(added, Pass) if kind is Pass else isinstance(added, kind)):
                yield field, phrase("each must be a `yumina.{kind}`", kind=kind.__name__)


def _problems(language: Any) -> Iterator[tuple[str, str]]:
    signs = [sign for each in language.operations for sign in each.signs]
    names = [each for each in language.reasoning_tags if isinstance(each, str)]
    macros = [*filter(TEMPLATES.hides, TEMPLATES.macros), *_LITERALS]
    for field, added, taken in (
        ("operations", [o.word for o in language.operations], [*REPLIES.by_operator, *_LITERALS]),
        ("tags", [each.name for each in language.tags], REPLIES.tags_by_name),
        ("reasoning_tags", names, REPLIES.other_angle_tags),
        ("macros", language.macros, macros),
        ("functions", language.functions, [*TEMPLATES.functions, *_LITERALS]),
        ("blocks", [each.name for each in language.blocks], [*macros, *language.macros]),
        ("match_functions", [each.name for each in language.match_functions], ["word"]),
    ):
        yield from _clashes(field, added, taken, _is_word)
    yield from _clashes("operations", signs, REPLIES.by_operator, bool)
    yield from _clashes("statements", [each.name for each in language.statements], (), bool)
    yield from _clashes("operators", [each.symbol for each in language.operators], (), bool)
    for pair in language.reasoning_tags:
        if not isinstance(pair, str) and not _is_pair(pair):
            problem = phrase(
                "a pair is two different texts of two or more characters, with no leading space"
            )
            yield f"reasoning_tags[{pair!r}]", problem
    for field, (_, key, check) in _FIELDS.items():
        for each in getattr(language, field):
            yield from ((f"{field}[{getattr(each, key)!r}]", problem) for problem in check(each))
    for field in ("macros", "functions"):
        for name, each in getattr(language, field).items():
            yield from ((f"{field}[{name!r}]", problem) for problem in _check_name(name, each.call))
    yield from _check_effects([e for e in language.effect_classes if _is_subclass(e, Effect)])


def _is_word(name: str) -> bool:
    return all(map(COMMON.WORD.fullmatch, name.split("-"))) and not name[0].isdigit()


def _is_pair(pair: object) -> bool:
    if not isinstance(pair, tuple) or not all(isinstance(text, str) for text in pair):
        return False
    return len(pair) == len(set(pair)) == 2 and all(text[1:] and text[0].strip() for text in pair)


def _is_subclass(value: object, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _clashes(
    field: str, names: Iterable[str], taken: Iterable[str], is_name: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    folded = {name.casefold() for name in taken}
    for name in names:
        if not is_name(name):
            yield f"{field}[{name!r}]", phrase("a name is one word, which starts with a letter")
        elif name.casefold() in folded:
            yield f"{field}[{name!r}]", phrase("this name is already taken")
        folded.add(name.casefold())


def _check_effects(classes: list[Any]) -> Iterator[tuple[str, str]]:
    ops, states = {effect.op: effect for effect in BUILT_IN}, dict[str, Variable]()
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


def _check_name(name: str, call: object) -> Problems:
    is_keyword = keyword_of(name) or capture_number(name) is not None
    if is_keyword or (_is_word(name) and not EXPRESSIONS.terminal("NAME").fullmatch(name)):
        yield phrase("templates already give this name a meaning")
    yield from _check_callable(call)


def _check_callable(call: object) -> Problems:
    if not callable(call):
        yield phrase("this is not callable")


def _check_operation(operation: Operation) -> Problems:
    known, effect = (*VALUE_KINDS, "VALUE", "NOTHING"), operation.effect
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
    for sign in (each for each in operation.signs if not BRACKETS.FREE_SIGN.match(each)):
        yield phrase("`{sign}` already has a meaning in a directive", sign=sign)


def _check_form(form: NamedSyntax) -> Problems:
    effect = form.effect if _is_subclass(form.effect, Effect) else None
    if effect is None:
        yield phrase("its effect must be a subclass of `yumina.{base}`", base="Effect")
    if isinstance(form, Statement) and not BRACKETS.STATEMENT_NAME.fullmatch(form.name):
        yield phrase("its name must start with a letter or `_`, and hold no space")
    else:
        yield from snippet_problems(form.snippet, form.build or effect)


def _check_shape(shape: Shape) -> Problems:
    grammar = grammar_of(shape.grammar)
    if not shape.opens_with or any(character.isspace() for character in shape.opens_with):
        yield phrase("`opens_with` needs at least one character, and no white space")
    elif shape.opening not in grammar.starts:
        yield phrase("its grammar has no rule `{rule}`", rule=shape.opening)
    elif problem := building_problem(grammar, shape.grammar, shape.opening):
        yield problem
    else:
        for rule in grammar.starts:
            tried = sentences(grammar.source, rule)
            problems = (parser_problem(grammar, rule, each, shape.grammar) for each in tried)
            yield from list(filter(None, problems))[:1]
        first = grammar.first_choice(shape.opening).prefixes
        if not any(map(first.may_start, shape.opens_with)):
            yield phrase("its rule `{rule}` starts with none of `opens_with`", rule=shape.opening)
        _ = shape.opening_pattern


def _check_block(block: Block) -> Problems:
    yield from _check_name(block.name, block.call)
    yield from snippet_problems(block.snippet, block.call, 0, partial(read_expression, EXPRESSIONS))


def _check_operator(operator: Infix) -> Problems:
    if not takes(operator.call, 2):
        yield phrase("its `call` must take a left and a right side")
    if operator.looser_than not in LEVELS:
        known = ", ".join(LEVELS)
        yield phrase("`{kind}` is not one of {known}", kind=operator.looser_than, known=known)
    symbol, terminals = operator.symbol, EXPRESSIONS.patterns.keys() - {"NAME", "KEY"}
    matches = (EXPRESSIONS.terminal(name).fullmatch(symbol) for name in terminals)
    if not _EXPRESSION_PATTERNS.FREE_OPERATOR.fullmatch(symbol):
        yield phrase(
            "an operator is a word, or marks with no bracket, quote, comma, `<<`, `>>` or `::`"
        )
    elif any(matches) or _is_two_operators(symbol):
        yield phrase("templates already give this name a meaning")


def _is_two_operators(symbol: str) -> bool:
    """As `<-` is in `hp<-1`."""
    with suppress(SyntaxFault):
        return not symbol[0].isalnum() and bool(EXPRESSIONS.parse("expression", f"1 {symbol} 1"))
    return False


def _check_match_function(function: MatchFunction) -> Problems:
    yield from _check_callable(function.call)
    yield from snippet_problems(function.snippet, function.call, 1)


def _check_pass(each: type[Pass]) -> Problems:
    known, waiting = set[str](), [Node]
    while waiting:
        known.add(waiting[-1].__name__)
        waiting += waiting.pop().__subclasses__()
    if not visited_classes(each):
        yield phrase("it has no `visit_` method")
    for name in sorted(visited_classes(each) - known):
        yield phrase("there is no node `{name}` to visit", name=name)
    if isinstance(each.variables, str):
        yield phrase("its `variables` must be a list of ids")


_FIELDS: dict[str, tuple[type, str, Callable[[Any], Problems]]] = {
    "operations": (Operation, "word", _check_operation),
    "tags": (Tag, "name", _check_form),
    "statements": (Statement, "name", _check_form),
    "shapes": (Shape, "name", _check_shape),
    "blocks": (Block, "name", _check_block),
    "operators": (Infix, "symbol", _check_operator),
    "match_functions": (MatchFunction, "name", _check_match_function),
    "passes": (Pass, "__name__", _check_pass),
}
"""For each field of a `Language`: what it holds, the attribute that names one, and its check."""
