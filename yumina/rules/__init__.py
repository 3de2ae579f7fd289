"""Running a world's rules, each of which waits for an event, tests the state, and then acts.

Start at `chain.py`. It asks `tester.py` which rules fire, and `performer.py` what they do.
"""
