"""The hook of one package, as a script of the project that depends on it."""

import re
import shlex
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from patcher.errors import PatcherError
from patcher.hook.package_json import with_scripts
from patcher.hook.script_line import OPTIONS, WORD, arguments_in, changed_scripts
from patcher.hook.trigger import HookJob
from patcher.host.project import Project, read_manifest, rewrite

# pnpm, bun and yarn keep their global packages in a project of their own.
_GLOBAL = re.compile(r".*/global(/\d+|/v\d+/[^/]+)?")


def project_of(place: Path) -> Path | None:
    project, found, _ = str(place).partition("/node_modules/")
    if found and not _GLOBAL.fullmatch(project) and Path(project, "package.json").is_file():
        return Path(project)
    return None


@dataclass(frozen=True)
class ProjectScript:
    project: Path
    place: Path

    @property
    def description(self) -> str:
        return f"the {self._script_name} script in {self._path}"

    @property
    def _path(self) -> Path:
        return self.project / "package.json"

    @property
    def _scripts(self) -> dict[str, str]:
        return read_manifest(self.project).scripts

    @property
    def _script_name(self) -> str:
        # npm skips postinstall on `npm install NAME`; the others know no `dependencies`.
        return "dependencies" if Project(self.project).manager == "npm" else "postinstall"

    @property
    def _ours(self) -> str:
        root = re.escape(shlex.quote(str(self.place.relative_to(self.project))))
        return rf"{WORD}(?: -P -m patcher)? hook run --root {root}{OPTIONS}"

    def arguments(self) -> list[str] | None:
        """Our command, if it is in a script."""
        return arguments_in(self._scripts, self._ours)

    def check_is_always_run(self) -> None:
        project = Project(self.project)
        if project.manager == "pnpm":
            command = "pnpm add"
        elif project.is_yarn_1:
            command = "yarn upgrade"
        elif project.manager == "bun" and project.manifest.workspaces:
            command = "bun install --filter"
        else:
            return
        raise PatcherError(
            f"`{command}` runs no script of {self._path}, so it would skip this hook.",
            f"Put the patches in {project.patches}, and run:\n"
            f"  patcher hook install --project {shlex.quote(str(self.project))}",
        )

    def patches(self) -> list[str]:
        pairs = pairwise(self.arguments() or ())
        return [str(self.project / value) for option, value in pairs if option == "--patches"]

    def preview(self, job: HookJob) -> dict[Path, str]:
        name = self._script_name
        return {self._path: f"scripts.{name}: {(self._scripts | self._changes(job))[name]}\n"}

    def install(self, job: HookJob) -> bool:
        return self._write(job)

    def remove(self) -> None:
        self._write(None)

    def fault(self) -> str | None:
        name = self._script_name
        if not re.search(self._ours, self._scripts.get(name, "")):
            return f"this project's package manager needs it in the {name} script"
        return None

    def _changes(self, job: HookJob | None) -> dict[str, str | None]:
        commands = {self._script_name: shlex.join(job.command)} if job else {}
        return changed_scripts(self._scripts, self._ours, commands)

    def _write(self, job: HookJob | None) -> bool:
        if changes := self._changes(job):
            rewrite(self._path, with_scripts(self._path.read_bytes().decode(), changes))
        return bool(changes)
