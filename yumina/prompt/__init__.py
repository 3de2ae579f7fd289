"""Building a prompt: choosing lore, rendering it, and fitting it to a budget."""
