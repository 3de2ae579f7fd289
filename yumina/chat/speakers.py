"""Speakers' names, and the heading `Ann: ` that marks a message in a chat with several speakers."""

from collections.abc import Iterable

from yumina.prompt.parts import PROMPTS
from yumina.state.effects import Effect
from yumina.state.host_effects import SetSpeaker

_LONGEST_NAME = 80


def checked_speaker(name: str | None) -> str | None:
    """A speaker's name, stripped. Raises `ValueError` if it could not serve as a heading."""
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
    """The speaker that a reply's own effects name, if any."""
    for effect in effects:
        if type(effect) is SetSpeaker:
            return checked_speaker(effect.name)
    return None


def without_heading(text: str, speaker: str | None, keeps_space: bool = False) -> str:
    """A reply's text, less the speaker's own name if the model has echoed that."""
    if not speaker:
        return text
    heading = PROMPTS.SPEAKER.match(text.lstrip())
    if not heading or heading["name"].strip().casefold() != speaker.casefold():
        return text
    rest = text.lstrip()[heading.end() :]
    return rest if keeps_space else rest.lstrip()


def may_be_heading(begun: str, speaker: str) -> bool:
    """Whether more text could make this start of a reply an echo of the speaker's name."""
    name, _, rest = begun.replace("：", ":").strip(" \t*").casefold().partition(":")
    return speaker.casefold().startswith(name.strip(" \t*")) and not rest.strip(" \t\n*")


def with_heading(text: str, speaker: str | None) -> str:
    """A text with its speaker's name in front, as `Ann: Hello`."""
    return f"{speaker}: {text}" if speaker and text else text


def escape_headings(text: str, has_heading: bool) -> str:
    """Escape each line that could pass for a speaker's heading: `Ben:` becomes `Ben\\:`.

    With `has_heading`, a real heading will go before the first line, so that line stays as it is.
    """
    lines = text.splitlines(keepends=True)
    first = 1 if has_heading else 0
    escaped = [PROMPTS.HEADING.sub(r"\g<name>\\", line) for line in lines[first:]]
    return "".join(lines[:first] + escaped)
