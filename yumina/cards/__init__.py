"""Converting a SillyTavern character card or lorebook to a world."""
