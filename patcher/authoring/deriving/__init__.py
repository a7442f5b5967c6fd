"""From edited files to the tables of a patch. `new`, `edit`, `import` and `backport` all end here."""
