"""Restarting what runs a package, and putting its files back when it does not come up."""
