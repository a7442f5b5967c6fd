"""From edited files to the tables of a patch, for `new`, `edit`, `import` and `backport`."""
