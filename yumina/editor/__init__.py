"""What an editor asks of a file: what its words mean, what may be typed, and safe edits.

Start at `source.py`. The language server, the playground and `queries.py` are built on it.
"""
