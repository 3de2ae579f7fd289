"""Pieces of the tags, statements and shapes that a language adds."""

from typing import Any

from yumina.reply import nodes
from yumina.reply.cursor import Cursor
from yumina.reply.readers.shape import read_shape
from yumina.reply.shapes import grammar_of
from yumina.reply.tags import Form
from yumina.snippets.snippet import START, call_with
from yumina.state.effects import Effect
from yumina.state.refusals import Refusal
from yumina.testing.derivation import Examples, improvise
from yumina.testing.dice import Stuck
from yumina.testing.directives import argument
from yumina.testing.scene import Pen, Piece
from yumina.testing.values import examples

_STORY_AFTER = "\nThen 2 more."
_MOST_RULES = 3


def _examples(pen: Pen) -> Examples:
    return examples(pen.dice, [place.path for place in pen.scene.places])


def _improvise(pen: Pen, form: Form) -> tuple[str, Effect, tuple[Any, ...]]:
    """A form's text, its effect, and its arguments as nodes."""
    snippet = form.snippet
    made = improvise(
        pen.dice, snippet.grammar, START, _examples(pen), snippet.setting.sample_closer
    )
    try:
        effect = call_with(form.build or form.effect, made.values)
    except Refusal:
        raise Stuck from None
    arguments = (
        nodes.VariablePath(tuple(value)) if terminal == "QUOTED_PATH" else argument(value)
        for value, terminal in zip(made.values, made.terminals, strict=True)
    )
    return form.enclose(made.text), effect, tuple(arguments)


def added_tag(pen: Pen) -> Piece:
    tag = pen.dice.pick(pen.scene.world.language.tags)
    text, effect, arguments = _improvise(pen, tag)
    return Piece(text, (effect,), nodes.BracketTag(tag.name, arguments, spell=tag.spell))


def added_statement(pen: Pen) -> Piece:
    form = pen.dice.pick(pen.scene.table.statements)
    text, effect, arguments = _improvise(pen, form)
    block = nodes.PatchBlock((nodes.PatchStatement(form.name, arguments, spell=form.spell),))
    return Piece(nodes.block_source(text), (effect,), block)


def added_shape(pen: Pen) -> Piece:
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
        return Piece(text, story=text, room="\n")  # the function failed, which a check will report
    given = found.node.effects if isinstance(found.node, nodes.Shaped) else ()
    codes = frozenset(fault.code for fault in found.faults if fault.severity != "note")
    effects = tuple(each.effect for each in given)
    return Piece(text[: found.end], effects, found.node, codes=codes, room="\n")
