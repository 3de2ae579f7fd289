"""The names in a template that are not the world's: a block's locals, and a regex's groups."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from yumina.editor.regions import Region
from yumina.editor.words import Completion
from yumina.injection.compiler import Compiler
from yumina.snippets.literals import Literal
from yumina.syntax.grammar import SyntaxFault
from yumina.syntax.messages import excerpt, phrase
from yumina.template.expression_parser import grammar_with, read_expression
from yumina.template.lexer import DELIMITER_LENGTH, RawTag, scan
from yumina.template.table import TemplateTable

LOCAL_HELP = phrase("A name that its block gives a value. It hides any variable of the same name.")


class ScopedTag(NamedTuple):
    """A tag, the local names that it can see, and the literals in it if it opens an added block.

    `locals` counts the open blocks that bind each name, so a name whose count is 0 is out of scope.
    All tags share that one counter, which changes when the next tag is taken.
    """

    tag: RawTag
    locals: Counter[str]
    literals: list[Literal]


class _EnclosingBlock(NamedTuple):
    """A block that is not yet closed: the kind of its opening tag, and the names that it binds."""

    kind: str
    names: list[str]


def scoped_tags(source: str, table: TemplateTable) -> Iterator[ScopedTag]:
    """Every tag that is not in a comment, in source order. Blocks need not be closed."""
    waiting = scan(source, table.blocks)[::-1]
    in_scope = Counter[str]()
    open_blocks: list[_EnclosingBlock] = []
    while waiting:
        tag = waiting.pop()
        if tag.kind != "COMMENT":
            waiting += tag.children[::-1]
        block = table.blocks.get(tag.block_name(source))
        literals = _head_literals(source, tag, table) if tag.kind == "BLOCK" and tag.end else []
        yield ScopedTag(tag, in_scope, literals)
        if tag.kind in ("IF", "WHEN", "BLOCK"):
            bound = [str(each.value) for each in literals if each.terminal == "LOCAL"]
            names = [*bound, *block.names] if block else []
            open_blocks.append(_EnclosingBlock(tag.kind, names))
            in_scope.update(names)
        elif open_blocks and tag.kind in ("ELSE", f"END_{open_blocks[-1].kind}"):
            ended = open_blocks.pop()
            in_scope.subtract(ended.names)
            if tag.kind == "ELSE":  # the block goes on, but without its names
                open_blocks.append(_EnclosingBlock(ended.kind, []))


def _head_literals(source: str, tag: RawTag, table: TemplateTable) -> list[Literal]:
    """The literals in the opening tag of an added block, or none if the tag does not parse."""
    snippet = table.blocks[tag.block_name(source)].snippet
    embed = partial(read_expression, grammar_with(table.operators))
    try:
        read, _ = snippet.read(source, tag.inside, tag.end - DELIMITER_LENGTH, embed)
    except SyntaxFault:
        return []
    return [each for each in read if isinstance(each, Literal)]


def captures(region: Region) -> list[Completion]:
    """`Match0`, `Match1` and so on, for the template of an entry that has a regex."""
    if region.node is None or region.node.beside("conditionType") != "regex":
        return []
    source = region.node.beside("condition")
    regex = Compiler(None).condition(source, "regex", False).regex
    groups = regex.pattern.groups if regex else 0
    shown = excerpt(source)
    helps = [phrase("All that `{regex}` matched.", regex=shown)]
    helps += [
        phrase("What group {number} of `{regex}` matched.", number=number, regex=shown)
        for number in range(1, groups + 1)
    ]
    return [Completion(f"Match{number}", "parameter", help) for number, help in enumerate(helps)]
