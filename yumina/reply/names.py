"""What the names in a reply mean, for one language and one world.

Every reader asks the `Vocabulary`, which resolves a directive's `Head` or a patch's pointer to a
path. `Mentions` finds variables' names in free text, for the lint.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

from yumina.files.values import MISSING, Missing, Value
from yumina.reply.grammars import BRACKETS, DirectiveSyntax, directive_syntax
from yumina.reply.nodes import VariablePath
from yumina.reply.staging import with_staging
from yumina.reply.table import ReplyTable
from yumina.state.paths import Path
from yumina.state.schema import Names
from yumina.state.value_schema import EMPTY_OF_TYPE
from yumina.state.values import is_number
from yumina.syntax import limits
from yumina.syntax.spans import Span
from yumina.syntax.terminals import COMMON, any_text

_LONGEST_GAIN = 24
"""How far before a name to look for words such as `gained 5`."""
_REMEMBERED_PATHS = 4096
_LONGEST_REMEMBERED = 256
_FALLBACK_ROOT = "game_state"
"""A variable with this id takes the patches whose paths start with no known name."""
_STORE = "stat_data"
"""Where SillyTavern's MagVarUpdate keeps all the variables. Its cards put that before a path."""

_Meaning = TypeVar("_Meaning")


class Mentions:
    """A search for the names of a world's variables in free text."""

    def __init__(self, names: Names | None, syntax: DirectiveSyntax) -> None:
        self._names = names or Names(())
        self._syntax = syntax

    @cached_property
    def _any_name(self) -> re.Pattern[str]:
        """A pattern for a variable's name, or for a key that only one variable has.

        Such a key counts only if it starts a path, as in `小月.好感`, or a change: `好感+2`.
        """
        names = self._names
        kinds = (
            (names.mentions.keys() - names.folded, r"(?=\.)"),
            (names.counters.keys() - names.folded, f"(?={BRACKETS.KEY_CHANGE.pattern})"),
            (names.folded, ""),
        )
        return re.compile("|".join(f"(?:{any_text(words)}){after}" for words, after in kinds))

    def any_in(self, text: str) -> bool:
        """Whether some text names any variable."""
        return self._any_name.search(text.casefold()) is not None

    def named_in(self, text: str) -> list[str]:
        """The ids of the variables that some text names."""
        return [self._names.mentions[name] for name in self._any_name.findall(text.casefold())]

    def written_in(self, text: str) -> list[str]:
        """The ids of the variables that some text names with something like a write beside them."""
        if not self.any_in(text):
            return []
        names = filter(self._is_written, self._any_name.finditer(text.casefold()))
        return [self._names.mentions[name[0]] for name in names]

    def _is_written(self, name: re.Match[str]) -> bool:
        text, (start, end) = name.string, name.span()
        if BRACKETS.INSIDE_WORD.match(text, start) or BRACKETS.INSIDE_WORD.match(text, end):
            return False
        is_gain = BRACKETS.GAIN.search(text, max(start - _LONGEST_GAIN, 0), start)
        return bool(is_gain or self._syntax.write.match(text, end))


class Head:
    """A clause's `path:`, resolved against the world. One `Head` serves every use of the same text.

    `text` is the head as written, and `found` matches the path in it once any Markdown is gone.
    """

    def __init__(self, text: str, found: re.Match[str], vocabulary: "Vocabulary") -> None:
        names, terminals = vocabulary.names, vocabulary.syntax.terminals
        root, *rest = terminals.SEGMENT.findall(found[0])
        id = names.resolve(root) if names else None
        self.root: str = root
        """The path's first segment, as written."""
        self.path: Path = (id or root, *rest)
        """The path, with the variable's id as its root if the world declares it."""
        self.is_declared = id is not None
        self.is_well_named = not root.isdigit() and " " not in root
        """Whether the root could be a variable's id, although no world declares it."""
        self.is_drifted = terminals.STANDARD_HEAD.fullmatch(text) is None
        self.is_dressed = text != found.string
        """Whether the head has Markdown on it, as `**hp**:` does."""
        self.misspelt = names.misspelt(root) if names and id is None else None
        """The declared name that an unknown root is one typo from, if any."""
        self.tag = vocabulary.table.tags_by_name.get(found[0].casefold())
        is_too_deep = len(self.path) > limits.NESTING
        self.needs_tree = self.is_dressed or is_too_deep or vocabulary.is_watched(self.path)
        """Whether the fast route must decline a directive with this head."""
        self._span = found.span()
        self._text = text
        self._vocabulary = vocabulary

    @cached_property
    def may_open_more(self) -> bool:
        """Whether a bracket with this head could be a built-in shape, or a delimiter."""
        table, left, text = self._vocabulary.table, self._vocabulary.left, self._text
        shapes = table.shapes_by_character.get(left, ())
        marks = (each.text[1:].lstrip() for each in table.delimiters.get(left, ()))
        is_mark = any(mark.startswith(text) or text.startswith(mark) for mark in marks)
        return is_mark or any(shape.opening_pattern.match(left + text) for shape in shapes)

    def node(self, offset: int) -> VariablePath:
        """The node for the path, where the head stands at `offset`."""
        start, end = self._span
        start += offset
        return VariablePath(
            self.path, start=start, end=offset + end, root_end=start + len(self.root)
        )


