"""Ten times the input should cost about ten times the time and memory."""

import time

from benchmarks.hostile import of_size, readers
from benchmarks.race import Row, peak_memory

SMALL = 10_000
_NOISE_BYTES = 100_000


def seconds(run, text, rounds):
    best = float("inf")
    for _ in range(rounds):
        start = time.perf_counter()
        run(text)
        best = min(best, time.perf_counter() - start)
    return best


def growth(rng):
    """A ratio of 1 is linear; a quadratic parser gets 0.1. Each parser shows its worst input."""
    for parser, shapes, run in readers():
        times, sizes = [], []
        for name, shape in shapes.items():
            small, large = of_size(shape, SMALL), of_size(shape, 10 * SMALL)
            quick, slow = seconds(run, small, 3), seconds(run, large, 2)
            least, most = (peak_memory(run, text) + _NOISE_BYTES for text in (small, large))
            times.append(
                Row(f"{parser}, {name}: 10x input / 10 small ones", slow, 10 * quick, most, 0.4)
            )
            sizes.append(
                Row(
                    f"bytes of {parser}, {name}: 10x input / 10 small ones",
                    most,
                    10 * least,
                    most,
                    0.5,
                )
            )
        yield min(times, key=lambda row: row.ratio)
        yield min(sizes, key=lambda row: row.ratio)
        slowest = max(times, key=lambda row: row.ours)
        yield slowest._replace(name=slowest.name.replace(": 10x input", " (its slowest): 10x"))
