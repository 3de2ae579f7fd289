"""Makers of pieces with no write: story, reasoning, and the marks that models put around them."""

import re

from yumina.testing.choices import Stuck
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
"""Story that looks like syntax. The documented format leaves open how to read it."""

_ASIDES = ("A sign reads [Danger: wet].", "门上写着[注意：小心地滑]。", "[Chapter: the pier]")
"""Brackets that no reading of the format takes for a write, unless such a variable exists."""

_MARKS_BY_KIND = (
    ("<think:open>", "</think:open>"),
    ("<deep_reasoning>", "</deep_reasoning>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"),
    ("<|message_model|><|content_thinking|>", "<|end_message|><|content_text|>"),
    ("<|start|>assistant to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    ("<｜begin▁of▁thinking｜>", "<｜end▁of▁thinking｜>"),
)
"""Openers and closers of reasoning that no table lists. The reader knows each by its pattern."""

_THOUGHTS = ("a plan", "也许该写 [hp: -99]？", "First the fall.\n\nThen [gold: +1], or not.")


def _safe(context: PieceContext, text: str) -> str:
    """Return `text` if it is only story in this world, or else raise `Stuck`.

    A world may have a variable `note`, and a language a shape that starts with a star.
    """
    table = context.scene.table
    words = re.findall(r"\[(\w+):", text.casefold())
    if (
        context.scene.vocabulary.mentions.written_in(text)
        or any(shape.opening_pattern.search(text) for shape in table.own_shapes)
        or any(word != "audio" and word in table.tags_by_name for word in words)
        or any(map(context.scene.world.schema.names.misspelt, words))
    ):
        raise Stuck
    return text


def story(context: PieceContext) -> GeneratedPiece:
    """One to four sentences of English or of Chinese."""
    sentences, between = context.choices.pick(((_ENGLISH, " "), (_CHINESE, "")))
    text = between.join(
        context.choices.several(lambda: _safe(context, context.choices.pick(sentences)), 1, 4)
    )
    if text.count("[") > text.count("]"):
        least_gap = "\n"  # or the open bracket would take in the next piece
    elif context.is_free and "*" in (text[0], text[-1]):
        least_gap = " "  # or the stars could be read as Markdown around a directive
    else:
        least_gap = ""
    return GeneratedPiece(text, story=text, least_gap=least_gap)


def markdown(context: PieceContext) -> GeneratedPiece:
    """A heading, a quotation, a list or a table, which is all story."""
    text = _safe(context, context.choices.pick(_BLOCKS))
    return GeneratedPiece(text, story=text, least_gap="\n")


def lookalike(context: PieceContext) -> GeneratedPiece:
    """Story that resembles a directive or a mark."""
    text = _safe(context, context.choices.pick(_LOOKALIKES))
    return GeneratedPiece(text, story=text, least_gap="\n" if "\n" in text else " ")


def aside(context: PieceContext) -> GeneratedPiece:
    """Story with a label in brackets, as `[Danger: wet]`."""
    text = _safe(context, context.choices.pick(_ASIDES))
    return GeneratedPiece(text, story=text, least_gap=" " if context.is_free else "")


def marks_of_reasoning(context: PieceContext) -> tuple[str, str]:
    """An opener and a closer for a reasoning block.

    The documented format has only `<thinking>`, and the tags that the language adds.
    """
    table = context.scene.table
    channels = [(each.text, each.name) for each in table.other_delimiters if not each.closes]
    own = ["thinking", *context.scene.world.language.reasoning_tags]
    tag = context.choices.pick([*table.reasoning_tags, *channels] if context.is_free else own)
    if not isinstance(tag, str):
        return tag  # already an opener and a closer
    name = "mm:" + tag if tag == "think" and context.style.one_in(2) else tag
    name = any_case(context.style, name) if name.isascii() else name
    return context.style.pick((f"<{name}>", f'<{name} mode="deep">', f"< {name} >")), f"</{name}>"


def reasoning(context: PieceContext) -> GeneratedPiece:
    """A reasoning block. A directive inside it must not count."""
    opener, closer = marks_of_reasoning(context)
    text = context.choices.pick(_THOUGHTS)
    margin = context.choices.pick(("", "\n"))
    return GeneratedPiece(opener + margin + text + margin + closer, reasoning=text)


def reasoning_by_kind(context: PieceContext) -> GeneratedPiece:
    """A reasoning block between marks that no table lists."""
    opener, closer = context.choices.pick(_MARKS_BY_KIND)
    text = context.choices.pick(_THOUGHTS)
    return GeneratedPiece(opener + text + closer, reasoning=text)


def echo(context: PieceContext) -> GeneratedPiece:
    """A block of the prompt that the model has repeated, which the reader drops."""
    names = [name for name, role in context.scene.table.other_angle_tags.items() if role == "echo"]
    name = context.choices.pick(names)
    return GeneratedPiece(f"<{name}>\nweather = fog\n</{name}>")


def marker(context: PieceContext) -> GeneratedPiece:
    """A stray token of a chat template, such as `<|end|>`, which the reader drops."""
    markers = [each.text for each in context.scene.table.other_delimiters if each.role == "marker"]
    return GeneratedPiece(context.choices.pick(markers))


def wrapper_tag(context: PieceContext) -> GeneratedPiece:
    """A tag that a model puts around its story, such as `<maintext>`. The reader drops it."""
    context.style = context.choices  # the piece is nothing but spelling, so always vary it
    return GeneratedPiece(shape_text(context, "wrapper_opening"), least_gap=" ")


def no_change(context: PieceContext) -> GeneratedPiece:
    """A note such as `[No changes]`, which the reader drops."""
    context.style = context.choices  # the piece is nothing but spelling, so always vary it
    return GeneratedPiece(_safe(context, shape_text(context, "no_change_opening")), least_gap="\n")
