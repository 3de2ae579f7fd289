"""World files and chat files: text in, values and diagnostics out."""
