"""The playground: a shell in the browser."""
