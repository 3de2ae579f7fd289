"""A world and a library that use an id in every place where one can stand."""

import yumina
from tests.conftest import library_text


def at_least(id, value):
    return [{"variableId": id, "operator": "gte", "value": value}]


def write(path, value=None, **more):
    return {"type": "set", "path": path, "value": value, **more}


def on(event, *then, match=None, **more):
    tests = {key: {"operator": "eq", "value": value} for key, value in (match or {}).items()}
    return {"when": {"eventType": event, "match": tests}, "then": then, **more}


def press(button, *actions, **more):
    return {"trigger": {"type": "action", "actionId": button}, "actions": actions, **more}


# Each id stands only where it names its thing, so a rename must leave none behind.
PICK = {"kind": "list", "candidatesVar": "pouch", "historyVar": "album"}
FULL_WORLD = {
    "settings": {"pinnedNote": {"content": "<think>{{coin}}</think>"}},
    "variables": [
        {"id": "coin", "name": "金币", "type": "number", "defaultValue": 5,
         "behaviorRules": "😀\n`[coin: add N]` or [金币: +1], now {{ coin }}"},
        {"id": "pouch", "name": "P", "type": "json", "defaultValue": ["a"],
         "description": "[pouch: push <item>] [**pouch**: delete {{x] [npcs.<who>.trust: +N]"},
        {"id": "album", "name": "A", "type": "json", "defaultValue": []},
        {"id": "npcs", "name": "N", "type": "json", "defaultValue": {"Ida": {"trust": 1}},
         "updateHints": '{"op": "delta", "path": "/npcs/Ida/trust", "value": N}'},
        {"id": "twice", "name": "T", "type": "number",
         "formula": "COIN*2 + npcs.Ida.trust + { coin } + 金币 + len(pouch)"},
        {"id": "mood", "name": "M", "type": "string", "worldbookId": "depths",
         "activation": {"mode": "conditions", "conditions": at_least("coin", 6)}},
    ],
    "audioTracks": [{"id": "drizzle", "name": "D"}, {"id": "anthem", "name": "An"}],
    "worldbooks": [
        {"id": "depths", "activation": {"mode": "greeting", "greetingIds": ["hello"]}},
        {"id": "attic", "activation": {"mode": "manual"}},
    ],
    "loreUiBindings": [{"slotId": "s", "entryId": "bound"}],
    "entries": [
        {"id": "hello", "role": "greeting", "initialVariables": {"coin": 7},
         "content": '[mood: set "{{coin}}"] [audio: drizzle play chain:anthem] Hi.'},
        {"id": "bound", "content": "B", "alwaysSend": True},
        {"id": "secret", "enabled": False, "worldbookId": "attic",
         "content": "{{when coin}}{{case > 1}}{{npcs.Ida.trust}}{{/when}} {{pick::{{pouch[0]}}}}"},
        {"id": "rich", "content": "{{if audio.playing.drizzle}}wet{{/if}} [audio: anthem ACTION]",
         "conditions": [{"variableId": "twice", "operator": "gt", "valueRef": "npcs.Ida.trust"}]},
    ],
    "rules": [
        press("1", {"type": "toggle-entry", "entryId": "secret"},
              {"type": "inject-directive", "content": "{{expr coin + 1}}"},
              {"type": "modify-variable", "variableId": "coin", "operation": "add", "value": 5},
              {"type": "play-audio", "trackId": "anthem"},
              {"type": "send-context", "message": "Write [coin: -1]."},
              id="opener", conditions=at_least("coin", 1), stopConditions=at_least("twice", 999)),
        press("2", {"type": "remove-directive", "directiveId": "opener"},
              {"type": "toggle-rule", "ruleId": "watcher", "enabled": False}),
        {"trigger": {"type": "variable-crossed", "variableId": "coin", "threshold": 10},
         "actions": [{"type": "notify-player", "message": "up"}]},
    ],
    "reactions": [
        on("state:changed", write("npcs.Ida.trust", valueRef="coin"),
           write("@audio.stop", "anthem"), match={"variableId": "coin"}, id="watcher"),
        {"when": {"eventType": "state:*",
                  "match": {"variableId": {"operator": "contains", "value": "mood， twice"}}},
         "then": [write("@ui.notification", "moved")]},
        on("action:fired", write("@prompt.entry.rich", True), write("@vars.enabled.album", False),
           write("@rules.disabled.opener", True), write("@worldbooks.on.attic", False),
           write("@prompt.directive.d", {"content": "{{twice}}"}),
           write("@prompt.directive.e", "{{mood}}"), write("mood", valueRandom=PICK),
           {"type": "emit", "event": {"type": "ui:moment", "title": "t", "collect": "album"}},
           match={"actionId": "3"}),
    ],
}  # fmt: skip
LIBRARY = library_text({"template": "\n中{{coin-1}} {{twice * 2}} {{'drizzle' in audio.playing}}"})


def play(world, library, coin):
    """All that a player and a model would see."""
    world, library = yumina.World.from_json(world), yumina.InjectionLibrary.from_json(library)
    chat, seen = yumina.Chat(world, library, seed=1), []
    for button in "123":
        seen += chat.act(button).notices
        chat.say("Go on.")
        seen += chat.prompt(), chat.receive(f"So. [{coin}: +2]").notices, dict(chat.state.variables)
    return repr(seen)
