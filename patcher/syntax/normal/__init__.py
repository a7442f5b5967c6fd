"""Code apart from its spelling, and whether two pieces are the same."""
