"""Hypothesis profiles: `quick` is seeded, for CI; `long` is for `make fuzz`."""

import os

from hypothesis import HealthCheck, settings

shared = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=150, derandomize=True, **shared)
settings.register_profile("long", max_examples=int(os.environ.get("FUZZ_EXAMPLES", 5000)), **shared)
settings.load_profile(os.environ.get("FUZZ_PROFILE", "quick"))
