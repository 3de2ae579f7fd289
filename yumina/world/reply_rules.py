"""A world's `replyRules`: blocks and patterns in a reply's story, and where their text goes.

`reply/blocks.py` searches a story with each rule's `pattern`, and hands what it finds to `read`.
"""

import re
from functools import cached_property
from typing import Any, Literal, Self

import attrs

from yumina.files.fields import Fields
from yumina.files.records import ENABLED, NAME, Record, Variants, keyed
from yumina.files.values import MISSING
from yumina.match.regexes import compile_pattern
from yumina.state.effects import Append, Push, Set
from yumina.state.host_effects import ChannelText, ReplyEvent
from yumina.state.schema import Names
from yumina.syntax import codes
from yumina.syntax.diagnostics import YuminaError
from yumina.syntax.messages import phrase
from yumina.world.status_blocks import (
    BLOCKS,
    BlockResults,
    container_in,
    read_fields,
    write_from_text,
)


@attrs.frozen(kw_only=True, slots=False)
class Route(Record):
    """A destination for the text of a block: one item of a reply rule's `to`.

    This class is the route `fields`, and the base of the others.
    """

    kind: str = attrs.field(metadata=keyed("kind", phrase("Where the text goes."), required=True))

    def read(self, content: str, names: Names) -> BlockResults:
        """The effects and diagnostics for a block's text. Here, each field sets its variable."""
        return read_fields(content, names)


@attrs.frozen(kw_only=True, slots=False)
class ToVariable(Route):
    """The route `variable`, which writes a block's whole text to one variable."""

    variable: str = attrs.field(
        metadata=keyed(
            "variableId",
            phrase("The variable that takes the text."),
            holds="variable",
            required=True,
        )
    )
    op: Literal["set", "append", "push"] = attrs.field(
        default="set",
        metadata=keyed("op", phrase("Whether the text replaces its value, or is added to it.")),
    )

    def read(self, content: str, names: Names) -> BlockResults:
        variable = names.by_id.get(names.resolve(self.variable) or "")
        if variable is None:
            yield Set(self.variable, content)  # which `apply` refuses, with the nearest name
        elif variable.type == "string" and self.op != "set":
            yield Append(variable.id, content)
        elif variable.type != "json":
            yield write_from_text(variable, content)
        elif (container := container_in(content)) is MISSING:
            yield Push(variable.id, content)
        elif self.op == "push":
            yield Push(variable.id, container)
        else:
            yield Set(variable.id, container)


@attrs.frozen(kw_only=True, slots=False)
class ToEvent(Route):
    """The route `event`, which hands a block's text to the host as a `ReplyEvent`."""

    name: str = attrs.field(
        default="",
        metadata=keyed("name", phrase("The event's name. Blank means the block's first line.")),
    )

    def read(self, content: str, names: Names) -> BlockResults:
        yield ReplyEvent(self.name or content.partition("\n")[0].strip(), content)


@attrs.frozen(kw_only=True, slots=False)
class ToChannel(Route):
    """The route `channel`, which hands a block's text to the host to show apart from the story."""

    channel: str = attrs.field(
        metadata=keyed("channel", phrase("The host's name for where it is shown."), required=True)
    )

    def read(self, content: str, names: Names) -> BlockResults:
        yield ChannelText(self.channel, content)


_ROUTES = Variants(
    "route",
    "kind",
    {"fields": Route, "variable": ToVariable, "event": ToEvent, "channel": ToChannel},
)


@attrs.frozen(kw_only=True, slots=False)
class BlockMatch(Record):
    """What a reply rule looks for: a `tag`, or if it has none, a regex `pattern`."""

    tag: str = attrs.field(
        default="",
        metadata=keyed(
            "tag", phrase("The name in `<name>`, `【name】` or `[name]`, and their closers.")
        ),
    )
    pattern: str = attrs.field(
        default="",
        metadata=keyed(
            "pattern",
            phrase("A JavaScript regex. The text is its first group, or else the whole match."),
            unused_if=lambda members: bool(members.get("tag")),
        ),
    )

    @classmethod
    def build(cls, fields: Fields, values: dict[str, Any]) -> Self:
        match = cls(**values)
        if not (match.tag.strip() or match.pattern):
            fields.fault(None, phrase("this needs a `tag` or a `pattern`"), codes.MISSING_FIELD)
        elif not match.tag.strip():
            try:
                compile_pattern(match.pattern)
            except YuminaError as error:
                fields.faults_inside("pattern", error.diagnostics)
        return match

    def for_tag(self, terminal: str) -> str:
        """The regex source of a terminal of `blocks.lark`, with this tag in place of `TAG`."""
        template = BLOCKS.defined[terminal].pattern
        return template.replace(BLOCKS.spell("PLACEHOLDER"), re.escape(self.tag.strip()))


