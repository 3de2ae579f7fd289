"""`yumina fuzz --command`, as a real process, beside the 30 seconds that 500 cases may take."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.race import Row
from benchmarks.tools import YUMINA, empty_cache

ALLOWED_SECONDS = 30
EXAMPLES = Path(__file__).parent.parent / "examples"
# The parser is faulty, so the command's status is 1, and its report says whether it ran in full.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
report = json.loads(subprocess.run(sys.argv[1:], stdout=subprocess.PIPE).stdout)
assert report["cases"] == 500, report["failures"]
print([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024])
"""


def fuzzing(rng):
    """The time includes grouping the failures, shrinking them, and the long replies."""
    for profile in ("common", "models"):
        command = [*YUMINA, "fuzz", "--command", "node regex-parser.js", "--profile", profile]
        command += ["--json", f"--seed={rng.randrange(10**6)}"]
        with empty_cache() as environment:
            output = subprocess.check_output(
                [sys.executable, "-c", MEASURE, *command], cwd=EXAMPLES, env=environment
            )
        seconds, peak = json.loads(output)
        yield Row(f"fuzz --command, 500 {profile} cases / 30 s", seconds, ALLOWED_SECONDS, peak, 1)
