"""Strategies for replies: those with a known answer, and those with any damage at all."""

from collections.abc import Sequence
from itertools import pairwise

from hypothesis import strategies as st

from yumina.language.language import Language
from yumina.testing.generator import Generator, ReplyCase
from yumina.testing.snippets import drawn_choices
from yumina.testing.worlds import worlds
from yumina.world.world import World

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
    "\r", "?\n", "\n- a ", "<choices>", "<|", "|>", "<|think|>", "<|sep|>", "think", " to=self",
    "<|message|>", "<note>", "</note>", "_.insert(", '{"all": ', "[No changes]",
    '{"narrative": "', '", "stateChanges": [', "[speaker: a]", "[image: ", "<status>", "</status>",
)  # fmt: skip
"""Bits of the syntax of replies and templates, which `mangled` puts into a text."""


@st.composite
def replies(
    draw: st.DrawFn,
    world: World | None = None,
    language: Language | None = None,
    damage: bool = True,
) -> ReplyCase:
    """A strategy for `ReplyCase`s: replies whose story, reasoning and effects are known.

    With no `world`, each reply comes with a random world in `language`. With `damage`, the replies
    have all the drift and damage of real models (the profile `models`). Without it, they keep to
    the documented format (the profile `documented`).

        @given(testing.replies(world))
        def test_my_parser(case):
            assert my_parser(case.source).text == case.story
    """
    generator = Generator(world or draw(worlds(language)), "models" if damage else "documented")
    return generator.case(generator.draft(drawn_choices(draw)))


@st.composite
def mangled(draw: st.DrawFn, texts: st.SearchStrategy[str] | Sequence[str] | None = None) -> str:
    """A strategy for damaged texts, with bits of syntax put in and stretches cut out.

    `texts` is a list or a strategy of the texts to damage. With none, a result is only bits of
    syntax. The results have no known answer, so use them to check invariants.
    """
    fragments = st.sampled_from(FRAGMENTS)
    if texts is None:
        return "".join(draw(st.lists(fragments, max_size=14)))
    text = draw(texts if isinstance(texts, st.SearchStrategy) else st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        dropped = draw(st.sampled_from((0, 0, 1, 3, 1000)))
        text = text[:start] + draw(st.just("") | fragments) + text[start + dropped :]
    return text


def chunkings(text: str) -> st.SearchStrategy[list[str]]:
    """A strategy for the ways that a stream may cut `text`: lists of chunks that join to it."""
    cuts = st.lists(st.integers(0, len(text)), max_size=12).map(sorted)
    return cuts.map(lambda at: [text[start:end] for start, end in pairwise([0, *at, len(text)])])
