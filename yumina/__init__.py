"""The small languages of AI role-play games: replies, templates and prompt injections.

Each name is imported on first use, so that a command pays only for what it needs. `__init__.pyi`
lists the same names for type checkers.
"""

from importlib import import_module

__version__ = "0.3.0"

_NAMES = {
    "cards.convert": "Conversion convert_card",
    "chat.session": "Chat",
    "chat.stream": "TurnStream",
    "chat.turns": "PlayerTurn Turn Utterance",
    "check.checker": "check_condition check_file check_template",
    "decoding.grammar": "decoding_grammar",
    "decoding.json_schemas": "JsonSchemas json_schemas",
    "editor.queries": "Word complete hover tokens",
    "files.values": "FrozenDict FrozenList MISSING",
    "injection.entries": "Explanation Hit Injection InjectionEntry",
    "injection.functions": "MatchFunction",
    "injection.library": "InjectionLibrary",
    "injection.parser": "parse_condition",
    "language.language": "Language",
    "prompt.parts": "PromptPart",
    "reply.events": (
        "EffectEvent Event PlayerRestart PlayerText ReasoningEvent RestartEvent TextEvent"
    ),
    "reply.nodes": "ReplyTree",
    "reply.operations": "Operation",
    "reply.parse": (
        "Lowered Reply Segment lower_reply parse_reply parse_reply_tree parse_tool_call "
        "print_effects"
    ),
    "reply.readers.shape": "Site",
    "reply.shapes": "Found Shape",
    "reply.stream": "ReplyStream",
    "reply.tags": "Statement Tag",
    "state.audio": "AudioState Playing",
    "state.changes": "Change PlayerChange",
    "state.conditions": "Activation Condition",
    "state.declarations": "Picture Track Variable",
    "state.effects": (
        "Add Append AudioEffect CrossfadeAudio Delete Effect Insert Merge Move Multiply PlayAudio "
        "Push RandomUpdate Remove Set SetVolume StatefulEffect StopAudio Subtract Toggle "
        "TrackFinished Update Write"
    ),
    "state.host_effects": "ChannelText ReplyEvent SetBackground SetFace SetSpeaker ShowImage",
    "state.memory": "Memory",
    "state.memory_effects": (
        "InjectDirective RemoveDirective SendContext SwitchEntry SwitchRule SwitchVariable "
        "SwitchWorldbook"
    ),
    "state.refusals": "Refusal",
    "state.schema": "Schema",
    "state.state": "Outcome PlayerSound PlayerState State",
    "state.value_schema": "ValueSchema",
    "syntax.diagnostics": "Diagnostic Related YuminaError",
    "syntax.nodes": "Node Transformer walk",
    "syntax.passes": "Pass",
    "syntax.spans": "LineIndex Span",
    "template.compile": "Template compile_template",
    "template.context": "Context Message Persona",
    "template.nodes": "Body",
    "template.parser": "parse_template",
    "template.table": "Block Function Infix Macro Unfit",
    "world.actions": "Action",
    "world.entries": "Entry PinnedNote",
    "world.events": "GameEvent Notice PlayerNotice Verdict",
    "world.reply_rules": "ReplyRule",
    "world.rules": "Reaction Rule",
    "world.settings": "Settings",
    "world.triggers": "Trigger",
    "world.visibility": "Obstacle View",
    "world.world": "World",
    "world.worldbooks": "Station Worldbook",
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
