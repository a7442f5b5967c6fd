"""TypeScript and Babel, which npm fetches once into our cache. Only our own options reach them."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from patcher.authoring.backport.settings import Settings
from patcher.errors import PatcherError
from patcher.host.node import NodeBinary
from patcher.host.programs import Running
from patcher.host.registry import fetch_release

TYPED = (".ts", ".tsx", ".mts", ".cts")

_SECONDS = 600  # for one file, which takes under one, so more is a hang


class Compiler(NamedTuple):
    package: str
    version: str
    code: str  # the one file of the package that holds it all
    driver: str  # our script, which answers questions with it


# The last major version that is plain JavaScript on every platform.
TYPESCRIPT = Compiler("typescript", "5.9.3", "lib/typescript.js", "run_typescript.cjs")


def babel(version: str) -> Compiler:
    return Compiler("@babel/standalone", version, "babel.min.js", "run_babel.cjs")


class Lowering(NamedTuple):
    """How a build has written out the syntax that its target lacks."""

    compiler: Compiler
    options: tuple[tuple[str, str | bool], ...] = ()


class Compilers:
    """One Node answers for every file, since a compiler starts slowly. `stack` ends it."""

    def __init__(self, node: NodeBinary, stack: ExitStack) -> None:
        self._node = node
        self._stack = stack
        self._running = cache(self._start)
        self._answer = cache(self._answer_of)

    def compiled(
        self, path: str, text: bytes, settings: Settings, lowering: Lowering | None
    ) -> bytes | None:
        """Its JavaScript, or None if it does not parse."""
        steps: list[tuple[Compiler, Mapping[str, str | bool]]] = []
        if lowering and lowering.compiler == TYPESCRIPT:
            steps.append((TYPESCRIPT, {**settings.for_another_target(), **dict(lowering.options)}))
        else:
            steps += [(TYPESCRIPT, settings.emitting)] * path.endswith(TYPED)
            steps += [(lowering.compiler, dict(lowering.options))] if lowering else []
        code: str | None = text.decode("utf-8-sig", "replace")
        for compiler, options in steps:
            code = code and self._answer(compiler, json.dumps([path, code, options]))
        return None if code is None else code.encode()

    def _answer_of(self, compiler: Compiler, question: str) -> str | None:
        return self._ask(compiler, self._running(compiler), question)

    def _start(self, compiler: Compiler) -> Running:
        try:
            root = fetch_release(compiler.package, compiler.version).root
        except PatcherError as error:
            hint = f"This `backport` needs npm and its registry, to fetch {compiler.package}."
            raise PatcherError(error.message, hint) from None
        script = (files(__package__) / compiler.driver).read_text(encoding="utf-8")
        running = self._stack.enter_context(self._node.start(["-e", script]))
        # It gets the compiler on stdin, since it may run as a user who cannot read our cache.
        self._ask(compiler, running, json.dumps((root / compiler.code).read_text(encoding="utf-8")))
        return running

    def _ask(self, compiler: Compiler, running: Running, question: str) -> str | None:
        done = running.ask(question.encode(), _SECONDS)
        if not done.ok:
            message = f"{compiler.package} could not be run by {self._node.path}: {done.gist}."
            raise PatcherError(message, "Name a working Node with --node PATH.")
        answer: str | None = json.loads(done.stdout)
        return answer
