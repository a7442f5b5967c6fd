"""Real packages from npm, kept in a cache outside the repository."""

import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

# Read at import, before any test points HOME elsewhere.
MACHINE_ENV = dict(os.environ)
CACHE = Path(os.environ.get("PATCHER_TEST_CACHE") or Path.home() / ".cache" / "patcher-tests")


@contextmanager
def cached(name):
    """The path of a cache entry, held against other test processes."""
    path = CACHE / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield path


def tarball(version, package="openclaw"):
    with cached(f"tarballs/{package.lstrip('@').replace('/', '-')}-{version}.tgz") as path:
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.mkdir(exist_ok=True)
            pack = ["npm", "pack", "--silent", "--ignore-scripts", f"{package}@{version}"]
            subprocess.run(pack, cwd=partial, env=MACHINE_ENV, check=True, capture_output=True)
            (partial / path.name).rename(path)
            shutil.rmtree(partial)
        return path


def unpack(version, folder, package="openclaw", only=()):
    """A fresh copy of a release, or of `only` these paths, without its dependencies."""
    folder.mkdir(parents=True)
    untar = ["tar", "xzf", tarball(version, package), "--strip-components=1", "--no-same-owner"]
    subprocess.run([*untar, *(f"package/{path}" for path in only)], cwd=folder, check=True)
    return folder


def node_tools(name, *packages):
    """The node_modules folder of these packages."""
    with cached(name) as folder:
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            install = ["npm", "install", "--silent", "--prefix", partial, *packages]
            subprocess.run(install, env=MACHINE_ENV, check=True, capture_output=True)
            partial.rename(folder)
        return folder / "node_modules"
