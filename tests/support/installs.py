"""Real openclaw releases that can be run, and a Node that can run them."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import patcher
from tests.support.releases import MACHINE_ENV, cached, tarball

OLDEST_NODE = (22, 12)
NPM_INSTALL = [
    *("npm", "install", "--install-strategy=shallow", "--ignore-scripts", "--omit=peer"),
    *("--legacy-peer-deps", "--no-audit", "--no-fund"),
]


@functools.cache
def modern_node():
    on_path = shutil.which("node", path=MACHINE_ENV["PATH"])
    if on_path and _version(on_path) >= OLDEST_NODE:
        return Path(on_path)
    with cached("node") as prefix:
        node = prefix / "bin" / "node"
        if not node.exists():
            if not shutil.which("micromamba", path=MACHINE_ENV["PATH"]):
                pytest.skip("a real gateway needs Node 22.12 or later on PATH, or micromamba")
            shutil.rmtree(prefix, ignore_errors=True)
            create = ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "nodejs=24"]
            done = subprocess.run(create, env=MACHINE_ENV, capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"micromamba could not install Node: {done.stderr[-300:]}")
        return node


def _version(node):
    printed = subprocess.check_output([node, "--version"], text=True)
    return tuple(int(part) for part in printed.lstrip("v").split(".")[:2])


def installed(version):
    """The cached install. Only read it: `scratch_copy` makes one that can be patched."""
    with cached(f"installs/{version}") as project:
        if not project.exists():
            partial = project.with_name(f"{version}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            manifest = {
                "dependencies": {"openclaw": f"file:{tarball(version)}"},
                "overrides": {"libsignal": "6.0.0"},  # the original is a git dependency
            }
            (partial / "package.json").write_text(json.dumps(manifest))
            path = f"{modern_node().parent}{os.pathsep}{MACHINE_ENV['PATH']}"
            done = subprocess.run(
                NPM_INSTALL,
                cwd=partial,
                env={**MACHINE_ENV, "PATH": path},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
            partial.rename(project)
        return project / "node_modules" / "openclaw"


def scratch_copy(version, folder):
    """A runnable release at `folder`, with files of its own and the cache's dependencies."""
    source = installed(version)
    shutil.copytree(
        source,
        folder,
        symlinks=True,
        ignore=lambda parent, _: ["node_modules"] if Path(parent) == source else [],
    )
    (folder / "node_modules").symlink_to(source / "node_modules")
    return folder


def patched_copy(version, folder):
    patcher("--apply", "--root", scratch_copy(version, folder), "--node", modern_node())
    return folder
