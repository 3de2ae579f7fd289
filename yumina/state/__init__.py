"""Values, effects and the immutable state that they apply to."""
