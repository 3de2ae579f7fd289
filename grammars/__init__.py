"""The Lark grammars, installed as `yumina.grammars`."""
