"""The built-in macros. `STANDARD_MACROS`, at the end, gives each function its name and its help.

They are plain `Macro`s, like those that a host adds.
"""

import random
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

import attrs
import lark

from yumina.syntax import codes, limits
from yumina.syntax.grammar import Grammar, SyntaxFault, Token
from yumina.syntax.literals import Number, read_number
from yumina.syntax.messages import excerpt, phrase
from yumina.template.context import Context, Persona
from yumina.template.state_macros import state_json, state_yaml
from yumina.template.table import Macro, Unfit


class _DiceBuilder(lark.Transformer[Any, Any]):
    """Lark's callbacks for macros.lark, which read `2d6+1` as its count, sides and modifier."""

    def count(self, tokens: list[Token]) -> Number:
        return read_number(tokens[0].text) if tokens else 1

    def modifier(self, tokens: list[Token]) -> Number:
        return read_number(tokens[0].text + tokens[1].text) if tokens else 0

    def dice(self, children: list[Any]) -> tuple[Number, Number, Number]:
        count, sides, modifier = children
        return count, read_number(sides.text), modifier


GRAMMAR = Grammar.named("macros", ("dice",), _DiceBuilder())
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_IDLE_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))  # in seconds
_NO_PERSONA = Persona()
_MASK_64_BITS = 2**64 - 1


def char(context: Context) -> str:
    return context.char


def user(context: Context) -> str:
    """The player's name: the persona's if it has one, else `context.user`."""
    if context.persona is not None and context.persona.name:
        return context.persona.name
    return context.user


def turn_count(context: Context) -> int:
    return context.state.turn_count


def model(context: Context) -> str:
    return context.model or ""


def nothing(context: Context) -> str:
    return ""


def choose_at_random(context: Context, count: int, ordinal: int) -> int:
    return int((context.rng or random).random() * count)


def pick(context: Context, count: int, ordinal: int) -> int:
    """Choose an index that depends only on the turn and on which `{{pick}}` of the source this is.

    The hash is SplitMix64: the same in every process, and even over any number of options.
    """
    mixed = ((ordinal << 32) + context.state.turn_count + 1) * 0x9E3779B97F4A7C15 & _MASK_64_BITS
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _MASK_64_BITS
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _MASK_64_BITS
    return (mixed ^ mixed >> 31) % count


@lru_cache(maxsize=256)
def read_dice(text: str) -> tuple[int, int, int]:
    """The count, the sides and the modifier of a roll such as `2d6+1`. Raises `Unfit`."""
    try:
        count, sides, modifier = GRAMMAR.parse("dice", text)
    except SyntaxFault:
        message = phrase("`{found}` is not a roll of dice", found=excerpt(text))
        advice = phrase("write it as `2d6`, `d20` or `2d6+1`")
        raise Unfit(message, advice, codes.INVALID_TEMPLATE) from None
    is_too_many = count > limits.DICE_COUNT or sides > limits.DICE_SIDES
    if is_too_many or abs(modifier) > limits.LARGEST_NUMBER:
        message = phrase(
            "a roll has at most {count:,} dice of {sides:,} sides",
            count=limits.DICE_COUNT,
            sides=limits.DICE_SIDES,
        )
        raise Unfit(message, code=codes.LIMIT_EXCEEDED)
    if sides == 0:
        raise Unfit(phrase("a die needs at least one side"), code=codes.INVALID_TEMPLATE)
    return int(count), int(sides), int(modifier)


def roll(context: Context, dice: str) -> int:
    count, sides, modifier = read_dice(dice)
    draw = (context.rng or random).randrange
    return sum(draw(sides) for _ in range(count)) + count + modifier  # a draw counts from 0


def _now(context: Context) -> datetime:
    assert context.now is not None, "a render sets the clock before it calls a macro"
    return context.now


def time(context: Context) -> str:
    return isotime(context)[:5]  # without the seconds


def isotime(context: Context) -> str:
    return _now(context).time().isoformat("seconds")


def isodate(context: Context) -> str:
    return _now(context).date().isoformat()


def weekday(context: Context) -> str:
    return _WEEKDAYS[_now(context).weekday()]


def date(context: Context) -> str:
    known = _date_format(context.locale)
    if known is None:
        return isodate(context)
    pattern, locale = known
    return str(pattern.apply(_now(context).date(), locale))


