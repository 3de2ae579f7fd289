"""The grammar of a whole reply, for a server that constrains what its model writes."""

import re
from collections.abc import Iterable, Iterator

from yumina.decoding.forms import Form, SpecialToken, choice, optional, row, rule
from yumina.decoding.printers import NOTATIONS, Format, print_grammar
from yumina.decoding.regexes import characters, fixed
from yumina.decoding.slots import writable_slots
from yumina.decoding.story import story, thought
from yumina.decoding.writes import opening_tags, writes
from yumina.reply.parse import find_table
from yumina.reply.table import HasReplyTable, ReplyTable
from yumina.state.schema import HasSchema
from yumina.state.state import State
from yumina.world.visibility import View

_SPECIAL_TOKEN = re.compile(r"<[^<>\s]+>")


def decoding_grammar(
    world: HasSchema,
    format: Format = "lark",
    *,
    state: State | None = None,
    in_reasoning: bool = False,
    special_tokens: Iterable[str] = (),
    language: HasReplyTable | None = None,
) -> str:
    """A grammar under which every directive is well-formed, unless the reply is cut off.

    `lark` is for llguidance, and `gbnf` for llama.cpp. With a `state`, only the variables that are
    active in it can be written. `in_reasoning` says that the prompt opened a reasoning block.
    `special_tokens` are the reasoning marks that llguidance knows only as tokens, not as text.
    """
    if format not in NOTATIONS:
        raise ValueError(f'format must be "lark" or "gbnf", not {format!r}')
    table, schema = find_table(world, language), world.schema
    tokens = {special_tokens} if isinstance(special_tokens, str) else set(special_tokens)
    marks = {mark for pair in _blocks(table) for mark in pair if _SPECIAL_TOKEN.fullmatch(mark)}
    if unknown := sorted(tokens - marks):
        raise ValueError(f"{unknown[0]!r} is not a reasoning mark of the form <…>")
    view = View(schema, state)
    slots = writable_slots(world, view, language)
    told = story(table, schema.names, writes(table, view, slots))
    answer = rule("story", row(opening_tags(table, schema, slots), told))
    # llama.cpp matches a special token by its text.
    start = _reply(table, answer, in_reasoning, tokens if format == "lark" else set())
    return print_grammar(start, NOTATIONS[format])


def _blocks(table: ReplyTable) -> Iterator[tuple[str, str]]:
    """The opener and the closer of each kind of reasoning."""
    yield from ((f"<{tag}>", f"</{tag}>") for tag in table.reasoning_tags if isinstance(tag, str))
    marks = sorted({each for group in table.delimiters.values() for each in group})
    yield from ((m.text, m.name) for m in marks if m.role == "reasoning" and not m.closes)


def _reply(table: ReplyTable, answer: Form, in_reasoning: bool, tokens: set[str]) -> Form:
    """A special token cannot be a part of a terminal, so blocks that have one stand apart."""
    (unquoted, any_thought), blank = thought(table), rule("blank", characters("BLANK"))
    spaced = rule("spaced-story", row(blank, answer))
    blocks = [("" if in_reasoning else opener, closer) for opener, closer in _blocks(table)]

    def block(opener: Form, closer: Form, at_once: Form, after_blank: Form) -> Form:
        """A closer between quotation marks is text, so it may not have one on both sides."""
        ways = row(unquoted, closer, at_once), row(any_thought, closer, after_blank)
        return row(opener, choice(*ways))

    def mark(text: str) -> Form:
        return SpecialToken(text) if text in tokens else text

    if in_reasoning:
        reasoning = block("", rule("closer", *(closer for _, closer in blocks)), "", blank)
    else:
        opened = rule("reasoning", *(block(*marks, "", blank) for marks in blocks))
        reasoning = optional(fixed("GAP"), opened)
    apart = (block(mark(a), mark(b), answer, spaced) for a, b in blocks if tokens & {a, b})
    return choice(rule("reply", row(reasoning, answer)), *apart)
