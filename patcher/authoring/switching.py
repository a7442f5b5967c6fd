"""Turning a project's patch off in its own file, so that every clone has the same choice."""

from pathlib import Path

from patcher.authoring.editing.patch_text import with_key
from patcher.errors import PatcherError
from patcher.host.project import rewrite
from patcher.patchfile.schema import PatchFile


def switch_in_file(file: PatchFile, off: bool) -> bool:
    """Whether that changed it."""
    if file.table is None:
        raise PatcherError(file.problem, file.hint)
    if file.table.disabled == off:
        return False
    path = Path(file.origin)
    rewrite(path, with_key(path.read_bytes().decode("utf-8-sig"), "disabled", off or None))
    return True
