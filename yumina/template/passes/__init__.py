"""The passes from a syntax tree to a render tree. compile.py lists their order."""
