"""Pieces with no write: story, reasoning, and the marks that models put around them."""

import re

from yumina.testing.dice import Stuck
from yumina.testing.patches import shape_text
from yumina.testing.scene import GeneratedPiece, PieceContext
from yumina.testing.spelling import any_case

_ENGLISH = (
    "Rain.",
    "The door creaks, and the lamp gutters.",
    '"Keep your voice down," she says.',
    "*He wipes the blade on his sleeve.*",
    "**Run!**",
    "It's a well-worn path, about 3.5 miles long.",
    "Someone has chalked [see map] on the wall.",
    "The ledger cites an older survey[1].",
    "Her note reads `north, then left`.",
    "Follow [the chart](https://example.com/chart).",
    "Three is less than four (3 < 4), and 5 > 2.",
    "He waits… and waits — nothing comes. 😀",
    "Two spaces  stay, and so does $& or {this}.",
    "The sign is torn: [EXIT",
)
_CHINESE = (
    "雨停了。",
    "她推开门，屋里只剩一盏油灯。",
    "“走吧，”老人低声说，“天快亮了。”",
    "*她把斗篷裹紧了些。*",
    "【系统提示】前方有岔路。",
    "墙上贴着一张告示[已褪色]。",
    "「你是谁？」黑暗里有人问。",
    "嗯~ 也许吧……（她没有回头。）",
)
_BLOCKS = (
    "## Chapter 2",
    "> The tide waits for no one.",
    "- a coil of rope\n- 半块面包",
    "1. Go north\n2. Wait here",
    "| Day | Wind |\n| --- | --- |\n| 1 | west |",
    "Stairs:\n    down they go",
    "---",
)
_LOOKALIKES = (
    "A card says [Note: wet paint].",
    "The clock shows [12:30].",
    "[Act 2: Dusk]",
    "【任务：完成】",
    "The script ends in `rows[i:-1]`.",
    "[Audio: the drums stop]",
    "Type `<think>` to begin.",
    "<b>Look out!</b>",
    "A byte \0 is lost.",
    '```python\nprint({"x": [1, 2]})\n```',
)
"""The format leaves open whether these are story."""

_ASIDES = ("A sign reads [Danger: wet].", "门上写着[注意：小心地滑]。", "[Chapter: the pier]")
"""No reading of the format makes a write of these, unless the world has such a variable."""

_MARKS_BY_KIND = (
    ("<think:open>", "</think:open>"),
    ("<deep_reasoning>", "</deep_reasoning>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    ("<|message_model|><|content_thinking|>", "<|end_message|><|content_text|>"),
    ("<|start|>assistant to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    ("<｜begin▁of▁thinking｜>", "<｜end▁of▁thinking｜>"),
)
"""None is listed anywhere: each is known by its kind."""

_THOUGHTS = ("a plan", "也许该写 [hp: -99]？", "First the fall.\n\nThen [gold: +1], or not.")


def _safe(pen: PieceContext, text: str) -> str:
    """A world may have a variable `note`, and a language a shape that starts with a star."""
    table, words = pen.scene.table, re.findall(r"\[(\w+):", text.casefold())
    if (
        pen.scene.vocabulary.mentions.written_in(text)
        or any(shape.opening_pattern.search(text) for shape in table.own_shapes)
        or any(word != "audio" and word in table.tags_by_name for word in words)
        or any(map(pen.scene.world.schema.names.misspelt, words))
    ):
        raise Stuck
    return text


def story(pen: PieceContext) -> GeneratedPiece:
    sentences, between = pen.dice.pick(((_ENGLISH, " "), (_CHINESE, "")))
    text = between.join(pen.dice.several(lambda: _safe(pen, pen.dice.pick(sentences)), 1, 4))
    is_open, has_stars = text.count("[") > text.count("]"), "*" in text[0] + text[-1]
    return GeneratedPiece(
        text, story=text, room="\n" if is_open else " " * (has_stars and pen.is_free)
    )


def markdown(pen: PieceContext) -> GeneratedPiece:
    text = _safe(pen, pen.dice.pick(_BLOCKS))
    return GeneratedPiece(text, story=text, room="\n")


def lookalike(pen: PieceContext) -> GeneratedPiece:
    text = _safe(pen, pen.dice.pick(_LOOKALIKES))
    return GeneratedPiece(text, story=text, room="\n" if "\n" in text else " ")


def aside(pen: PieceContext) -> GeneratedPiece:
    text = _safe(pen, pen.dice.pick(_ASIDES))
    return GeneratedPiece(text, story=text, room=" " * pen.is_free)


def marks_of_reasoning(pen: PieceContext) -> tuple[str, str]:
    """The format names one tag. A language's own count as its format."""
    table = pen.scene.table
    channels = [(each.text, each.name) for each in table.other_delimiters if not each.closes]
    own = ["thinking", *pen.scene.world.language.reasoning_tags]
    tag = pen.dice.pick([*table.reasoning_tags, *channels] if pen.is_free else own)
    if not isinstance(tag, str):
        return tag
    name = "mm:" + tag if tag == "think" and pen.style.one_in(2) else tag
    name = any_case(pen.style, name) if name.isascii() else name
    return pen.style.pick((f"<{name}>", f'<{name} mode="deep">', f"< {name} >")), f"</{name}>"


def reasoning(pen: PieceContext) -> GeneratedPiece:
    (opener, closer), thought = marks_of_reasoning(pen), pen.dice.pick(_THOUGHTS)
    margin = pen.dice.pick(("", "\n"))
    return GeneratedPiece(opener + margin + thought + margin + closer, thought=thought)


def reasoning_by_kind(pen: PieceContext) -> GeneratedPiece:
    (opener, closer), thought = pen.dice.pick(_MARKS_BY_KIND), pen.dice.pick(_THOUGHTS)
    return GeneratedPiece(opener + thought + closer, thought=thought)


def echo(pen: PieceContext) -> GeneratedPiece:
    """A block of the prompt, said back."""
    names = [name for name, role in pen.scene.table.other_angle_tags.items() if role == "echo"]
    name = pen.dice.pick(names)
    return GeneratedPiece(f"<{name}>\nweather = fog\n</{name}>")


def marker(pen: PieceContext) -> GeneratedPiece:
    markers = [each.text for each in pen.scene.table.other_delimiters if each.role == "marker"]
    return GeneratedPiece(pen.dice.pick(markers))


def wrapper_tag(pen: PieceContext) -> GeneratedPiece:
    pen.style = pen.dice
    return GeneratedPiece(shape_text(pen, "wrapper_opening"), room=" ")


def no_change(pen: PieceContext) -> GeneratedPiece:
    pen.style = pen.dice
    return GeneratedPiece(_safe(pen, shape_text(pen, "no_change_opening")), room="\n")
