"""The JSON documents that the commands give, for any shell to send. Messages follow `locale`."""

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
        return cls(error.diagnostics, error.source, error.path)


class Checked(NamedTuple):
    """One file's check. If it `lacks_world`, its names were not checked."""

    findings: Findings
    fixed: int = 0
    lacks_world: bool = False


def diagnostics_result(findings: Iterable[Findings], locale: str) -> Json:
    """All that a failure gives, and a part of every other result."""
    found = []
    for diagnostics, source, file in findings:
        lines = LineIndex(source) if source is not None and diagnostics else None
        place = {} if file is None else {"file": file}
        found += [place | each.translated(locale).to_dict(lines) for each in diagnostics]
    return {"diagnostics": found}


def check_result(files: Sequence[Checked], locale: str) -> Json:
    return {
        **diagnostics_result((each.findings for each in files), locale),
        "files": len(files),
        "fixed": sum(each.fixed for each in files),
        "namesUnchecked": [each.findings.file for each in files if each.lacks_world],
    }


def parse_result(reply: yumina.Reply, outcome: yumina.Outcome | None, locale: str) -> Json:
    """`outcome` is that of applying the reply's effects, if there is a state to apply them to."""
    result, found = reply.to_dict(), reply.diagnostics
    del result["diagnostics"]
    if outcome is not None:
        result["changes"] = [change.to_dict() for change in outcome.changes]
        found += outcome.diagnostics
    return result | diagnostics_result([Findings(found, reply.source)], locale)


def tree_result(node: Node) -> Json:
    def plain(value: object) -> object:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return tree_result(value) if isinstance(value, Node) else thaw(value)

    fields = {name: plain(getattr(node, name)) for name in field_names(type(node))}
    return {"node": type(node).__name__, "span": node.span.to_list(), **fields}


def render_result(text: str, findings: Findings, locale: str) -> Json:
    return {"text": text, **diagnostics_result([findings], locale)}


def inject_result(
    explanations: Sequence[yumina.Explanation], explains: bool, findings: Findings, locale: str
) -> Json:
    result = {"injections": [each.to_dict() for each in injections_of(explanations)]}
    if explains:
        reasons = (e.to_dict() | {"reason": translate(e.reason, locale)} for e in explanations)
        result["explanations"] = list(reasons)
    return result | diagnostics_result([findings], locale)


def injections_of(explanations: Iterable[yumina.Explanation]) -> list[yumina.Injection]:
    """What fired, in prompt order."""
    return sorted((e.injection for e in explanations if e.injection), key=lambda each: -each.depth)


def run_result(
    chat: yumina.Chat, prompt: list[dict[str, str]], files: Iterable[Findings], locale: str
) -> Json:
    turns = [
        turn.to_dict() | diagnostics_result([Findings(turn.diagnostics, turn.source)], locale)
        for turn in chat.turns
    ]
    result = {"turns": turns, "state": chat.state.to_dict(), "prompt": prompt}
    return result | diagnostics_result(files, locale)
