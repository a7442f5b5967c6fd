"""Which declaration a name means, and what a module imports and exports."""
