"""Our small package in a box: installed by a real package manager, and run by systemd."""

import shlex
import shutil
import subprocess

from tests.support import served
from tests.support.gateway import wait_for
from tests.support.releases import MACHINE_ENV, cached

NPM = "npm install --offline --no-audit --no-fund --no-update-notifier"
UNIT = """\
[Unit]
StartLimitIntervalSec=600
StartLimitBurst=3

[Service]
ExecStart={command} gateway --port {port}
Restart=always
RestartSec=0.1
{more}

[Install]
WantedBy=default.target
"""


def pnpm(major):
    """The folder of a real pnpm, whose command is in node_modules/.bin."""
    with cached(f"pnpm-{major}") as folder:
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            install = ["npm", "install", "--silent", "--prefix", partial, f"pnpm@{major}"]
            subprocess.run(install, env=MACHINE_ENV, check=True, capture_output=True)
            partial.rename(folder)
        return folder


class Deployment:
    """In /usr it is root's; in any other prefix, the ordinary user's."""

    def __init__(self, box, prefix="/usr", name="openclaw"):
        self.box, self.prefix, self.name = box, prefix, name
        self.root = f"{prefix}/lib/node_modules/{name}"
        self.sudo = "sudo " if prefix == "/usr" else ""

    def tarball(self, version, gated=False):
        return f"/tmp/{served.packed(self.box.path('/tmp'), version, self.name, gated).name}"

    def npm_command(self, version, gated=False):
        return f"{NPM} -g --prefix {shlex.quote(self.prefix)} {self.tarball(version, gated)}"

    def install(self, version):
        self.box.op(self.sudo + self.npm_command(version))
        return self

    def serve(self, unit="openclaw-gateway", port=7001, command=None, system=False, more=""):
        command = command or f'/usr/bin/node "{self.root.replace("%", "%%")}/{self.name}.mjs"'
        text = UNIT.format(command=command, port=port, more=more)
        if system:
            self.box.write(f"/etc/systemd/system/{unit}.service", text, self.box.root)
            self.box.root(f"systemctl enable --now {unit}")
        else:
            self.box.write(f"/home/op/.config/systemd/user/{unit}.service", text)
            self.box.op(f"systemctl --user enable --now {unit}")
        wait_for(lambda: self.answer(port), f"{unit} to answer")
        return self

    def patch(self, *names, folder="/home/op/hotfixes"):
        """Writes these patches, and returns the option that names them."""
        for name in names:
            self.box.write(f"{folder}/{name}.toml", served.patch(name, self.name))
        return " ".join(f"--patches {shlex.quote(f'{folder}/{name}.toml')}" for name in names)

    def answer(self, port=7001):
        ask = rf"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET / HTTP/1.0\r\n\r\n' >&3; cat <&3"
        response = self.box.root(f"bash -c {shlex.quote(ask)} 2> /dev/null", code=None)
        return response.rpartition("\n")[2]

    def pid(self, unit="openclaw-gateway"):
        return int(self.box.op(f"systemctl --user show --value -p MainPID {unit}"))

    def patched_files(self):
        found = self.box.root(f"grep -rls patched {shlex.quote(self.root)}/dist", code=None)
        return len(found.splitlines())
