"""The template language: text with macros, expressions and blocks in `{{…}}` tags.

`lexer.py` finds the tags, `parser.py` builds a syntax tree, `passes/` turn it into a render tree,
and `renderer.py` gives the text. Start at `compile.py`, which joins these stages.
"""
