"""A world's `replyRules`: blocks and patterns in a reply's story, and where their text goes."""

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
    """Where the text of a block goes. This is the route `fields`, and the base of the rest."""

    kind: str = attrs.field(metadata=keyed("kind", phrase("Where the text goes."), required=True))

    def read(self, content: str, names: Names) -> BlockResults:
        """Each `key: value` whose key names a variable sets it."""
        return read_fields(content, names)


@attrs.frozen(kw_only=True, slots=False)
class ToVariable(Route):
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
        else:
            yield (Push if self.op == "push" else Set)(variable.id, container)


@attrs.frozen(kw_only=True, slots=False)
class ToEvent(Route):
    name: str = attrs.field(
        default="",
        metadata=keyed("name", phrase("The event's name. Blank means the block's first line.")),
    )

    def read(self, content: str, names: Names) -> BlockResults:
        yield ReplyEvent(self.name or content.partition("\n")[0].strip(), content)


@attrs.frozen(kw_only=True, slots=False)
class ToChannel(Route):
    channel: str = attrs.field(
        metadata=keyed("channel", phrase("The host's name for where it is shown."), required=True)
    )

    def read(self, content: str, names: Names) -> BlockResults:
        yield ChannelText(self.channel, content)


ROUTES = Variants(
    "route",
    "kind",
    {"fields": Route, "variable": ToVariable, "event": ToEvent, "channel": ToChannel},
)


@attrs.frozen(kw_only=True, slots=False)
class BlockMatch(Record):
    """What a reply rule looks for. A `tag` comes before a `pattern`."""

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
        """The source of a pattern of blocks.lark, for this tag."""
        template = BLOCKS.defined[terminal].pattern
        return template.replace(BLOCKS.spell("PLACEHOLDER"), re.escape(self.tag.strip()))


@attrs.frozen(kw_only=True, slots=False)
class ReplyRule(Record):
    """Finds blocks in a reply's clean story, may hide them, and routes their text."""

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
        metadata=keyed("to", phrase("Where the text of each match goes."), variants=ROUTES),
    )

    @property
    def is_usable(self) -> bool:
        return self.enabled and not self.is_faulty and bool(self.match and not self.match.is_faulty)

    @property
    def label(self) -> str:
        return self.id or self.name or self.tag or (self.match.pattern if self.match else "")

    @property
    def tag(self) -> str:
        return self.match.tag.strip() if self.match else ""

    @cached_property
    def pattern(self) -> Any:
        import regex

        assert self.match is not None
        if self.tag:
            return regex.compile(self.match.for_tag("BLOCK"))
        return compile_pattern(self.match.pattern).pattern

    @cached_property
    def unsettled(self) -> Any:
        """It never matches, so a partial search finds the first attempt that needs more text."""
        import regex

        return regex.compile(f"(?>{self.pattern.pattern})(?!)", self.pattern.flags)

    def unclosed(self, story: str, position: int) -> str | None:
        """The opener of a block that begins from a position on."""
        assert self.match is not None
        found = self.tag and re.compile(self.match.for_tag("OPENER")).search(story, position)
        return found[0] if found else None

    def read(self, content: str, names: Names) -> BlockResults:
        for route in self.routes:
            if not route.is_faulty:
                yield from route.read(content, names)
