"""Finding what is wrong with an extension when its `Language` is built, and saying where."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from yumina.reply.operations import VALUE_KINDS, Operation
from yumina.reply.shapes import Shape, grammar_of
from yumina.reply.standard import STANDARD_TABLE as REPLIES
from yumina.reply.tags import Tag
from yumina.state.effects import BUILT_IN, Effect, Update
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.grammar import COMMON, Grammar
from yumina.syntax.messages import phrase
from yumina.template.expression_parser import GRAMMAR as EXPRESSIONS
from yumina.template.lexer import keyword_of
from yumina.template.passes.check_dialect import capture_number
from yumina.template.standard import STANDARD_TABLE as TEMPLATE_TABLE

_LITERALS = ("true", "false", "null", "not")


def check_additions(language: Any) -> None:
    faults = [
        Diagnostic("invalid-language", phrase("{place}: {problem}", place=place, problem=problem))
        for place, problem in _problems(language)
    ]
    if faults:
        raise YuminaError(faults)


def _problems(language: Any) -> Iterator[tuple[str, str]]:
    yield from _clashes(
        "operations", [o.word for o in language.operations], [*REPLIES.by_operator, *_LITERALS]
    )
    yield from _clashes("tags", [tag.name for tag in language.tags], REPLIES.tags_by_name)
    names = [each for each in language.reasoning_tags if isinstance(each, str)]
    yield from _clashes("reasoning_tags", names, REPLIES.other_angle_tags)
    for pair in language.reasoning_tags:
        if not isinstance(pair, str) and not _is_pair(pair):
            problem = phrase(
                "a pair is two different texts of two or more characters, with no leading space"
            )
            yield f"reasoning_tags[{pair!r}]", problem
    yield from _clashes("macros", language.macros, [*TEMPLATE_TABLE.macros, *_LITERALS])
    yield from _clashes("functions", language.functions, [*TEMPLATE_TABLE.functions, *_LITERALS])
    for field, check in (
        ("operations", _check_operation),
        ("tags", _check_tag),
        ("shapes", _check_shape),
    ):
        for added in getattr(language, field):
            name = added.word if isinstance(added, Operation) else added.name
            yield from ((f"{field}[{name!r}]", problem) for problem in check(added))
    for field in ("macros", "functions"):
        for name, added in getattr(language, field).items():
            is_keyword = keyword_of(name) or capture_number(name) is not None
            if is_keyword or (_is_word(name) and not EXPRESSIONS.terminal("NAME").fullmatch(name)):
                yield f"{field}[{name!r}]", phrase("templates already give this name a meaning")
            if not callable(added.call):
                yield f"{field}[{name!r}]", phrase("this is not callable")
    ops = {effect.op: effect for effect in BUILT_IN}
    for effect in filter(_is_effect, language.effect_classes):
        if effect not in BUILT_IN and ops.setdefault(effect.op, effect) is not effect:
            yield effect.__name__, phrase("another effect class has the `op` `{op}`", op=effect.op)


def _is_word(name: str) -> bool:
    return all(map(COMMON.WORD.fullmatch, name.split("-"))) and not name[0].isdigit()


def _is_pair(pair: object) -> bool:
    if not isinstance(pair, tuple) or not all(isinstance(text, str) for text in pair):
        return False
    return len(pair) == len(set(pair)) == 2 and all(text[1:] and text[0].strip() for text in pair)


def _is_effect(value: object, base: type[Effect] = Effect) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _clashes(field: str, names: Iterable[str], taken: Iterable[str]) -> Iterator[tuple[str, str]]:
    folded = {name.casefold() for name in taken}
    for name in names:
        if not _is_word(name):
            yield f"{field}[{name!r}]", phrase("a name is one word, which starts with a letter")
        elif name.casefold() in folded:
            yield f"{field}[{name!r}]", phrase("this name is already taken")
        folded.add(name.casefold())


def _check_operation(operation: Operation) -> Iterator[str]:
    known = (*VALUE_KINDS, "VALUE", "NOTHING")
    for kind in sorted(operation.kinds - set(known)):
        yield phrase("`{kind}` is not one of {known}", kind=kind, known=", ".join(known))
    if not _is_effect(operation.effect, Update):
        yield phrase("its effect must be a subclass of `yumina.{base}`", base="Update")
    elif operation.effect not in BUILT_IN and operation.effect.update is Update.update:
        yield phrase("its effect must define `update`")
    if operation.signs:
        yield phrase("this name is already taken")


def _check_tag(tag: Tag) -> Iterator[str]:
    if not _is_effect(tag.effect):
        yield phrase("its effect must be a subclass of `yumina.{base}`", base="Effect")
    yield from _check_grammar(tag.syntax.grammar, tag.grammar)


def _check_shape(shape: Shape) -> Iterator[str]:
    grammar = grammar_of(shape.grammar)
    if not shape.opens_with or any(character.isspace() for character in shape.opens_with):
        yield phrase("`opens_with` needs at least one character, and no white space")
    if shape.opening not in grammar.starts:
        yield phrase("its grammar has no rule `{rule}`", rule=shape.opening)
    elif problems := list(_check_grammar(grammar, shape.grammar)):
        yield from problems
    else:
        _ = shape.opening_pattern


def _check_grammar(grammar: Grammar, written: str) -> Iterator[str]:
    try:
        for name, pattern in grammar.patterns.items():
            if re.compile(pattern).fullmatch(""):
                yield phrase("the terminal {name} matches empty text", name=name)
        for state in grammar.tables.accepted:
            _ = grammar.choice(state).patterns and grammar.choice(state).next_token
    except Exception as error:  # Lark passes on whatever `re`, `regex` or an import raised
        reason = re.sub(
            r",? at line \d+,? col(?:umn)? \d+", "", str(error).strip().partition("\n")[0]
        )
        line, column = _place_of(error, written)
        yield phrase(
            "line {line}, column {column} of its grammar: {reason}",
            line=line,
            column=column,
            reason=reason.rstrip(": "),
        )


def _place_of(error: Exception, written: str) -> tuple[int, int]:
    """Lark gives a place for a syntax error, and for the rest only the name at fault."""
    lines = written.split("\n")
    if place := re.search(r"at line (\d+),? col(?:umn)? (\d+)", str(error)):
        line, column = map(int, place.groups())
        return (line, column) if line <= len(lines) else (len(lines), len(lines[-1]) + 1)
    for name in re.findall(r"'(\w+)'", str(error)):
        for number, text in enumerate(lines, 1):
            if found := re.search(rf"\b{name}\b", text):
                return number, found.start() + 1
    return 1, 1
