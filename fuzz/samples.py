"""The world, the texts and the time that fuzzing starts from."""

import json
from datetime import UTC, datetime

from yumina.fuzzing import cases

CASES, WORLD = cases.CASES, cases.default_world()


def _column(name, key):
    return [case[key] for case in cases.cases_in(name) if key in case]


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
WORLDS = [json.dumps(world, ensure_ascii=False) for world in _column("rules", "world")]
FORMULAS = [
    "clamp(health * 100 / {enemy_hp}, 0, 100)",
    "if（心情 == 「开心」，2，1） × stats.rank",
    "-2 ^ gold >= 4 && !hasKey || len(inventory) % 2",
    "floor(max(gold, luck) / min(1, round(gameState.factions.fire.affinity)))",
]
EXTENDED = [
    (0, "[health: clamp 0..50, gold: roll 2d6+1] [scene: tavern fade 2s] [coins: +1]"),
    (0, "<UpdateVariable>_.assign('inventory', {a: [1]});</UpdateVariable> [culprit: set 1]"),
    (1, "{{each inventory as item}}{{index}} {{expr item | upper}}{{/each}} {{scene.name}}"),
    (2, 'near(rain, "dark night", 20) & !海'),
]
"""Texts for the tavern example, each after its kind: a reply, a template or a condition."""


def clock():
    return datetime(2026, 3, 23, 14, 30, tzinfo=UTC)
