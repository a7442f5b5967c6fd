"""Step 3: making the names in new code mean what they should."""
