"""The conformance cases in cases/."""

import re

import pytest

from tests.conformance import check_case, world_for
from tests.conftest import codes
from yumina import testing
from yumina.fuzzing.cases import CASES, cases_in

EVERY_CASE = [
    pytest.param(case, id=f"{path.stem}-{case['id']}")
    for path in sorted(CASES.glob("*.jsonl"))
    if path.stem != "lint"  # test_lint.py runs those
    for case in cases_in(path.stem)
]


@pytest.mark.parametrize("case", EVERY_CASE)
def test_case(case):
    check_case(case)


LISTED = re.compile(r"(?s)\[\s*\{.*\}\s*\]")
PATCHES = [
    pytest.param(case, found[0], id=each.id)
    for each in EVERY_CASE
    for case in each.values
    if "Patch>" in case.get("reply", "") and (found := LISTED.search(case["reply"]))
    if "<" not in found[0]
]


@pytest.mark.parametrize(("case", "operations"), PATCHES)
def test_a_patch_reads_the_same_bare_and_wrapped(case, operations):
    """Both are closed, as the fast route needs, so each of its guards meets the other readers."""
    bare = f"<JSONPatch>{operations}</JSONPatch>"
    replies = [
        testing.check_reply(source, world_for(case))
        for source in (bare, f"<UpdateVariable>{bare}</UpdateVariable>")
    ]
    first, second = ((each.text, each.effects, codes(each.diagnostics)) for each in replies)
    assert first == second


@pytest.mark.parametrize(
    "operation",
    [
        '{"op": "replace", "path": "/gold", "value": +5}',
        '{"op": "replace", "path": "/stats", "value": {"rank": +1}}',
        '{"op": "replace", "path": "/location", "value": 3.50}',
        '{"op": "replace", "path": "/gold", "value": "-3"}',
        '{"op": "replace", "path": "/stat_data/gold", "value": 1}',
        '{"op": "replace", "path": "/", "value": 1}',
        '{"op": "delta", "path": "/gold", "value": "x"}',
        '{"op": "add", "path": "/gold", "value": 1}',
        '{"op": "move", "path": "/gold"}',
    ],
)
def test_what_the_fast_route_must_decline(operation):
    test_a_patch_reads_the_same_bare_and_wrapped({}, f"[{operation}]")
