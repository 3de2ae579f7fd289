"""Compiling a render tree to a Python function, which renders faster than walking the tree."""
