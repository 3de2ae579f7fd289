"""The fields that say when something happens: conditions, activation and triggers."""

from typing import get_args

from attrs import evolve

from yumina.editor.fields import Field, Holds, choice, group, listing, required, tagged, text
from yumina.files.json_tree import JsonNode
from yumina.injection.keywords import SecondaryLogic
from yumina.rules.conditions import ON_EVENTS, ON_STATE
from yumina.syntax.messages import phrase
from yumina.world import events

_TEXT = Field("string")
_OLDER_LOGIC = ("", "AND", "OR")

NAME = text(phrase("The name that people see."))
ENABLED = Field("boolean", phrase("Whether it is on at the start."))
WORLDBOOK = text(phrase("It counts only while this worldbook is open."), "worldbook")
ENTRY = required(text(phrase("The id of an entry."), "entry"))
READ_PATH = required(text(phrase("The id of a variable, or a path into one."), "path"))
VALUE_REF = text(phrase("A variable whose value is used in place of `value`."), "path")
COMPARED = Field("", phrase("The value to compare with."))
OPERATOR = required(choice(phrase("How the two sides are compared."), ON_STATE))
LOGIC = choice(
    phrase("Whether all of the conditions must hold, or any one."),
    ("all", "any"),
    also=(*_OLDER_LOGIC, "and", "or"),
)
KEYWORDS = {
    "keywords": listing(phrase("Words or /regexes/ to look for in the chat."), _TEXT),
    "matchWholeWords": Field("boolean", phrase("Whether a keyword must be a whole word.")),
    "secondaryKeywords": listing(phrase("More words, which must or must not be there."), _TEXT),
    "secondaryKeywordLogic": choice(
        phrase("How many of the secondary keywords must be there."),
        get_args(SecondaryLogic),
        also=_OLDER_LOGIC,
    ),
}

# Exports have operators of their own, and the conditions that use them are false.
_TEST = {"variableId": READ_PATH, "operator": evolve(OPERATOR, is_open=True)}
CONDITIONS = listing(
    phrase("Tests on the variables."),
    group("", _TEST | {"value": COMPARED, "valueRef": VALUE_REF}, title="test"),
)


def _activation(title: str, **more: dict[str, Field]) -> Field:
    greetings = listing(phrase("The greetings that turn it on."), ENTRY)
    modes = {
        "always": {},
        "manual": {},
        "conditions": {"conditions": CONDITIONS, "conditionLogic": LOGIC},
        "greeting": {"greetingIds": greetings},
    }
    return tagged(
        phrase("When it is on."), text(phrase("What turns it on.")), modes | more, title, "mode"
    )


EXCLUSIVE = Field("boolean", phrase("Opening it closes the other exclusive worldbooks."))
_LEAVING = listing(phrase("Words that close the worldbook."), _TEXT)
VARIABLE_ACTIVATION = _activation("variableActivation")
WORLDBOOK_ACTIVATION = _activation(
    "worldbookActivation", keywords=KEYWORDS | {"leaveKeywords": _LEAVING, "exclusive": EXCLUSIVE}
)

_MENTION = KEYWORDS | {"keywords": required(KEYWORDS["keywords"])}
_TRIGGERS = {
    "action": {"actionId": text(phrase("The button to wait for. Blank means any."))},
    "keyword": _MENTION,
    "ai-keyword": _MENTION,
    "every-turn": {},
    "turn-count": {
        "atTurn": Field("number", phrase("The one turn on which it fires.")),
        "everyNTurns": Field("number", phrase("It fires on each multiple of this turn count.")),
    },
    "session-start": {},
    "state-change": {},
    "manual": {},
    "variable-crossed": {
        "variableId": text(phrase("The id of the variable to watch."), "variable"),
        "threshold": required(Field("number", phrase("The number that it must cross."))),
        "direction": choice(
            phrase("Which way it must cross. Blank means either."),
            ("rises-above", "drops-below"),
            also=("",),
        ),
    },
}
WAITS_FOR, EVENT_KIND = phrase("The event that it waits for."), phrase("The kind of event.")
TRIGGER = tagged(WAITS_FOR, text(EVENT_KIND), _TRIGGERS, "trigger")


def _matched(test: JsonNode) -> Holds | None:
    holds: dict[str, Holds] = {"variableId": "variable", "trackId": "track"}
    return holds.get(test.parent.key) if test.parent else None


_EVENTS = (
    *(events.SESSION_START, events.ACTION, events.USER_MESSAGE, events.AI_MESSAGE),
    *(events.TURN_COMPLETE, events.STATE_CHANGED, "state:crossed"),
)
_MATCH = {"operator": choice(OPERATOR.help, ON_EVENTS), "value": evolve(COMPARED, holds=_matched)}
WHEN = {
    "eventType": required(choice(EVENT_KIND, _EVENTS, is_open=True)),
    "match": Field(
        "object",
        phrase("A test for each field of the event."),
        each=group(phrase("A test of this field of the event."), _MATCH),
    ),
    "_legacyTrigger": group(
        phrase("A rule's trigger, which comes before the rest."),
        {"type": Field("", EVENT_KIND, choices=_TRIGGERS, is_open=True)},
        variants=_TRIGGERS | {"action": {}},  # its `actionId` is ignored here
    ),
}
