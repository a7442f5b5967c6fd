"""Subagent runs, and where the reply of each one is."""
