"""Reading rules, formulas and activation from a world file, with every fault placed."""