@attrs.frozen(kw_only=True, slots=False)
class ReplyRule(Record):
    """A rule that finds blocks in a reply's story, may hide them, and sends their text on.

    Give one to `World` as a dictionary, spelt as in a world file:

        >>> from yumina import Variable, World, parse_reply
        >>> rule = {"match": {"tag": "status"}, "hide": True, "to": [{"kind": "fields"}]}
        >>> world = World(variables=[Variable("hp", type="number")], reply_rules=[rule])
        >>> reply = parse_reply("You wake. <status>HP: 62/100</status>", world)
        >>> reply.text, reply.effects
        ('You wake.', (Set(path=('hp',), value=62),))

    `match` has the `tag` or the `pattern` to look for. With `hides` (`hide`), each match leaves the
    story. `routes` (`to`) says where its text goes: to `fields`, a `variable`, an `event` or a
    `channel`. `id` and `name` are for diagnostics.
    """

    id: str = attrs.field(
        default="", metadata=keyed("id", phrase("Its name in diagnostics."), minor=True)
    )
    name: str = attrs.field(default="", metadata=NAME)
    enabled: bool = attrs.field(default=True, metadata=ENABLED)
    match: BlockMatch | None = attrs.field(
        default=None, metadata=keyed("match", phrase("What it looks for."), required=True)
    )
    hides: bool = attrs.field(
        default=False,
        metadata=keyed("hide", phrase("If true, the match leaves the story."), guards=True),
    )
    routes: tuple[Route, ...] = attrs.field(
        default=(),
        metadata=keyed("to", phrase("Where the text of each match goes."), variants=_ROUTES),
    )

    @property
    def is_usable(self) -> bool:
        """Whether the rule runs: it is enabled, and neither it nor its `match` is faulty."""
        if self.match is None or self.match.is_faulty:
            return False
        return self.enabled and not self.is_faulty

    @property
    def label(self) -> str:
        """What diagnostics call the rule: its id, or else its name, its tag or its pattern."""
        pattern = self.match.pattern if self.match else ""
        return self.id or self.name or self.tag or pattern

    @property
    def tag(self) -> str:
        """The name of the tag that the rule looks for, or `""` if it looks for a pattern."""
        return self.match.tag.strip() if self.match else ""

    @cached_property
    def pattern(self) -> Any:
        """The compiled pattern, of the `regex` module, that finds the rule's blocks."""
        import regex  # slow to import

        assert self.match is not None
        if self.tag:
            return regex.compile(self.match.for_tag("BLOCK"))
        return compile_pattern(self.match.pattern).pattern

    @cached_property
    def unsettled(self) -> Any:
        """The `pattern` with a forced failure after it, for streams.

        It never matches, so a partial search with it finds the first attempt that needs more text.
        """
        import regex

        return regex.compile(f"(?>{self.pattern.pattern})(?!)", self.pattern.flags)

    def unclosed(self, story: str, position: int) -> str | None:
        """The first opening tag of the rule's in `story` from `position` on, or `None`.

        After the last whole block, such a tag is one that is never closed.
        """
        assert self.match is not None
        if not self.tag:
            return None
        found = re.compile(self.match.for_tag("OPENER")).search(story, position)
        return found[0] if found else None

    def read(self, content: str, names: Names) -> BlockResults:
        """Send a block's text down each route, and yield the effects and diagnostics.

        `names` finds the variables that the text names.
        """
        for route in self.routes:
            if not route.is_faulty:
                yield from route.read(content, names)
