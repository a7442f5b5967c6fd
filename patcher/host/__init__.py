"""The machine: installs, Node, users, service managers and hooks."""
