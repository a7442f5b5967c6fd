"""`patcher show`: from a name or a place to a definition that can be read."""
