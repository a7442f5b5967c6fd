"""A throw-away machine with a real systemd, real sudo, and patcher installed for root."""

import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from patcher.host.ownership import controlling_uid
from tests.support.cli import REPO

SCRIPT = Path(__file__).with_name("box.sh")
PATCHER = f"{sys.prefix}/bin/patcher"  # not on sudo's PATH, as on a real host
AS_OP = (
    *("setpriv", "--reuid=1500", "--regid=1500", "--init-groups"),
    *("env", "-C", "/home/op", "HOME=/home/op", "USER=op", "XDG_RUNTIME_DIR=/run/user/1500"),
)


@contextmanager
def booted(folder, *shared):
    """`shared` folders appear inside, read-only. Their parents there are open to everyone."""
    if os.geteuid() != 0:
        pytest.skip("a systemd box needs root")
    for program in ("systemctl", "dbus-daemon", "sudo", "unshare", "pgrep"):
        if not shutil.which(program):
            pytest.skip(f"a systemd box needs {program}")
    if controlling_uid(Path(sys.executable)):
        pytest.skip("a root hook needs a Python and a venv that root owns")
    node = Path(shutil.which("node")).resolve()
    needed = {Path(sys.prefix), Path(sys.base_prefix), node.parents[1], *shared}
    outside = sorted(path for path in needed if not path.is_relative_to("/usr"))
    up = subprocess.run(["bash", SCRIPT, "up", folder, *outside], capture_output=True, text=True)
    try:
        if up.returncode:
            pytest.skip(f"systemd cannot boot here: {up.stderr[-300:]}")
        box = Box(folder)
        compileall.compile_dir(REPO / "patcher", quiet=2)  # inside, a user cannot keep bytecode
        for part in ("patcher", "patches"):  # where the editable install looks for them
            shutil.copytree(REPO / part, box.path(REPO / part))
        box.root(f"chmod -R go=rX {REPO}/patcher {REPO}/patches")
        for program in ("node", "npm"):
            box.root(f"test -e /usr/bin/{program} || ln -s {node.parent}/{program} /usr/bin/")
        yield box
    finally:
        subprocess.run(["bash", SCRIPT, "down", folder], check=True)


class Box:
    def __init__(self, folder):
        self.folder = folder

    def path(self, inside):
        """A file of the box, as seen from outside."""
        return Path(f"/proc/{(self.folder / 'pid').read_text().strip()}/root{inside}")

    def root(self, command, code=0, stdin=""):
        return self._run((), command, code, stdin)

    def op(self, command, code=0, stdin=""):
        """Runs a shell command as the ordinary user. `patcher` in it stands for its full path."""
        return self._run(AS_OP, command, code, stdin)

    def report(self, command, code=0):
        return json.loads(self.op(f"{command} --json", code))

    def write(self, path, content, run=None):
        quoted = shlex.quote(str(path))
        (run or self.op)(f'mkdir -p "$(dirname {quoted})" && cat > {quoted}', stdin=content)

    def _run(self, prefix, command, code, stdin):
        command = f" {command}".replace(" patcher ", f" {PATCHER} ")
        done = subprocess.run(
            ["bash", SCRIPT, "run", self.folder, *prefix, "sh", "-c", command],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert code in (None, done.returncode), f"{command}: exit {done.returncode}\n{done.stdout}"
        assert "Traceback" not in done.stdout
        return done.stdout.strip()
