"""Spelling a sequence of meaningful tokens as a text that a grammar's rule accepts.

A maker lists only the tokens that carry meaning, such as a path and a number. `spell` finds the
brackets and commas in the grammar, so every spelling that the grammar admits gets generated.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from yumina.reply.builders import OPERANDS
from yumina.reply.grammars import OWN, VALUES
from yumina.reply.operations import kind_of
from yumina.snippets.snippet import CLOSER
from yumina.syntax.grammar import Grammar
from yumina.syntax.lark_adapter import Stack
from yumina.syntax.literals import Number, write_number
from yumina.syntax.terminals import COMMON, plain_name
from yumina.testing.choices import Choices, Stuck
from yumina.testing.derivation import SampledToken, check_lexing, next_terminals
from yumina.testing.scene import PieceContext
from yumina.testing.terminals import sample

_TOUCH_THE_NEXT = frozenset(
    {"LEFT", "LIST", "BEGIN", "SIGN", "OPEN_OBJECT", "OPEN_ARRAY", "CALLEE"}
)
_FULL_WIDTH = str.maketrans("0123456789,", "０１２３４５６７８９，")


class MeaningfulToken(NamedTuple):
    """A token that a text must hold: the plain names of the terminals that it may be, and its text.

    With no `text`, any text of the terminal will do.
    """

    names: Collection[str]
    text: str | None = None


def token(name: str, text: str | None = None) -> MeaningfulToken:
    """A meaningful token of one terminal."""
    return MeaningfulToken((name,), text)


def spell(
    context: PieceContext,
    grammar: Grammar,
    start: str,
    parts: Sequence[MeaningfulToken],
    line_break: str = "",
) -> str:
    """A text of the rule `start` that holds `parts` in order. Raises `Stuck` if there is none.

    `line_break` stands around tags, and between the operations of a patch.
    """
    words = _find_tokens(
        context.style, grammar, start, (grammar.tables.first_state(start),), parts, ()
    )
    if words is None:
        raise Stuck
    text = words[0].text
    for last, word in pairwise(words):
        text += _gap(context.style, last, word, line_break) + word.text
    return check_lexing(grammar, text, words)


def _find_tokens(
    style: Choices,
    grammar: Grammar,
    start: str,
    stack: Stack,
    parts: Sequence[MeaningfulToken],
    visited: tuple[int, ...],
) -> list[SampledToken] | None:
    """Search depth first for tokens that use up `parts` and end the rule, or return `None`.

    A token that the tree does not keep is a filler: it means nothing, so it may come at any time.
    `visited` has the parser's states since the last part, so that fillers cannot loop.
    """
    onward = next_terminals(grammar, start, stack)
    if not onward:
        return None if parts else []
    state = stack[-1]
    matching = [name for name in onward if parts and plain_name(name) in parts[0].names]
    fillers = [name for name in onward if name not in grammar.tables.kept and state not in visited]
    fillers.sort(key=lambda name: _filler_order(grammar, name))
    options = [(True, name) for name in matching[:1]] + [(False, name) for name in fillers]
    if len(options) > 1 and style.one_in(4):
        unusual = options.pop(1 + style.below(len(options) - 1))
        options.insert(0, unusual)
    for is_part, name in options:
        if is_part:
            later = _find_tokens(style, grammar, start, onward[name], parts[1:], ())
        else:
            later = _find_tokens(style, grammar, start, onward[name], parts, (*visited, state))
        if later is None:
            continue
        text = parts[0].text if is_part else None
        if text is None:
            text = sample(style, grammar.patterns[name])
        terminals = matching if is_part else (name,)
        return [SampledToken(terminals, text, is_stretched=name == OWN), *later]
    return None


def _filler_order(grammar: Grammar, name: str) -> tuple[bool, bool, int]:
    """A sort key that puts the documented filler first: the closer, then long ASCII literals.

    So by default a wrapper is whole, and there is no unit or analysis.
    """
    literal = grammar.tables.terminals[name].literal
    return name != CLOSER, literal is None or not literal.isascii(), -len(literal or "")


def _gap(style: Choices, last: SampledToken, word: SampledToken, line_break: str) -> str:
    """The white space between two tokens: mostly as a person would write it, at times odd."""
    before = plain_name(last.terminals[0])
    name = plain_name(word.terminals[0])
    if name == "MORE_TEXT":
        return ""
    if "//" in last.text.rpartition("\n")[2] and before not in OPERANDS and "HEAD" not in before:
        return "\n"  # a comment runs to the end of its line
    if style.one_in(12):
        # With no gap, `1,200` would be one number.
        may_touch = not (word.text[0].isdigit() and last.text[-1] in ",，")
        return "" if may_touch and style.one_in(2) else sample(style, COMMON.BLANK.pattern)
    is_tag = last.text.endswith(">") or word.text.startswith("<")
    is_patch_line = name == "BEGIN" or (before == "FINISH" and word.text == "]")
    if is_tag or (line_break and is_patch_line):
        return line_break
    touches = before in _TOUCH_THE_NEXT or last.text == "(" or word.text[0] in ",，;；:：]})%％"
    is_chained = last.text in ":：" and "TRACK" in word.terminals
    is_unit = word.text in ("s", "S")
    return "" if touches or is_chained or is_unit else " "


def literal(
    context: PieceContext, value: Any, *, in_json: bool = False, may_group: bool = False
) -> Iterator[MeaningfulToken]:
    """The tokens of a JSON value. `may_group` allows thousands separators in a number."""
    if isinstance(value, dict):
        yield token("OPEN_OBJECT")
        for key, member in value.items():
            is_bare = VALUES.terminal("KEY").fullmatch(key) and context.style.one_in(3)
            yield MeaningfulToken(
                ("KEY", "STRING"), key if is_bare else quoted(context, key, in_json=True)
            )
            yield from literal(context, member, in_json=True)
        yield token("CLOSE_OBJECT")
    elif isinstance(value, list):
        yield token("OPEN_ARRAY")
        for item in value:
            yield from literal(context, item, in_json=True)
        yield token("CLOSE_ARRAY")
    else:
        names = [name for name, (kind, _) in OPERANDS.items() if kind == kind_of(value)]
        if isinstance(value, str):
            yield MeaningfulToken(names, quoted(context, value, in_json))
        elif isinstance(value, bool):
            yield MeaningfulToken(names, any_case(context.style, json.dumps(value)))
        elif value is None:
            yield MeaningfulToken(names, None if in_json else "null")
        else:
            yield MeaningfulToken(names, numeral(context.style, value, may_group))


def any_case(style: Choices, word: str) -> str:
    """A word as it is, or at times capitalized or in upper case."""
    return style.pick((word, word, word, word.capitalize(), word.upper()))


def quoted(context: PieceContext, text: str, in_json: bool = False) -> str:
    """A string in any quotation marks that the terminal STRING takes.

    The documented format has Unicode escapes only `in_json`.
    """
    example = sample(context.style, COMMON.STRING.pattern) if context.style.below(4) else '""'
    opener, closer = example[0], example[-1]
    is_ascii = (context.is_free or in_json) and not text.isascii() and context.choices.one_in(8)
    inside = json.dumps(text, ensure_ascii=is_ascii)[1:-1]
    may_stay = COMMON.STRING.fullmatch(opener + inside + closer) and not context.style.one_in(3)
    if not may_stay:
        for mark in sorted({opener, closer} - {'"'}):
            inside = inside.replace(mark, "\\" + mark)
    if "\\" not in text and context.style.one_in(3):
        inside = inside.replace("\\n", "\n")
    return opener + inside + closer


def numeral(style: Choices, number: Number, may_group: bool = False) -> str:
    """A number in any spelling that reads back the same: `0.50`, `.5`, `5e0`, `1,000`, `５`."""
    plain = write_number(abs(number))
    forms = [plain, f"{plain}{'0' if '.' in plain else '.0'}", f"{plain}e0"]
    if "." in plain:
        forms.append(plain.removeprefix("0"))
    if may_group and abs(number) >= 1000:
        forms += [f"{abs(number):,}"] * 4  # repeated, to be picked more often
    text = style.pick([plain] * 4 + forms)
    if "e" not in text and style.one_in(6):
        text = text.translate(_FULL_WIDTH)
    return (sample(style, COMMON.MINUS.pattern) if number < 0 else "") + text