class Vocabulary:
    """A reply table joined with a world's `names`, if there is a world: all that a reader looks up.

    Models use the same few paths again and again, so each is split and resolved only once. Get a
    shared instance from `vocabulary_for`.
    """

    __slots__ = (
        "_heads",
        "_pointers",
        "left",
        "mentions",
        "names",
        "operand_snippets",
        "other_openers",
        "plain_paths",
        "reply_rules",
        "syntax",
        "table",
    )

    def __init__(self, table: ReplyTable, names: Names | None) -> None:
        if names is not None:
            table = with_staging(table, names)
        self.table = table
        self.reply_rules = () if names is None else names.staging.reply_rules
        self.names = names
        self.syntax = _syntax_for(table, names)
        self.left = self.syntax.left
        openers = {
            *table.mark_starts,
            *table.shapes_by_character,
            *table.own_shapes_by_character,
            *BRACKETS.spell("OPENERS"),
        }
        self.other_openers = tuple(sorted(openers - {self.left}))
        """The characters besides `left` at which there may be something to read."""
        self.plain_paths: dict[str, Path] = {}
        """For the fast route: the path of each head seen so far that needs no further check."""
        self.operand_snippets = {
            operation.word.lower(): table.operand_snippet(operation, self.syntax)
            for operation in table.operations
            if "OWN" in operation.kinds
        }
        """The grammars of the operations that have their own, by their words."""
        self._heads: dict[str, Head | None] = {}
        self._pointers: dict[str, tuple[Path, bool]] = {}
        self.mentions = Mentions(names, self.syntax)

    def head(self, text: str) -> Head | None:
        """The meaning of a HEAD token, or `None` if it is drifted and names no variable or tag."""
        head = self._heads.get(text, MISSING)
        if head is MISSING:
            head = self._read_head(text)
            _remember(self._heads, text, head)
            if head and not (head.is_drifted or head.needs_tree or head.tag):
                is_known = head.is_well_named if self.names is None else head.is_declared
                if is_known:
                    _remember(self.plain_paths, text, head.path)
        return head

    def _read_head(self, text: str) -> Head | None:
        terminals = self.syntax.terminals
        bare, start = self._strip_head(text)
        found = terminals.PATH.match(bare, start)
        rest = bare[found.end() :].strip() if found else ""
        if found is None or (rest and not self.syntax.head_end.fullmatch(rest)):
            return None
        head = Head(text, found, self)
        return head if not head.is_drifted or head.is_declared or head.tag else None

    def _strip_head(self, text: str) -> tuple[str, int]:
        """A head's text with no Markdown, and where its path starts, past any `variable:`."""
        if not self.syntax.drifts:
            return text, 0
        bare = BRACKETS.DRESSING_MARK.sub("", text)
        start = 0
        prefix_at = self.syntax.terminals.PLACEHOLDER.match
        while (prefix := prefix_at(bare, start)) and prefix.end() < len(bare):
            start = prefix.end()
        return bare, self.syntax.grammar.skip_space(bare, start, len(bare))

    def may_become_head(self, text: str) -> bool:
        """Whether more characters could make this the head of a directive."""
        root = BRACKETS.ROOT.match(*self._strip_head(text.lstrip()))
        words = root[1].split() if root else []
        if len(words) < 2 or self.names is None:
            return len(words) < 2
        prefixes = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
        prefixes += [each.rstrip("-") for each in prefixes]
        is_declared = self.syntax.drifts and any(map(self.names.resolve, prefixes))
        return is_declared or self.names.may_become(" ".join(words))

    def resolve(self, path: Path) -> Path:
        """The path with a variable's id as its root, if the root is any name of that variable."""
        id = self.names.resolve(path[0]) if self.names else None
        return path if id is None else (id, *path[1:])

    def path_meant(self, path: Path) -> Path:
        """The declared path that a written one most likely stands for, or the empty one."""
        names = self.names
        if names and not self.declares(path):
            near = None if path[0] in names.owners else names.misspelt(path[0])
            path, _ = self.rooted((near or path[0], *path[1:]), None)
        if not (names and self.declares(path)):
            return ()
        return path[0], *names.by_id[path[0]].value_schema.keys_meant(path[1:])

    def signed_member(self, path: Path, source: str, start: int, end: int) -> Span | None:
        """The span of a `+5` in the JSON at `source[start:end]`, where `path` holds a number.

        Such a number is ambiguous: it could be a new value or a change.
        """
        if (
            not COMMON.PLUS.search(source, start, end)
            or self.names is None
            or not self.declares(path)
        ):
            return None
        keys = self.names.keys_of_numbers[path[0]]
        if is_number(self.default_at(path)) or path[-1] in keys:
            keys = keys | {"value"}
        for member in BRACKETS.SIGNED_MEMBER.finditer(source, start, end):
            if member[1] in keys:
                return Span(*member.span("number"))
        return None

    def is_watched(self, path: Path) -> bool:
        """Whether an extension's pass needs to see a write to this path."""
        return self.table.watched is None or path[0] in self.table.watched

    def declares(self, path: Path) -> bool:
        """Whether the root of a resolved path is a variable of the world."""
        return self.names is not None and path[0] in self.names.by_id

    def default_at(self, path: Path) -> Value | Missing:
        """What a path holds at the start, or else a value of the type that a schema gives it."""
        if self.names is None or path[0] not in self.names.by_id:
            return MISSING
        value: Value | Missing = self.names.by_id[path[0]].default
        for key in path[1:]:
            value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
        if value is MISSING and path[-1] == "0" and path[:-1] in self.names.described:
            # The first half of a pair of a value and its description.
            return cast(list[Value], self.default_at(path[:-1]))[0]
        if value is MISSING and path[0] in self.names.schemas:
            schema = self.names.schemas[path[0]].at(path[1:])
            return EMPTY_OF_TYPE[schema.types[0]] if schema and schema.types else MISSING
        return value

    def pointer(self, written: str, target: str | None) -> tuple[Path, bool]:
        """As `rooted`, for a JSON Pointer. Its first slash is optional."""
        if target is not None:
            return self._read_pointer(written, target)
        if (found := self._pointers.get(written)) is None:
            found = self._read_pointer(written, None)
            _remember(self._pointers, written, found)
        return found

    def _read_pointer(self, written: str, target: str | None) -> tuple[Path, bool]:
        inside = written.removeprefix("/")
        segments = inside.split("/") if inside else []
        if "~" in inside:
            segments = [each.replace("~1", "/").replace("~0", "~") for each in segments]
        return self.rooted(tuple(segments), target)

    def as_node(self, value: Any, target: str | None = None) -> Any:
        """An extension's value as it is, or as a `VariablePath` if it is a path, for the passes."""
        if getattr(value, "terminal", None) != "QUOTED_PATH" or not value.value:
            return value
        path, _ = self.rooted(tuple(value.value), target)
        return VariablePath(path, start=value.start, end=value.end, root_end=value.end)

    def rooted(self, path: Path, target: str | None) -> tuple[Path, bool]:
        """A patch's path with its variable's id first, and whether it had `stat_data` to drop.

        `target` is the variable that the patch's block names, if it names one. Otherwise an unknown
        root goes under the one variable that has such a key.
        """
        names = self.names
        if target is not None:
            [id] = self.resolve((target,))
            if path and self.resolve(path[:1]) == (id,):  # the path names the target again
                path = path[1:]
            return (id, *path), False
        if not path or names is None or path[0] in names.by_id:
            return path, False
        if names.resolve(path[0]):
            return self.resolve(path), False
        if path[0] == _STORE and _STORE not in names.owners and self.table.drifts:
            if path[1:2] != (_STORE,):
                path, _ = self.rooted(path[1:], None)
            return path, True
        fallback = _FALLBACK_ROOT if _FALLBACK_ROOT in names.by_id else None
        owner = names.owners.get(path[0], fallback)
        if owner is not None:
            path = (owner, *path)
        return path, False

    def later_heads(self, text: str) -> Iterator[tuple[Head, int]]:
        """Each head that follows a separator, and where it starts."""
        for separator in self.syntax.terminals.SEPARATOR.finditer(text):
            found = self.syntax.later_head.match(text, separator.end())
            if found and (head := self.head(found[1])):
                yield head, found.start(1)


def _syntax_for(table: ReplyTable, names: Names | None) -> DirectiveSyntax:
    """The directive grammar to read with. Drift needs a world, whose names tell it from story."""
    if names is None or not table.drifts:
        return table.syntax
    syntax = directive_syntax(table.words, True)
    words = syntax.terminals.words("PLACEHOLDER_WORD")
    # A word that names a variable is no placeholder.
    free = tuple(word for word in words if not names.resolve(word))
    return syntax if len(free) == len(words) else directive_syntax(table.words, True, free)


def _remember(known: dict[str, _Meaning], written: str, meaning: _Meaning) -> None:
    """Add to a cache, which is emptied when it is full. A very long key is not kept."""
    if len(written) <= _LONGEST_REMEMBERED:
        if len(known) >= _REMEMBERED_PATHS:
            known.clear()
        known[written] = meaning


vocabulary_for = lru_cache(maxsize=64)(Vocabulary)
