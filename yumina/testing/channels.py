"""Pieces for the other ways of writing: a JSON object, tags that stage a reply, and blocks."""

import json

from yumina.reply import nodes
from yumina.reply.object_printer import members_for
from yumina.reply.operations import STANDARD_OPERATIONS
from yumina.reply.printer import print_effect
from yumina.reply.readers.object_members import NARRATIVE
from yumina.reply.staging import BACKGROUND, IMAGE, SPEAKER, pictures_of, stands_for
from yumina.state.effects import Effect, Set
from yumina.state.host_effects import SetBackground, SetFace, SetSpeaker, ShowImage
from yumina.testing import values
from yumina.testing.dice import Stuck
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.writes import choose_write

_STORIES = (
    "You slip.",
    'She says "run".\nYou run 😀',
    "雾很浓。\n\n灯塔熄了。",
    "A sign: C:\\maps",
)


def _given(text: str, effects: tuple[Effect, ...]) -> nodes.Shaped:
    """The node in which a language's passes are shown these effects."""
    return nodes.Shaped(text, tuple(nodes.GivenEffect.of(each, 0, 0) for each in effects))


def whole_object(pen: PieceContext) -> GeneratedPiece:
    """A reply that is one JSON object. It must come before any story."""
    dice, kinds = pen.dice, [operation.effect for operation in STANDARD_OPERATIONS]
    if pen.scene.table.passes or pen.scene.vocabulary.reply_rules:
        raise Stuck
    effects = tuple(dice.several(lambda: choose_write(pen, kinds), 0, 3))
    story, changes = dice.pick(_STORIES), members_for(effects, pen.scene.table)
    members = {**changes, NARRATIVE: story} if dice.one_in(4) else {NARRATIVE: story, **changes}
    text = json.dumps(members, ensure_ascii=dice.one_in(3), indent=dice.pick((None, 2)))
    text = f"```json\n{text}\n```" if dice.one_in(3) else text
    return GeneratedPiece(text, effects, story=story, room="\n\n")


def speaker(pen: PieceContext) -> GeneratedPiece:
    """The tags that may open a reply."""
    table, dice = pen.scene.table, pen.dice
    effects: list[Effect] = [SetSpeaker(dice.pick(values.NAMES)), SetFace("smile")]
    if not (stands_for(table, SPEAKER.name) and stands_for(table, "face")):
        raise Stuck
    chosen = dice.pick((effects[:1], effects, effects[::-1]))
    return GeneratedPiece(
        " ".join(print_effect(each, table) for each in chosen), tuple(chosen), room="\n"
    )


def picture(pen: PieceContext) -> GeneratedPiece:
    name, effect_class = pen.dice.pick(((IMAGE, ShowImage), (BACKGROUND, SetBackground)))
    if not stands_for(pen.scene.table, name):
        raise Stuck
    effect = effect_class(pen.dice.pick(pictures_of(name, pen.scene.world.schema.staging)).id)
    return GeneratedPiece(print_effect(effect, pen.scene.table), (effect,))


def status_block(pen: PieceContext) -> GeneratedPiece:
    """A block of fields, for a world that has no other reply rule. Its writes come last."""
    world, dice = pen.scene.world, pen.dice
    rules = [rule for rule in world.reply_rules if rule.is_usable]
    numbers = [each.id for each in world.variables.values() if each.type == "number"]
    if len(rules) != 1 or len(rules[0].routes) != 1 or not (world.status_tag and rules[0].hides):
        raise Stuck
    plain = [id for id in numbers if id.replace(" ", "").isalnum()]
    effects = tuple(dice.several(lambda: Set(dice.pick(plain), dice.below(100)), 1, 2))
    fields = (f"{each.path[0]}{dice.pick((': ', '：', '='))}{each.value}/100" for each in effects)
    tag, content = world.status_tag, dice.pick((" | ", "\n", "；")).join(fields)
    opener, closer = dice.pick((("<", ">"), ("【", "】")))
    text = f"{opener}{tag}{closer}{content}{opener}/{tag}{closer}"
    return GeneratedPiece(text, effects, _given(text, effects), room="\n")
