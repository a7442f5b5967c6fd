"""The after-update checklist: one file a check."""
