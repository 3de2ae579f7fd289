"""Reading and writing files: their text, their JSON with positions, and the records in them.

A world goes from bytes to text (`text.py`), to a `JsonDocument` (`documents.py`), to checked
`Fields` (`fields.py`), and to `Record`s (`records.py`, `reading.py`).
"""
