"""Strategies for replies: those with a known answer, and those with any damage at all."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

import attrs
from hypothesis import strategies as st

from yumina.language.language import Language
from yumina.reply.cursor import Cursor
from yumina.reply.nodes import block_source
from yumina.reply.parse import find_vocabulary, lower_reply, parse_reply_tree
from yumina.reply.printer import print_effect, spell_path
from yumina.reply.readers.shape import read_shape
from yumina.reply.shapes import grammar_of
from yumina.snippets.snippet import START, call_with
from yumina.state.effects import Add, Effect, Subtract
from yumina.testing.derivation import improvise
from yumina.testing.dice import Stuck
from yumina.testing.snippets import drawn_dice
from yumina.testing.values import examples
from yumina.testing.worlds import effects, worlds
from yumina.world.world import World

_STORY = st.sampled_from((
    "The", "door", "creaks.", "她推开门，", "雨停了。", "“走吧”", "3 < 4", "[see map]", "[12:30]",
    "[Act 2: Dusk]", "【系统：完成】", "*sighs*", "**Run!**", "`code`", "<b>", "😀", "well-worn",
    "it's", '"Hello,"', "嗯~", "\0",
))  # fmt: skip
_FULL_WIDTH = str.maketrans("+-0123456789", "＋－０１２３４５６７８９")
_DRIFTED = (
    "[{root} | +{n}]", "[{root} += {n}]", "[{root} add {n}]", "[variable: {root}: +{n}]",
    "[**{root}**: +{n}]", "[`{root}: +{n}`]", "[{root}: *+{n}*]", "\\[{root}: \\+{n}\\]",
    "［{root}：+{n}］", "<UpdateVariable>_.add(\"{root}\", {n}); // why</UpdateVariable>",
    '<JSONPatch>[{{"op": "delta", "path": "/stat_data/{root}", "value": {n}}}]</JSONPatch>',
)  # fmt: skip
FRAGMENTS = (
    *"[]{}<>:,\"'“”.|`*~\\ \n\t：，＋0a他\0\1\ud800②()&!",
    "\n\n", "\r\n", "```", "```json\n", "~~~", "**", "- ", "//", "/*", "*/", "[0]", "+5", "-1",
    "1,000", "3.50", "1e999", "true", "null", "set ", "add ", "push ", "merge ", "toggle", "delete",
    "hp", "gold", "[hp: ", "[gold: +1]", "[x: ", "[audio: ", "rain play", "chain:", "<think>",
    "</think>", "</thinking>", "<game-state>", "</game-state>", "<UpdateVariable>",
    "</UpdateVariable>", "<JSONPatch>", "</JSONPatch>", "<Analysis>", "</Analysis>", '[{"op":',
    '{"op":"delta","path":"/hp","value":1}', "[state: ", '{"hp": 5}', '{"hp": "+5"}', "[var: ",
    "<maintext>", "{{", "}}", "::", "<<", ">>", "{{if ", "{{else}}", "{{/if}}", "{{when ",
    "{{case ", "{{//", "[THINK]", "[/THINK]", "◁think▷", "<|end|>", "<a:think>", "\\[", "\\]", "［",
    "］", "【", "】", "「", "」", "; ", " = ", "-=", "set to ", "remove ", "–", "change ", "(/a)",
    "_.set('gold', 1);", "_.add(", "\n1. ", "\n> ", "\nDirectives:", ", gold: ", "/stat_data",
)  # fmt: skip


@attrs.frozen
class ReplyCase:
    """A reply, and what was put into it. `codes` are those of the errors and warnings to expect."""

    source: str
    world: World = attrs.field(repr=False)
    story: str
    reasoning: str
    effects: tuple[Effect, ...]
    codes: frozenset[str]


class _Writer:
    def __init__(self, draw: st.DrawFn, world: World, damage: bool) -> None:
        self.draw, self.world, self.damage = draw, world, damage
        self.effects: list[Effect] = []
        self.thoughts: list[str] = []
        self.codes: set[str] = set()
        table = world.reply_table
        self.roots = [
            v.id
            for v in world.schema.variables
            if spell_path((v.id,)) and v.id.casefold() not in table.tags_by_name
        ]

    def damaged(self) -> bool:
        return self.damage and self.draw(st.integers(0, 3)) == 3

    def directive(self) -> str:
        self.effects.append(self.draw(effects(self.world)))
        text = print_effect(self.effects[-1], self.world.reply_table)
        if text.startswith("<JSONPatch>"):
            doubled = (
                text.replace("<JSONPatch>", "<JSONPatch><JSONPatch>", 1) if self.damaged() else text
            )
            return (
                f"<UpdateVariable>{doubled}</UpdateVariable>"
                if self.draw(st.booleans())
                else doubled
            )
        if text.startswith("[") and self.damaged():
            head, _, rest = text.partition(": ")
            is_signed = isinstance(self.effects[-1], Add | Subtract)
            return f"{head}：{rest.translate(_FULL_WIDTH) if is_signed else rest}"
        return text

    def drifted_directive(self) -> str:
        roots = [root for root in self.roots if root.isidentifier()]
        if not (self.damage and roots and self.world.reply_table.drifts):
            return self.directive()
        root, amount = self.draw(st.sampled_from(roots)), self.draw(st.integers(0, 999))
        self.effects.append(Add(root, amount))
        return self.draw(st.sampled_from(_DRIFTED)).format(root=root, n=amount)

    def statement(self) -> str:
        table = self.world.reply_table
        if not (table.statements and self.roots):
            return self.directive()
        form = self.draw(st.sampled_from(table.statements))
        dice = drawn_dice(self.draw)
        known = examples(dice, [(root,) for root in self.roots])
        try:
            case = improvise(dice, form.snippet.grammar, START, known)
        except Stuck:
            return self.directive()
        self.effects.append(call_with(form.build or form.effect, case.values))
        return block_source(form.enclose(case.text))

    def shape(self) -> str:
        """Only its function knows what a shape means, so it is asked about the text alone."""
        dice, vocabulary = drawn_dice(self.draw), find_vocabulary(self.world, None)
        with suppress(Stuck):
            shape = dice.pick(vocabulary.table.own_shapes)
            grammar = grammar_of(shape.grammar)
            rules = [shape.opening, *dice.several(lambda: dice.pick(grammar.starts), 0, 3)]
            text = " ".join(improvise(dice, grammar, r, examples(dice)).text for r in rules)
            piece = read_shape(Cursor(text, vocabulary), 0, is_own=True)
            if piece and piece.node:
                self.effects += [given.effect for given in piece.node.children()]
                return text[: piece.end]
        return self.directive()

    def after_passes(self, make: Callable[[], str]) -> str:
        count, text = len(self.effects), make()
        if self.world.reply_table.passes and self.effects[count:]:
            lowered = lower_reply(parse_reply_tree(text, self.world), self.world)
            self.effects[count:] = lowered.effects
            self.codes |= {d.code for d in lowered.diagnostics if d.severity != "note"}
        return text

    def wrapped_directive(self) -> str:
        wrapper = self.draw(st.sampled_from(("**", "*", "`")))
        return wrapper + self.directive() + wrapper

    def reasoning(self) -> str:
        tag = self.draw(st.sampled_from(self.world.reply_table.reasoning_tags))
        opener, closers = (f"<{tag}>", f"</{tag}>") if isinstance(tag, str) else tag
        self.thoughts.append(self.draw(st.sampled_from(("a plan", "也许 [hp: -99]？"))))
        if self.damaged():
            closers *= 2
            self.codes.add("unopened-reasoning")
        return f"{opener} {self.thoughts[-1]}\n{closers}"

    def stray_quote(self) -> str:
        if not (self.damage and self.roots):
            return self.directive()
        self.codes.add("invalid-directive")
        return f'[{self.draw(st.sampled_from(self.roots))}: set "the "old" mill"]'

    def cut_off_end(self) -> str:
        if not (self.roots and self.damaged()):
            return ""
        self.codes.add("unclosed-directive")
        action = self.draw(st.sampled_from(("+1,000", 'set "a b"', 'merge {"a": [1, true]}')))
        root, length = (
            self.draw(st.sampled_from(self.roots)),
            self.draw(st.integers(0, len(action))),
        )
        return f"\n[{root}: {action[:length]}"


@st.composite
def replies(
    draw: st.DrawFn,
    world: World | None = None,
    language: Language | None = None,
    damage: bool = True,
) -> ReplyCase:
    """Replies whose story and effects are known. With no world, each comes with a world of its own.

    `damage` adds what models do: cut-off ends, drifted forms, stray quotes and doubled tags.
    """
    writer = _Writer(draw, world or draw(worlds(language)), damage)
    pieces = (
        writer.wrapped_directive,
        writer.directive,
        writer.directive,
        writer.drifted_directive,
        writer.statement,
        writer.shape,
        writer.reasoning,
        writer.stray_quote,
    )
    lines, story = [], []
    for _ in range(draw(st.integers(1, 4))):
        parts = draw(st.lists(_STORY | st.sampled_from(pieces), max_size=5))
        lines.append(" ".join(p if isinstance(p, str) else writer.after_passes(p) for p in parts))
        story.append(" ".join(part for part in parts if isinstance(part, str)))
    source = draw(st.sampled_from(("\n", "\r\n"))).join(lines) + writer.cut_off_end()
    text = re.sub("\n{3,}", "\n\n", "\n".join(story)).strip("\n")
    return ReplyCase(
        source,
        writer.world,
        text,
        "\n\n".join(writer.thoughts),
        tuple(writer.effects),
        frozenset(writer.codes),
    )


@st.composite
def mangled(draw: st.DrawFn, texts: st.SearchStrategy[str] | Sequence[str] | None = None) -> str:
    """Texts with bits of syntax put in and stretches cut out. With no `texts`, only the bits."""
    fragments = st.sampled_from(FRAGMENTS)
    if texts is None:
        return "".join(draw(st.lists(fragments, max_size=14)))
    text = draw(texts if isinstance(texts, st.SearchStrategy) else st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start, dropped = draw(st.integers(0, len(text))), draw(st.sampled_from((0, 0, 1, 3, 1000)))
        text = text[:start] + draw(st.just("") | fragments) + text[start + dropped :]
    return text


def chunkings(text: str) -> st.SearchStrategy[list[str]]:
    """The ways that a text may arrive in a stream."""
    cuts = st.lists(st.integers(0, len(text)), max_size=12).map(sorted)
    return cuts.map(lambda at: [text[start:end] for start, end in pairwise([0, *at, len(text)])])
