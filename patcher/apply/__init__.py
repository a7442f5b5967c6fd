"""Choosing the installs, and the pipeline that plans, commits, restarts and restores."""
