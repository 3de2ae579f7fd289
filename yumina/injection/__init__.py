"""Prompt injections: texts that are added to a prompt when recent messages meet a condition.

Start at `library.py`. A world's keywords, in `keywords.py`, use the same matcher.
"""
