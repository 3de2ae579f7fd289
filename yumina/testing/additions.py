"""Makers of pieces in an extension's syntax: its operations, tags, statements and shapes.

Their text is a random walk through the extension's own grammar, so it needs no code for fuzzing.
"""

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
from yumina.testing.choices import Stuck
from yumina.testing.derivation import Examples, improvise
from yumina.testing.directives import ClauseAction, action_of, argument, bracket, safe_unquoted
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.spelling import token

_STORY_AFTER = "\nThen 2 more."
"""Put after a shape, to see whether its reader would run on into the story."""

_MOST_RULES = 3
_EXAMPLE_OF_KIND = {
    "NUMBER": 0,
    "STRING": "",
    "BOOLEAN": True,
    "NULL": None,
    "OBJECT": {},
    "ARRAY": [],
}


def _examples(context: PieceContext) -> Examples:
    return values.examples(context.choices, [place.path for place in context.scene.places])


def _with_effect(piece: GeneratedPiece, make: Callable[[], Any]) -> GeneratedPiece:
    """The piece with the effect, or the effects, that the extension's code in `make` gives.

    If that code raises, the text is kept for the parser to meet, so that a check names the fault.
    """
    try:
        made = make()
        effects = tuple(made) if isinstance(made, list | tuple) else (made,)
        return attrs.evolve(piece, effects=effects)
    except Refusal:
        raise Stuck from None
    except Exception:
        return GeneratedPiece(piece.text, codes=frozenset({codes.EXTENSION_ERROR}))


def added_operation(context: PieceContext) -> GeneratedPiece:
    """A directive with one of the extension's operations, and any operand that it takes."""
    choices = context.choices
    scene = context.scene
    operation = choices.pick(scene.world.language.operations)
    kind = choices.pick(sorted(operation.kinds))
    path = choices.pick(scene.places).path
    word = nodes.Operator(operation.word)
    written = None
    if kind == "OWN":
        snippet = scene.table.operand_snippet(operation, scene.syntax)
        made = improvise(choices, snippet.grammar, START, _examples(context), scene.syntax.right)
        operand = nodes.Operand(tuple(map(argument, made.values)), spell=str)
        without_closer = made.text[:-1].rstrip()
        parts = [token(OWN, f"{operation.word} {without_closer}")]
        action = ClauseAction(Update(path, operand.value), parts, word, operand)
    elif kind == "TEXT":
        written = safe_unquoted(context, choices.pick(values.WORDS))
        parts = [token("OPERATION", operation.word), token("TEXT", written)]
        action = ClauseAction(Update(path, written), parts, word, nodes.Unquoted(written))
    else:
        value = MISSING
        if kind != "NOTHING":
            value = values.of_same_type(choices, _EXAMPLE_OF_KIND[kind])
        action = action_of(context, Update(path, value), operation)
    given = [] if kind == "NOTHING" else [action.effect.value]
    make = partial(operation.effect, path, *given, written=written)
    return _with_effect(bracket(context, [action]), make)


def _improvise(
    context: PieceContext, form: NamedSyntax
) -> tuple[str, tuple[Any, ...], Callable[[], Effect]]:
    """A random use of a tag or a statement: its text, its arguments, and its effect's maker."""
    grammar = form.snippet.grammar
    closer = form.snippet.setting.sample_closer
    made = improvise(context.choices, grammar, START, _examples(context), closer)
    arguments = tuple(
        nodes.VariablePath(tuple(value)) if terminal == "QUOTED_PATH" else argument(value)
        for value, terminal in zip(made.values, made.terminals, strict=True)
    )
    make = partial(call_with, form.build or form.effect, list(map(freeze, made.values)))
    return form.enclose(made.text), arguments, make


def added_tag(context: PieceContext) -> GeneratedPiece:
    """One of the extension's tags, with the text that it leaves in the story, if any."""
    tag = context.choices.pick(context.scene.world.language.tags)
    text, arguments, make = _improvise(context, tag)
    node = nodes.BracketTag(tag.name, arguments, spell=tag.spell)
    if tag.text is None:
        return _with_effect(GeneratedPiece(text, node=node), make)
    story = _plain_story(tag.text_of(node.values))
    return _with_effect(GeneratedPiece(text, node=node, story=story, least_gap="\n"), make)


def _plain_story(text: str) -> str:
    """The text that a piece leaves in the story. Raises `Stuck` if cleaning could change it."""
    if not text or "\n" in text or clean_story(text, []) != text or not text[0].isalnum():
        raise Stuck
    return text


def added_statement(context: PieceContext) -> GeneratedPiece:
    """An `<UpdateVariable>` block with one of the extension's statements."""
    form = context.choices.pick(context.scene.table.statements)
    text, arguments, make = _improvise(context, form)
    block = nodes.PatchBlock((nodes.PatchStatement(form.name, arguments, spell=form.spell),))
    return _with_effect(GeneratedPiece(nodes.block_source(text), node=block), make)


def added_shape(context: PieceContext) -> GeneratedPiece:
    """One of the extension's shapes: its opening rule, and then any of its other rules.

    Only the shape's own function knows what the text means, so the answer comes from running it.
    """
    choices = context.choices
    shape = choices.pick(context.scene.table.own_shapes)
    grammar = grammar_of(shape.grammar)
    others = [rule for rule in grammar.starts if rule != shape.opening]
    rules = [shape.opening]
    if others:
        rules += choices.several(lambda: choices.pick(others), 0, _MOST_RULES)
    text = " ".join(improvise(choices, grammar, rule, _examples(context)).text for rule in rules)
    found = read_shape(Cursor(text + _STORY_AFTER, context.scene.vocabulary), 0, is_own=True)
    if found is None or found.end > len(text):
        raise Stuck
    if found.kind == "story":
        # The shape's function failed, which a check will report.
        return GeneratedPiece(text, story=text, least_gap="\n")
    given = found.node.effects if isinstance(found.node, nodes.Shaped) else ()
    expected = frozenset(fault.code for fault in found.faults if fault.severity != "note")
    effects = tuple(each.effect for each in given)
    story = "" if found.text is None else _plain_story(found.text)
    return GeneratedPiece(
        text[: found.end], effects, found.node, story, codes=expected, least_gap="\n"
    )
