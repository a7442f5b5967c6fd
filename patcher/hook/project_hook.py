"""One hook for a whole project, in files that can be committed."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from patcher.errors import PatcherError
from patcher.hook.package_json import with_scripts
from patcher.hook.script_line import OPTIONS, WORD, arguments_in, changed_scripts
from patcher.host.project import PNPM_SETTINGS, Project, read_settings, rewrite

_MISSING = "patcher is not installed: run pipx install . in its source folder, then install again."
# A published project's postinstall also runs for those who depend on it, who need no patcher.
_GUARD = (
    "case $PWD in */node_modules/*) exit 0;; esac; "
    f'command -v patcher >/dev/null || {{ echo "{_MISSING}" >&2; exit 1; }}; exec "$@"'
)
_OURS = rf"(?:sh -c {WORD} sh )?patcher hook run --project \.{OPTIONS}"

_WHY = "# so that patcher's hook runs on every install"
_PNPM_LINE = f"optimisticRepeatInstall: false {_WHY}"
_YARN_SETTINGS = ".yarnrc.yml"
_YARN_PLUGIN = ".yarn-patcher.cjs"
_YARN_ENTRY = f"- path: {_YARN_PLUGIN}"
_PLUGIN_CODE = """\
// Written by `patcher hook install`. yarn skips postinstall when only a patch has changed.
module.exports = {
  name: "plugin-patcher",
  factory: (require) => ({
    hooks: {
      afterAllInstalled(project, { mode, report }) {
        if (mode) return; // such as skip-build
        const run = require("child_process").spawnSync("sh", ["-c", COMMAND], {
          cwd: project.cwd,
          encoding: "utf8",
        });
        if (run.status !== 0) report.reportError(0, `${run.error ?? run.stdout + run.stderr}`);
      },
    },
  }),
};
"""

Contents = dict[Path, str | None]  # None for a file that is not to be there


@dataclass(frozen=True)
class ProjectHook:
    project: Project

    @property
    def description(self) -> str:
        names = " and ".join(self._script_names)
        return f"{names} in the scripts of {self.project.root / 'package.json'}"

    @property
    def is_installed(self) -> bool:
        return bool(arguments_in(self.project.manifest.scripts, _OURS))

    @property
    def patches(self) -> list[Path]:
        """Those that it was given, besides the project's."""
        pairs = pairwise(arguments_in(self.project.manifest.scripts, _OURS) or ())
        return [self.project.root / value for option, value in pairs if option == "--patches"]

    @property
    def fault(self) -> str | None:
        """Why some install would not set it off."""
        if self.is_installed and (stale := self.to_install(self.patches)):
            return f"{self.project.manager} needs a change in {', '.join(p.name for p in stale)}"
        return None

    @property
    def gaps(self) -> list[str]:
        """The commands after which the package manager gives no project a say."""
        manager = self.project.manager
        if manager == "pnpm" and len(self.project.members) == 1:
            return ["pnpm add", "pnpm update"]
        if manager == "yarn" and not self._is_modern_yarn:
            return ["yarn upgrade", "yarn remove"]
        return []

    def command(self, patches: Sequence[Path]) -> str:
        options = [word for place in patches for word in ("--patches", self._relative(place))]
        run = ["patcher", "hook", "run", "--project", ".", *options]
        return shlex.join(["sh", "-c", _GUARD, "sh", *run])

    def to_install(self, patches: Sequence[Path]) -> Contents:
        """Each file that has to change, as it has to be."""
        return self._changes(self.command(patches))

    def to_remove(self) -> Contents:
        return self._changes(None)

    def _changes(self, command: str | None) -> Contents:
        project, root = self.project, self.project.root
        commands = dict.fromkeys(self._script_names, command) if command else {}
        scripts = changed_scripts(project.manifest.scripts, _OURS, commands)
        for_yarn = command if self._is_modern_yarn else None
        plugin = for_yarn and _PLUGIN_CODE.replace("COMMAND", json.dumps(for_yarn))
        wanted = {
            root / "package.json": with_scripts(_read(root / "package.json") or "", scripts),
            root / PNPM_SETTINGS: self._pnpm_settings(bool(command) and project.manager == "pnpm"),
            root / _YARN_PLUGIN: plugin,
            root / _YARN_SETTINGS: self._yarn_settings(bool(plugin)),
        }
        return {path: text for path, text in wanted.items() if _lf(text) != _lf(_read(path))}

    @property
    def _script_names(self) -> tuple[str, ...]:
        # npm runs the first only when the tree changes, and the second not for `npm install NAME`.
        is_npm = self.project.manager == "npm"
        return ("dependencies", "postinstall") if is_npm else ("postinstall",)

    @property
    def _is_modern_yarn(self) -> bool:
        return self.project.manager == "yarn" and (self.project.manager_major or 1) > 1

    def _relative(self, place: Path) -> str:
        if not place.resolve().is_relative_to(self.project.root):
            raise PatcherError(
                f"{place} is outside the project, so a clone would not have it.",
                f"Move it to {self.project.patches}.",
            )
        return os.path.relpath(place.resolve(), self.project.root)

    def _pnpm_settings(self, is_wanted: bool) -> str | None:
        """From 11, pnpm runs nothing when the dependencies are as they were."""
        path = self.project.root / PNPM_SETTINGS
        text = _read(path)
        if not is_wanted:
            return _without_line(text, re.escape(_PNPM_LINE))
        if "optimisticRepeatInstall" in read_settings(path):
            return text and re.sub(
                r"(?m)^optimisticRepeatInstall: *true.*?(?=\r?$)", _PNPM_LINE, text
            )
        if text is None and (self.project.manager_major or 11) < 11:
            return None  # which has no need of it, and may refuse a file that lists no packages
        return _with_lines(text, _PNPM_LINE)

    def _yarn_settings(self, is_wanted: bool) -> str | None:
        path = self.project.root / _YARN_SETTINGS
        text = _read(path)
        if not is_wanted:
            entry = rf" *{re.escape(_YARN_ENTRY)}"
            alone = rf"plugins:\r?\n{entry}(?!\r?\n *- )"
            return _without_line(_without_line(text, alone), entry)
        settings = read_settings(path)
        if _YARN_PLUGIN in str(settings.get("plugins")):
            return text
        if "plugins" not in settings:
            return _with_lines(text, "plugins:", f"  {_YARN_ENTRY}")
        if text and (
            first := re.search(r"(?m)^plugins:.*?(\r?\n)(?:\s*#.*\n|\s*\n)*( *)(?=- )", text)
        ):
            return f"{text[: first.end()]}{_YARN_ENTRY}{first[1]}{first[2]}{text[first.end() :]}"
        raise PatcherError(
            f"`plugins` in {path} is not a list of lines, so ours cannot be added.",
            f"Add {_YARN_PLUGIN} to it, then run this again.",
        )


def write_all(contents: Contents) -> None:
    for path, text in contents.items():
        if text is None:
            path.unlink()
        else:
            rewrite(path, text)


def _read(path: Path) -> str | None:
    return path.read_bytes().decode() if path.exists() else None


def _lf(text: str | None) -> str | None:
    """A checkout may have changed the line endings of what we wrote."""
    return text and text.replace("\r\n", "\n")


def _with_lines(text: str | None, *lines: str) -> str:
    text = text or ""
    ending = "\r\n" if "\r\n" in text else "\n"
    added = ending.join(lines)
    return f"{text}{ending}{added}" if text and text[-1] != "\n" else f"{text}{added}{ending}"


def _without_line(text: str | None, line: str) -> str | None:
    """The reverse of `_with_lines`: a file that held nothing else goes."""
    rest, found = re.subn(rf"(?m)^{line}\r?\n|(?:\r?\n|\A){line}\Z", "", text or "")
    return rest or None if found else text
