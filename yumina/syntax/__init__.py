"""What all the languages are built on: spans, diagnostics, messages, limits and grammars."""
