"""Patch files, plans and their validation. Knows no package by name."""
