"""Step 4: what Node, and a patch's own checks, say of the result."""
