"""Timing two sides in turns, on inputs that neither has seen."""

import json
import time
import tracemalloc
from typing import NamedTuple

import yumina
from benchmarks import workloads


class Row(NamedTuple):
    """`ratio` is the peer's cost over ours. `peak` is the bytes that we need for one input."""

    name: str
    ours: float
    peer: float
    peak: int
    target: float | None

    @property
    def ratio(self):
        return self.peer / self.ours


def peak_memory(run, *arguments):
    tracemalloc.start()
    try:
        run(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def race(name, target, ours, peer, inputs, rounds=9):
    """The best round of each side. They take turns to go first."""
    best = [float("inf"), float("inf")]
    for turn in range(rounds):
        batch = inputs()
        for side, run in [(0, ours), (1, peer)][:: -1 if turn % 2 else 1]:
            start = time.perf_counter()
            for item in batch:
                run(item)
            best[side] = min(best[side], (time.perf_counter() - start) / len(batch))
    return Row(name, *best, peak_memory(ours, inputs()[0]), target)


def load_world(ballast=0, language=None):
    return yumina.World.from_json(json.dumps(workloads.world(ballast)), language)


def chunks(text, size=4):
    return [text[start : start + size] for start in range(0, len(text), size)]


def streamed(pieces, world):
    live = yumina.ReplyStream(world=world)
    for piece in pieces:
        live.feed(piece)
    live.close()
    return live.reply
