"""What each package manager needs, besides our script, to run the hook after every command."""

import json
import re

from patcher.errors import PatcherError
from patcher.hook.project_files import (
    Draft,
    with_lines,
    with_yaml_items,
    without_line,
    without_yaml_items,
)
from patcher.host.project import PNPM_SETTINGS, Project, read_settings

_PNPM_LINE = "optimisticRepeatInstall: false # so that patcher's hook runs on every install"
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
_HELPER = "patcher-yarn-hook"
_HELPER_FOLDER = "patches/yarn-hook"
_HELPER_MANIFEST = {
    "name": _HELPER,
    "version": "1.0.0",
    "private": True,
    "description": "yarn 1 runs no script of a project after upgrade or remove, but it runs this.",
    "scripts": {"postinstall": "yarn --cwd ../.. --silent run dependencies"},
}


def set_triggers(draft: Draft, project: Project, command: str | None) -> None:
    """With no command, it takes them all out."""
    _pnpm_setting(draft, project, bool(command) and project.manager == "pnpm")
    _yarn_plugin(draft, command if project.is_modern_yarn else None)
    _yarn_1_helper(draft, bool(command) and project.is_yarn_1)


def _pnpm_setting(draft: Draft, project: Project, is_wanted: bool) -> None:
    """From 11, pnpm runs nothing when the dependencies are as they were."""
    text = draft[PNPM_SETTINGS]
    if not is_wanted:
        draft[PNPM_SETTINGS] = without_line(text, re.escape(_PNPM_LINE))
    elif "optimisticRepeatInstall" in read_settings(project.root / PNPM_SETTINGS):
        is_on = r"(?m)^optimisticRepeatInstall: *true.*?(?=\r?$)"
        draft[PNPM_SETTINGS] = re.sub(is_on, _PNPM_LINE, text or "")
    elif text is not None or not project.is_pnpm_before_11:
        # An older one has no need of it, and may refuse a file that lists no packages.
        draft[PNPM_SETTINGS] = with_lines(text, _PNPM_LINE)


def _yarn_plugin(draft: Draft, command: str | None) -> None:
    draft[_YARN_PLUGIN] = command and _PLUGIN_CODE.replace("COMMAND", json.dumps(command))
    text, path = draft[_YARN_SETTINGS], draft.root / _YARN_SETTINGS
    if not command:
        draft[_YARN_SETTINGS] = without_yaml_items(text, "plugins", re.escape(_YARN_ENTRY))
    elif _YARN_PLUGIN not in str(read_settings(path).get("plugins")):
        if not (text := with_yaml_items(text, "plugins", _YARN_ENTRY)):
            raise PatcherError(
                f"`plugins` in {path} is not a list of lines, so ours cannot be added.",
                f"Add {_YARN_PLUGIN} to it, then run this again.",
            )
        draft[_YARN_SETTINGS] = text


def _yarn_1_helper(draft: Draft, is_wanted: bool) -> None:
    manifest = json.dumps(_HELPER_MANIFEST, indent=2) + "\n"
    draft[f"{_HELPER_FOLDER}/package.json"] = manifest if is_wanted else None
    # Those who depend on a published project could not install a folder of its own.
    home = "dependencies" if draft.table().get("private") else "devDependencies"
    for table in ("dependencies", "devDependencies"):
        request = f"file:./{_HELPER_FOLDER}" if is_wanted and table == home else None
        draft.update(table, values={_HELPER: request})
