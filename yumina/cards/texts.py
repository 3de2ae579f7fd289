"""Turning a card's text into a template. Its macros are rewritten, and all else stays text.

    <USER> rolls {{roll:6}}   becomes   {{user}} rolls {{roll::d6}}
    It is {{Weather}}         becomes   It is {{expr "{{Weather}}"}}, which prints as it was
    {{setvar::a::1}}          is left out, and reported as a loss

A loss with a `gap` makes the card incomplete. MagVarUpdate is the add-on that keeps cards' state.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from yumina.cards.losses import ENTRY_LOST, Losses
from yumina.cards.model import Passage
from yumina.syntax import limits
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.spans import Span
from yumina.syntax.terminals import Terminals
from yumina.template.escaping import as_constant, escaped
from yumina.template.lexer import TEMPLATES, enclose, spell_call
from yumina.template.macros import read_dice
from yumina.template.table import Unfit
from yumina.world.settings import Settings

CARDS = Terminals("patterns/cards")
_PROMPTS = Terminals("patterns/prompts")

_SAME_NAMES = (
    "user", "char", "persona", "model", "trim", "time", "date", "weekday", "isodate", "isotime",
    "lastMessage", "lastUserMessage", "lastCharMessage",
)  # fmt: skip
_OUR_NAMES = {name.lower(): name for name in _SAME_NAMES} | {
    "bot": "char",
    "group": "char",
    "charifnotgroup": "char",
    "idle_duration": "idle",
    "idleduration": "idle",
}
_CONSTANTS = {"newline": "\n", "space": " ", "noop": ""}
_QUOTED_FIELDS = ("description", "personality", "scenario")
_MOST_QUOTES = 20
"""How often a card's texts may quote its fields. Each quotation is a copy."""
_DEEPEST_MACRO = limits.NESTING // 4
"""Deeper macros stay text, so that a converted template is well within the limit on nesting."""
_WIDEST_INDENT = 99
"""The most that `stateYaml` takes."""


class _Tag(str):
    """The source of one of our tags. Any other string among a text's pieces is literal."""


class _Macro(NamedTuple):
    """A macro of the card. `column` is how much of its line comes before it."""

    name: str
    arguments: list[list[str]]
    separator: str
    span: Span
    column: int


class Templates:
    """Converts the texts of one card, whose state has these `variables`."""

    def __init__(
        self, fields: Mapping[str, Passage], source: str, variables: Container[str], losses: Losses
    ) -> None:
        self.fields, self.variables, self.losses = fields, variables, losses
        self.sets_variables = CARDS.spell("SET_VARIABLE") in source
        self.original = ""
        """What `{{original}}` quotes in the card's own instruction."""
        self.quotes_left = _MOST_QUOTES

    def convert(
        self,
        passage: Passage,
        *,
        is_sent: bool = True,
        without: Sequence[Span] = (),
    ) -> str:
        """The template, `without` some stretches. Text that is not sent has no losses."""
        text, ends = passage.text, [0, *(at for span in without for at in (span.start, span.end))]
        converter = _TextConverter(self, passage, self.losses if is_sent else Losses())
        kept = zip(ends[::2], [*ends[1::2], len(text)], strict=True)
        pieces = [piece for start, end in kept for piece in converter.pieces(start, end)]
        return with_player_paths(_source(pieces, escaped), self.variables)

    def report_code(self, passage: Passage) -> bool:
        """Report any EJS code in a text, and return whether there was some.

        Such a text must be switched off: sent as it is, it would show every branch.
        """
        if (code := _code_in(passage.text)) is None:
            return False
        self.losses.add(
            passage.place,
            phrase("this holds EJS code, which is not run, so it is switched off"),
            span=code,
            help=phrase("rewrite it with `{{{{if …}}}}` in the world, and switch it on"),
            gap=ENTRY_LOST,
        )
        return True


def _code_in(text: str) -> Span | None:
    """The opener of a text's first piece of EJS code."""
    opener = CARDS.spell("EJS_OPEN")
    start = text.find(opener)
    if start < 0 or text.find(CARDS.spell("EJS_CLOSE"), start) < 0:
        return None
    return Span(start, start + len(opener))


def with_player_paths(text: str, variables: Container[str]) -> str:
    """Turn `{{user}}.hp` into `Player.hp`, if the card's variable `{{user}}` got that id."""
    player = Settings().player_name
    return CARDS.USER_PATH.sub(player, text) if player in variables else text


