"""Stripping types with the TypeScript compiler, which npm fetches once into our cache."""

import json
from collections.abc import Mapping
from functools import cached_property

from patcher.errors import PatcherError
from patcher.host.node import NodeBinary
from patcher.host.registry import fetch_release

VERSION = "5.9.3"  # the last major version that is plain JavaScript on every platform

_STRIP = """
const compilerOptions = {
  target: "esnext", module: "preserve", jsx: "preserve", newLine: "lf", moduleDetection: "force",
  useDefineForClassFields: definesFields,
};
const stripped = Object.entries(files).map(([fileName, text]) => {
  const done = ts.transpileModule(text, { fileName, compilerOptions, reportDiagnostics: true });
  return [fileName, done.diagnostics.length ? null : done.outputText];
});
process.stdout.write(JSON.stringify(Object.fromEntries(stripped)));
"""


class TypeStripper:
    def __init__(self, node: NodeBinary) -> None:
        self._node = node
        self._done: dict[tuple[str, bytes], bytes | None] = {}

    @cached_property
    def _compiler(self) -> bytes:
        try:
            root = fetch_release("typescript", VERSION).root
        except PatcherError as error:
            hint = "The first `backport` needs npm and its registry, to fetch TypeScript."
            raise PatcherError(error.message, hint) from None
        return (root / "lib" / "typescript.js").read_bytes()

    def strip(self, files: Mapping[str, bytes], defines_fields: bool) -> dict[str, bytes | None]:
        """The JavaScript of each file, or None for one that does not parse."""
        new = {path: text for path, text in files.items() if (path, text) not in self._done}
        if new:
            texts = {path: text.decode("utf-8-sig", "replace") for path, text in new.items()}
            # All on stdin, since Node may run as a user who cannot read our cache.
            given = json.dumps([texts, defines_fields])
            script = f"\nconst [files, definesFields] = {given};{_STRIP}".encode()
            with self._node.start(["-"]) as running:
                done = running.finish(self._compiler + script, 600)
            if not done.ok:
                message = f"TypeScript could not be run by {self._node.path}: {done.gist}."
                raise PatcherError(message, "Name a working Node with --node PATH.")
            for path, code in json.loads(done.stdout).items():
                self._done[path, new[path]] = None if code is None else code.encode()
        return {path: self._done[path, text] for path, text in files.items()}
