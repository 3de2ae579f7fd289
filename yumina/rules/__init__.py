"""Running a world's rules."""
