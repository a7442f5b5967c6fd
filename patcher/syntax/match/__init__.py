"""Patterns, and matching them against a tree."""
