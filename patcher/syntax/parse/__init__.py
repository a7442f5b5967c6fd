"""From bytes to trees, for as little of a file as a question needs."""
