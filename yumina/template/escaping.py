"""Escaping text, so that as a template it renders as itself. Card conversion uses this."""

import re

from yumina.syntax.literals import write_json
from yumina.template.lexer import PATTERNS, TEMPLATES, spell_tag
from yumina.template.typos import is_taken_for_tag


def as_constant(text: str) -> str:
    """One tag that prints this text: `{{expr "text"}}`."""
    return spell_tag("EXPR", write_json(text))


def escaped(text: str) -> str:
    """The text, with a constant in place of each bracket that would start a tag."""
    return PATTERNS.MAY_START_TAG.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    is_opener = TEMPLATES.OPENER.match(found[0]) is not None
    if is_opener or is_taken_for_tag(found.string, found.start()):
        return as_constant(found[0])
    return found[0]