def _source(pieces: Sequence[str], escape: Callable[[str], str]) -> str:
    runs = groupby(pieces, key=lambda piece: isinstance(piece, _Tag))
    return "".join("".join(run) if is_tag else escape("".join(run)) for is_tag, run in runs)


def _argument(pieces: Sequence[str]) -> str:
    """The source of a macro's argument. There any bracket or colon could be syntax."""
    return _source(pieces, lambda text: as_constant(text) if set(text) & set("{}<｛:") else text)


def _split(pieces: Sequence[str], separator: re.Pattern[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for piece in pieces:
        first, *rest = [piece] if isinstance(piece, _Tag) else separator.split(piece)
        parts[-1].append(first)
        parts += ([each] for each in rest)
    return parts


def _trimmed(pieces: list[str]) -> list[str]:
    pieces = [each if isinstance(each, _Tag) else each.replace("\\,", ",") for each in pieces]
    if not isinstance(pieces[0], _Tag):
        pieces[0] = pieces[0].lstrip()
    if not isinstance(pieces[-1], _Tag):
        pieces[-1] = pieces[-1].rstrip()
    return pieces


class _TextConverter:
    """Converts one text."""

    def __init__(
        self, owner: Templates, passage: Passage, losses: Losses, is_quotation: bool = False
    ) -> None:
        self._is_quotation = is_quotation
        self._owner, self._passage, self._losses = owner, passage, losses
        self._reported: set[str] = set()

    def pieces(self, start: int, end: int) -> list[str]:
        """A macro is rewritten when it closes, so those inside it come first."""
        text, opener = self._passage.text, TEMPLATES.spell("BRACES")
        pieces: list[str] = []
        unclosed: list[tuple[int, int]] = []  # the offset and the piece of each opener
        for mark in CARDS.MARK.finditer(text, start, end):
            pieces.append(text[start : mark.start()])
            start = mark.end()
            if mark["name"]:
                pieces.append(_Tag(enclose(_OUR_NAMES[mark["name"].lower()])))
            elif mark["open"] and len(unclosed) < _DEEPEST_MACRO:
                unclosed.append((mark.start(), len(pieces)))
                pieces.append(opener)
            elif mark["close"] and unclosed:
                offset, first = unclosed.pop()
                rewritten = self._rewrite(pieces[first + 1 :], Span(offset, start))
                pieces[first:] = [*pieces[first:], mark[0]] if rewritten is None else rewritten
            else:
                pieces.append(mark[0])
        return [*pieces, text[start:end]]

    def _rewrite(self, inside: list[str], span: Span) -> list[str] | None:
        """The pieces that stand for a macro, or `None` if it stays as it is written."""
        if (head := CARDS.MACRO_HEAD.match(inside[0])) is None:
            return None
        if head["name"] == TEMPLATES.spell("COMMENT_MARK"):
            return []
        rest = [inside[0][head.end() :], *inside[1:]]
        arguments = _split(rest, CARDS.ARGUMENT_SEPARATOR) if any(rest) else []
        before = self._passage.text[max(span.start - _WIDEST_INDENT, 0) : span.start]
        column = len(before.rpartition("\n")[2])
        macro = _Macro(head["name"].lower(), arguments, head["separator"] or "", span, column)
        if macro.name in _OUR_NAMES and not arguments:
            return [_Tag(enclose(_OUR_NAMES[macro.name]))]
        if macro.name in _CONSTANTS and not arguments:
            return [_CONSTANTS[macro.name]]
        return _REWRITERS.get(macro.name, _TextConverter._unsupported)(self, macro)

    def _choice(self, macro: _Macro) -> list[str] | None:
        options = macro.arguments
        if not options:
            return None
        if len(options) == 1:
            options = list(map(_trimmed, _split(options[0], CARDS.OPTION_SEPARATOR)))
        return [_Tag(spell_call(macro.name, *map(_argument, options)))]

    def _roll(self, macro: _Macro) -> list[str] | None:
        dice = "".join(piece for argument in macro.arguments for piece in argument).strip()
        dice = f"d{dice}" if dice.isdecimal() else dice
        try:
            read_dice(dice)
        except Unfit:
            return self._unsupported(macro)
        return [_Tag(spell_call("roll", dice))]

    def _state(self, macro: _Macro) -> list[str] | None:
        """A read of MagVarUpdate's state, or of one of its variables by name."""
        first, *rest = macro.arguments[0] if macro.arguments else [""]
        if prefix := CARDS.STATE_PATH.match(first):
            first = first[prefix.end() :]
        elif first.strip().partition(".")[0] not in self._owner.variables:
            return self._unsupported(macro)
        name, arguments = "stateJson", [_argument([first, *rest])]
        if macro.name.startswith("format"):
            name = "stateYaml"
            arguments += [str(macro.column)] if macro.column else []
        return [_Tag(spell_call(name, *arguments) if any(arguments) else enclose(name))]

    def _field(self, macro: _Macro) -> list[str] | None:
        owner = self._owner
        if macro.arguments:
            return None
        if (quoted := owner.fields.get(macro.name)) is None:
            return []
        if self._is_quotation or not owner.quotes_left or _code_in(quoted.text):
            self._report(macro, phrase("`{macro}` is left out", macro=self._written(macro)))
            return []
        owner.quotes_left -= 1
        return _TextConverter(owner, quoted, Losses(), is_quotation=True).pieces(
            0, len(quoted.text)
        )

    def _original(self, macro: _Macro) -> list[str] | None:
        if self._passage != self._owner.fields.get("system_prompt"):
            return []
        ours = Passage(self._owner.original, self._passage.place)
        return _TextConverter(self._owner, ours, Losses()).pieces(0, len(ours.text))

    def _unsupported(self, macro: _Macro) -> list[str] | None:
        """Leave out or keep a macro that we lack, and report it.

        An unknown bare name, such as `{{Weather}}`, is a blank for the model. It stays, unreported.
        """
        written = self._written(macro)
        if CARDS.WRITING_MACRO.fullmatch(macro.name):
            message = phrase(
                "`{macro}` is left out, since a template changes nothing", macro=written
            )
            self._report(macro, message)
            return []
        if CARDS.HOST_MACRO.fullmatch(macro.name):
            message = phrase("`{macro}` is left out", macro=written)
            self._report(macro, message, ENTRY_LOST if self._reads_card_text(macro) else None)
            return []
        is_call = macro.separator == CARDS.spell("ARGUMENT_SEPARATOR") or macro.name in _REWRITERS
        if (is_call and macro.arguments) or CARDS.BLOCK_MACRO.fullmatch(macro.name):
            self._report(macro, phrase("`{macro}` is sent as it is written", macro=written))
        return None

    def _reads_card_text(self, macro: _Macro) -> bool:
        """Whether a macro is a `getvar` that would have printed the text of some `setvar`."""
        return macro.name.startswith("get") and self._owner.sets_variables

    def _written(self, macro: _Macro) -> str:
        return excerpt(self._passage.text[macro.span.start : macro.span.end])

    def _report(self, macro: _Macro, message: str, gap: str | None = None) -> None:
        """Once for each macro's name in a text."""
        if macro.name not in self._reported:
            self._reported.add(macro.name)
            self._losses.add(self._passage.place, message, span=macro.span, gap=gap)


_REWRITERS: dict[str, Callable[[_TextConverter, _Macro], list[str] | None]] = {
    "random": _TextConverter._choice,
    "pick": _TextConverter._choice,
    "roll": _TextConverter._roll,
    "original": _TextConverter._original,
    "getvar": _TextConverter._state,
    "get_message_variable": _TextConverter._state,
    "format_message_variable": _TextConverter._state,
    **dict.fromkeys(_QUOTED_FIELDS, _TextConverter._field),
}
"""Each gives the pieces that replace a macro: none to drop it, or `None` to keep it as written."""


def with_speakers(examples: str, char: str) -> str:
    """Example dialogue with the player's name on each of their lines.

    In a card a speaker goes on until the next name. In a world, a line with none is the model's.
    """
    return "".join(_headed_lines(examples, char))


def _headed_lines(examples: str, char: str) -> Iterator[str]:
    is_player = False
    for line in examples.splitlines(keepends=True):
        name = heading["name"].strip() if (heading := _PROMPTS.SPEAKER.match(line)) else ""
        is_other = name and (name == char or _PROMPTS.CHAR_MACRO.fullmatch(name))
        if _PROMPTS.USER_MACRO.fullmatch(name):
            is_player = True
        elif is_other or _PROMPTS.EXAMPLE_START.search(line):
            is_player = False
        elif is_player and line.strip():
            yield f"{enclose('user')}: "
        yield line
