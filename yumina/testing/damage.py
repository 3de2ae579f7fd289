"""Pieces that a model has dressed in Markdown, broken or cut off."""

import attrs

from yumina.reply.grammars import BRACKETS, RESIDUE
from yumina.reply.printer import spell_path
from yumina.state import effects
from yumina.syntax import codes
from yumina.testing.dice import Choices, Stuck
from yumina.testing.directives import action_of, bracket, directive
from yumina.testing.prose import marks_of_reasoning, reasoning
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.terminals import sample
from yumina.testing.writes import choose_write

_WRAPPINGS = (
    *(("**{}**", " "), ("*{}*", " "), ("`{}`", " ")),
    *(("({})", " "), ("（{}）", " "), ("~~{}~~", " "), ("_{}_", " "), ("<!-- {} -->", " ")),
    *(("- {}", "\n"), ("1. {}", "\n"), ("> {}", "\n"), ("```\n{}\n```", "\n")),
)
_NESTED = ([1], "a]b", "a］b", "\t")
_DRESSINGS = ("\\[{}: {}\\]", "［{}：{}］", "[**{}**: {}]", "[`{}: {}`]", "[{}: *{}*]")
_MENUS = (
    "What now?\n\n1. Fight {}\n2. Wait",
    "你可以选择：\n- {} 硬闯\n- 等待",
    "<choices>\nFight {}\n</choices>",
)
_BROKEN = ('set "the "old" mill"', "-5 (a bruise)", 'merge {"a": }', 'add "five"')


def wrapped(pen: PieceContext) -> GeneratedPiece:
    """Markdown that holds only a directive goes with it."""
    piece, (wrapping, room) = directive(pen), pen.dice.pick(_WRAPPINGS)
    return attrs.evolve(piece, text=wrapping.format(piece.text), room=room)


def announced(pen: PieceContext) -> GeneratedPiece:
    """A last line such as `State changes:` goes too."""
    piece = directive(pen)
    label = sample(pen.dice, RESIDUE.LABEL.pattern).strip()
    if label.count("*") % 4:
        raise Stuck  # stars that are left open could close on the directive
    return attrs.evolve(piece, text=f"{label}\n{piece.text}", room="\n")


def _plain_change(pen: PieceContext, pushes: bool = False) -> tuple[GeneratedPiece, str, str]:
    """A directive such as `[hp: -5]` or `[bag: push [1]]`, with its path and its action."""
    kinds = (effects.Push,) if pushes else (effects.Add, effects.Subtract)
    effect = choose_write(PieceContext(pen.scene, pen.dice, is_free=False), kinds)
    effect = effects.Push(effect.path, pen.dice.pick(_NESTED)) if pushes else effect
    plain = PieceContext(pen.scene, Choices.replaying(), is_free=False)
    piece = bracket(plain, [action_of(plain, effect)])
    path, _, action = piece.text[1:-1].partition(": ")
    return piece, path, action


def dressed(pen: PieceContext) -> GeneratedPiece:
    if pen.dice.one_in(6):
        piece = _plain_change(pen, pushes=True)[0]
        text = pen.dice.pick(("\\[{}\\]", "［{}］")).format(piece.text[1:-1])
        return attrs.evolve(piece, text=text, room=" ")
    piece, path, action = _plain_change(pen)
    if pen.dice.one_in(5):
        dashed = action.replace("-", sample(pen.dice, BRACKETS.LONG_DASH.pattern))
        return attrs.evolve(piece, text=f"[{path}: {dashed}]")
    return attrs.evolve(piece, text=pen.dice.pick(_DRESSINGS).format(path, action), room=" ")


def mentioned(pen: PieceContext) -> GeneratedPiece:
    """A directive alone in quotation marks, or in `【】`, is story."""
    piece, path, action = _plain_change(pen)
    text = pen.dice.pick((f'Say "{piece.text}" to cheat.', f"【{path}：{action}】"))
    if "." in path or pen.scene.table.own_shapes or pen.scene.table.passes:
        raise Stuck
    return GeneratedPiece(text, story=text, room="\n", suspect=path)


def _any_path(pen: PieceContext) -> str | None:
    return spell_path(pen.dice.pick(pen.scene.places).path)


def broken(pen: PieceContext) -> GeneratedPiece:
    text = f"[{_any_path(pen)}: {pen.dice.pick(_BROKEN)}]"
    return GeneratedPiece(text, codes=frozenset({codes.INVALID_DIRECTIVE}))


def doubled_closer(pen: PieceContext) -> GeneratedPiece:
    piece = reasoning(pen)
    closer = piece.text[piece.text.index(piece.thought) + len(piece.thought) :].strip()
    if closer in [each.text for each in pen.scene.table.other_delimiters]:
        raise Stuck  # it is also a marker, and no fault
    return attrs.evolve(
        piece, text=piece.text + closer, codes=frozenset({codes.UNOPENED_REASONING})
    )


def cut_off_directive(pen: PieceContext) -> GeneratedPiece:
    action = pen.dice.pick(("+1,000", 'set "a b"', 'merge {"a": [1, true]}'))
    text = f"[{_any_path(pen)}: {action[: pen.dice.below(len(action) + 1)]}"
    return GeneratedPiece(text, codes=frozenset({codes.UNCLOSED_DIRECTIVE}), room="\n")


def cut_off_reasoning(pen: PieceContext) -> GeneratedPiece:
    text = marks_of_reasoning(pen)[0] + "maybe [hp: -9] and"
    return GeneratedPiece(
        text, thought="maybe [hp: -9] and", codes=frozenset({codes.UNCLOSED_REASONING})
    )


def menu(pen: PieceContext) -> GeneratedPiece:
    """The price of a choice stays in the story."""
    text = pen.dice.pick(_MENUS).format(_plain_change(pen)[0].text)
    if pen.scene.table.own_shapes or pen.scene.vocabulary.mentions.any_in(" ".join(_MENUS)):
        raise Stuck
    return GeneratedPiece(text, story=text, codes=frozenset({codes.DIRECTIVE_IN_MENU}), room="\n\n")
