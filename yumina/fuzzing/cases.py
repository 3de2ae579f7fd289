"""Cases as data, in the format of the conformance cases: writing ours, and reading those."""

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

_PROSE = ("description", "behaviorRules", "updateHints")


def default_world(language: Language | None = None) -> World:
    return World.load(CASES / "world.json", language)


def cases_in(name: str) -> list[dict[str, Any]]:
    lines = read_text(CASES / f"{name}.jsonl").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def declarations_of(world: World) -> dict[str, Any]:
    """As much of a world's file as decides how a reply is read and applied."""
    data = world.to_dict()
    variables = [{k: each[k] for k in each if k not in _PROSE} for each in data["variables"]]
    return {"variables": variables, **{k: data[k] for k in ("audioTracks", "worldbooks")}}


def exported(campaign: Campaign) -> Iterator[dict[str, Any]]:
    """Each case holds its world, so that a file needs no other."""
    data = declarations_of(campaign.world)
    before = World.from_json(json.dumps(data), campaign.world.language).initial_state()
    defaults = before.to_dict()["variables"]
    for number in campaign.progress(range(campaign.count), phrase("replies")):
        case = campaign.case(number)
        outcome = before.apply(case.effects, rng=Random(0))
        after, refusals = outcome.state.to_dict(), outcome.diagnostics
        yield {
            "id": f"{campaign.profile}-{campaign.seed}-{number}",
            "reply": case.source,
            **answer_of(case.story, case.effects),
            "reasoning": case.reasoning,
            "state": {k: v for k, v in after["variables"].items() if not same(v, defaults.get(k))},
            "playing": after["audio"]["playing"],
            "codes": sorted(case.codes | {d.code for d in refusals if d.severity != "note"}),
            "world": data,
        }


def conformance_cases() -> Iterator[tuple[dict[str, Any], World | None]]:
    """Those about replies, each with its world. An id starts with the name of its file."""
    default = default_world()
    for path in sorted(CASES.glob("*.jsonl")):
        for case in cases_in(path.stem):
            if "reply" in case:
                given = case.get("world", True)
                own = World.from_json(json.dumps(given)) if isinstance(given, dict) else None
                yield case | {"id": f"{path.stem}-{case['id']}"}, default if given is True else own
