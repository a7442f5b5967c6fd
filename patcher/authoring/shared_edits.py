"""A hand edit that went through a hard link, and so into other projects too."""

import shlex
from collections.abc import Iterable

from patcher.apply.workspace import open_workspace
from patcher.host.install import Install


def shared_edit_warnings(install: Install, paths: Iterable[str]) -> list[str]:
    """For files that were edited in place. Ask once their originals are among the backups."""
    warnings = []
    with open_workspace(install) as workspace:
        for path in paths:
            if workspace.store.folder.stat(path).st_nlink == 1:
                continue
            entry = workspace.ledger.files.get(path)
            original = shlex.quote(str(install.root / entry.backup)) if entry else "ORIGINAL"
            # `cp` writes in place, so the original reaches every name that the edit reached.
            warnings.append(
                f"{path} is a hard link, as into the store of pnpm or bun, so your edit is also "
                "in that store and in every other project that shares the file. Mend them all "
                f"before you apply the patch:\n  cp {original} "
                f"{shlex.quote(str(install.root / path))}"
            )
    return warnings
