"""systemd, launchd and restart commands: restarting a service, and judging its health."""
