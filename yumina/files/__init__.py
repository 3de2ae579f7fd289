"""Files: their text, their JSON with positions, and their fields."""
