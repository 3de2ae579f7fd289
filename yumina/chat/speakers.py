"""The name that heads a message in a chat of several speakers."""

from collections.abc import Iterable

from yumina.prompt.parts import PROMPTS
from yumina.state.effects import Effect
from yumina.state.host_effects import SetSpeaker

_LONGEST_NAME = 80


def checked_speaker(name: str | None) -> str | None:
    """Raises `ValueError` for a name that could pass for more than a heading."""
    if name is None:
        return None
    if not isinstance(name, str):
        raise TypeError(f"a speaker must be of type str, not {type(name).__name__}")
    name = name.strip()
    heading = PROMPTS.SPEAKER.fullmatch(f"{name}:")
    if heading is None or heading["name"] != name or len(name.splitlines()) > 1:
        raise ValueError(
            f"a speaker is one line of 1 to {_LONGEST_NAME} characters, with no : or *"
        )
    return name


def named_speaker(effects: Iterable[Effect]) -> str | None:
    """Who a reply says that it is spoken by."""
    for effect in effects:
        if type(effect) is SetSpeaker:
            return checked_speaker(effect.name)
    return None


def without_heading(text: str, speaker: str | None, keeps_space: bool = False) -> str:
    """A reply's text, less the speaker's own name if the model has echoed that."""
    heading = PROMPTS.SPEAKER.match(text.lstrip()) if speaker else None
    if not (speaker and heading and heading["name"].strip().casefold() == speaker.casefold()):
        return text
    rest = text.lstrip()[heading.end() :]
    return rest if keeps_space else rest.lstrip()


def may_be_heading(begun: str, speaker: str) -> bool:
    """Whether more text could make this start of a reply an echo of the speaker's name."""
    name, _, rest = begun.replace("：", ":").strip(" \t*").casefold().partition(":")
    return speaker.casefold().startswith(name.strip(" \t*")) and not rest.strip(" \t\n*")


def headed(text: str, speaker: str | None) -> str:
    return f"{speaker}: {text}" if speaker and text else text


def unforged(text: str, has_heading: bool) -> str:
    """A text in which no line can pass for another speaker's: `Ben:` becomes `Ben\\:`."""
    lines = text.splitlines(keepends=True)
    own = lines[:1] if has_heading else []
    return "".join([*own, *(PROMPTS.HEADING.sub(r"\g<name>\\", x) for x in lines[len(own) :])])
