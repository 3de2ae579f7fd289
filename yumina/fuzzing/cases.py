"""Cases as JSON lines: reading the conformance cases, and exporting generated ones like them."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from yumina.files.text import read_text
from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.failures import answer_of
from yumina.language.language import Language
from yumina.state.values import same
from yumina.syntax.messages import phrase
from yumina.world.world import World

CASES = Path(__file__).parent.parent / "testing" / "cases"

_DECLARATIONS = ("audioTracks", "worldbooks", "sceneImages", "backgrounds", "replyRules")
_PROSE = ("description", "behaviorRules", "updateHints")
"""The fields of a variable that only the prompt uses, and a parser does not need."""


def default_world(language: Language | None = None) -> World:
    """The world of the conformance cases, which is also fuzzed when the user gives none."""
    return World.load(CASES / "world.json", language)


def cases_in(name: str) -> list[dict[str, Any]]:
    """The conformance cases in the file `<name>.jsonl`."""
    lines = read_text(CASES / f"{name}.jsonl").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def declarations_of(world: World) -> dict[str, Any]:
    """As much of a world's file as decides how a reply is read and applied."""
    data = world.to_dict()
    variables = [{k: each[k] for k in each if k not in _PROSE} for each in data["variables"]]
    return {"variables": variables, **{key: data[key] for key in _DECLARATIONS if key in data}}


def exported(campaign: Campaign) -> Iterator[dict[str, Any]]:
    """A campaign's cases as JSON data. Each holds its world, so that a file needs no other."""
    data = declarations_of(campaign.world)
    before = World.from_json(json.dumps(data), campaign.world.language).initial_state()
    defaults = before.to_dict()["variables"]
    for number in campaign.progress(range(campaign.count), phrase("replies")):
        case = campaign.case(number)
        outcome = before.apply(case.effects, rng=Random(0))
        after = outcome.state.to_dict()
        refusals = {found.code for found in outcome.diagnostics if found.severity != "note"}
        yield {
            "id": f"{campaign.profile}-{campaign.seed}-{number}",
            "reply": case.source,
            **answer_of(case.story, case.effects),
            "reasoning": case.reasoning,
            "state": {k: v for k, v in after["variables"].items() if not same(v, defaults.get(k))},
            "playing": after["audio"]["playing"],
            "codes": sorted(case.codes | refusals),
            "world": data,
        }


def conformance_cases() -> Iterator[tuple[dict[str, Any], World | None]]:
    """The conformance cases about replies, each with its world. Ids get their file's name first."""
    default = default_world()
    for path in sorted(CASES.glob("*.jsonl")):
        for case in cases_in(path.stem):
            if "reply" in case:
                yield case | {"id": f"{path.stem}-{case['id']}"}, _world_of(case, default)


def _world_of(case: dict[str, Any], default: World) -> World | None:
    """A case's `world` is absent or `true` for the default, an object for its own, or else none."""
    given = case.get("world", True)
    if given is True:
        return default
    return World.from_json(json.dumps(given)) if isinstance(given, dict) else None
