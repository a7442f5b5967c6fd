"""Real package managers, each with a home of its own, and a loopback registry of our packages."""

import base64
import copy
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from tests.support.installs import modern_node
from tests.support.releases import MACHINE_ENV, node_tools

# The package on npm that holds each tool, and its command. npm is the machine's.
TOOLS = {
    "npm-12": ("npm@12", "npm"),
    "pnpm-9": ("pnpm@9", "pnpm"),
    "pnpm-10": ("pnpm@10", "pnpm"),
    "pnpm-11": ("pnpm@11", "pnpm"),
    "pnpm-12": ("pnpm@12", "pnpm"),
    "yarn-1": ("yarn@1", "yarn"),
    "yarn-4": ("@yarnpkg/cli-dist@4", "yarn"),
    "bun-1": ("bun@1", "bun"),
    "patch-package-8": ("patch-package@8", "patch-package"),
}


def tool_folder(name):
    """The folder that holds a real tool's command."""
    return node_tools(name, TOOLS[name][0]) / ".bin"


class Registry:
    def __init__(self, url):
        self.url = url
        self.served = {}
        self._versions = {}

    def publish(self, name, version, files, **manifest):
        manifest = {"name": name, "version": version, **manifest}
        packed = _packed({"package.json": json.dumps(manifest, indent=2) + "\n", **files})
        path = f"{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        dist = {
            "tarball": f"{self.url}/{path}",
            "shasum": hashlib.sha1(packed).hexdigest(),
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(packed).digest()).decode()}",
        }
        versions = self._versions.setdefault(name, {})
        versions[version] = {**manifest, "dist": dist}
        listing = {
            "name": name,
            "dist-tags": {"latest": version},
            "versions": versions,
            # Some managers pass over a release that is only hours old.
            "time": dict.fromkeys(["created", "modified", *versions], "2020-01-01T00:00:00.000Z"),
        }
        self.served |= {path: packed, name: json.dumps(listing).encode()}

    def serve_repository(self, folder):
        """Its URL, for git's plain HTTP protocol."""
        subprocess.run(["git", "update-server-info"], cwd=folder, check=True)
        files = (path for path in (folder / ".git").rglob("*") if path.is_file())
        self.served |= {f"git/site{p.relative_to(folder)}": p.read_bytes() for p in files}
        return f"{self.url}/git/site.git"


def _packed(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@contextmanager
def serving_registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = registry.served.get(unquote(self.path[1:].partition("?")[0]))
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        registry = Registry(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield registry
        finally:
            server.shutdown()


class Site:
    """A project, and a shell in it that has one manager and this patcher."""

    def __init__(self, folder, manager, registry, home=None):
        self.folder, self.manager = folder, manager
        self.home = home or folder.with_name("home")
        self.command = TOOLS[manager][1] if manager in TOOLS else manager
        for place in (self.folder, self.home):
            place.mkdir(parents=True, exist_ok=True)
        (self.home / ".npmrc").write_text(
            f"registry={registry.url}/\naudit=false\nfund=false\nupdate-notifier=false\n"
        )
        tools = [tool_folder(manager)] if manager in TOOLS else []
        if manager in ("npm-12", "pnpm-11"):
            tools.append(modern_node().parent)
        path = [*tools, Path(sys.prefix, "bin"), MACHINE_ENV["PATH"]]
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, path)),
            "DO_NOT_TRACK": "1",
        }
        if manager == "yarn-1":  # for root, it takes /usr/local/share as its home
            self.environment |= {
                "YARN_REGISTRY": registry.url,
                "YARN_CACHE_FOLDER": str(self.home / ".cache/yarn"),
                "YARN_DISABLE_SELF_UPDATE_CHECK": "true",
            }
        if manager == "yarn-4":
            self.environment |= {
                "YARN_NPM_REGISTRY_SERVER": registry.url,
                "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1",
                "YARN_NODE_LINKER": "node-modules",
                "YARN_ENABLE_TELEMETRY": "0",
            }

    def write(self, path, content):
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def manifest(self):
        return json.loads((self.folder / "package.json").read_text())

    def clone(self, name):
        """A teammate's checkout, in a shell that has only Node, the manager and `sh`."""
        folder = self.folder.with_name(name)
        shutil.rmtree(folder, ignore_errors=True)
        ignored = shutil.ignore_patterns("node_modules", "install-state.gz")
        theirs = copy.copy(self)
        theirs.folder = shutil.copytree(self.folder, folder, ignore=ignored)
        theirs.environment = self.environment | {"PATH": self.path_without_python()}
        return theirs

    def path_without_python(self):
        programs = self.home / "bin"
        if not programs.exists():
            programs.mkdir()
            for name in ("node", self.command, "sh"):
                (programs / name).symlink_to(shutil.which(name, path=self.environment["PATH"]))
        return str(programs)

    def sh(self, script, ok=True):
        done = subprocess.run(
            [shutil.which("bash"), "-ec", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert ok is None or (done.returncode == 0) == ok, f"exit {done.returncode}\n{done.stdout}"
        return done.stdout

    def run(self, arguments, ok=True):
        return self.sh(f"{self.command} {arguments}", ok)
