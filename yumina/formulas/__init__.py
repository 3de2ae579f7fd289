"""Variables that are computed from others."""
