"""The save format, which docs/state.md describes."""
