"""Storing a chat and reading it back, in the formats that docs/state.md describes.

A **save** is the whole game as one JSON object (`save.py`). **Records** hold it a turn at a time,
for a database: `journal.py` writes them, and `records.py` reads them. Both forms spell a turn as
`turns.py` does.
"""
