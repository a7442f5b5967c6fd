"""What a rollback left in: patches that the ledger does not know of."""

from collections.abc import Collection, Sequence

from patcher.bundle.listing import list_files
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.patchfile.schema import PatchFile
from patcher.store.ledger import BACKUPS, REINSTALL
from patcher.store.store import Store


def left_in(
    install: Install, store: Store, files: Sequence[PatchFile], only: Collection[str] = ()
) -> PatcherError | None:
    """The error for a rollback that has committed, or None if it took out all that was meant."""
    if orphans := ", ".join(store.ledger.orphans):
        return PatcherError(
            f"The ledger was lost, so these may still be patched: {orphans}.",
            f"Copy each file's oldest backup over it, from {install.root / BACKUPS}. "
            "Or reinstall the package.",
            Exit.STUCK,
        )
    meant = {f.id: f for f in files if f.is_for(install.name) and (not only or f.id in only)}
    if not meant:
        return None

    from patcher.engine.planner import Planner

    globs = [glob for file in meant.values() for glob in file.globs]
    planner = Planner(install, store, list_files(store.folder, globs))
    found = [
        f"{name} is still in {', '.join(paths)}"
        for name, paths in planner.found_in_place(list(meant.values())).items()
    ]
    if not found:
        return None
    return PatcherError(
        f"{'; '.join(found)}. patcher did not put it there, so it has no original to restore.",
        f"{REINSTALL.partition(',')[0]}. If the release itself has this code, delete the patch.",
        Exit.STUCK,
    )
