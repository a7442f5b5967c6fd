"""The two commands that a project's scripts can hold: patcher's hook, or the exported check."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from string import Template

from patcher.apply.build_caches import BUILD_CACHES
from patcher.apply.export_record import EXPORTED
from patcher.hook.npm_marker import MARKER_FOLDER, MARKER_MANIFEST
from patcher.hook.script_line import OPTIONS, WORD
from patcher.host.project import Project

INSTALL_SCRIPT = f"{EXPORTED}/install.cjs"

_MISSING = "patcher is not installed: run pipx install . in its source folder, then install again."
# Where npm, pnpm 10, pnpm 12, yarn 1 and later yarn build a git dependency, outside node_modules.
_GIT_CHECKOUTS = (
    "*/tmp/git-clone??????",
    "*/tmp/_tmp_*",
    "*/.tmp??????",
    "*/.tmp/*.prepare",
    "*/xfs-????????",
)


def pattern_of_ours(to_root: str) -> str:
    """Either command, whatever its options. `to_root` leads from its script to the project."""
    way = re.escape(to_root)
    hook = rf"(?:sh -c {WORD} sh )?patcher hook run --project {way}{OPTIONS}"
    return rf"""(?:{hook}|node -e "[^"]*'{way}/{INSTALL_SCRIPT}'[^"]*")"""


def hook_command(project: Project, patches: Sequence[str], to_root: str = ".") -> str:
    """A project's postinstall also runs for those who depend on it, who need no patcher."""
    checkouts = "|".join(f"{pattern}/*" for pattern in _GIT_CHECKOUTS)
    refusal = f'echo "{_MISSING}" >&2; exit 1'
    if project.manager == "npm":  # patcher cannot leave its markers, and a retry must fail too
        mark = f"mkdir -p {MARKER_FOLDER}"
        marks = [mark, f'npm exec --workspaces -c "{mark}"'] if project.members[1:] else [mark]
        refusal = "; ".join([*marks, refusal])
    steps = [
        "case $PWD in */node_modules/*) exit 0;; esac",
        "command -v patcher >/dev/null || "
        f"{{ case $PWD/ in {checkouts}) exit 0;; esac; {refusal}; }}",
    ]
    options = [word for place in patches for word in ("--patches", _from(to_root, place))]
    run = ["patcher", "hook", "run", "--project", to_root, *options]
    return shlex.join(["sh", "-c", "; ".join([*steps, '"$@"']), "sh", *run])


def export_command(to_root: str = ".") -> str:
    """Any shell runs it, Windows's too. A published project need not ship the script."""
    script = f"require('{to_root}/{INSTALL_SCRIPT}').run()"
    return f"node -e \"process.cwd().includes('node_modules') || {script}\""


def install_script() -> str:
    checkouts = "|".join(_GIT_CHECKOUTS).replace(".", r"\.").replace("/", r"\/")
    return Template(Path(__file__).with_name("install.cjs").read_text()).safe_substitute(
        BUILD_CACHES=json.dumps(BUILD_CACHES),
        GIT_DEPENDENCY=f"^({checkouts.replace('*', '.*').replace('?', '.')})$",
        MARKER_FOLDER=MARKER_FOLDER,
        MARKER_MANIFEST=json.dumps(MARKER_MANIFEST),
    )


def _from(to_root: str, place: str) -> str:
    return posixpath.normpath(f"{to_root}/{place}")
