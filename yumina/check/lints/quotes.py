"""A macro inside the quotes of an expression, where it is only text."""

from collections.abc import Iterator

from yumina.check.lints.reads import LINTS
from yumina.syntax import codes
from yumina.syntax.diagnostics import Diagnostic
from yumina.syntax.messages import excerpt, phrase
from yumina.syntax.nodes import walk
from yumina.template.compile import Template
from yumina.template.expression_nodes import CaseValues, Constant
from yumina.template.lexer import TEMPLATES
from yumina.template.nodes import Output


def quoted_macros(template: Template) -> Iterator[Diagnostic]:
    """`{{expr "{{user}}"}}` is left alone, since that is the way to print a tag as it is."""
    printed, cases = set[int](), set[int]()
    for node in walk(template.tree) if LINTS.QUOTE_MARK.search(template.source) else ():
        if isinstance(node, Output):
            printed.add(id(node.expression))
        elif isinstance(node, CaseValues):
            cases.update(map(id, node.values))
        elif isinstance(node, Constant) and id(node) not in printed:
            text = node.value if isinstance(node.value, str) else ""
            if tag := LINTS.TAG_IN_STRING.search(text):
                name = tag["inside"].rstrip()
                fix = name if TEMPLATES.REFERENCE.fullmatch(name) and "-" not in name else tag[0]
                is_whole = tag[0] == text and id(node) not in cases
                message = phrase("`{tag}` is not expanded inside quotes", tag=excerpt(tag[0]))
                advice = phrase("write `{name}` outside the quotes", name=excerpt(fix))
                mend = fix if is_whole else None
                yield Diagnostic(
                    codes.SUSPICIOUS_CONDITION, message, node.span, "warning", advice, fix=mend
                )
