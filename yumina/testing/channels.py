"""Makers of pieces that write without a directive or a patch.

They are a reply that is one JSON object, the tags for speakers and pictures, and status blocks.
"""

import json

from yumina.reply import nodes
from yumina.reply.nodes import clause_source, directive_source
from yumina.reply.object_printer import members_for
from yumina.reply.operations import STANDARD_OPERATIONS
from yumina.reply.readers.object_members import NARRATIVE
from yumina.reply.staging import BACKGROUND, IMAGE, SPEAKER, pictures_of, stands_for
from yumina.state.effects import Effect, Set
from yumina.state.host_effects import SetBackground, SetFace, SetSpeaker, ShowImage
from yumina.syntax.literals import write_json
from yumina.testing import values
from yumina.testing.choices import Stuck
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.writes import choose_write

_STORIES = (
    "You slip.",
    'She says "run".\nYou run 😀',
    "雾很浓。\n\n灯塔熄了。",
    "A sign: C:\\maps",
)


def _node_for_passes(text: str, effects: tuple[Effect, ...]) -> nodes.Shaped:
    """The node in which a language's passes are shown these effects."""
    return nodes.Shaped(text, tuple(nodes.GivenEffect.of(each, 0, 0) for each in effects))


def whole_object(context: PieceContext) -> GeneratedPiece:
    """A reply that is one JSON object. It must come before any story."""
    choices = context.choices
    kinds = [operation.effect for operation in STANDARD_OPERATIONS]
    if context.scene.table.passes or context.scene.vocabulary.reply_rules:
        raise Stuck
    effects = tuple(choices.several(lambda: choose_write(context, kinds), 0, 3))
    story = choices.pick(_STORIES)
    changes = members_for(effects, context.scene.table)
    members = {**changes, NARRATIVE: story} if choices.one_in(4) else {NARRATIVE: story, **changes}
    text = json.dumps(members, ensure_ascii=choices.one_in(3), indent=choices.pick((None, 2)))
    if choices.one_in(3):
        text = f"```json\n{text}\n```"
    return GeneratedPiece(text, effects, story=story, least_gap="\n\n")


def speaker(context: PieceContext) -> GeneratedPiece:
    """The tags that may open a reply: a speaker, perhaps with a face before or after it."""
    table = context.scene.table
    choices = context.choices
    name = choices.pick(values.NAMES)
    effects: list[Effect] = [SetSpeaker(name), SetFace("smile")]
    if not (stands_for(table, SPEAKER.name) and stands_for(table, "face")):
        raise Stuck
    chosen = choices.pick((effects[:1], effects, effects[::-1]))
    tags = {SetSpeaker: _tag(SPEAKER.name, name), SetFace: _tag("face", "smile")}
    text = " ".join(tags[type(each)] for each in chosen)
    return GeneratedPiece(text, tuple(chosen), least_gap="\n")


def _tag(name: str, operand: str) -> str:
    """A tag's text. The printer would check it with the parser, on which no answer may rest."""
    return directive_source(clause_source(name, operand))


def picture(context: PieceContext) -> GeneratedPiece:
    """A tag that shows one of the world's images or backgrounds."""
    name, effect_class = context.choices.pick(((IMAGE, ShowImage), (BACKGROUND, SetBackground)))
    if not stands_for(context.scene.table, name):
        raise Stuck
    id = context.choices.pick(pictures_of(name, context.scene.world.schema.staging)).id
    return GeneratedPiece(_tag(name, write_json(id)), (effect_class(id),))


def status_block(context: PieceContext) -> GeneratedPiece:
    """A block such as `<status>hp: 40/100</status>`, for a world with no other reply rule.

    Reply rules run after the scanner, so their writes come last. This piece must end the reply.
    """
    world = context.scene.world
    choices = context.choices
    rules = [rule for rule in world.reply_rules if rule.is_usable]
    numbers = [each.id for each in world.variables.values() if each.type == "number"]
    if len(rules) != 1 or len(rules[0].routes) != 1 or not (world.status_tag and rules[0].hides):
        raise Stuck
    plain = [id for id in numbers if id.replace(" ", "").isalnum()]
    effects = tuple(choices.several(lambda: Set(choices.pick(plain), choices.below(100)), 1, 2))
    fields = (
        f"{each.path[0]}{choices.pick((': ', '：', '='))}{each.value}/100" for each in effects
    )
    tag = world.status_tag
    content = choices.pick((" | ", "\n", "；")).join(fields)
    opener, closer = choices.pick((("<", ">"), ("【", "】")))
    text = f"{opener}{tag}{closer}{content}{opener}/{tag}{closer}"
    return GeneratedPiece(text, effects, _node_for_passes(text, effects), least_gap="\n")
