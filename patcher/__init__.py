"""Hotfixes for bundled JavaScript that survive updates."""

__version__ = "0.2.0"
