"""Stripping types with the TypeScript compiler, which npm fetches once into our cache."""

import json
from contextlib import ExitStack
from functools import cached_property
from importlib.resources import files

from patcher.errors import PatcherError
from patcher.host.node import NodeBinary
from patcher.host.programs import Running
from patcher.host.registry import fetch_release

VERSION = "5.9.3"  # the last major version that is plain JavaScript on every platform

_SECONDS = 600  # for one file, which takes under one, so more is a hang


class TypeStripper:
    """One Node answers for every file, since the compiler starts slowly. `stack` ends it."""

    def __init__(self, node: NodeBinary, stack: ExitStack) -> None:
        self._node = node
        self._stack = stack
        self._done: dict[tuple[str, bytes, str], bytes | None] = {}

    @cached_property
    def _compiler(self) -> Running:
        try:
            root = fetch_release("typescript", VERSION).root
        except PatcherError as error:
            hint = "The first `backport` needs npm and its registry, to fetch TypeScript."
            raise PatcherError(error.message, hint) from None
        script = (files(__package__) / "strip_types.cjs").read_text(encoding="utf-8")
        running = self._stack.enter_context(self._node.start(["-e", script]))
        # It gets the compiler on stdin, since it may run as a user who cannot read our cache.
        self._ask(running, (root / "lib" / "typescript.js").read_text(encoding="utf-8"))
        return running

    def _ask(self, running: Running, question: object) -> str | None:
        done = running.ask(json.dumps(question).encode(), _SECONDS)
        if not done.ok:
            message = f"TypeScript could not be run by {self._node.path}: {done.gist}."
            raise PatcherError(message, "Name a working Node with --node PATH.")
        answer: str | None = json.loads(done.stdout)
        return answer

    def strip(self, path: str, text: bytes, options: dict[str, bool]) -> bytes | None:
        """Its JavaScript, or None if it does not parse."""
        key = path, text, repr(options)
        if key not in self._done:
            code = self._ask(self._compiler, [path, text.decode("utf-8-sig", "replace"), options])
            self._done[key] = None if code is None else code.encode()
        return self._done[key]
