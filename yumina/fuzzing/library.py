"""Fuzzing this library on a user's world and language: `yumina fuzz` with no `--command`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random
from tempfile import TemporaryDirectory

import attrs
from hypothesis import find, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

from yumina import testing
from yumina.fuzzing.campaign import Campaign
from yumina.fuzzing.failures import Failure, Report, caught
from yumina.fuzzing.games import Games
from yumina.syntax.messages import phrase

_CASES_FOR_A_TEXT = 5
_REPLIES_TO_MANGLE = 50


def fuzz_library(campaign: Campaign) -> Report:
    """Check the invariants on replies, damaged replies, templates, conditions and whole games."""
    world = campaign.world
    language = world.language
    report = Report()
    campaign.run(lambda case: caught(case.source, partial(testing.check_reply, case)), report)
    replies = [campaign.case(n).source for n in range(_REPLIES_TO_MANGLE)]
    conditions = testing.match_expressions(language)
    searches: list[tuple[str, st.SearchStrategy[str], Callable[[str], object]]] = [
        ("mangled-reply", testing.mangled(replies), partial(testing.check_reply, world=world)),
        ("template", testing.templates(world), partial(testing.check_template, world=world)),
        ("condition", conditions, partial(testing.check_condition, language=language)),
    ]
    with TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)  # or it leaves a cache in the user's folder
        for where, texts, check in campaign.progress(searches, phrase("other texts")):
            if failure := _search(campaign, texts, check):
                report.failures.append(attrs.evolve(failure, where=(where,)))
        set_hypothesis_home_dir(None)
    Games(campaign).run(report)
    return report


def _search(
    campaign: Campaign, texts: st.SearchStrategy[str], check: Callable[[str], object]
) -> Failure | None:
    """The failure for the smallest text that Hypothesis finds to fail the check, if any."""

    def judge(text: str) -> Failure | None:
        return caught(text, partial(check, text))

    count = 1 + campaign.count // _CASES_FOR_A_TEXT
    options = settings(max_examples=count, database=None, deadline=None)
    with suppress(NoSuchExample):
        rng = Random(campaign.seed)
        return judge(find(texts, lambda text: bool(judge(text)), settings=options, random=rng))
    return None
