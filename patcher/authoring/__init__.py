"""Writing patches: search a package, derive a patch from a hand edit, run its tests."""
