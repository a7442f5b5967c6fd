"""How the operator asked for the restart to be done, and what it came to."""

import math
from enum import Enum, StrEnum, auto

import msgspec

from patcher.errors import PatcherError

DEFAULT_TIMEOUT = 120.0
DEFAULT_STAY_UP = 5.0


class Caller(Enum):
    OPERATOR = auto()
    HOOK = auto()  # leaves alone a service that is down, unless it has just patched it
    HOOK_AGAIN = auto()  # after an upgrade cut in, perhaps on a restart of its own


class RestartSettings(msgspec.Struct, frozen=True):
    command: str | None = None
    health_command: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    stay_up: float = DEFAULT_STAY_UP

    def __post_init__(self) -> None:
        if any(
            text is not None and not text.strip() for text in (self.command, self.health_command)
        ):
            raise PatcherError(
                "--restart-command or --health-command is empty.",
                "Give a shell command, or leave the option out.",
            )
        require_finite(self.timeout, self.stay_up)

    def if_wanted(self, restart: bool) -> "RestartSettings | None":
        if restart or self.command:
            return self
        if self != RestartSettings():
            message = "The health options do nothing without a restart."
            raise PatcherError(message, "Add --restart, or leave them out.")
        return None


class ServiceVerdict(StrEnum):
    RESTARTED = "restarted"
    NOT_NEEDED = "not-needed"
    RECOVERED = "recovered"  # up again, on the files that it had before
    DOWN = "down"


class ServiceOutcome(msgspec.Struct, frozen=True):
    service: str
    result: ServiceVerdict
    reason: str
    log: tuple[str, ...] = ()


def require_finite(*seconds: float) -> None:
    if not all(map(math.isfinite, seconds)):
        raise PatcherError("A time option is `inf` or `nan`.", "Give it in seconds, such as 120.")
