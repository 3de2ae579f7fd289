"""A model's reply in; clean text, reasoning, effects and diagnostics out."""
