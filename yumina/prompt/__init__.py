"""Building a prompt: choosing lore, rendering it, and fitting it to a budget.

`chat/prompter.py` drives this. `frame.py` makes every part but the history, `budget.py` decides how
much history and lore fit, and `layouts.py` joins the parts into messages.
"""
