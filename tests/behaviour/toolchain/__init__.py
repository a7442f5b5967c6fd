"""One Node process that holds the compilers, and draws and builds on request."""

import hashlib
import json
import subprocess
import threading
from pathlib import Path

from tests.support.releases import MACHINE_ENV, node_tools

PACKAGES = (
    "@babel/core@7.28.4",
    "@babel/preset-env@7.28.3",
    "@rollup/plugin-babel@6.1.0",
    "@swc/core@1.16.32",
    "esbuild@0.28.2",
    "rolldown@1.6.0",
    "rolldown-1.0@npm:rolldown@1.0.0",  # writes `//#region` and `__esmMin`, and 1.6 does not
    "rollup@4.71.1",
    "terser@5.51.4",
    "typescript@5.9.3",
    "webpack@5.114.4",
)


class ToolFailed(Exception):
    pass


class Toolchain:
    """Starts at the first request, so a run whose cases are all cached never loads it."""

    def __init__(self):
        self._process = None
        self._turn = threading.Lock()

    def build(self, source, options):
        return self._ask("build", source=source, options=options)

    def draw_edit(self, source, seed, kind, within=None):
        """The edited `source`, with the edit's `form` and `place`. None if it found no edit."""
        return self._ask("drawEdit", source=source, seed=seed, kind=kind, within=within)

    def type_errors(self, source, strict=False):
        return self._ask("typeErrors", source=source, strict=strict)

    def tangles(self, base, ours, theirs):
        return self._ask("tangles", base=base, ours=ours, theirs=theirs)

    def close(self):
        if self._process:
            self._process.communicate()

    def _ask(self, operation, **request):
        with self._turn:
            self._process = self._process or _start()
            print(json.dumps({"operation": operation, **request}), file=self._process.stdin)
            self._process.stdin.flush()
            answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise ToolFailed(answer["error"])
        return answer["result"]


def _start():
    versions = hashlib.sha256(" ".join(PACKAGES).encode()).hexdigest()[:8]
    modules = node_tools(f"behaviour-tools-{versions}", *PACKAGES)
    return subprocess.Popen(
        ["node", "--max-semi-space-size=64", Path(__file__).with_name("serve.cjs")],
        env=MACHINE_ENV | {"NODE_PATH": str(modules)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
