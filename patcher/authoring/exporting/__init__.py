"""`patcher export`: the patches of a project, as diffs that its package manager applies."""
