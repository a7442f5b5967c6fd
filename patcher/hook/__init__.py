"""The post-upgrade hook: what sets it off, what it remembers, and what went wrong."""
