"""A patch file: its schema, reading, writing and errors."""
