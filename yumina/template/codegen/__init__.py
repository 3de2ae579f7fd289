"""A render tree as a Python function."""
