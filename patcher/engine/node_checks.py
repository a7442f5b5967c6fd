"""What Node says of a candidate. Neither check runs any of the package's code."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from patcher.bundle.scripts import Bundle
from patcher.engine.imports import Link
from patcher.errors import PatcherError
from patcher.host.node import NodeBinary
from patcher.host.programs import Finish, ProgramResult

# Node takes about nine times a file's size, so large ones are checked one at a time.
_LARGE = 16 * 2**20
_SMALL_NURSERY = "--max-semi-space-size=1"  # saves 50 MB on a 55 MB file
_BOM = b"\xef\xbb\xbf"
_TIME_LIMIT = 600


def _answer(node: NodeBinary, finish: Finish, stdin: bytes) -> ProgramResult:
    if (done := finish(stdin, _TIME_LIMIT)).returncode is None:
        message = f"Node at {node.path} failed: {done.gist}."
        raise PatcherError(message, "Name a working Node with --node PATH.")
    return done


def syntax_error(node: NodeBinary, code: bytes, is_esm: bool) -> str | None:
    # On stdin, since `node --check FILE` passes broken ESM in a package with no "type".
    kind = "module" if is_esm else "commonjs"
    thrift = [_SMALL_NURSERY] if len(code) > _LARGE else []
    with node.start([*thrift, f"--input-type={kind}", "--check"]) as finish:
        done = _answer(node, finish, code.removeprefix(_BOM))
    if done.ok:
        return None
    # The rest of the message echoes the source line, which can be megabytes.
    errors = re.findall(r"(?m)^\w*Error: .{0,200}", done.output)
    line = re.match(r"\[stdin\]:(\d+)", done.output)
    message: str = errors[-1] if errors else done.output.strip()[-200:]
    return message + (f" (line {line[1]})" if line else "")


def syntax_errors(node: NodeBinary, files: Mapping[str, tuple[bytes, bool]]) -> dict[str, str]:
    """Takes each file's code, and whether it is an ES module."""
    is_large = any(len(code) > _LARGE for code, _ in files.values())
    with ThreadPoolExecutor(1 if is_large else min((os.cpu_count() or 1) + 1, 5)) as pool:
        found = pool.map(lambda file: syntax_error(node, *file), files.values())
        # A program that passes everything would make this a formality.
        if not pool.submit(syntax_error, node, b"export let = ;", True).result():
            message = f"{node.path} accepts broken code, so it is not Node."
            raise PatcherError(message, "Name the Node that runs the package with --node PATH.")
        return {path: error for path, error in zip(files, found, strict=True) if error}


def link_error(
    node: NodeBinary, links: Collection[Link], files: Mapping[str, bytes], bundle: Bundle
) -> str | None:
    """Links each importer's graph, with `files` in place of what the bundle holds."""
    builtins = [(link.specifier, link.name) for link in links if link.specifier.startswith("node:")]
    targets: dict[str, dict[str, str]] = defaultdict(dict)
    paths: set[str] = set()
    for link in links:
        if (target := bundle.target(link.path, link.specifier)) and bundle.is_esm(link.path):
            paths |= bundle.graph(link.path) | bundle.graph(target)
            targets[link.path][link.specifier] = target
    paths = {path for path in paths if bundle.is_esm(path)}
    stubs: dict[str, set[str]] = defaultdict(set)
    for link in links:
        if targets[link.path].get(link.specifier) not in paths:
            stubs[targets[link.path].get(link.specifier, link.specifier)].add(link.name)
    for path in paths:
        found = bundle.links(path)
        keys = {
            specifier: bundle.target(path, specifier) or specifier for specifier in found.specifiers
        }
        targets[path] |= keys
        for imported, _ in found.imported_from({s for s, key in keys.items() if key not in paths}):
            stubs[keys[imported.specifier]].add(imported.name)
    sources = {p: (files.get(p) or bundle.read(p)).decode("utf-8-sig", "replace") for p in paths}
    request = {"sources": sources, "targets": targets, "stubs": stubs, "builtins": builtins}
    script = Path(__file__).with_name("link.mjs").read_text()
    flags = ["--experimental-vm-modules", "--no-warnings", "--input-type=module"]
    with node.start([*flags, "--eval", script]) as finish:
        done = _answer(node, finish, msgspec.json.encode(request))
    return None if done.ok else (done.stdout.decode(errors="replace") or done.output).strip()[:300]
