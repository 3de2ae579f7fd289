"""A world as plain values, and the choice of its entries."""
