"""The fields of a world file and of a library."""

from typing import get_args

from attrs import evolve

from yumina.check.kinds import FileKind
from yumina.editor import condition_fields as shared
from yumina.editor.fields import Field, Holds, choice, group, listing, record, required, text
from yumina.editor.rule_fields import REACTION, RULE
from yumina.files.json_tree import JsonNode
from yumina.injection.entries import ConditionType
from yumina.injection.library_file import ENTRIES
from yumina.state.declarations import Track, Variable, VariableType
from yumina.state.schema import Shown
from yumina.syntax.messages import phrase
from yumina.template.context import ROLES
from yumina.world.entries import Condition, Entry, PinnedNote, Section

_ID = phrase("The name by which the rest of the world refers to it.")
_CONTENT = text(phrase("A template for the model to read."), "template")
_DEPTH = phrase("How many of the chat's messages come after it.")
_API_ROLE = phrase("Whose message it is.")
_RULES = text(phrase("A template that tells the model when to change it."), "template")

_VARIABLE = record(
    Variable,
    id=required(text(_ID, "variable")),
    name=phrase("The name that people see. A reply or a formula may use it too."),
    type=required(
        choice(phrase("What kind of value it holds."), get_args(VariableType), also=("",))
    ),
    defaultValue=phrase("Its value at the start."),
    min=phrase("The lowest value."),
    max=phrase("The highest value."),
    description=text(phrase("What the model is told if there are no `behaviorRules`."), "reply"),
    behaviorRules=_RULES,
    aiAccess=phrase("Whether the model may write it, only read it, or not see it."),
    internal=phrase("If true, the model never sees it."),
    enabled=shared.ENABLED,
    formula=text(phrase("Computes it from other variables."), "formula"),
    onceTrue=phrase("Once it is true, it stays true."),
    worldbookId=shared.WORLDBOOK,
    activation=shared.VARIABLE_ACTIVATION,
    scope=Field(
        "",
        phrase("With `setup`, it keeps its value through a rewind."),
        choices=["setup"],
        is_open=True,
    ),
) | {"updateHints": evolve(_RULES, help=phrase("The older name of `behaviorRules`."))}

_TRACK = record(
    Track,
    id=required(text(_ID, "track")),
    name=shared.NAME,
    type=phrase("Music, a sound effect, or a background sound."),
    volume=phrase("The volume, from 0 to 1."),
    allowAiControl=phrase("Whether the model may play it."),
)
_CONDITION = record(
    Condition,
    variableId=shared.READ_PATH,
    operator=evolve(shared.OPERATOR, also=("",)),
    value=shared.COMPARED,
    valueRef=shared.VALUE_REF,
)
_ENTRY = record(
    Entry,
    id=text(_ID, "entry"),
    name=shared.NAME,
    content=_CONTENT,
    role=choice(
        phrase("A `greeting` opens the chat, and a `character` gives `{{{{char}}}}` its name."),
        ("lore", "system", "character", "personality", "greeting"),
        is_open=True,
    ),
    section=choice(
        phrase("The part of the prompt that it goes in."),
        get_args(Section),
        also=("", "world-info"),
    ),
    position=Field("number string", phrase("In its section, lower comes first.")),
    depth=_DEPTH,
    apiRole=_API_ROLE,
    enabled=shared.ENABLED,
    audience=phrase("Whether it is for the model, the player or both."),
    alwaysSend=phrase("If true, it needs no keyword."),
    **{key: field.help for key, field in shared.KEYWORDS.items()},
    conditions=listing(shared.CONDITIONS.help, group("", _CONDITION)),
    conditionLogic=shared.LOGIC.help,
    worldbookId=shared.WORLDBOOK,
    variableBound=phrase("If true, it cancels `alwaysSend`."),
    preventRecursion=phrase("If true, its text sets off no other entry."),
    excludeRecursion=phrase("If true, no other entry's text sets it off."),
    initialVariables=Field(
        "object", phrase("The values that a greeting starts with."), also=("",), keys_hold="target"
    ),
)
_NOTE = record(
    PinnedNote, content=_CONTENT, depth=_DEPTH, apiRole=_API_ROLE, enabled=shared.ENABLED
)
_NUMBERS = {
    "lorebookRecursionDepth": phrase("How many times entries may set off further entries."),
    "lorebookBudgetPercent": phrase("The share of the context that keyword entries may fill."),
    "lorebookBudgetCap": phrase("The most tokens that keyword entries may fill."),
    "maxContext": phrase("The size of the model's context, in tokens."),
    "historyLimit": phrase("The most messages that a prompt holds."),
}
_SETTINGS = {
    "playerName": text(phrase("What `{{{{user}}}}` gives.")),
    "lorebookScanDepth": Field("integer", phrase("How many messages are searched for keywords.")),
    "variablesToAi": choice(phrase("Which values the prompt shows."), get_args(Shown), also=("",)),
    "pinnedNote": group(phrase("A template that every prompt has."), _NOTE, also=("",)),
    **{key: Field("number", help, also=("",)) for key, help in _NUMBERS.items()},
}
_WORLDBOOK = {
    "id": required(text(_ID, "worldbook")),
    "name": Field("", shared.NAME.help),
    "enabled": shared.ENABLED,
    "activation": shared.WORLDBOOK_ACTIVATION,
    "exclusive": evolve(shared.EXCLUSIVE, types=""),
}
_BINDING = {"slotId": text(phrase("A slot of the host's interface.")), "entryId": shared.ENTRY}
_WORLD = {
    "name": shared.NAME,
    "language": text(phrase("The language of the story, such as `en` or `zh`.")),
    "settings": group(phrase("How prompts are built."), _SETTINGS),
    "variables": listing(phrase("The game's state."), group("", _VARIABLE)),
    "entries": listing(phrase("Greetings, and texts for the prompt."), group("", _ENTRY)),
    "audioTracks": listing(phrase("The sounds that can be played."), group("", _TRACK)),
    "rules": listing(phrase("What the world does by itself."), RULE),
    "reactions": listing(phrase("Rules, spelt with `when` and `then`."), REACTION),
    "worldbooks": listing(
        phrase("Groups of entries, variables and rules that open and close together."),
        group("", _WORLDBOOK),
    ),
    "loreUiBindings": listing(
        phrase("Entries that are off until the host switches them on."), group("", _BINDING)
    ),
}


def _condition(node: JsonNode) -> Holds | None:
    return "condition" if node.beside("conditionType") == "plainText" else None


_INJECTION = {
    "title": required(shared.NAME),
    "template": required(evolve(_CONTENT, holds="injection")),
    "enabled": Field("boolean", phrase("If false, it never fires.")),
    "depth": Field("integer", _DEPTH),
    "conditionType": choice(
        phrase("How `condition` is read. With `none`, the entry always fires."),
        get_args(ConditionType),
    ),
    "condition": text(phrase("What must be in the recent messages."), _condition),
    "sourceTypes": listing(phrase("Whose messages are searched."), choice("", ROLES)),
    "recentRoundCount": Field("integer", phrase("How many rounds are searched.")),
    "regexCaseSensitive": Field(
        "boolean", phrase("Whether the regex tells upper from lower case.")
    ),
}
_LIBRARY = {
    "version": required(Field("integer", phrase("The version of the format, which is 1."))),
    ENTRIES: required(
        listing(phrase("Texts to add to the prompt when a condition holds."), group("", _INJECTION))
    ),
}

FILES: dict[FileKind, Field] = {"world": group("", _WORLD), "library": group("", _LIBRARY)}
