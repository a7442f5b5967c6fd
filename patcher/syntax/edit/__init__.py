"""Changing a tree by splices that keep the meaning of the code around them."""
