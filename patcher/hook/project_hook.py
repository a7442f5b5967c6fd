"""One hook for a whole project, in files that can be committed.

Its command is patcher itself or, once the patches are exported, a script that needs only Node.
"""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from patcher.apply.export_record import EXPORTED, RECORD, ExportRecord, read_export, stale_parts
from patcher.hook.manager_triggers import set_triggers
from patcher.hook.project_commands import (
    INSTALL_SCRIPT,
    export_command,
    hook_command,
    install_script,
    pattern_of_ours,
)
from patcher.hook.project_files import Contents, Draft, names_of
from patcher.hook.registering import register
from patcher.hook.script_line import SCRIPTS, changed_scripts
from patcher.host.project import Project
from patcher.host.records import encode_record

_KEEP_FOLDER = "patches/.gitkeep"
_ATTRIBUTES = f"{EXPORTED}/.gitattributes"

Command = Callable[[str], str]  # from the way to the project's folder


@dataclass(frozen=True)
class ProjectHook:
    project: Project

    @property
    def description(self) -> str:
        names = " and ".join(self._script_names)
        return f"{names} in the scripts of {self.project.root / 'package.json'}"

    @cached_property
    def exported(self) -> ExportRecord | None:
        return read_export(self.project)

    @property
    def needs_diffs(self) -> bool:
        """No script of the project can patch what `pnpm add` and `pnpm deploy` install."""
        return self.project.manager == "pnpm" or bool(self.exported)

    @property
    def line(self) -> str | None:
        """Our command, as the project's own package.json has it."""
        scripts = self.project.manifest.scripts
        found = (re.search(pattern_of_ours("."), scripts.get(name, "")) for name in SCRIPTS)
        return next((match[0] for match in found if match), None)

    @property
    def is_installed(self) -> bool:
        return bool(self.line)

    @property
    def patches(self) -> list[Path]:
        """Those that it was given, besides the project's."""
        pairs = pairwise(shlex.split(self.line or ""))
        given = [value for option, value in pairs if option == "--patches"]
        return [self.project.root / p for p in (self.exported.patches if self.exported else given)]

    @property
    def fault(self) -> str | None:
        """Why some install would not set it off, or would not give what the patches give."""
        manager, line = self.project.manager, self.line
        if self.exported:
            if stale := list(stale_parts(self.project, self.exported)):
                return f"the exported diffs are stale: {'; '.join(stale)}"
            draft = self._draft(export_command, self.exported)
        elif not line:
            return None
        elif INSTALL_SCRIPT in line:
            return f"{RECORD} is missing"
        elif self.needs_diffs:
            return "`pnpm add` and `pnpm deploy` do not run it, so pnpm needs the diffs"
        else:
            ours = self._hook_command(self.patches)
            draft = self._draft(lambda to_root: line if to_root == "." else ours(to_root), None)
        names = names_of(draft.changes(), self.project)
        return f"{manager} needs a change in {names}" if names else None

    @property
    def workspaces_without_it(self) -> list[str]:
        """Those that were added since, and that the manager can install without the hook."""
        if not self._workspace_script_names or self.line != self.command(self.patches):
            return []
        changed = self.to_install(self.patches)
        members = self.project.members[1:]
        return [self.project.relative(m) for m in members if m / "package.json" in changed]

    def command(self, patches: Sequence[Path]) -> str:
        return self._hook_command(patches)(".")

    def to_install(self, patches: Sequence[Path]) -> Contents:
        """Each file that has to change, as it has to be."""
        draft = self._draft(self._hook_command(patches), None)
        if not patches and not any(self.project.patches.glob("*")):
            draft[_KEEP_FOLDER] = ""  # git drops an empty folder, and the hook fails without it
        return draft.changes()

    def to_export(self, record: ExportRecord, diffs: Mapping[str, str]) -> Contents:
        draft = self._draft(export_command, record)
        self._clear_exported(draft, but=RECORD)
        for path, text in diffs.items():
            draft[path] = text
        draft[INSTALL_SCRIPT] = install_script()
        draft[_ATTRIBUTES] = "*.patch -text\n"  # or a checkout on Windows changes their bytes
        return draft.changes()

    def to_remove(self) -> Contents:
        draft = self._draft(None, None)
        self._clear_exported(draft)
        draft[_KEEP_FOLDER] = None
        return draft.changes()

    def _clear_exported(self, draft: Draft, but: str = "") -> None:
        diffs = map(self.project.relative, (self.project.root / EXPORTED).glob("*.patch"))
        for name in {*diffs, RECORD, INSTALL_SCRIPT, _ATTRIBUTES} - {but}:
            draft[name] = None

    def _hook_command(self, patches: Sequence[Path]) -> Command:
        return partial(hook_command, self.project, [*map(self.project.relative, patches)])

    def _draft(self, command: Command | None, record: ExportRecord | None) -> Draft:
        project, draft = self.project, Draft(self.project.root)
        for member in project.members:
            names = self._script_names if member == project.root else self._workspace_script_names
            to_root = os.path.relpath(project.root, member)
            lines = dict.fromkeys(names, command(to_root)) if command else {}
            manifest = os.path.relpath(member / "package.json", project.root)
            scripts = draft.table("scripts", name=manifest)
            wanted = changed_scripts(scripts, pattern_of_ours(to_root), lines)
            draft.update("scripts", values=wanted, name=manifest)
        set_triggers(draft, project, command(".") if command else None)
        added = register(draft, project, record, self.exported.added if self.exported else ())
        if record:
            draft[RECORD] = encode_record(replace(record, added=tuple(added))).decode()
        return draft

    @property
    def _script_names(self) -> tuple[str, ...]:
        # npm runs the first only when the tree changes, and the second not for `npm install NAME`.
        # Under yarn 1, our helper package runs the first.
        has_both = self.project.manager == "npm" or self.project.is_yarn_1
        return ("dependencies", "postinstall") if has_both else ("postinstall",)

    @property
    def _workspace_script_names(self) -> tuple[str, ...]:
        """`bun install --filter`, and yarn 1 in a workspace, run only that workspace's scripts."""
        return ("postinstall",) if self.project.manager == "bun" or self.project.is_yarn_1 else ()
