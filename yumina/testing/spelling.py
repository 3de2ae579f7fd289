"""Saying a row of meanings by a grammar's rule. The grammar supplies all else."""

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
from yumina.testing.derivation import SampledToken, admitted, steps
from yumina.testing.dice import Choices, Stuck
from yumina.testing.scene import PieceContext
from yumina.testing.terminals import sample

_TOUCH_THE_NEXT = frozenset(
    {"LEFT", "LIST", "BEGIN", "SIGN", "OPEN_OBJECT", "OPEN_ARRAY", "CALLEE"}
)
_FULL_WIDTH = str.maketrans("0123456789,", "０１２３４５６７８９，")


class MeaningfulToken(NamedTuple):
    """A token that means something: the plain names that it may have, and its text if not any."""

    names: Collection[str]
    text: str | None = None


def token(name: str, text: str | None = None) -> MeaningfulToken:
    return MeaningfulToken((name,), text)


def spell(
    pen: PieceContext,
    grammar: Grammar,
    start: str,
    parts: Sequence[MeaningfulToken],
    line_break: str = "",
) -> str:
    """`line_break` stands around tags, and between the operations of a patch."""
    words = _route(pen.style, grammar, start, (grammar.tables.first_state(start),), parts, ())
    if words is None:
        raise Stuck
    text = words[0].text
    for last, word in pairwise(words):
        text += _gap(pen.style, last, word, line_break) + word.text
    return admitted(grammar, text, words)


def _route(
    style: Choices,
    grammar: Grammar,
    start: str,
    stack: Stack,
    parts: Sequence[MeaningfulToken],
    idle: tuple[int, ...],
) -> list[SampledToken] | None:
    """Tokens that the tree does not keep mean nothing, so any of them may come at any time."""
    onward = steps(grammar, start, stack)
    if not onward:
        return None if parts else []
    fitting = [name for name in onward if parts and plain_name(name) in parts[0].names]
    spare = [name for name in onward if name not in grammar.tables.kept and stack[-1] not in idle]
    spare.sort(key=lambda name: _formality(grammar, name))
    options = [(True, name) for name in fitting[:1]] + [(False, name) for name in spare]
    if len(options) > 1 and style.one_in(4):
        options.insert(0, options.pop(1 + style.below(len(options) - 1)))
    for is_part, name in options:
        rest, still_idle = (parts[1:], ()) if is_part else (parts, (*idle, stack[-1]))
        if (words := _route(style, grammar, start, onward[name], rest, still_idle)) is not None:
            text = parts[0].text if is_part else None
            text = sample(style, grammar.patterns[name]) if text is None else text
            return [SampledToken(fitting if is_part else (name,), text, name == OWN), *words]
    return None


def _formality(grammar: Grammar, name: str) -> tuple[bool, bool, int]:
    """The format's own choice comes first: ASCII, a whole wrapper, and no unit or analysis."""
    literal = grammar.tables.terminals[name].literal
    return name != CLOSER, literal is None or not literal.isascii(), -len(literal or "")


def _gap(style: Choices, last: SampledToken, word: SampledToken, line_break: str) -> str:
    before, name = (plain_name(each.terminals[0]) for each in (last, word))
    if name == "MORE_TEXT":
        return ""
    if "//" in last.text.rpartition("\n")[2] and before not in OPERANDS and "HEAD" not in before:
        return "\n"
    if style.one_in(12):
        # With no gap, `1,200` would be one number.
        may_touch = not (word.text[0].isdigit() and last.text[-1] in ",，")
        return "" if may_touch and style.one_in(2) else sample(style, COMMON.BLANK.pattern)
    is_tag = last.text.endswith(">") or word.text.startswith("<")
    if is_tag or (line_break and (name == "BEGIN" or (before == "FINISH" and word.text == "]"))):
        return line_break
    touches = before in _TOUCH_THE_NEXT or last.text == "(" or word.text[0] in ",，;；:：]})%％"
    is_chained = last.text in ":：" and "TRACK" in word.terminals
    return "" if touches or is_chained or word.text in ("s", "S") else " "


def literal(
    pen: PieceContext, value: Any, *, in_json: bool = False, may_group: bool = False
) -> Iterator[MeaningfulToken]:
    """`may_group` allows thousands separators. No number gets a plus sign here."""
    if isinstance(value, dict):
        yield token("OPEN_OBJECT")
        for key, member in value.items():
            is_bare = VALUES.terminal("KEY").fullmatch(key) and pen.style.one_in(3)
            yield MeaningfulToken(
                ("KEY", "STRING"), key if is_bare else quoted(pen, key, in_json=True)
            )
            yield from literal(pen, member, in_json=True)
        yield token("CLOSE_OBJECT")
    elif isinstance(value, list):
        yield token("OPEN_ARRAY")
        for item in value:
            yield from literal(pen, item, in_json=True)
        yield token("CLOSE_ARRAY")
    else:
        names = [name for name, (kind, _) in OPERANDS.items() if kind == kind_of(value)]
        if isinstance(value, str):
            yield MeaningfulToken(names, quoted(pen, value, in_json))
        elif isinstance(value, bool):
            yield MeaningfulToken(names, any_case(pen.style, json.dumps(value)))
        elif value is None:
            yield MeaningfulToken(names, None if in_json else "null")
        else:
            yield MeaningfulToken(names, numeral(pen.style, value, may_group))


def any_case(style: Choices, word: str) -> str:
    return style.pick((word, word, word, word.capitalize(), word.upper()))


def quoted(pen: PieceContext, text: str, in_json: bool = False) -> str:
    """In whichever quotation marks STRING has. The format has escapes only inside JSON."""
    example = sample(pen.style, COMMON.STRING.pattern) if pen.style.below(4) else '""'
    opener, closer = example[0], example[-1]
    is_ascii = (pen.is_free or in_json) and not text.isascii() and pen.dice.one_in(8)
    inside = json.dumps(text, ensure_ascii=is_ascii)[1:-1]
    may_stay = COMMON.STRING.fullmatch(opener + inside + closer) and not pen.style.one_in(3)
    for mark in () if may_stay else sorted({opener, closer} - {'"'}):
        inside = inside.replace(mark, "\\" + mark)
    if "\\" not in text and pen.style.one_in(3):
        inside = inside.replace("\\n", "\n")
    return opener + inside + closer


def numeral(style: Choices, number: Number, may_group: bool = False) -> str:
    plain = write_number(abs(number))
    forms = [plain, f"{plain}{'0' if '.' in plain else '.0'}", f"{plain}e0"]
    forms += [plain.removeprefix("0")] * ("." in plain)
    forms += [f"{abs(number):,}"] * 4 * (may_group and abs(number) >= 1000)
    text = style.pick([plain] * 4 + forms)
    if "e" not in text and style.one_in(6):
        text = text.translate(_FULL_WIDTH)
    return (sample(style, COMMON.MINUS.pattern) if number < 0 else "") + text
