"""A package's code as a whole: a definition's copies, and what a name refers to."""
