"""Having the package manager put the diffs in its lockfile. It installs and builds nothing."""

import os

import msgspec

from patcher.apply.export_record import Versions
from patcher.errors import Exit, PatcherError
from patcher.host.programs import run_program
from patcher.host.project import Project
from patcher.host.users import home_of, run_as

_COMMANDS = {
    "pnpm": ("pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"),
    "yarn": ("yarn", "install", "--mode=update-lockfile", "--no-immutable"),
    "bun": ("bun", "install", "--lockfile-only", "--ignore-scripts"),
}
_SECONDS = 1800  # it may have to fetch a large project's packages
_STOPPED = "node_modules/.patcher-wanted.json"  # install.cjs writes it


def update_lockfile(project: Project) -> None:
    if project.uses_patch_package or not project.lock:
        return
    command, uid = _COMMANDS[project.manager], project.root.stat().st_uid
    environment = {**os.environ, "HOME": str(home_of(uid))} if run_as(uid) else None
    done = run_program(
        command, uid=uid, environment=environment, timeout=_SECONDS, folder=project.root
    )
    if not done.ok:
        said = "".join(f"\n  {line}" for line in done.output.strip().splitlines()[-10:])
        raise PatcherError(
            f"The project's files are written, but {project.lock.name} is not up to date:{said}",
            f"Run `{project.manager} install` before you commit or deploy.",
            Exit.FAILED,
        )


def stopped_versions(project: Project) -> Versions:
    """What a pnpm command was about to install, when it was stopped for lack of a diff."""
    path = project.root / _STOPPED
    return msgspec.json.decode(path.read_bytes(), type=Versions) if path.is_file() else {}


def forget_stopped_versions(project: Project) -> None:
    (project.root / _STOPPED).unlink(missing_ok=True)
