"""Evaluating, importing and checking injection libraries."""

import json
import re

import jinja2

import yumina
from benchmarks import baselines, workloads
from benchmarks.race import load_world, race


def turns(rng, terms):
    """One chat that grows a round at a time: its messages, and its last eight rounds."""
    chat = workloads.chat(rng, terms, 24)
    messages = [yumina.Message(role, text) for role, text in chat]
    return [(messages[:end], chat[end - 16 : end]) for end in range(16, 49, 2)]


def keyword_row(rng, entries, target):
    terms = workloads.keywords(rng, entries)
    library = yumina.InjectionLibrary.from_json(json.dumps(workloads.library(terms)))

    def ours(turn):
        return library.evaluate(yumina.Context(char="Mira", messages=turn[0]))

    def peer(turn):
        return baselines.keyword_loop(terms, [text for _, text in turn[1]])

    for sample in turns(rng, terms):
        assert [i.text for i in ours(sample)] == [f"Mira {i}" for i in peer(sample)]
    return race(
        f"{entries} entries, a turn / a loop of `in`",
        target,
        ours,
        peer,
        lambda: turns(rng, terms),
        rounds=5,
    )


def injection(rng):
    yield keyword_row(rng, 50, 5)
    yield keyword_row(rng, 2000, 100)


def mixed_row(rng, entries):
    terms, state = workloads.keywords(rng, entries), load_world().initial_state()
    data = workloads.mixed_library(rng, terms)
    library, listed = (
        yumina.InjectionLibrary.from_json(json.dumps(data)),
        data["promptInjectionEntries"],
    )
    patterns = {
        n: re.compile(e["condition"], re.I)
        for n, e in enumerate(listed)
        if e["conditionType"] == "regex"
    }

    def ours(turn):
        return library.evaluate(yumina.Context(state=state, char="Mira", messages=turn[0]))

    def peer(turn):
        return baselines.mixed_loop(listed, terms, patterns, turn[1])

    for sample in turns(rng, terms):
        assert [i.title for i in ours(sample)] == [f"e{i}" for i in peer(sample)]
    return race(
        f"{entries} mixed conditions / a loop of `in` and `re`",
        None,
        ours,
        peer,
        lambda: turns(rng, terms),
        rounds=5,
    )


def compile_by_hand(text):
    """What a hand-made importer must do to know that a library is valid."""
    environment = jinja2.Environment()
    for entry in json.loads(text)["promptInjectionEntries"]:
        if entry["conditionType"] == "regex":
            re.compile(entry["condition"])
        environment.parse(
            re.sub(r"\{\{if (.*?)\}\}", r"{% if \1 %}", entry["template"]).replace(
                "{{/if}}", "{% endif %}"
            )
        )


def libraries(rng):
    world = load_world()
    for entries in (50, 2000):
        yield mixed_row(rng, entries)

        def files(entries=entries):
            return [json.dumps(workloads.mixed_library(rng, workloads.keywords(rng, entries)))]

        peer = "json, re and Jinja2's parser"
        yield race(
            f"import {entries} entries / {peer}",
            None,
            yumina.InjectionLibrary.from_json,
            compile_by_hand,
            files,
            3,
        )
        yield race(
            f"check {entries} entries / {peer}",
            None,
            lambda text: yumina.check_file(text, "library", world),
            compile_by_hand,
            files,
            3,
        )
