"""Small packages and patches, made on the spot."""

import json
import subprocess

from patcher.apply.workspace import open_workspace
from patcher.authoring.cases import edited
from patcher.engine.compiling import compile_patch
from patcher.engine.plan import Plan
from patcher.host.install import read_install
from patcher.host.node import find_node
from patcher.patchfile.schema import PatchFile, from_data


def make_package(root, files, /, **manifest):
    manifest = {"name": "app", "version": "1.0.0", "type": "module", **manifest}
    for path, content in {"package.json": json.dumps(manifest), **files}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def write_patch(folder, name, body, package="app"):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.toml"
    path.write_text(f'summary = "A test"\npackage = "{package}"\n{body}')
    return path


def patch(name, *edits, **top):
    data = {"summary": "A test", "package": "app", "edit": list(edits), **top}
    return PatchFile(name, name, from_data(data, name))


def apply(root, *patches, only=(), validate=True):
    """Applies in this process, and returns each patch's outcome."""
    with open_workspace(read_install(root), write=True) as workspace:
        plan = workspace.plan(patches, only, (lambda: find_node(None)) if validate else None)
        workspace.commit(plan)
    return {outcome.id: outcome for outcome in plan.committed()}


def rollback(root, *only, force=False):
    with open_workspace(read_install(root), write=True) as workspace:
        revision, _ = workspace.plan_rollback(only, force, lambda: find_node(None))
        workspace.commit(Plan(workspace.install, (), revision=revision))


def rewritten(code, *edits):
    return edited(code, list(patch_of(list(edits)).edits))


def node(*arguments, stdin=None):
    command = ["node", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def patch_of(edits):
    return compile_patch("p", from_data({"summary": "", "package": "app", "edit": edits}, "p"), "p")
