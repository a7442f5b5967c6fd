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
from patcher.host.node import Node

# Node takes about nine times a file's size, so large ones are checked one at a time.
_LARGE = 16 * 2**20
_SMALL_NURSERY = "--max-semi-space-size=1"  # saves 50 MB on a 55 MB file
_BOM = b"\xef\xbb\xbf"


def syntax_error(node: Node, code: bytes, is_esm: bool) -> str | None:
    # On stdin, since `node --check FILE` passes broken ESM in a package with no "type".
    kind = "module" if is_esm else "commonjs"
    thrift = [_SMALL_NURSERY] if len(code) > _LARGE else []
    done = node.run([*thrift, f"--input-type={kind}", "--check"], code.removeprefix(_BOM))
    if done.returncode == 0:
        return None
    # The rest of the message echoes the source line, which can be megabytes.
    errors = re.findall(rb"(?m)^\w*Error: .{0,200}", done.stderr)
    line = re.match(rb"\[stdin\]:(\d+)", done.stderr)
    message = errors[-1] if errors else done.stderr.strip()[-200:] or b"exit %d" % done.returncode
    return message.decode(errors="replace") + (f" (line {int(line[1])})" if line else "")


def syntax_errors(node: Node, files: Mapping[str, bytes], bundle: Bundle) -> dict[str, str]:
    kinds = {path: bundle.is_esm(path) for path in files}
    is_large = any(len(code) > _LARGE for code in files.values())
    with ThreadPoolExecutor(1 if is_large else min((os.cpu_count() or 1) + 1, 5)) as pool:
        found = pool.map(lambda path: syntax_error(node, files[path], kinds[path]), files)
        # A program that passes everything would make this a formality.
        if not pool.submit(syntax_error, node, b"export let = ;", True).result():
            message = f"{node.path} accepts broken code, so it is not Node."
            raise PatcherError(message, "Name the Node that runs the package with --node PATH.")
        return {path: error for path, error in zip(files, found, strict=True) if error}


def link_error(
    node: Node, links: Collection[Link], files: Mapping[str, bytes], bundle: Bundle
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
    done = node.run([*flags, "--eval", script], msgspec.json.encode(request))
    return (
        (done.stdout or done.stderr).decode(errors="replace").strip()[:300] or "Node failed"
        if done.returncode
        else None
    )
