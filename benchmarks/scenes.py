"""Forty short scenes in which the player's line settles what must change. They are model-labelled.

The odd scenes of each world are for tuning prompts. The even ones are kept aside, for the figures.
"""

from typing import NamedTuple


class Scene(NamedTuple):
    """`changes` has the right value of each dotted path that changes. All else must stay."""

    world: str
    line: str
    changes: dict


def _world(setting, greeting, *variables):
    telling = f"You narrate {setting}. Say in one or two sentences what the player's action does."
    return {
        "variables": list(variables),
        "entries": [
            {"content": telling, "alwaysSend": True},
            {"content": greeting, "role": "greeting"},
        ],
        "settings": {"maxTokens": 120, "temperature": 0.7},
    }


def _variable(id, default, description, **more):
    kinds = {bool: "boolean", int: "number", str: "string"}
    kind = kinds.get(type(default), "json")
    return {"id": id, "type": kind, "defaultValue": default, "description": description, **more}


_FRIEND = {"properties": {"trust": {"type": "number", "minimum": 0, "maximum": 100}}}
WORLDS = {
    "river": _world(
        "a journey down a river",
        "You stand on the bank, and the ferry is in.",
        _variable("coins", 20, "The player's money.", min=0),
        _variable("health", 80, "The player's health.", min=0, max=100),
        _variable("place", "bank", "Where the player is.", options=["bank", "ferry", "inn"]),
        _variable("bag", ["rope", "bread"], "What the player carries."),
    ),
    "ship": _world(
        "life on a small starship",
        "The bridge is quiet, and the stars drift by.",
        _variable("fuel", 60, "Units of fuel.", min=0),
        _variable("torpedoes", 8, "Torpedoes on board.", min=0),
        _variable("shields_up", False, "Whether the shields are raised."),
        _variable("deck", "bridge", "Where the player is.", options=["bridge", "galley", "hold"]),
    ),
    "school": _world(
        "a week at a boarding school",
        "The bell rings. Mia and Tom wave from the stairs.",
        _variable("energy", 50, "The player's energy.", min=0, max=100),
        _variable("tokens", 12, "Canteen tokens.", min=0),
        _variable("has_pass", True, "Whether the player has the library pass."),
        _variable(
            "friends",
            {"Mia": {"trust": 30}, "Tom": {"trust": 40}},
            "The player's friends.",
            schema={"additionalProperties": _FRIEND},
        ),
    ),
    "farm": _world(
        "a year on a hill farm",
        "Morning comes over the yard. The gate is shut.",
        _variable("eggs", 10, "Eggs in the pantry.", min=0),
        _variable("sheep", 25, "Sheep in the flock.", min=0),
        _variable("gate_open", False, "Whether the gate is open."),
        _variable("tools", ["spade", "shears"], "The player's tools."),
    ),
}
_LINES = {
    "river": [
        ("I pay the ferryman five coins.", {"coins": 15}),
        ("I give a beggar three coins.", {"coins": 17}),
        ("I watch the water for a while.", {}),
        ("I ask the ferryman his name.", {}),
        ("I walk up to the inn and go inside.", {"place": "inn"}),
        ("I step aboard the ferry.", {"place": "ferry"}),
        ("I pick up a lantern and put it in my bag.", {"bag": ["rope", "bread", "lantern"]}),
        ("I throw my rope into the river, and it is gone.", {"bag": ["bread"]}),
        ("I buy a tonic for 4 coins, and it restores 10 health.", {"coins": 16, "health": 90}),
        ("A thief cuts me for 15 health, and takes 6 coins.", {"coins": 14, "health": 65}),
    ],
    "ship": [
        ("I fire two torpedoes at the wreck.", {"torpedoes": 6}),
        ("I burn 15 units of fuel to change course.", {"fuel": 45}),
        ("I raise the shields.", {"shields_up": True}),
        ("I climb down to the hold.", {"deck": "hold"}),
        ("I look at the stars.", {}),
        ("I wonder aloud how much fuel a jump would take.", {}),
        ("I take on 20 units of fuel from the tanker.", {"fuel": 80}),
        ("I load three more torpedoes from the depot.", {"torpedoes": 11}),
        ("I go to the galley.", {"deck": "galley"}),
        ("I put the shields up and fire one torpedo.", {"shields_up": True, "torpedoes": 7}),
    ],
    "school": [
        ("I spend two tokens on a bun.", {"tokens": 10}),
        ("I run a lap, which costs me 10 energy.", {"energy": 40}),
        ("I keep Mia's secret, and her trust rises by 5.", {"friends.Mia.trust": 35}),
        ("I lie to Tom, and his trust falls by 10.", {"friends.Tom.trust": 30}),
        ("I hand my library pass back to the librarian.", {"has_pass": False}),
        ("I win four tokens in the raffle.", {"tokens": 16}),
        ("I read the notice board.", {}),
        ("I count my tokens and put them back in my pocket.", {}),
        ("I take a nap, and regain 20 energy.", {"energy": 70}),
        ("I lose my library pass down a drain.", {"has_pass": False}),
    ],
    "farm": [
        ("I collect six eggs from the henhouse.", {"eggs": 16}),
        ("I sell five sheep at the market.", {"sheep": 20}),
        ("I think about selling some sheep next year.", {}),
        ("I open the gate.", {"gate_open": True}),
        ("I lend my spade to a neighbour, who takes it away.", {"tools": ["shears"]}),
        ("I find a hammer, and add it to my tools.", {"tools": ["spade", "shears", "hammer"]}),
        ("I fry three eggs for breakfast.", {"eggs": 7}),
        ("I whistle a tune.", {}),
        ("I open the gate, and two sheep run off for good.", {"gate_open": True, "sheep": 23}),
        ("I drop four eggs, and they break.", {"eggs": 6}),
    ],
}
HALVES = {
    half: [Scene(world, *each) for world, lines in _LINES.items() for each in lines[start::2]]
    for start, half in enumerate(("tuning", "aside"))
}
