"""Formulas: variables that are computed from others, such as `max_hp = level * 10`.

`parser.py` compiles a formula for the templates' evaluator, `functions.py` says what its operators
mean, and `computing.py` keeps the variables up to date.
"""
