"""Campaigns of generated replies, against a command or this library. Needs the extra `testing`."""
