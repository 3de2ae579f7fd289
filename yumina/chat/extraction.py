"""Asking a second model for the writes that a reply implies."""

from collections.abc import Sequence

from yumina.chat.speakers import unforged
from yumina.chat.turns import Turn
from yumina.prompt.parts import PromptPart, defused
from yumina.syntax.messages import phrase, translate
from yumina.world.settings import WriteStyle

_ASKS = {
    "brackets": phrase("Answer with only the directives. If nothing changed, answer [No changes]."),
    "patch": phrase("Answer with only the patch block. If nothing changed, its list is empty."),
    "tool": phrase("Answer with only the JSON object. If nothing changed, its list is empty."),
}


def extraction_request(
    answered: Sequence[Turn], reply: Turn, recorded: str, style: WriteStyle, locale: str
) -> PromptPart:
    """`recorded` spells the writes that the reply has made already."""
    lines = [
        phrase("The player: {text}", text=unforged(turn.text, has_heading=False))
        for turn in answered
        if turn.role == "user"
    ]
    lines.append(phrase("The story: {text}", text=unforged(reply.text, has_heading=False)))
    if recorded:
        lines.append(
            phrase("These are recorded already, so leave them out: {writes}", writes=recorded)
        )
    lines.append(phrase("What did this turn change in the state? {ask}", ask=_ASKS[style]))
    text = "\n\n".join(translate(line, locale) for line in lines)
    return PromptPart("history", "user", defused(text))
