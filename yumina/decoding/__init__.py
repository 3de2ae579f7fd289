"""Grammars and JSON Schemas for constrained decoding, under which a model writes no broken write.

`grammar.py` builds a reply from free text (`story.py`) and writes (`writes.py`), as a form
(`forms.py`), which `printers.py` prints. `slots.py` says what may be written where, and
`json_schemas.py` says the same to a hosted model.
"""
