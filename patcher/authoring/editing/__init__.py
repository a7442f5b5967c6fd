"""`patcher edit`: code in the editor, and the patch that is made of what is saved."""
