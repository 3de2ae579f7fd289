"""Grammars for constrained decoding, under which a model writes no broken directive."""
