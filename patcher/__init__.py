"""Hotfixes for bundled JavaScript that survive updates."""

__version__ = "0.1.0"
