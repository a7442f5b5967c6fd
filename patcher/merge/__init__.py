"""Laying two versions of code side by side, and carrying a change from one to another."""
