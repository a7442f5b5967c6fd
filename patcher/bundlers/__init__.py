"""What bundlers, minifiers and compilers do to code, one file a rule."""
