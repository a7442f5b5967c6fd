"""What sets a hook off."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import msgspec

from patcher.errors import Exit, PatcherError
from patcher.host.programs import ProgramResult


class HookJob(msgspec.Struct, frozen=True):
    """What a service manager is to run, and when."""

    command: Sequence[str]
    watched: Sequence[Path]
    search_path: str


class Trigger(Protocol):
    @property
    def description(self) -> str: ...

    def preview(self, job: HookJob) -> dict[Path, str]:
        """What `install` writes, and where."""

    def install(self, job: HookJob) -> bool:
        """Whether anything had to change."""

    def remove(self) -> None: ...

    def fault(self) -> str | None:
        """Why an upgrade would not set it off now."""


def require(outcome: ProgramResult, what: str) -> None:
    if not outcome.ok:
        raise PatcherError(
            f"{what} failed: {outcome.gist}.", "Mend that, then run this again.", Exit.FAILED
        )


def differs(files: dict[Path, str]) -> bool:
    return any(not path.is_file() or path.read_bytes() != s.encode() for path, s in files.items())
