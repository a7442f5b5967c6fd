"""What Node says of a candidate. Neither check runs any of the package's code."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import msgspec

from patcher.bundle.scripts import Bundle
from patcher.engine.link.imports import Link
from patcher.errors import Exit, PatcherError
from patcher.host.capacity import cores, free_memory
from patcher.host.node import NodeBinary
from patcher.host.programs import ProgramResult, Running

_NODE_BYTES = 50 * 2**20  # and eight times the file's size
_SMALL_NURSERY = "--max-semi-space-size=1"  # saves 50 MB on a 55 MB file
_BOM = b"\xef\xbb\xbf"
_BROKEN = b"export let = ;"
_TIME_LIMIT = 600  # seconds; the largest bundle takes a few, so more is a hang


class SyntaxChecks(ExitStack):
    """Runs `node --check` while the caller works on. Leaving the block ends every Node."""

    def __init__(self, find_node: Callable[[], NodeBinary]) -> None:
        super().__init__()
        self._find_node = find_node
        self._waiting: dict[bool, tuple[Running, ExitStack]] = {}  # started ahead, by `is_esm`
        self._running: dict[Hashable, tuple[Running, ExitStack, int]] = {}  # with its memory
        self._errors: dict[Hashable, str | None] = {}

    @cached_property
    def node(self) -> NodeBinary:
        return self._find_node()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running or key in self._errors

    def begin(self, key: Hashable, code: bytes, is_esm: bool, more: bool = False) -> None:
        """`key` stands for this code. With `more`, the next Node starts up meanwhile."""
        if key in self:
            return
        need = _NODE_BYTES + 8 * len(code)
        while self._running and not self._has_room(need):
            self._collect(next(iter(self._running)))
        is_started = is_esm in self._waiting
        running, ending = self._waiting.pop(is_esm) if is_started else self._start(is_esm)
        self._running[key] = running, ending, need
        if more and self._has_room(_NODE_BYTES):
            self._waiting[is_esm] = self._start(is_esm)
        running.feed(code.removeprefix(_BOM), _TIME_LIMIT)

    def error(self, key: Hashable) -> str | None:
        # A program that passes everything would make this a formality.
        self.begin(_BROKEN, _BROKEN, True)
        if not self._collect(_BROKEN):
            message = f"{self.node.path} accepts broken code, so it is not Node."
            raise PatcherError(message, "Name the Node that runs the package with --node PATH.")
        return self._collect(key)

    def error_in(self, code: bytes, is_esm: bool) -> str | None:
        self.begin(key := object(), code, is_esm)
        return self.error(key)

    def _has_room(self, need: int) -> bool:
        promised = sum(memory for _, _, memory in self._running.values())
        return len(self._running) <= cores() and promised + need <= free_memory()

    def _start(self, is_esm: bool) -> tuple[Running, ExitStack]:
        # On stdin, since `node --check FILE` passes broken ESM in a package with no "type".
        kind = "module" if is_esm else "commonjs"
        start = self.node.start([_SMALL_NURSERY, f"--input-type={kind}", "--check"])
        ending = self.enter_context(ExitStack())
        return ending.enter_context(start), ending

    def _collect(self, key: Hashable) -> str | None:
        if key in self._running:
            running, ending, _ = self._running.pop(key)
            with ending:
                self._errors[key] = _syntax_error(_answer(self.node, running, b""))
        return self._errors[key]


def _answer(node: NodeBinary, running: Running, stdin: bytes) -> ProgramResult:
    if (done := running.finish(stdin, _TIME_LIMIT)).returncode is None:
        message = f"Node at {node.path} failed: {done.gist}."
        raise PatcherError(message, "Name a working Node with --node PATH.")
    if done.returncode < 0:
        message = f"Node at {node.path} was killed by signal {-done.returncode} in a check."
        hint = "Nothing was changed. The machine may be short of memory: free some, and try again."
        raise PatcherError(message, hint, Exit.FAILED)
    return done


def _syntax_error(done: ProgramResult) -> str | None:
    if done.ok:
        return None
    # The rest of the message echoes the source line, which can be megabytes.
    errors = re.findall(r"(?m)^\w*Error: .{0,200}", done.output)
    line = re.match(r"\[stdin\]:(\d+)", done.output)
    message: str = errors[-1] if errors else done.output.strip()[-200:]
    return message + (f" (line {line[1]})" if line else "")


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
    with node.start([*flags, "--eval", script]) as running:
        done = _answer(node, running, msgspec.json.encode(request))
    return None if done.ok else (done.stdout.decode(errors="replace") or done.output).strip()[:300]
