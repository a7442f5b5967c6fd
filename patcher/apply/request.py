"""What the pipeline is asked to do, and to which installs."""

import os
from collections.abc import Sequence

import msgspec

from patcher.apply.location import Location
from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.patchfile.schema import PatchFile
from patcher.service.settings import Caller, RestartSettings
from patcher.store.lasting import disabled
from patcher.store.ledger import LEDGER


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
    skips_shared: bool = False  # in a project, a shared copy is the package manager's to patch
    only: Sequence[str] = ()
    restart: RestartSettings | None = None
    # The hook leaves out what was rolled back, and patches even if its service is missing.
    caller: Caller = Caller.OPERATOR

    def __post_init__(self) -> None:
        if self.restart and not self.write:
            hint = "Leave out --dry-run" if self.rollback else "Add --apply"
            raise PatcherError("A dry run restarts nothing.", f"{hint}, or leave the restart out.")


def targets_of(
    location: Location, patches: Sequence[PatchFile], request: Request | None = None
) -> list[Target]:
    """The install that was asked for, then its plugins that have a patch or have had one."""
    install = location.install
    foreign = [file for file in patches if not file.is_for(install.name)]
    only_plans = request and request.validate and not (request.rollback or request.restart)
    if only_plans and not foreign and not disabled(install):
        return [Target(install, patches)]  # finding the plugins would slow every such run
    plugins = [
        Target(plugin, own, loaded_by=install)
        for plugin in location.plugins()
        if (own := [file for file in foreign if file.is_for(plugin.name)])
        or os.path.exists(plugin.root / LEDGER)
    ]
    taken = [file for plugin in plugins for file in plugin.patches]
    return [Target(install, [file for file in patches if file not in taken]), *plugins]
