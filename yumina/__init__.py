"""The small languages of AI role-play games: replies, templates and prompt injections.

Each name is imported on first use, so that a command pays only for what it needs. `__init__.pyi`
lists the same names for type checkers.
"""

from importlib import import_module

__version__ = "0.2.0"

_NAMES = {
    "chat.session": "Chat",
    "prompt.parts": "PromptPart",
    "chat.stream": "TurnStream",
    "chat.turns": "Turn Utterance",
    "state.conditions": "Condition",
    "world.entries": "Entry PinnedNote",
    "world.rules": "Reaction Rule",
    "world.settings": "Settings",
    "world.visibility": "View",
    "world.worldbooks": "Worldbook",
    "world.world": "World",
    "cards.convert": "Conversion convert_card",
    "check.checker": "check_condition check_file check_template",
    "decoding.grammar": "decoding_grammar",
    "decoding.json_schemas": "JsonSchemas json_schemas",
    "editor.queries": "Word complete hover tokens",
    "injection.entries": "Explanation Hit Injection InjectionEntry",
    "injection.functions": "MatchFunction",
    "injection.library": "InjectionLibrary",
    "injection.parser": "parse_condition",
    "language.language": "Language",
    "reply.events": "EffectEvent Event ReasoningEvent RestartEvent TextEvent",
    "reply.operations": "Operation",
    "reply.parse": (
        "Reply Segment lower_reply parse_reply parse_reply_tree parse_tool_call print_effects"
    ),
    "reply.readers.shape": "Site",
    "reply.shapes": "Found Shape",
    "reply.stream": "ReplyStream",
    "reply.tags": "Statement Tag",
    "state.changes": "Change",
    "state.effects": (
        "Add Append AudioEffect CrossfadeAudio Delete Effect Insert Merge Move Multiply "
        "PlayAudio Push RandomUpdate Remove Set SetVolume StatefulEffect StopAudio Subtract "
        "Toggle TrackFinished Update Write"
    ),
    "world.events": "GameEvent Notice Verdict",
    "state.memory_effects": (
        "InjectDirective RemoveDirective SendContext SwitchEntry SwitchRule SwitchVariable "
        "SwitchWorldbook"
    ),
    "state.refusals": "Refusal",
    "state.host_effects": "ChannelText ReplyEvent SetBackground SetFace SetSpeaker ShowImage",
    "world.reply_rules": "ReplyRule",
    "state.declarations": "Picture Track Variable",
    "state.value_schema": "ValueSchema",
    "state.state": "Outcome State",
    "files.values": "MISSING",
    "syntax.diagnostics": "Diagnostic Related YuminaError",
    "syntax.nodes": "Node Transformer walk",
    "syntax.passes": "Pass",
    "syntax.spans": "Span",
    "template.context": "Context Message Persona",
    "template.parser": "parse_template",
    "template.table": "Block Function Infix Macro Unfit",
    "template.compile": "Template compile_template",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'yumina' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"yumina.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
