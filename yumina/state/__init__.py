"""The game's state: what a world declares, the effects that ask for changes, and applying them.

Start at `State.apply` in `state.py`. It hands each effect (`effects.py`) to its function in
`writes.py`, and `writer.py` checks and makes the edit.
"""
