"""Machines as release 0.1.0 (32dc3e7) left them: an applied patch, and each kind of hook.

`python -m tests.support.released` records them again, by running that commit in a box.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import launchctl
from tests.support.box import booted
from tests.support.cli import REPO
from tests.support.deployment import NPM, Deployment

RECORDS = REPO / "tests/released"
KINDS = ("system-unit", "user-unit", "launchd-daemon", "launchd-agent", "project-script")
_WRITTEN = (
    "/var/lib/patcher /etc/systemd/system /Library /home/op/Library /home/op/.config/systemd "
    "/home/op/.local/state"
)
_UNWANTED = """\
summary = "Rolled back"
package = "openclaw"
[[edit]]
inside = "listening"
start = "void 0;"
"""


class Machine:
    """A box with our small package installed, and no patch yet."""

    def __init__(self, box, kind):
        self.box, self.kind = box, kind
        is_roots = kind in ("system-unit", "launchd-daemon")
        self.host = Deployment(box, "/usr" if is_roots else "/home/op/.npm-global")
        if kind.startswith("launchd"):
            launchctl.put_in(box)
        if kind == "project-script":
            self.host.root = "/home/op/site/node_modules/openclaw"
            box.write("site/package.json", '{\n  "scripts": {"dependencies": "true"}\n}\n')
        self.install("2030.1.0")
        if kind.endswith("unit"):
            self.host.serve()
        self.patches = self.host.patch("greet", "drift", folder="/home/op/site/patches")
        box.write("unwanted.toml", _UNWANTED)

    def install(self, version):
        if self.kind != "project-script":
            return self.host.install(version)
        npm = f"PATH={sys.prefix}/bin:$PATH {NPM} {self.host.tarball(version)}"
        return self.box.op(f"cd site; {npm}", code=None)

    def ask(self, command):
        """Its exit code, its patches' states, and every key of its JSON."""
        line = f"{self.host.sudo} patcher {command} --root {self.host.root} --json; echo $?"
        printed, _, code = self.box.op(f"export PATH={sys.prefix}/bin:$PATH; {line}").rpartition(
            "\n"
        )
        document = json.loads(printed)
        states = {each["id"]: each["state"] for each in document.get("patches", ())}
        return {"exit": int(code), "states": states, "keys": " ".join(sorted({*_keys(document)}))}

    def written(self):
        """What patcher wrote, outside its cache."""
        own = f"find {_WRITTEN} -path '*patcher*' ! -type d 2> /dev/null"
        inside = f"find {self.host.root}/dist {self.host.root}/.patcher -type f 2> /dev/null"
        found = self.box.root(f"{own}; {inside}; ls /home/op/site/package.json 2>&-", code=None)
        return {name: _described(self.box.path(name)) for name in sorted(found.splitlines())}

    def lay_down(self, files):
        for name, file in files.items():
            run = self.box.op if file["uid"] else self.box.root
            if "link" in file:
                run(f"mkdir -p {os.path.dirname(name)}; ln -s {file['link']} {name}")
            else:
                self.box.write(name, file["text"].replace("@VENV@", sys.prefix), run)
                self.box.path(name).chmod(file["mode"])


def _described(path):
    uid = path.lstat().st_uid
    if path.is_symlink():
        return {"uid": uid, "link": os.readlink(path)}
    text = path.read_text().replace(sys.prefix, "@VENV@")
    return {"uid": uid, "mode": path.stat().st_mode & 0o777, "text": text}


def _keys(value, prefix=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            yield from _keys(inner, f"{prefix}{key}.")
    for inner in value if isinstance(value, list) else ():
        yield from _keys(inner, prefix)


def commands(machine):
    """What an operator goes on to do, in this order."""
    patches = machine.patches
    return ["status", f"--dry-run {patches}", f"--apply {patches}", "prune", "rollback"]


def _record(kind, folder):
    with booted(folder) as box:
        source = subprocess.check_output(["git", "archive", "32dc3e7", "patcher"], cwd=REPO)
        box.root(f"rm -r {REPO}/patcher")
        subprocess.run(["tar", "x", "--no-same-permissions", "-C", box.path(REPO)], input=source)
        box.root(f"chmod -R go=rX {REPO}/patcher")
        machine = Machine(box, kind)
        machine.ask(f"hook install --stay-up 1 --on-problem true {machine.patches}")
        machine.ask("--apply --patches unwanted.toml")
        machine.ask("rollback --only unwanted")
        files = machine.written()
        answers = {each: machine.ask(each) for each in [*commands(machine), "hook run"]}
        answers["hook remove"] = machine.ask("hook remove")
    text = json.dumps({"files": files, "answers": answers}, indent=1)
    (RECORDS / f"{kind}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    for each in KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            _record(each, Path(scratch, "box"))
