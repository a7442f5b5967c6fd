"""Step 1: where in a package each edit belongs."""
