"""Pieces of the operations, tags, statements and shapes that a language adds."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs

from yumina.files.values import MISSING, freeze
from yumina.reply import nodes
from yumina.reply.cursor import Cursor
from yumina.reply.grammars import OWN
from yumina.reply.readers.shape import read_shape
from yumina.reply.shapes import grammar_of
from yumina.reply.story import clean_story
from yumina.reply.tags import NamedSyntax
from yumina.snippets.snippet import START, call_with
from yumina.state.effects import Effect, Update
from yumina.state.refusals import Refusal
from yumina.syntax import codes
from yumina.testing import values
from yumina.testing.derivation import Examples, improvise
from yumina.testing.dice import Stuck
from yumina.testing.directives import ClauseAction, action_of, argument, bracket, harmless
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.spelling import token

_STORY_AFTER = "\nThen 2 more."
_MOST_RULES = 3
_EXAMPLES = {"NUMBER": 0, "STRING": "", "BOOLEAN": True, "NULL": None, "OBJECT": {}, "ARRAY": []}


def _examples(pen: PieceContext) -> Examples:
    return values.examples(pen.dice, [place.path for place in pen.scene.places])


def _with_effect(piece: GeneratedPiece, make: Callable[[], Any]) -> GeneratedPiece:
    """A fault in an extension's code is left for the parser to meet, so that a check names it."""
    try:
        made = make()
        return attrs.evolve(
            piece, effects=tuple(made) if isinstance(made, list | tuple) else (made,)
        )
    except Refusal:
        raise Stuck from None
    except Exception:
        return GeneratedPiece(piece.text, codes=frozenset({codes.EXTENSION_ERROR}))


def added_operation(pen: PieceContext) -> GeneratedPiece:
    dice, scene = pen.dice, pen.scene
    operation = dice.pick(scene.world.language.operations)
    kind, path = dice.pick(sorted(operation.kinds)), dice.pick(scene.places).path
    word, written = nodes.Operator(operation.word), None
    if kind == "OWN":
        snippet = scene.table.operand_snippet(operation, scene.syntax)
        made = improvise(dice, snippet.grammar, START, _examples(pen), scene.syntax.right)
        operand = nodes.Operand(tuple(map(argument, made.values)), spell=str)
        parts = [token(OWN, f"{operation.word} {made.text[:-1].rstrip()}")]
        action = ClauseAction(Update(path, operand.value), parts, word, operand)
    elif kind == "TEXT":
        written = harmless(pen, dice.pick(values.WORDS))
        parts = [token("OPERATION", operation.word), token("TEXT", written)]
        action = ClauseAction(Update(path, written), parts, word, nodes.Unquoted(written))
    else:
        value = MISSING if kind == "NOTHING" else values.like(dice, _EXAMPLES[kind])
        action = action_of(pen, Update(path, value), operation)
    given = [action.effect.value] * (kind != "NOTHING")
    make = partial(operation.effect, path, *given, written=written)
    return _with_effect(bracket(pen, [action]), make)


def _improvise(
    pen: PieceContext, form: NamedSyntax
) -> tuple[str, tuple[Any, ...], Callable[[], Effect]]:
    """A form's text, its arguments as nodes, and what makes its effect."""
    grammar, closer = form.snippet.grammar, form.snippet.setting.sample_closer
    made = improvise(pen.dice, grammar, START, _examples(pen), closer)
    arguments = tuple(
        nodes.VariablePath(tuple(value)) if terminal == "QUOTED_PATH" else argument(value)
        for value, terminal in zip(made.values, made.terminals, strict=True)
    )
    make = partial(call_with, form.build or form.effect, list(map(freeze, made.values)))
    return form.enclose(made.text), arguments, make


def added_tag(pen: PieceContext) -> GeneratedPiece:
    tag = pen.dice.pick(pen.scene.world.language.tags)
    text, arguments, make = _improvise(pen, tag)
    node = nodes.BracketTag(tag.name, arguments, spell=tag.spell)
    if tag.text is None:
        return _with_effect(GeneratedPiece(text, node=node), make)
    story = _plain_story(tag.text_of(node.values))
    return _with_effect(GeneratedPiece(text, node=node, story=story, room="\n"), make)


def _plain_story(text: str) -> str:
    """What a piece leaves is cleaned as story, so it is known only if that changes nothing."""
    if not text or "\n" in text or clean_story(text, []) != text or not text[0].isalnum():
        raise Stuck
    return text


def added_statement(pen: PieceContext) -> GeneratedPiece:
    form = pen.dice.pick(pen.scene.table.statements)
    text, arguments, make = _improvise(pen, form)
    block = nodes.PatchBlock((nodes.PatchStatement(form.name, arguments, spell=form.spell),))
    return _with_effect(GeneratedPiece(nodes.block_source(text), node=block), make)


def added_shape(pen: PieceContext) -> GeneratedPiece:
    """The opening and any other rules. Only its function knows what they mean, so it is asked."""
    dice, shape = pen.dice, pen.dice.pick(pen.scene.table.own_shapes)
    grammar = grammar_of(shape.grammar)
    others = [rule for rule in grammar.starts if rule != shape.opening]
    rules = [shape.opening, *dice.several(lambda: dice.pick(others), 0, _MOST_RULES * bool(others))]
    text = " ".join(improvise(dice, grammar, rule, _examples(pen)).text for rule in rules)
    found = read_shape(Cursor(text + _STORY_AFTER, pen.scene.vocabulary), 0, is_own=True)
    if found is None or found.end > len(text):
        raise Stuck
    if found.kind == "story":
        return GeneratedPiece(
            text, story=text, room="\n"
        )  # the function failed, which a check will report
    given = found.node.effects if isinstance(found.node, nodes.Shaped) else ()
    expected = frozenset(fault.code for fault in found.faults if fault.severity != "note")
    effects = tuple(each.effect for each in given)
    story = "" if found.text is None else _plain_story(found.text)
    return GeneratedPiece(text[: found.end], effects, found.node, story, codes=expected, room="\n")
