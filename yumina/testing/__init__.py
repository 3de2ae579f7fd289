"""Hypothesis strategies, and the invariants to hold them against. Needs the extra `testing`.

Replies come from `generator.py`, which joins pieces whose meaning is known from how they were made.
So the expected answer never comes from the parser under test.
"""

from yumina.testing.generator import ReplyCase
from yumina.testing.invariants import (
    check_apply,
    check_condition,
    check_file,
    check_library,
    check_reply,
    check_template,
)
from yumina.testing.libraries import libraries, match_expressions
from yumina.testing.replies import chunkings, mangled, replies
from yumina.testing.templates import expressions, templates
from yumina.testing.worlds import effects, json_values, shaped_values, worlds

__all__ = [
    "ReplyCase",
    "check_apply",
    "check_condition",
    "check_file",
    "check_library",
    "check_reply",
    "check_template",
    "chunkings",
    "effects",
    "expressions",
    "json_values",
    "libraries",
    "mangled",
    "match_expressions",
    "replies",
    "shaped_values",
    "templates",
    "worlds",
]
