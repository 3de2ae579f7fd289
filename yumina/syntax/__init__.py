"""What every language stands on: spans, sources, diagnostics, limits and grammars."""
