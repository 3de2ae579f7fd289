"""Worlds, prompts, chats and saves."""
