"""`--root` at a project, where `--project` was meant."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.dependencies import installed_packages
from patcher.host.project import Project
from patcher.patchfile.schema import PatchFile
from patcher.store.ledger import LEDGER


def point_to_project(root: Path, files: Sequence[PatchFile]) -> list[str]:
    """An error if only its dependencies have patches, and a warning if it has its own too."""
    folder = root.expanduser().resolve()
    if "node_modules" in folder.parts or not (folder / "package.json").is_file():
        return []
    project, missed = Project(folder), set()
    with suppress(PatcherError, OSError):  # Plug'n'Play, or a fault that is reported elsewhere
        manifest = project.manifest
        named = {file.table.package for file in (*files, *_patches_of(project)) if file.table}
        if others := named - {manifest.name}:
            missed = others & {*manifest.dependencies, *manifest.dev_dependencies}
            missed |= others & {each.name for each in installed_packages(project)}
    if not missed:
        return []
    names = sorted(missed)
    message = f"--root does not reach the dependencies of {folder}: {', '.join(names)}."
    hint = (
        f"Use --project {shlex.quote(str(root))} for the patches in {root / 'patches'}, "
        f"or --root {shlex.quote(str(root / 'node_modules' / names[0]))} for one package."
    )
    if manifest.name in named or (folder / LEDGER).exists():
        return [f"{message} {hint}"]
    raise PatcherError(message, hint)


def _patches_of(project: Project) -> Sequence[PatchFile]:
    if not project.patches.is_dir():
        return ()
    from patcher.apply.project import project_patches  # slow to import

    return project_patches(project)
