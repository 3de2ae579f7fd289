"""The command line, as a real process, and how such processes are started and measured."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks import workloads
from benchmarks.race import Row

YUMINA = [sys.executable, "-m", "yumina"]
PLAIN_LOG = """
import json, sys
from benchmarks.baselines import six_passes
for line in open(sys.argv[1], encoding="utf-8"):
    text, effects = six_passes(json.loads(line))
    print(json.dumps({"text": text, "effects": effects}, ensure_ascii=False))
"""
# A child's peak counts what its parent held when it forked, so a small process starts it.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@contextmanager
def empty_cache():
    """An environment in which a child process keeps its parser tables in a new folder."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:
        yield environment | {"XDG_CACHE_HOME": folder}


def resident_peak(process):
    status = Path(f"/proc/{process.pid}/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024 if status.exists() else 0


def race_processes(name, target, ours, peer, rounds, first_time=False):
    """The best round of each side. Rounds share their parser tables, unless `first_time`."""

    def measure(command):
        with empty_cache() if first_time else nullcontext(shared) as environment:
            output = subprocess.check_output(
                [sys.executable, "-c", MEASURE, *map(str, command)], env=environment
            )
        return tuple(map(float, output.split()))

    with empty_cache() as shared:
        results = [(measure(ours), measure(peer)) for _ in range(rounds)]
    (seconds, peak), (peer_seconds, _) = (min(side) for side in zip(*results, strict=True))
    return Row(name, seconds, peer_seconds, int(peak), target)


def cli(rng):
    with tempfile.TemporaryDirectory() as folder:
        reply, log, world = (
            Path(folder, name) for name in ("reply.txt", "log.jsonl", "world.json")
        )
        reply.write_text(workloads.reply(rng, "zh"), encoding="utf-8")
        world.write_text(json.dumps(workloads.world()))
        imports = [sys.executable, "-c", "import lark, attrs, click"]
        varied = Path(folder, "varied.txt")
        kinds = ("loose JSON", "broken directives", "drifted shapes")
        replies = [
            *(workloads.varied_reply(rng, kind, 1) for kind in kinds),
            workloads.patch_reply(rng),
        ]
        varied.write_text("\n".join(replies), encoding="utf-8")
        demo = Path(__file__).parent.parent / "examples" / "lighthouse-en"
        game = [demo / "world.json", demo / "chat.json"]
        for name, arguments in (
            ("parse", [reply]),
            ("parse --world", [reply, "--world", world]),
            ("parse --world, every syntax", [varied, "--world", world]),
            ("run", game),
        ):
            command = [*YUMINA, name.split()[0], *arguments]
            name = f"yumina {name} / importing lark, attrs and click"
            yield race_processes(name, 1 / 4, command, imports, 9)
        name = "yumina run, first time / importing lark, attrs and click"
        yield race_processes(name, None, [*YUMINA, "run", *game], imports, 9, first_time=True)
        for count in (1000, 100_000):
            with log.open("w", encoding="utf-8") as file:
                file.writelines(
                    json.dumps(workloads.reply(rng, "zh"), ensure_ascii=False) + "\n"
                    for _ in range(count)
                )
            ours, peer = [*YUMINA, "parse", "--jsonl", log], [sys.executable, "-c", PLAIN_LOG, log]
            yield race_processes(
                f"parse --jsonl, {count:,} replies / a script of six passes", None, ours, peer, 2
            )
