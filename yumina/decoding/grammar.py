"""The grammar of a whole reply, for a server that constrains what its model writes."""

import re
from collections.abc import Iterable, Iterator

from yumina.decoding.forms import Form, SpecialToken, choice, concat, named, optional
from yumina.decoding.printers import NOTATIONS, Format, print_grammar
from yumina.decoding.regexes import characters, terminal_form
from yumina.decoding.slots import writable_slots
from yumina.decoding.story import reasoning_forms, story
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
    """Return a grammar under which every directive is well-formed, unless the reply is cut off.

    - `format` is `"lark"` for llguidance, or `"gbnf"` for llama.cpp.
    - With a `state`, only the variables that are active in it can be written.
    - `in_reasoning` says that the prompt has already opened a reasoning block.
    - `special_tokens` are the reasoning marks that llguidance knows only as tokens, not as text.
    - `language` replaces the world's own.

    Raises `ValueError` for an unknown format, or a special token that is no reasoning mark. Raises
    `YuminaError` if an extension's grammar has a regex that looks around or refers back.

        grammar = yumina.decoding_grammar(world, "gbnf", state=chat.state)
    """
    if format not in NOTATIONS:
        raise ValueError(f'format must be "lark" or "gbnf", not {format!r}')
    table = find_table(world, language)
    schema = world.schema
    tokens = {special_tokens} if isinstance(special_tokens, str) else set(special_tokens)
    marks = {mark for pair in _blocks(table) for mark in pair if _SPECIAL_TOKEN.fullmatch(mark)}
    if unknown := sorted(tokens - marks):
        raise ValueError(f"{unknown[0]!r} is not a reasoning mark of the form <…>")
    view = View(schema, state)
    slots = writable_slots(world, view, language)
    narrative = story(table, schema.names, writes(table, view, slots))
    answer = named("story", concat(opening_tags(table, schema, slots), narrative))
    # llama.cpp matches a special token by its text.
    start = _reply(table, answer, in_reasoning, tokens if format == "lark" else set())
    return print_grammar(start, NOTATIONS[format])


def _blocks(table: ReplyTable) -> Iterator[tuple[str, str]]:
    """The opener and the closer of each kind of reasoning."""
    yield from ((f"<{tag}>", f"</{tag}>") for tag in table.reasoning_tags if isinstance(tag, str))
    marks = sorted({each for group in table.delimiters.values() for each in group})
    for mark in marks:
        if mark.role == "reasoning" and not mark.closes:
            yield mark.text, mark.name  # an opener is named after its closer


def _reply(table: ReplyTable, answer: Form, in_reasoning: bool, tokens: set[str]) -> Form:
    """A whole reply: a reasoning block, which is optional unless it is open, and then `answer`."""
    unquoted, any_reasoning = reasoning_forms(table)
    blank = named("blank", characters("BLANK"))
    spaced = named("spaced-story", concat(blank, answer))
    blocks = [("" if in_reasoning else opener, closer) for opener, closer in _blocks(table)]

    def block(opener: Form, closer: Form, at_once: Form, after_blank: Form) -> Form:
        """A reasoning block, and what follows it.

        A closer between quotation marks is only text. So either the reasoning ends in no such
        mark and `at_once` follows, or `after_blank` follows, which starts with white space.
        """
        ways = concat(unquoted, closer, at_once), concat(any_reasoning, closer, after_blank)
        return concat(opener, choice(*ways))

    def mark(text: str) -> Form:
        return SpecialToken(text) if text in tokens else text

    if in_reasoning:
        reasoning = block("", named("closer", *(closer for _, closer in blocks)), "", blank)
    else:
        opened = named("reasoning", *(block(*marks, "", blank) for marks in blocks))
        reasoning = optional(terminal_form("GAP"), opened)
    # A special token cannot be a part of a terminal, so blocks that have one stand apart.
    with_tokens = (
        block(mark(opener), mark(closer), answer, spaced)
        for opener, closer in blocks
        if tokens & {opener, closer}
    )
    return choice(named("reply", concat(reasoning, answer)), *with_tokens)
