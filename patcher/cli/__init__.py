"""The command line: one file a command, the reports, and one error boundary."""
