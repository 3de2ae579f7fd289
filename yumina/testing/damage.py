"""Makers of pieces that a model has dressed in Markdown, broken or cut off."""

import attrs

from yumina.reply.grammars import BRACKETS, RESIDUE
from yumina.reply.printer import spell_path
from yumina.state import effects
from yumina.syntax import codes
from yumina.testing.choices import Choices, Stuck
from yumina.testing.directives import action_of, bracket, directive
from yumina.testing.prose import marks_of_reasoning, reasoning
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.terminals import sample
from yumina.testing.writes import choose_write

# Markdown around a directive, and the least gap that it needs on each side.
_WRAPPINGS = (
    ("**{}**", " "),
    ("*{}*", " "),
    ("`{}`", " "),
    ("({})", " "),
    ("（{}）", " "),
    ("~~{}~~", " "),
    ("_{}_", " "),
    ("<!-- {} -->", " "),
    ("- {}", "\n"),
    ("1. {}", "\n"),
    ("> {}", "\n"),
    ("```\n{}\n```", "\n"),
)
# Operands whose spelling holds a bracket or a backslash, and so could end a directive early.
_NESTED = ([1], "a]b", "a］b", "\t")
_DRESSINGS = ("\\[{}: {}\\]", "［{}：{}］", "[**{}**: {}]", "[`{}: {}`]", "[{}: *{}*]")
_MENUS = (
    "What now?\n\n1. Fight {}\n2. Wait",
    "你可以选择：\n- {} 硬闯\n- 等待",
    "<choices>\nFight {}\n</choices>",
)
_BROKEN = ('set "the "old" mill"', "-5 (a bruise)", 'merge {"a": }', 'add "five"')


def wrapped(context: PieceContext) -> GeneratedPiece:
    """A directive in Markdown that holds nothing else. The Markdown leaves the story with it."""
    piece = directive(context)
    wrapping, least_gap = context.choices.pick(_WRAPPINGS)
    return attrs.evolve(piece, text=wrapping.format(piece.text), least_gap=least_gap)


def announced(context: PieceContext) -> GeneratedPiece:
    """A last directive under a label such as `State changes:`, which leaves the story too."""
    piece = directive(context)
    label = sample(context.choices, RESIDUE.LABEL.pattern).strip()
    if label.count("*") % 4:
        raise Stuck  # stars that are left open could close on the directive
    return attrs.evolve(piece, text=f"{label}\n{piece.text}", least_gap="\n")


def _plain_change(context: PieceContext, pushes: bool = False) -> GeneratedPiece:
    """A directive in its plainest spelling: `[hp: -5]`, or with `pushes`, `[bag: push [1]]`."""
    kinds = (effects.Push,) if pushes else (effects.Add, effects.Subtract)
    effect = choose_write(PieceContext(context.scene, context.choices, is_free=False), kinds)
    if pushes:
        effect = effects.Push(effect.path, context.choices.pick(_NESTED))
    plain = PieceContext(context.scene, Choices.replaying(), is_free=False)
    return bracket(plain, [action_of(plain, effect)])


def _path_and_action(plain: GeneratedPiece) -> tuple[str, str]:
    """The `hp` and the `-5` of `[hp: -5]`."""
    path, _, action = plain.text[1:-1].partition(": ")
    return path, action


def dressed(context: PieceContext) -> GeneratedPiece:
    """A directive with escaped or full-width brackets, Markdown inside it, or a long dash."""
    if context.choices.one_in(6):
        piece = _plain_change(context, pushes=True)
        text = context.choices.pick(("\\[{}\\]", "［{}］")).format(piece.text[1:-1])
        return attrs.evolve(piece, text=text, least_gap=" ")
    piece = _plain_change(context)
    path, action = _path_and_action(piece)
    if context.choices.one_in(5):
        dashed = action.replace("-", sample(context.choices, BRACKETS.LONG_DASH.pattern))
        return attrs.evolve(piece, text=f"[{path}: {dashed}]")
    return attrs.evolve(
        piece, text=context.choices.pick(_DRESSINGS).format(path, action), least_gap=" "
    )


def mentioned(context: PieceContext) -> GeneratedPiece:
    """A directive alone in quotation marks, or in `【】`, is story."""
    piece = _plain_change(context)
    path, action = _path_and_action(piece)
    text = context.choices.pick((f'Say "{piece.text}" to cheat.', f"【{path}：{action}】"))
    if "." in path or context.scene.table.own_shapes or context.scene.table.passes:
        raise Stuck
    return GeneratedPiece(text, story=text, least_gap="\n", resembles_write_to=path)


def _any_path(context: PieceContext) -> str | None:
    return spell_path(context.choices.pick(context.scene.places).path)


def broken(context: PieceContext) -> GeneratedPiece:
    """A directive that does not parse. It leaves the story, with an error and no effect."""
    text = f"[{_any_path(context)}: {context.choices.pick(_BROKEN)}]"
    return GeneratedPiece(text, codes=frozenset({codes.INVALID_DIRECTIVE}))


def doubled_closer(context: PieceContext) -> GeneratedPiece:
    """A reasoning block whose closer is written twice."""
    piece = reasoning(context)
    _, _, after_reasoning = piece.text.partition(piece.reasoning)
    closer = after_reasoning.strip()
    if closer in [each.text for each in context.scene.table.other_delimiters]:
        raise Stuck  # it is also a marker, and no fault
    return attrs.evolve(
        piece, text=piece.text + closer, codes=frozenset({codes.UNOPENED_REASONING})
    )


def cut_off_directive(context: PieceContext) -> GeneratedPiece:
    """A directive in the middle of which the reply ends."""
    action = context.choices.pick(("+1,000", 'set "a b"', 'merge {"a": [1, true]}'))
    text = f"[{_any_path(context)}: {action[: context.choices.below(len(action) + 1)]}"
    return GeneratedPiece(text, codes=frozenset({codes.UNCLOSED_DIRECTIVE}), least_gap="\n")


def cut_off_reasoning(context: PieceContext) -> GeneratedPiece:
    """A reasoning block that is never closed. The directive inside it must not count."""
    opener, _ = marks_of_reasoning(context)
    text = "maybe [hp: -9] and"
    return GeneratedPiece(
        opener + text, reasoning=text, codes=frozenset({codes.UNCLOSED_REASONING})
    )


def menu(context: PieceContext) -> GeneratedPiece:
    """A list of choices for the player. A directive in it is a price, and stays in the story."""
    text = context.choices.pick(_MENUS).format(_plain_change(context).text)
    if context.scene.table.own_shapes or context.scene.vocabulary.mentions.any_in(" ".join(_MENUS)):
        raise Stuck
    return GeneratedPiece(
        text, story=text, codes=frozenset({codes.DIRECTIVE_IN_MENU}), least_gap="\n\n"
    )
