"""Rules, reactions, formulas and activation: what a world does by itself."""
