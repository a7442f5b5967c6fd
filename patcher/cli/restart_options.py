"""The options that say how to restart, shared by --apply, rollback and the hook."""

from typing import Annotated

from typer import Option

Restart = Annotated[
    bool, Option("--restart", help="Restart the service, and undo the change if it stays down.")
]
RestartCommand = Annotated[
    str | None,
    Option("--restart-command", metavar="COMMAND", help="Restart with this shell command."),
]
HealthCommand = Annotated[
    str | None,
    Option("--health-command", metavar="COMMAND", help="It exits 0 when the service is well."),
]
HealthTimeout = Annotated[
    float,
    Option("--health-timeout", metavar="SECONDS", min=1, help="How long it may take to be well."),
]
StayUp = Annotated[
    float, Option("--stay-up", metavar="SECONDS", min=0, help="How long it must then stay well.")
]
