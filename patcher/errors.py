"""The exit codes, and the one error that reaches the user."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    NEGATIVE = 1  # pending, failed or not found
    USAGE = 2  # bad call, bad patch file, no install, no permission, no node
    DRIFTED = 3
    FAILED = 4  # what failed is not in place
    STUCK = 5  # a rollback could not finish
    INTERRUPTED = 130


class PatcherError(Exception):
    """What happened, and what to do next."""

    def __init__(self, message: str, hint: str, code: Exit = Exit.USAGE) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.code = code

    def as_json(self) -> dict[str, str]:
        return {"message": self.message, "hint": self.hint}


class NoPermission(PatcherError):
    """Root could do it."""


def explained(error: PatcherError | OSError) -> PatcherError:
    if isinstance(error, PermissionError):
        return PatcherError(str(error), "Run this as the owner of that file, or with sudo.")
    if isinstance(error, OSError):
        return PatcherError(str(error), "Mend that, then run this again.", Exit.FAILED)
    return error
