"""The fields of rules and reactions, and of their actions."""

from attrs import evolve

from yumina.editor.condition_fields import (
    CONDITIONS,
    ENABLED,
    ENTRY,
    EVENT_KIND,
    LOGIC,
    NAME,
    READ_PATH,
    TRIGGER,
    VALUE_REF,
    WAITS_FOR,
    WHEN,
    WORLDBOOK,
)
from yumina.editor.fields import Field, Holds, choice, group, listing, required, tagged, text
from yumina.files.json_tree import JsonNode
from yumina.rules.reading.actions import OF_REACTIONS, OF_RULES
from yumina.state.memory import POSITIONS
from yumina.syntax.messages import phrase
from yumina.world import events, targets

_DRAWS = {
    "range": {
        "min": required(Field("number", phrase("The lowest value."))),
        "max": required(Field("number", phrase("The highest value."))),
        "integer": Field("boolean", phrase("Whether only whole numbers are drawn.")),
    },
    "dice": {
        "count": Field("integer", phrase("How many dice are rolled.")),
        "sides": Field("integer", phrase("How many sides each die has.")),
        "modifier": Field("number", phrase("What is added to the roll.")),
    },
    "list": {
        "candidates": listing(phrase("The texts to pick from."), Field("string")),
        "weights": listing(phrase("How likely each candidate is."), Field("number")),
        "candidatesVar": text(phrase("A list variable to pick from."), "path"),
        "cooldown": Field("integer", phrase("How many recent picks are avoided.")),
        "historyVar": text(phrase("A list variable that keeps the recent picks."), "path"),
        "onExhausted": choice(
            phrase("With nothing left, pick from them all, or keep the value."), ("full", "keep")
        ),
    },
}


def _steered(value: JsonNode) -> Holds | None:
    """What a write's value is, by the part of the game that it goes to."""
    path = value.beside("path") or value.beside("variableId")
    if path.startswith(targets.DIRECTIVE):
        return "template"
    if path in targets.TARGETS:
        return targets.TARGETS[path].names or "reply"
    return None


def _steered_content(content: JsonNode) -> Holds | None:
    return "template" if content.parent and _steered(content.parent) == "template" else None


_SENT = phrase("A template for the model to read.")
_TARGET = required(text(phrase("A variable, a path into one, or a part of the game."), "target"))
_OPERATIONS = "set add subtract multiply toggle append merge push delete"
_WRITE = {
    "operation": choice(phrase("What is done with the value."), _OPERATIONS.split()),
    "value": Field(
        "",
        phrase("The value to write."),
        _steered,
        members={"content": Field("", _SENT, _steered_content)},
    ),
    "valueRef": VALUE_REF,
    "valueRandom": tagged(
        phrase("A random value, in place of `value`."),
        text(phrase("How it is drawn.")),
        _DRAWS,
        "draw",
        "kind",
    ),
}
_MESSAGE = required(Field("", phrase("Plain text, in which `{{param.x}}` is filled in."), "reply"))
_CONTEXT = {
    "message": _MESSAGE,
    "role": Field("", phrase("Whose message it is."), choices=("system", "user"), is_open=True),
}
_NOTICE = {
    "message": _MESSAGE,
    "style": Field("", phrase("How the notice looks."), choices=targets.STYLES, is_open=True),
}
_AUDIO = {
    "trackId": required(text(phrase("The id of a track."), "track")),
    "action": choice(phrase("What happens to the track."), targets.AUDIO_ACTIONS, is_open=True),
    "volume": Field("", phrase("The volume, from 0 to 1.")),
    "fadeDuration": Field("", phrase("How many seconds the fade takes.")),
}
_SWITCH = Field("boolean", phrase("Whether to switch it on or off."))
_DIRECTIVE = text(phrase("The id of an injected directive. Blank means the rule's."), "directive")
_EMITTED = {
    targets.CONTEXT: _CONTEXT,
    targets.NOTIFICATION: _NOTICE,
    targets.AUDIO: _AUDIO,
    targets.MOMENT: {"collect": text(phrase("A list variable that keeps the titles."), "path")},
    events.STATE_CHANGED: {"variableId": Field("", READ_PATH.help, "variable")},
}
_ACTIONS = {
    "modify-variable": {"variableId": _TARGET, **_WRITE},
    "toggle-entry": {"entryId": ENTRY, "enabled": _SWITCH},
    "toggle-rule": {
        "ruleId": required(text(phrase("The id of a rule or a reaction."), "rule")),
        "enabled": _SWITCH,
    },
    "inject-directive": {
        "directiveId": _DIRECTIVE,
        "content": required(text(_SENT, "template")),
        "position": Field(
            "", phrase("Where it goes in the system message."), choices=POSITIONS, is_open=True
        ),
        "persistent": Field("", phrase("If false, it lasts one turn.")),
        "duration": Field("", phrase("How many turns it lasts.")),
    },
    "remove-directive": {"directiveId": _DIRECTIVE},
    "send-context": _CONTEXT,
    "notify-player": _NOTICE,
    "play-audio": _AUDIO,
    "set": {"path": _TARGET, **_WRITE},
    "emit": {
        "event": group(
            phrase("An event for the next round."),
            {"type": required(choice(EVENT_KIND, _EMITTED, is_open=True))},
            variants=_EMITTED,
            is_required=True,
        )
    },
}


def _actions(title: str, *kinds: str) -> Field:
    variants = {kind: _ACTIONS.get(kind, {}) for kind in kinds}
    each = tagged("", text(phrase("The kind of action."), also=("",)), variants, title)
    return listing(phrase("What it does, in order."), each)


_RULE = {
    "id": text(phrase("The name by which other rules switch it."), "rule"),
    "name": NAME,
    "enabled": ENABLED,
    "priority": Field("number", phrase("For one event, higher goes first.")),
    "conditions": CONDITIONS,
    "conditionLogic": LOGIC,
    "stopConditions": evolve(CONDITIONS, help=phrase("It does not fire if any of these holds.")),
    "elseMessage": text(phrase("A notice for when the event comes and the conditions fail.")),
    "cooldownTurns": Field("integer", phrase("How many turns it waits after firing.")),
    "maxFireCount": Field("integer", phrase("How often it may fire in a whole chat.")),
    "chance": Field("number", phrase("How likely it is to fire, as a percentage.")),
    "maxChainDepth": Field("integer", phrase("How many rounds its chain may take.")),
    "worldbookId": WORLDBOOK,
    "custom": Field("boolean", phrase("If true, the host performs its actions.")),
}
RULE = group("", _RULE | {"trigger": required(TRIGGER), "actions": _actions("action", *OF_RULES)})
REACTION = group(
    "",
    _RULE | {"when": required(group(WAITS_FOR, WHEN)), "then": _actions("effect", *OF_REACTIONS)},
)
