"""`Pass`, with which an extension rewrites or checks what was parsed, and the running of passes."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from yumina.syntax.diagnostics import Diagnostic, Severity, extension_failed
from yumina.syntax.nodes import Node, Transformer


class Pass(Transformer):
    """A `Transformer` that a `Language` runs on each write of a reply and each tag of a template.

    A subclass defines `visit_…` methods, which may rewrite a node, remove it, or `report` a fault.
    A new instance is made for each write or tag. If the class lists ids in `variables`, it sees
    only the writes to those variables, and other writes stay fast.

        class Modest(yumina.Pass):
            variables = ["gold"]

            def visit_Literal(self, node):
                if isinstance(node.value, int) and node.value > 100:
                    self.report(node, "too-rich", "at most 100 at a time")
                return node

        language = yumina.Language(passes=[Modest])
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
        """Report a fault at `node`, as a `Diagnostic` with this code, message, severity and help.

        After an error, the write is not applied, or the tag is not rendered. Raises `ValueError`
        unless `severity` is `"error"`, `"warning"` or `"note"`.
        """
        if severity not in ("error", "warning", "note"):
            raise ValueError(f"a severity is error, warning or note, not {severity!r}")
        advice = None if help is None else str(help)
        self.diagnostics.append(Diagnostic(str(code), str(message), node.span, severity, advice))

    def transform(self, node: Node) -> Any:
        """Return what replaces `node`, or `None` if a visitor removed it.

        Raises `TypeError` if a visitor returns anything but a node or `None`.
        """
        result = super().transform(node)
        if result is not None and not isinstance(result, Node):
            raise TypeError(f"expected a node, got {type(result).__name__}")
        if result is None:
            self.has_removed = True
        return result


def visited_classes(pass_class: type[Pass]) -> set[str]:
    """The names of the node classes that a pass has a `visit_…` method for."""
    return {name.removeprefix("visit_") for name in dir(pass_class) if name.startswith("visit_")}


def run_passes(
    passes: Iterable[type[Pass]], node: Node, faults: list[Diagnostic], may_lose_parts: bool
) -> Any:
    """Run the passes in turn on a write or a tag, and add their diagnostics to `faults`.

    Returns the new node, or `None` if a pass removes it, reports an error or raises. Unless the
    node `may_lose_parts`, removing any node inside it removes it all.
    """
    for pass_class in passes:
        try:
            visitor = pass_class()
            result = visitor.transform(node)
            is_removed = result is None or (visitor.has_removed and not may_lose_parts)
            if result is not node and not is_removed:
                result.to_source()  # raises if the pass built a malformed tree
        except Exception as error:
            faults.append(extension_failed(pass_class.__name__, error, node.span))
            return None
        faults += visitor.diagnostics
        if is_removed or any(found.severity == "error" for found in visitor.diagnostics):
            return None
        node = result
    return node
