"""The typed model of a world file, its checks, and what the model may see of it."""
