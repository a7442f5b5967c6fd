"""JavaScript: parse, match, resolve names, splice. Knows no patch and writes no file."""
