"""The hook as a script of the project that depends on the package."""

import os
import re
import shlex
import stat
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import msgspec

from patcher.errors import PatcherError
from patcher.hook.package_json import with_script
from patcher.hook.trigger import Job
from patcher.host.records import write_file

_SCRIPTS = ("dependencies", "postinstall")
_OTHER_LOCKS = ("pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
# pnpm, bun and yarn keep their global packages in a project of their own.
_GLOBAL = re.compile(r".*/global(/\d+|/v\d+/[^/]+)?")
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s&|;()'"])+"""
# These would swallow our command, end the shell before it, or move it to another folder.
_NEEDS_A_SUBSHELL = re.compile(r"#|[;&\n]\s*\Z|\b(?:cd|pushd|exit|exec)\b")


class _Manifest(msgspec.Struct, rename="camel"):
    scripts: dict[str, str] = {}
    package_manager: str = "npm@"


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
        return f"the {self._script_name(self._read()[1])} script in {self._path}"

    @property
    def _path(self) -> Path:
        return self.project / "package.json"

    @property
    def _ours(self) -> str:
        """A pattern for our command for this package, whatever its options."""
        root = re.escape(shlex.quote(str(self.place.relative_to(self.project))))
        return rf"{_WORD}(?: -P -m patcher)? hook run --root {root}(?![^\s)])(?: {_WORD})*"

    def arguments(self) -> list[str] | None:
        """Our command, if it is in a script."""
        scripts = self._read()[1].scripts
        found = (re.search(self._ours, scripts.get(name, "")) for name in _SCRIPTS)
        return next((shlex.split(match[0]) for match in found if match), None)

    def misses_named_upgrades(self) -> bool:
        """`pnpm add NAME` and `pnpm update NAME` run none of the project's scripts."""
        return (self.project / "pnpm-lock.yaml").exists()

    def patches(self) -> list[str]:
        pairs = pairwise(self.arguments() or ())
        return [str(self.project / value) for option, value in pairs if option == "--patches"]

    def preview(self, job: Job) -> dict[Path, str]:
        manifest = self._read()[1]
        name = self._script_name(manifest)
        return {self._path: f"scripts.{name}: {self._scripts(manifest, job)[name]}\n"}

    def install(self, job: Job) -> bool:
        return self._write(job)

    def remove(self) -> None:
        self._write(None)

    def fault(self) -> str | None:
        manifest = self._read()[1]
        name = self._script_name(manifest)
        if not re.search(self._ours, manifest.scripts.get(name, "")):
            return f"this project's package manager needs it in the {name} script"
        return None

    def _scripts(self, manifest: _Manifest, job: Job | None) -> dict[str, str]:
        scripts = {name: manifest.scripts.get(name, "") for name in _SCRIPTS}
        if not job:
            return {name: self._without_ours(script) for name, script in scripts.items()}
        name, ours = self._script_name(manifest), shlex.join(job.command)
        script, present = re.subn(self._ours, lambda _: ours, scripts[name])
        if not present:
            theirs = f"({script}\n)" if _NEEDS_A_SUBSHELL.search(script) else script
            script = f"{theirs} && {ours}" if script.strip() else ours
        return self._scripts(manifest, None) | {name: script}

    def _without_ours(self, script: str) -> str:
        rest, found = re.subn(rf" && {self._ours}|{self._ours}(?: && |\Z)", "", script)
        return re.sub(r"(?s)\A\((.*)\n\)\Z", r"\1", rest) if found else script

    def _write(self, job: Job | None) -> bool:
        before, manifest = self._read()
        after = before
        for name, script in self._scripts(manifest, job).items():
            if script != manifest.scripts.get(name, ""):
                after = with_script(after, name, script or None)
        if after != before:
            path = self._path.resolve()
            was = path.stat()
            write_file(path, after.encode(), stat.S_IMODE(was.st_mode))
            with suppress(PermissionError):  # only root can give a file away
                os.chown(path, was.st_uid, was.st_gid)
        return after != before

    def _script_name(self, manifest: _Manifest) -> str:
        other_lock = any((self.project / lock).exists() for lock in _OTHER_LOCKS)
        by_npm = manifest.package_manager.startswith("npm@") and (
            (self.project / "package-lock.json").exists() or not other_lock
        )
        # npm skips postinstall on `npm install NAME`; the others know no `dependencies`.
        return "dependencies" if by_npm else "postinstall"

    def _read(self) -> tuple[str, _Manifest]:
        try:
            text = self._path.read_bytes().decode()
            return text, msgspec.json.decode(text.removeprefix("\ufeff"), type=_Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise PatcherError(
                f"{self._path} cannot be read: {error}.", "Mend it, then run this again."
            ) from None
