"""What is valid, but is not what its author meant. Only the checker looks for it."""
