"""What the pipeline is asked to do, and to which installs."""

from collections.abc import Sequence

import msgspec

from patcher.apply.location import Location
from patcher.engine.definition import PatchFile
from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.service.settings import Caller, RestartSettings


class Target(msgspec.Struct, frozen=True):
    install: Install
    patches: Sequence[PatchFile] = ()
    held: frozenset[str] = frozenset()  # rolled back before this release was installed again
    loaded_by: Install | None = None  # for a plugin: what is disabled there is disabled here too


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """By default, a dry run."""

    write: bool = False
    validate: bool = True  # without it, a look needs no Node
    rollback: bool = False
    force: bool = False
    only: Sequence[str] = ()
    restart: RestartSettings | None = None
    # The hook leaves out what was rolled back, and patches even if its service is missing.
    caller: Caller = Caller.OPERATOR

    def __post_init__(self) -> None:
        if self.restart and not self.write:
            hint = "Leave out --dry-run" if self.rollback else "Add --apply"
            raise PatcherError("A dry run restarts nothing.", f"{hint}, or leave the restart out.")

    @property
    def needs_evidence(self) -> bool:
        """A guess is a problem where only the exit code is read: in the hook and in `status`."""
        return self.caller is not Caller.OPERATOR or not self.validate


def targets_of(location: Location, patches: Sequence[PatchFile]) -> list[Target]:
    """The installs that a command works on. The first is the one that was asked for."""
    return [Target(location.install, patches)]
