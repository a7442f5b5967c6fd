"""What patcher knows about a particular package."""
