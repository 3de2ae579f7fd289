"""What the page calls the library's nodes, effects and roles, and the words of its editor."""

from yumina.state.effects import Effect
from yumina.state.schema import Schema
from yumina.state.values import to_literal, to_text
from yumina.syntax.messages import phrase
from yumina.syntax.nodes import Node
from yumina.world.reasons import name_of_path

_NODES = {
    "ReplyTree": phrase("reply"),
    "Story": phrase("story"),
    "Directive": phrase("directive"),
    "Clause": phrase("clause"),
    "VariablePath": phrase("variable"),
    "Operator": phrase("operation"),
    "Operand": phrase("operand"),
    "Literal": phrase("value"),
    "Constant": phrase("value"),
    "Unquoted": phrase("bare text"),
    "BracketTag": phrase("tag"),
    "PatchBlock": phrase("patch"),
    "PatchOperation": phrase("patch operation"),
    "PatchStatement": phrase("patch operation"),
    "Members": phrase("members"),
    "Shaped": phrase("added form"),
    "GivenEffect": phrase("effect"),
    "Removed": phrase("removed"),
    "Attempt": phrase("broken write"),
    "Aim": phrase("intended write"),
    "Body": phrase("template"),
    "Text": phrase("text"),
    "Comment": phrase("comment"),
    "Reference": phrase("name"),
    "Lookup": phrase("name"),
    "Key": phrase("key"),
    "MacroCall": phrase("macro"),
    "Output": phrase("expression"),
    "If": phrase("if block"),
    "When": phrase("when block"),
    "Branch": phrase("branch"),
    "BlockTag": phrase("block"),
    "BlockHead": phrase("head of a block"),
    "CaseValues": phrase("case"),
    "CaseComparison": phrase("case"),
    "Broken": phrase("broken"),
    "Withheld": phrase("withheld"),
    "Arithmetic": phrase("arithmetic"),
    "Negative": phrase("negative"),
    "Comparison": phrase("comparison"),
    "Logic": phrase("logic"),
    "Not": phrase("not"),
    "Absent": phrase("not"),
    "Conditional": phrase("choice"),
    "Binary": phrase("operation"),
    "ListOf": phrase("list"),
    "Call": phrase("function"),
    "FunctionCall": phrase("function"),
    "FunctionName": phrase("function"),
    "Term": phrase("term"),
    "AllOf": phrase("all of"),
    "AnyOf": phrase("any of"),
}
_OPERATIONS = {
    "set": phrase("set"),
    "insert": phrase("insert"),
    "add": phrase("add"),
    "subtract": phrase("subtract"),
    "multiply": phrase("multiply"),
    "toggle": phrase("toggle"),
    "append": phrase("append"),
    "merge": phrase("merge"),
    "push": phrase("push"),
    "delete": phrase("delete"),
    "patch-remove": phrase("delete"),
    "move": phrase("move"),
    "audio": phrase("audio"),
    "speaker": phrase("speaker"),
    "face": phrase("face"),
    "show-image": phrase("picture"),
    "set-background": phrase("background"),
    "event": phrase("event"),
    "channel": phrase("channel"),
}
_EFFECT_FIELDS = {
    "from": phrase("from"),
    "seconds": phrase("seconds"),
    "volume": phrase("volume"),
    "chain": phrase("then"),
}
_AUDIO_ACTIONS = {
    "play": phrase("play"),
    "stop": phrase("stop"),
    "crossfade": phrase("crossfade"),
    "volume": phrase("volume"),
}
ROLES = {
    "system": phrase("system"),
    "user": phrase("user"),
    "assistant": phrase("assistant"),
}
EDITOR_WORDS = {
    "Find": phrase("Find"),
    "Replace": phrase("Replace"),
    "next": phrase("next"),
    "previous": phrase("previous"),
    "all": phrase("all"),
    "match case": phrase("match case"),
    "regexp": phrase("regex"),
    "by word": phrase("whole words"),
    "replace": phrase("replace"),
    "replace all": phrase("replace all"),
    "close": phrase("close"),
    "Go to line": phrase("Go to line"),
    "go": phrase("go"),
    "current match": phrase("current match"),
    "on line": phrase("on line"),
    "replaced $ matches": phrase("replaced $ matches"),
    "replaced match on line $": phrase("replaced match on line $"),
    "Completions": phrase("Completions"),
    "Control character": phrase("Control character"),
    "Selection deleted": phrase("Selection deleted"),
    "Fold line": phrase("Fold line"),
    "Unfold line": phrase("Unfold line"),
    "Folded lines": phrase("Folded lines"),
    "Unfolded lines": phrase("Unfolded lines"),
    "to": phrase("to"),
    "folded code": phrase("folded code"),
    "unfold": phrase("unfold"),
}
"""By the English text that CodeMirror looks them up with."""


def label_of_node(node: Node) -> str:
    """An extension's node goes by its class."""
    return _NODES.get(type(node).__name__, type(node).__name__)


def label_of_effect(effect: Effect) -> str:
    return _OPERATIONS.get(effect.op, effect.op)


def operands_of(effect: Effect, schema: Schema) -> list[str]:
    """What an effect works on and with, each in a few words."""
    operands = []
    for key, value in effect.to_dict().items():
        if key in ("op", "span") or (key != "value" and value in (None, [])):
            continue
        if key in ("path", "from") and isinstance(value, list):
            words = name_of_path(schema, ".".join(value))
        elif key == "action":
            words = _AUDIO_ACTIONS.get(to_text(value), to_text(value))
        else:
            words = to_literal(value)
        if key in _EFFECT_FIELDS:
            words = phrase("{place}: {problem}", place=_EFFECT_FIELDS[key], problem=words)
        operands.append(words)
    return operands
