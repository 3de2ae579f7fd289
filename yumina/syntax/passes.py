"""Passes that an extension adds: they rewrite a tree, or find fault with it."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from yumina.syntax.diagnostics import Diagnostic, Severity, extension_failed
from yumina.syntax.nodes import Node, Transformer


class Pass(Transformer):
    """A `Transformer` that a `Language` runs on each write of a reply and each tag of a template.

    If it names its `variables`, it sees only the writes to those, and other writes stay fast.
    """

    variables: ClassVar[Collection[str] | None] = None

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.has_removed = False

    def report(
        self,
        node: Node,
        code: str,
        message: str,
        severity: Severity = "error",
        help: str | None = None,
    ) -> None:
        """After an error, the write is not applied, or the tag not rendered."""
        if severity not in ("error", "warning", "note"):
            raise ValueError(f"a severity is error, warning or note, not {severity!r}")
        self.diagnostics.append(
            Diagnostic(str(code), str(message), node.span, severity, help and str(help))
        )

    def transform(self, node: Node) -> Any:
        result = super().transform(node)
        if result is not None and not isinstance(result, Node):
            raise TypeError(f"expected a node, got {type(result).__name__}")
        self.has_removed |= result is None
        return result


def visited_classes(each: type[Pass]) -> set[str]:
    return {name.removeprefix("visit_") for name in dir(each) if name.startswith("visit_")}


def run_passes(
    passes: Iterable[type[Pass]], node: Node, faults: list[Diagnostic], may_lose_parts: bool
) -> Any:
    """What the passes make of a write or a tag. `None` if one removes it, refuses it or fails."""
    for each in passes:
        try:
            run = each()
            result = run.transform(node)
            if (
                result is not node
                and result is not None
                and (may_lose_parts or not run.has_removed)
            ):
                result.to_source()  # a tree that cannot be printed is no tree
        except Exception as error:
            faults.append(extension_failed(each.__name__, error, node.span))
            return None
        faults += run.diagnostics
        is_refused = any(found.severity == "error" for found in run.diagnostics)
        if result is None or is_refused or (run.has_removed and not may_lose_parts):
            return None
        node = result
    return node
