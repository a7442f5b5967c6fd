"""What a restart came to."""

from enum import StrEnum

import msgspec

from patcher.errors import PatcherError


class Result(StrEnum):
    RESTARTED = "restarted"
    NOT_NEEDED = "not-needed"
    RECOVERED = "recovered"  # up again, on the files that it had before
    DOWN = "down"


class ServiceOutcome(msgspec.Struct, frozen=True):
    service: str
    result: Result
    reason: str
    log: tuple[str, ...] = ()


class RestartOutcome(msgspec.Struct, frozen=True):
    services: tuple[ServiceOutcome, ...]
    restored: bool = False
    error: PatcherError | None = None
    undone: tuple[str, ...] = ()  # the patches that restoring took out
    in_force: tuple[str, ...] = ()  # and those that it left or brought back
