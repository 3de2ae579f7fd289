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
from yumina.template.lexer import BRACKET, RawTag, scan
from yumina.template.table import TemplateTable

LOCAL = phrase("A name that its block gives a value. It hides any variable of the same name.")


class Scoped(NamedTuple):
    """A tag, the local names that it can see, and the literals in it if it opens an added block.

    All tags share one `locals`, which changes when the next tag is taken.
    """

    tag: RawTag
    locals: Counter[str]
    literals: list[Literal]


def scoped_tags(source: str, table: TemplateTable) -> Iterator[Scoped]:
    """Every tag that is not in a comment, in source order. Blocks need not be closed."""
    waiting, names = scan(source, table.blocks)[::-1], Counter[str]()
    blocks: list[tuple[str, list[str]]] = []
    while waiting:
        tag = waiting.pop()
        waiting += tag.children[::-1] if tag.kind != "COMMENT" else ()
        block = table.blocks.get(tag.block_name(source))
        literals = _head_literals(source, tag, table) if tag.kind == "BLOCK" and tag.end else []
        yield Scoped(tag, names, literals)
        if tag.kind in ("IF", "WHEN", "BLOCK"):
            bound = [str(each.value) for each in literals if each.terminal == "LOCAL"]
            blocks.append((tag.kind, [*bound, *block.names] if block else []))
            names.update(blocks[-1][1])
        elif blocks and tag.kind in ("ELSE", f"END_{blocks[-1][0]}"):
            kind, bound = blocks.pop()
            names.subtract(bound)
            blocks += [(kind, [])] if tag.kind == "ELSE" else []


def _head_literals(source: str, tag: RawTag, table: TemplateTable) -> list[Literal]:
    snippet = table.blocks[tag.block_name(source)].snippet
    embed = partial(read_expression, grammar_with(table.operators))
    try:
        read, _ = snippet.read(source, tag.inside, tag.end - BRACKET, embed)
    except SyntaxFault:
        return []
    return [each for each in read if isinstance(each, Literal)]


def captures(region: Region) -> list[Completion]:
    """`Match0`, `Match1` and so on, for the template of an entry that has a regex."""
    if region.node is None or region.node.beside("conditionType") != "regex":
        return []
    source = region.node.beside("condition")
    regex, shown = Compiler(None).condition(source, "regex", False).regex, excerpt(source)
    helps = [phrase("All that `{regex}` matched.", regex=shown)] + [
        phrase("What group {number} of `{regex}` matched.", number=number + 1, regex=shown)
        for number in range(regex.pattern.groups if regex else 0)
    ]
    return [Completion(f"Match{number}", "parameter", help) for number, help in enumerate(helps)]
