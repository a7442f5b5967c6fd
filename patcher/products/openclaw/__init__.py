"""All that knows openclaw: its service, its health and its state on disk."""
