"""Lints: warnings for what is valid, but not what its author meant. Only the checker runs them."""
