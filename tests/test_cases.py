"""The conformance cases in cases/."""

import pytest

from tests.conformance import check_case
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
