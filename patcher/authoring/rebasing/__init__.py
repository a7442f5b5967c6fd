"""`patcher rebase` and `patcher diff --upstream`: a patch beside another release."""
