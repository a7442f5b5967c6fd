"""Running one check in Node: in a scratch copy, as the right user, and for a bounded time."""

import json
import os
import secrets
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from patcher.engine.validate.scratch_copy import Files, ScratchCopy
from patcher.host.node import NodeBinary
from patcher.host.ownership import controlling_uid, not_only_roots
from patcher.host.programs import run_program
from patcher.host.users import uid_of
from patcher.patchfile.schema import CheckTable, ImportTable

_CHECK = "patcher-check.mjs"
_RUNNER = "patcher-runner.mjs"
_PRELOAD = "patcher-home.cjs"
_OURS = ((_RUNNER, "check.mjs"), (_PRELOAD, "check_home.cjs"))
_ALLOWED = (
    "--allow-addons",
    "--allow-child-process",
    "--allow-net",
    "--allow-wasi",
    "--allow-worker",
)


class Attempt(msgspec.Struct, frozen=True):
    stage: Literal["load", "check", "passed"]  # how far it came
    error: str = ""


def user_for(root: Path, node: NodeBinary) -> int:
    """Root runs code as whoever can change it, and as itself only if nobody else can."""
    if os.geteuid() != 0:
        return os.geteuid()
    if owner := controlling_uid(root) or node.uid:
        return owner
    around = [folder / "node_modules" for folder in root.parents]
    code = [root, *filter(Path.is_dir, around)]
    code += [target for place in (root / "node_modules", *around) for target in _linked(place)]
    return uid_of("nobody") if any(map(not_only_roots, code)) else 0


def _linked(place: Path) -> list[Path]:
    return [place.resolve()] if place.is_symlink() and place.exists() else []


class CheckRunner:
    def __init__(self, copy: ScratchCopy, node: NodeBinary) -> None:
        self._copy = copy
        self._node = node

    @cached_property
    def _command(self) -> list[str]:
        """Node itself, as a shim needs its home, and the flags with which it refuses writes."""
        script = "JSON.stringify([process.execPath, ...process.allowedNodeEnvironmentFlags])"
        with self._node.start(["--print", script]) as running:
            done = running.finish(b"", 60)
        program, *known = json.loads(done.stdout) if done.ok else [str(self._node.path)]
        switch = [flag for flag in ("--permission", "--experimental-permission") if flag in known]
        allowed = [flag for flag in _ALLOWED if flag in known]
        return [program, switch[0], "--allow-fs-read=*", *allowed] if switch else [program]

    def run(
        self, check: CheckTable, files: Files, load: Sequence[str], own: Sequence[str]
    ) -> Attempt:
        """With `files` in place, loads those in `load`. Their probes give the names in `own`."""
        copy, mark, home = self._copy, secrets.token_hex(), self._copy.new_home()
        request = {"files": [str(copy.root / path) for path in load], "probes": own, "mark": mark}
        flags = [f"--allow-fs-write={place}" for place in (home, os.devnull)]
        flags = [*flags, "--require", str(copy.root / _PRELOAD)] if self._command[1:] else []
        # As files, since a worker inherits the flags that code on the command line would need.
        ours = {name: Path(__file__).with_name(source).read_bytes() for name, source in _OURS}
        with copy.holding({**files, **ours, _CHECK: _module(check, own)}):
            done = run_program(
                [*self._command, *flags, "--no-warnings", copy.root / _RUNNER],
                uid=copy.uid,
                environment={"HOME": str(home), "TMPDIR": str(home)},
                timeout=check.timeout,
                stdin=json.dumps({**request, "check": str(copy.root / _CHECK)}).encode(),
                folder=home,
                keep_stdout=True,
            )
        _, said, last = done.stdout.rpartition(mark.encode())
        if not said:
            return Attempt("check", done.gist)
        attempt = json.loads(last.partition(b"\n")[0])
        line, _, error = attempt["error"].replace(f"{copy.root}/", "").partition(" ")
        error = error.replace(str(copy.top / "copy"), "").encode(errors="replace").decode().strip()
        if source := str(check.code).split("\n")[int(line) - 1 : int(line)] if line else None:
            error = f"{source[0].strip()}\n{error}"
        return Attempt(attempt["stage"], error)


def _module(check: CheckTable, own: Sequence[str]) -> bytes:
    """Its imports go on the check's first line, so that line numbers stay the author's."""
    parts = [f"const {name} = __patcherProbes[{n}].value;" for n, name in enumerate(own)]
    tables = [
        table for table in check.imports if isinstance(table, ImportTable) and table.specifier
    ]
    for table in tables:
        export = table.export or table.name
        clause = f"* as {table.name}" if export == "*" else f"{{ {export} as {table.name} }}"
        parts.append(f"import {clause} from {json.dumps(table.specifier)};")
    # As a global, so that a check may also import it for itself.
    assertion = 'globalThis.assert = (await import("node:assert/strict")).default;'
    return "".join([assertion, *parts, str(check.code)]).encode()