@lru_cache(maxsize=64)
def _date_format(name: str) -> tuple[Any, Any] | None:
    """Babel's short date pattern and its `Locale`, or `None` if the locale is unknown."""
    from babel import Locale, UnknownLocaleError  # late, since the import is slow

    try:
        locale = Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return None
    return locale.datetime_skeletons["yMd"], locale


def idle(context: Context) -> str:
    message = context.last_message("user")
    if message is None or message.at is None:
        return "unknown"
    seconds = _now(context).timestamp() - message.at.timestamp()
    for size, unit in _IDLE_UNITS:
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}s" if count > 1 else f"{count} {unit}"
    return "just now"


def last_message(context: Context) -> str:
    return context.messages[-1].text if context.messages else ""


def last_user_message(context: Context) -> str:
    message = context.last_message("user")
    return message.text if message else ""


def last_char_message(context: Context) -> str:
    message = context.last_message("character")
    return message.text if message else ""


def persona(context: Context) -> str:
    """The persona's fields that are not empty, as lines such as `Name: Kai`."""
    fields = attrs.asdict(context.persona or _NO_PERSONA)
    return "\n".join(f"{name.capitalize()}: {text}" for name, text in fields.items() if text)


def persona_appearance(context: Context) -> str:
    return (context.persona or _NO_PERSONA).appearance


def persona_personality(context: Context) -> str:
    return (context.persona or _NO_PERSONA).personality


def persona_backstory(context: Context) -> str:
    return (context.persona or _NO_PERSONA).backstory


def audio(context: Context) -> dict[str, Any]:
    return context.state.audio.to_dict()


_varying_macro = partial(Macro, varies=True)
_state_macro = partial(Macro, varies=True, yields=True, abridges=True)

TRIM = Macro(nothing, phrase("Removes the white space on both sides of it."))

STANDARD_MACROS: dict[str, Macro] = {
    "char": Macro(char, phrase("The character's name."), is_cheap=True),
    "user": Macro(user, phrase("The player's name."), is_cheap=True),
    "turnCount": _varying_macro(
        turn_count, phrase("How many messages the player has sent."), is_cheap=True
    ),
    "model": Macro(model, phrase("The model's name."), is_cheap=True),
    "random": _varying_macro(
        choose_at_random, phrase("One argument, drawn anew each time."), chooses=True
    ),
    "pick": _varying_macro(pick, phrase("One argument, the same for a whole turn."), chooses=True),
    "roll": _varying_macro(roll, phrase("The total of dice such as `2d6+1`."), check=read_dice),
    "time": _varying_macro(time, phrase("The time, as `14:30`.")),
    "date": Macro(date, phrase("The date, as the locale writes it.")),
    "weekday": Macro(weekday, phrase("The day of the week, in English.")),
    "isodate": Macro(isodate, phrase("The date, as `2026-03-23`.")),
    "isotime": _varying_macro(isotime, phrase("The time, as `14:30:00`.")),
    "idle": _varying_macro(idle, phrase("How long ago the player last wrote.")),
    "lastMessage": _varying_macro(last_message, phrase("The last message."), reads_messages=True),
    "lastUserMessage": _varying_macro(
        last_user_message, phrase("The player's last message."), reads_messages=True
    ),
    "lastCharMessage": _varying_macro(
        last_char_message, phrase("The character's last message."), reads_messages=True
    ),
    "trim": TRIM,
    "persona": Macro(persona, phrase("The persona's fields, one to a line.")),
    "persona_name": Macro(user, phrase("The persona's name, else the player's."), is_cheap=True),
    "persona_appearance": Macro(persona_appearance, phrase("The persona's appearance.")),
    "persona_personality": Macro(persona_personality, phrase("The persona's personality.")),
    "persona_backstory": Macro(persona_backstory, phrase("The persona's backstory.")),
    "audio": _varying_macro(
        audio, phrase("The tracks that are `playing`, and their `volumes`."), yields=True
    ),
    "stateYaml": _state_macro(state_yaml, phrase("The visible state, or a path in it, as YAML.")),
    "stateJson": _state_macro(state_json, phrase("The visible state, or a path in it, as JSON.")),
    "original": Macro(nothing, phrase("Nothing. Imported cards use it.")),
}
