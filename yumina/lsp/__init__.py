"""The language server: a thin shell around `yumina.check` and `yumina.editor`.

Start at `server.py`.
"""
