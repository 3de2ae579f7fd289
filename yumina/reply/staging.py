"""The staging tags, which say who speaks and what is shown: `speaker`, `face`, `image` and `bg`.

They are defined as any extension's tags are, and `with_staging` adds them to a world's table.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import attrs

from yumina.reply.table import ReplyTable
from yumina.reply.tags import Tag
from yumina.state.declarations import Picture
from yumina.state.effects import Effect
from yumina.state.host_effects import SetBackground, SetFace, SetSpeaker, ShowImage
from yumina.state.refusals import Refusal
from yumina.state.schema import Names, Staging
from yumina.syntax import codes
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.suggestions import did_you_mean, nearest
from yumina.syntax.terminals import Terminals, grammar_source

# The picture tags depend on a world's pictures, so only their names are constants.
IMAGE = "image"
BACKGROUND = "bg"
_STAGING = Terminals("staging")


def _grammar(rule: str) -> str:
    return f"{grammar_source('staging')}\nstart: {rule}\n"


def _trimmed(effect_class: Callable[[str], Effect], text: str) -> Effect:
    return effect_class(text.strip())


SPEAKER = Tag(
    "speaker",
    _grammar("speaker"),
    SetSpeaker,
    phrase("Who speaks this reply."),
    build=partial(_trimmed, SetSpeaker),
    opens_reply=True,
)
FACE = Tag(
    "face",
    _grammar("handle"),
    SetFace,
    phrase("The speaker's expression."),
    build=partial(_trimmed, SetFace),
    opens_reply=True,
)


def pictures_of(tag: str, staging: Staging) -> Sequence[Picture]:
    """The pictures that the tag of this name chooses from. Other tags have none."""
    return {IMAGE: staging.images, BACKGROUND: staging.backgrounds}.get(tag, ())


def is_speaker(name: str) -> bool:
    """Whether a name can stand in `[speaker: …]`, and so head a message."""
    return _STAGING.SPEAKER.fullmatch(name) is not None


def find_picture(pictures: Sequence[Picture], handle: str) -> Picture:
    """The picture with this id, else this id or name in any case. Raises `Refusal` if none has."""
    handle = handle.strip()
    folded = handle.casefold()
    for matches in (
        lambda each: each.id == handle,
        lambda each: each.id.casefold() == folded,
        lambda each: each.name.casefold() == folded,
    ):
        if found := next(filter(matches, pictures), None):
            return found
    message = phrase("the world has no picture `{name}`", name=excerpt(handle))
    near = nearest(handle, [each.id for each in pictures])
    raise Refusal(message, codes.UNKNOWN_ID, did_you_mean(near))


def _shown(
    effect_class: Callable[[str], Effect], pictures: Sequence[Picture], handle: str
) -> Effect:
    return effect_class(find_picture(pictures, handle).id)


def _picture_tag(
    name: str, effect_class: type[ShowImage | SetBackground], pictures: Sequence[Picture], help: str
) -> Tag:
    grammar = _grammar("handle") + "EVIDENCE: /(?!)./\n"  # what does not parse is story
    return Tag(name, grammar, effect_class, help, build=partial(_shown, effect_class, pictures))


def with_staging(table: ReplyTable, names: Names) -> ReplyTable:
    """The table with the staging tags that a world uses.

    A tag is left out if a variable or an extension's tag has its name.
    """
    images, backgrounds, _ = names.staging
    uses = {SPEAKER.name: True, FACE.name: True, IMAGE: images, BACKGROUND: backgrounds}
    free = tuple(
        name
        for name, is_used in uses.items()
        if is_used and name not in table.tags_by_name and not names.resolve(name)
    )
    return _with_tags(table, free, images, backgrounds) if free else table


@lru_cache(maxsize=64)
def _with_tags(
    table: ReplyTable,
    names: tuple[str, ...],
    images: tuple[Picture, ...],
    backgrounds: tuple[Picture, ...],
) -> ReplyTable:
    """The table with the named tags. It is cached, so worlds with no pictures share one table."""
    image = _picture_tag(IMAGE, ShowImage, images, phrase("Show one of the world's pictures."))
    help = phrase("Change to one of the world's backgrounds.")
    tags = SPEAKER, FACE, image, _picture_tag(BACKGROUND, SetBackground, backgrounds, help)
    return attrs.evolve(table, tags=(*table.tags, *(tag for tag in tags if tag.name in names)))


def stands_for(table: ReplyTable, name: str) -> Tag | None:
    """The built-in staging tag of this name, unless the table lacks it or has an extension's."""
    tag = table.tags_by_name.get(name)
    ours = (SetSpeaker, SetFace, ShowImage, SetBackground)
    return tag if tag and tag.effect in ours else None
