"""On real bundles: our matches are ast-grep's, and parsing in pieces changes nothing."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

from patcher.apply.workspace import open_workspace
from patcher.bundle.selector import Selector
from patcher.engine.library import load_patches
from patcher.host.install import read_install
from patcher.syntax.match.pattern import Pattern
from patcher.syntax.parse import module
from patcher.syntax.parse.module import Module
from patcher.syntax.parse.tree import parse
from tests.support.cli import REPO
from tests.support.releases import unpack

pytestmark = pytest.mark.real

PATTERNS = [
    "$END - ($E.startedAt ?? $E.createdAt)",
    "Math.max(0, $A)",
    "Math.min($$$ARGS)",
    "JSON.stringify($A, null, 2)",
    "$A.filter($B).map($C)",
    "$A === $A",
    "$A ? $A : $B",
    "$A?.trim() || $B",
    "typeof $A === $B",
    "$A == typeof $B",
    "await Promise.all([$$$])",
    "throw new Error($$$);",
    "return $A, $B",
    "new Set($A)",
    "const $A = await $B($$$);",
    "const { $$$ } = params;",
    "for (const $A of Object.keys($B)) $C",
    "for (; $A;) $B",
    "while ($A) { $$$ }",
    "try { $$$ } finally { $$$ }",
    "if ($A) $B\nelse $C",
    "if ($A) $B",
    "class extends Error { $$$ }",
    "$A.length - 1",
    "$A[$B] = $C",
    "delete $A[$B]",
    "`${$A}:${$B}`",
    "$A === void 0",
    "setTimeout(() => $A, $B)",
]


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    return [
        unpack("2026.3.2", folder / "openclaw") / "dist/reply-DhtejUNZ.js",
        unpack("4.17.21", folder / "lodash", package="lodash") / "lodash.min.js",
    ]


@pytest.fixture(scope="module")
def theirs(bundles):
    rules = [
        {"id": str(n), "language": "js", "rule": {"pattern": p}} for n, p in enumerate(PATTERNS)
    ]
    ast_grep = Path(sysconfig.get_path("scripts"), "ast-grep")
    scan = [ast_grep, "scan", "--json", "--inline-rules", "\n---\n".join(map(json.dumps, rules))]
    found = {pattern: set() for pattern in PATTERNS}
    for hit in json.loads(subprocess.check_output([*scan, *bundles])):
        span = hit["range"]["byteOffset"]
        found[PATTERNS[int(hit["ruleId"])]].add((Path(hit["file"]).name, span["start"]))
    return found


@pytest.fixture(scope="module")
def modules(bundles):
    return [Module(path.name, path.read_bytes()) for path in bundles]


def ours(modules, *patterns):
    selector = Selector(tuple(map(Pattern, patterns)))
    return {(m.path, match.node.start) for m in modules for match in selector.matches(m)}


# Where ast-grep is looser, as docs/patch-reference.md lists: our patterns that add up to its one.
LOOSER = {"return $A, $B": ["return $A, $B, $$$"], "if ($A) $B": ["if ($A) $B\nelse $C"]}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_agrees_with_ast_grep(modules, theirs, pattern):
    assert theirs[pattern]
    # ast-grep's parser reads `await (a ?? b)(c)` as a call of a function named `await`.
    misread = ours(modules, "const $A = await ($B ?? $C)($$$);") if "await $B" in pattern else set()
    assert ours(modules, pattern, *LOOSER.get(pattern, ())) == theirs[pattern] | misread


def test_pieces_hold_the_statements_of_the_whole(modules):
    for pieces in modules:
        found = [(n.kind, n.start, n.end) for tree in pieces.trees() for n in tree.parts]
        assert found == [(n.kind, n.start, n.end) for n in parse(pieces.code).parts]
    assert len(modules[0].cuts) > 1000


@pytest.mark.parametrize("version", ["2026.2.12", "2026.3.2", "2026.4.14"])
def test_whole_files_give_the_same_plan(tmp_path, monkeypatch, version):
    install = read_install(unpack(version, tmp_path / "openclaw"))
    patches = load_patches([REPO / "docs/examples"])

    def plan():
        with open_workspace(install) as workspace:
            return workspace.plan(patches)

    in_pieces = plan()
    monkeypatch.setattr(module, "cuts", lambda code, _: [0, len(code)])
    assert in_pieces.changed_files
    assert plan() == in_pieces
