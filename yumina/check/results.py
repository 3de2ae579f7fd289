"""The JSON documents that the commands give, for any shell to send.

Each `…_result` builds that of the command with its name, with its messages in `locale`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import yumina
from yumina.files.values import thaw
from yumina.syntax.diagnostics import Diagnostic, YuminaError
from yumina.syntax.messages import translate
from yumina.syntax.nodes import Node, field_names
from yumina.syntax.spans import LineIndex

Json = dict[str, Any]


class Findings(NamedTuple):
    """Diagnostics, with the text that their spans index and the name of its file."""

    diagnostics: Sequence[Diagnostic]
    source: str | None
    file: str | None = None

    @classmethod
    def of(cls, error: YuminaError) -> Findings:
        """The diagnostics that an error carries."""
        return cls(error.diagnostics, error.source, error.path)


class Checked(NamedTuple):
    """The outcome of checking one file, and the number of fixes that were made in it.

    If it `lacks_world`, its names were not checked.
    """

    findings: Findings
    fixed: int = 0
    lacks_world: bool = False


def diagnostics_result(findings: Iterable[Findings], locale: str) -> Json:
    """The `diagnostics` member: all that a failed command gives, and a part of other results."""
    found = []
    for diagnostics, source, file in findings:
        lines = LineIndex(source) if source is not None and diagnostics else None
        place = {} if file is None else {"file": file}
        found += [place | each.translated(locale).to_dict(lines) for each in diagnostics]
    return {"diagnostics": found}


def check_result(files: Sequence[Checked], locale: str) -> Json:
    """The diagnostics of all the files that were checked, with totals."""
    return {
        **diagnostics_result((each.findings for each in files), locale),
        "files": len(files),
        "fixed": sum(each.fixed for each in files),
        "namesUnchecked": [each.findings.file for each in files if each.lacks_world],
    }


def parse_result(reply: yumina.Reply, outcome: yumina.Outcome | None, locale: str) -> Json:
    """A parsed reply. With the `outcome` of applying its effects, it also lists the changes."""
    result = reply.to_dict()
    del result["diagnostics"]  # they are added again below, translated
    found = reply.diagnostics
    if outcome is not None:
        result["changes"] = [change.to_dict() for change in outcome.changes]
        found += outcome.diagnostics
    return result | diagnostics_result([Findings(found, reply.source)], locale)


def tree_result(node: Node) -> Json:
    """A syntax tree: each node's class, span and fields."""

    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return tree_result(value) if isinstance(value, Node) else thaw(value)

    fields = {name: plain(getattr(node, name)) for name in field_names(type(node))}
    return {"node": type(node).__name__, "span": node.span.to_list(), **fields}


def render_result(text: str, findings: Findings, locale: str) -> Json:
    """A rendered template's text, with its diagnostics."""
    return {"text": text, **diagnostics_result([findings], locale)}


def inject_result(
    explanations: Sequence[yumina.Explanation], explains: bool, findings: Findings, locale: str
) -> Json:
    """The injections that fired, and if `explains`, why each entry did or did not."""
    result = {"injections": [each.to_dict() for each in injections_of(explanations)]}
    if explains:
        reasons = (
            each.to_dict() | {"reason": translate(each.reason, locale)} for each in explanations
        )
        result["explanations"] = list(reasons)
    return result | diagnostics_result([findings], locale)


def injections_of(explanations: Iterable[yumina.Explanation]) -> list[yumina.Injection]:
    """The injections that fired, in prompt order: the deepest first."""
    fired = (each.injection for each in explanations if each.injection)
    return sorted(fired, key=lambda injection: -injection.depth)


def run_result(
    chat: yumina.Chat, prompt: list[dict[str, str]], files: Iterable[Findings], locale: str
) -> Json:
    """A chat's turns, its state and its next prompt, with the diagnostics of its `files`."""
    turns = [
        turn.to_dict() | diagnostics_result([Findings(turn.diagnostics, turn.source)], locale)
        for turn in chat.turns
    ]
    result = {"turns": turns, "state": chat.state.to_dict(), "prompt": prompt}
    return result | diagnostics_result(files, locale)
