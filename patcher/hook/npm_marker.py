"""npm runs no script for a command that changes nothing, so a newly pulled patch would be missed.

A stray package gives each command something to remove. The project's script then puts it back.
"""

import json
from contextlib import closing

from patcher.host.project import Project
from patcher.store.folder import Folder

MARKER_FOLDER = "node_modules/patcher-marker"
_MANIFEST = f"{MARKER_FOLDER}/package.json"
MARKER_MANIFEST = json.dumps(  # `npm sbom` fails on a folder with no version
    {
        "name": "patcher-marker",
        "version": "0.0.0",
        "private": True,
        "description": "npm removes this on each command, and so runs the script that patches.",
    }
)


def leave_markers(project: Project) -> None:
    """One in each workspace, since `npm update -w NAME` looks only there."""
    if project.manager != "npm" or not (project.root / "node_modules").is_dir():
        return
    for member in project.members:
        with closing(Folder(member)) as folder:  # as its owner, who must be able to remove it
            if not folder.is_file(_MANIFEST):
                folder.create(_MANIFEST, MARKER_MANIFEST.encode())


def remove_markers(project: Project) -> None:
    for member in project.members:
        with closing(Folder(member)) as folder:
            if folder.is_file(_MANIFEST):
                folder.remove(_MANIFEST)
