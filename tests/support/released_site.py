"""A project as b18715b left it, and what its owner goes on to do there.

`python -m tests.support.record_site` takes these steps with b18715b and records its answers, and
tests/test_released_site.py takes them with today's code.
"""

import gzip
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys

from tests.support.cli import REPO

RECORDS = REPO / "tests/released/b18715b"
PROJECT = ("--project", ".")
# courier has a readable build and a minified twin, and courier-lite is only minified.
PROGRAMS = ("courier/dist/index.js", "courier/dist/index.min.js", "courier-lite/dist/index.js")

# Root's records lie in /var/lib/patcher. This moves them to where another user's are, in HOME.
_LAUNCHER = """\
from pathlib import Path
from patcher.store import lasting
lasting.SYSTEM_RECORDS = Path.home() / ".local/state/patcher"
from patcher.cli.main import main
main()
"""


class Site:
    """A project and its owner's home, with a `patcher` on PATH that runs the code in `checkout`."""

    def __init__(self, folder, checkout=REPO):
        self.home = folder.resolve()
        self.project = self.home / "site"
        self.modules = self.project / "node_modules"
        launcher = self.home / "bin/patcher"
        launcher.parent.mkdir(parents=True)
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", _LAUNCHER])} "$@"')
        launcher.chmod(0o755)
        self.env = {name: value for name, value in os.environ.items() if "XDG_" not in name} | {
            "HOME": str(self.home),
            "PATH": f"{launcher.parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(checkout),
        }

    def run(self, *command):
        return subprocess.run(
            command, cwd=self.project, env=self.env, capture_output=True, text=True
        )

    def install(self, version):
        """As a package manager would, which also wipes each package's store."""
        shutil.rmtree(self.modules, ignore_errors=True)
        shutil.copytree(RECORDS / "releases" / version, self.modules)

    def ask(self, *arguments):
        done = self.run("patcher", *arguments, "--json")
        document = json.loads(done.stdout)
        installs = document.get("installs", [document])
        states = {
            patch["id"]: patch["state"]
            for install in installs
            for patch in install.get("patches", ())
            if patch["state"] != "not-applicable"
        }
        return {"exit": done.returncode, "states": states, "behaviour": self.behaviour()}

    def upgrade(self, version):
        """Installs a release, and runs the project's own `postinstall` line."""
        self.install(version)
        script = json.loads((self.project / "package.json").read_text())["scripts"]["postinstall"]
        return {"hook": self.run("sh", "-c", script).returncode, **self.ask("status", *PROJECT)}

    def behaviour(self):
        """What each program prints, and whether the files beside them are as they should be."""
        seen = {
            name: self.run("node", self.modules / name).stdout.splitlines() for name in PROGRAMS
        }
        twin = self.modules / "courier/dist/index.min.js"
        unpacked = gzip.decompress(twin.with_suffix(".js.gz").read_bytes())
        types = {path.name: path.read_text() for path in self.modules.glob("courier/types/*")}
        return seen | {"types": dict(sorted(types.items())), "gzip": unpacked == twin.read_bytes()}


def lay_down(folder, checkout=REPO):
    """The recorded project, in a new home."""
    site = Site(folder, checkout)
    shutil.copytree(RECORDS / "site", site.project)
    # The record of a disabled patch holds the package's path, and is named by a hash of that.
    place = hashlib.sha256(bytes(site.modules / "courier")).hexdigest()[:8]
    record = site.home / f".local/state/patcher/disabled/courier-{place}.json"
    record.parent.mkdir(parents=True)
    record.write_text((RECORDS / "disabled.json").read_text().replace("@HOME@", str(site.home)))
    return site


# Each story starts from the recorded project. A step is a method of Site, and its arguments.
STORIES = {
    "apply": [
        ("ask", "status", *PROJECT),
        ("ask", "--apply", *PROJECT),
        ("ask", "rollback", *PROJECT),
    ],
    "roll back": [
        ("ask", "rollback", "courier", "--root", "node_modules/courier"),
        ("ask", "rollback", *PROJECT),
    ],
    "enable": [
        ("ask", "enable", "heavy-surcharge", "--root", "node_modules/courier"),
        ("ask", "--apply", *PROJECT),
    ],
    "upgrade": [
        ("upgrade", "1.1.0"),
        ("ask", "rollback", *PROJECT),
        ("upgrade", "1.2.0"),
    ],
}


def take_step(site, step):
    method, *arguments = step
    return getattr(site, method)(*arguments)
