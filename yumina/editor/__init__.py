"""What an editor asks of a file: what its words mean, what may be typed, and safe edits."""
