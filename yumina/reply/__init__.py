"""The reply language: a model's reply in; clean story, reasoning, effects and diagnostics out.

Start at `parse` or `stream`. Both run `scanner`, which hands each piece to one of the `readers`,
and `lower` turns their nodes into effects. `printer` goes the other way, from effects to text.
"""
