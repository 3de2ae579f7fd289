"""The world and the texts that fuzzing starts from."""

import json
from pathlib import Path

import yumina

CASES = Path(__file__).parent.parent / "tests" / "cases"
WORLD = yumina.World.load(CASES / "world.json")


def _column(name, key):
    lines = (CASES / f"{name}.jsonl").read_text(encoding="utf-8").split("\n")
    return [case[key] for case in map(json.loads, filter(None, lines)) if key in case]


REPLIES = [
    reply
    for name in ("replies", "drift", "models", "more-replies")
    for reply in _column(name, "reply")
]
TEMPLATES = _column("templates", "template") + _column("more-templates", "template")
ENTRIES = _column("injections", "entries")
CONDITIONS = [
    entry["condition"] for entries in ENTRIES for entry in entries if "condition" in entry
]
LIBRARIES = [json.dumps({"version": 1, "promptInjectionEntries": e}, indent=1) for e in ENTRIES]
