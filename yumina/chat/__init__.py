"""A game in progress: its turns, its prompts and its saves.

Start at `session.py`, which has `Chat`, and `turns.py`, which has `Turn`. A chat keeps its turns in
a `Timeline`, plays each one through a `Game`, and makes its prompts with a `Prompter`.
"""
