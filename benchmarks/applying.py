"""Applying patches, beside a plain script, ast-grep and `node --check`."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks import plain_script
from benchmarks.bench import MOST_MB, PATCHER, SCRIPTS, Bench, Row
from benchmarks.measuring import Work
from patcher.apply.workspace import open_workspace
from patcher.errors import PatcherError
from patcher.host.install import read_install
from tests.authoring.lasting.sweep import derived, with_acorn
from tests.authoring.lasting.sweep import release as cached_release
from tests.support.cli import REPO
from tests.support.installs import modern_node
from tests.support.packages import write_patch

WRAPPING = """
[[edit]]
files = "dist/worker/worker.mjs"
find = "JSON.parse($X)"
replace = "JSON.parse(String($X))"
"""


def first_apply(bench: Bench) -> Iterator[Row]:
    release = bench.release("2026.3.2")

    def has_both_fixes(_printed: bytes) -> bool:
        codes = (path.read_bytes() for path in release.root.glob("dist/**/*.js"))
        fixes = (b"[cli-transcript] mirrored", b"Math.max(0, (entry.endedAt")
        return sum(all(fix in code for fix in fixes) for code in codes) == 5

    rules = [
        {"rule": {"pattern": plain_script.RUNTIME}, "fix": f"Math.max(0, {plain_script.RUNTIME})"},
        {
            "rule": {"pattern": plain_script.ANCHOR},
            "fix": plain_script.ANCHOR + plain_script.MIRROR,
        },
    ]
    named = [{"id": f"edit{n}", "language": "js", **rule} for n, rule in enumerate(rules)]
    inline = "\n---\n".join(map(json.dumps, named))
    commands: dict[str, list[str | Path]] = {
        "Plain script": [sys.executable, plain_script.__file__, release.root],
        "`ast-grep scan -U`": [
            *(SCRIPTS / "ast-grep", "scan", "-U", "--inline-rules", inline, release.root / "dist")
        ],
        "`--apply`": [PATCHER, "--apply", "--root", release.root],
    }
    works = {name: Work(each, release.reset, has_both_fixes) for name, each in commands.items()}
    found = bench.compare(works, 9)
    ours = found.pop("`--apply`")
    yield from (Row(f"{name} on 2026.3.2", figures) for name, figures in found.items())
    yield Row("`--apply` on 2026.3.2, against the script", ours, found["Plain script"], 1.3, 150)


def nothing_to_do(bench: Bench) -> Iterator[Row]:
    releases = [bench.release(version) for version in ("2026.3.2", "2026.9.6")]
    time.sleep(2)  # where the file system's clock is coarse, new files are not remembered
    works = {"Importing typer and rich": Work([sys.executable, "-c", "import typer, rich.console"])}
    for release in releases:
        subprocess.check_output([PATCHER, "--apply", "--root", release.root])
        works[f"`--apply` with nothing to do on {release.version}"] = Work(
            [PATCHER, "--apply", "--root", release.root], check=lambda out: b"Nothing to do" in out
        )
    baseline, *ours = (Row(*item) for item in bench.compare(works, 21).items())
    yield baseline
    yield from (row._replace(against=baseline.found, most_ratio=2) for row in ours)


def workers(bench: Bench) -> Iterator[Row]:
    release = bench.release("2026.9.6")
    patch = REPO / "docs/examples/trace-delivery.toml"
    options: list[str | Path] = ["--root", release.root, "--node", modern_node()]
    applying: list[str | Path] = [PATCHER, "--apply", "--patches", patch, *options]
    changed = json.loads(subprocess.check_output([*applying, "--json"]))["files"]
    each = 'for file; do "$0" --check "$file" || exit; done'
    dry_run, checks, patching = bench.compare(
        {
            "dry": Work([PATCHER, *options], release.reset, lambda out: b"fixed-upstream" in out),
            "node": Work(["sh", "-c", each, modern_node(), *(release.root / f for f in changed)]),
            "workers": Work(applying, release.reset, lambda out: b"Patched 3 files" in out),
        }
    ).values()
    yield Row("A dry run of the bundled patches on 2026.9.6", dry_run)
    yield Row("`node --check` on a chunk and both workers of 2026.9.6", checks)
    yield Row("A patch to those three files", patching, checks, 1.5, MOST_MB)


def many_sites(bench: Bench) -> Iterator[Row]:
    release = bench.release("2026.9.6")

    def wrapping(name: str, keys: str, is_enough: Callable[[int], bool]) -> Work:
        path = write_patch(bench.scratch / "sites", name, WRAPPING + keys, "openclaw")
        options: list[str | Path] = ["--root", release.root, "--node", modern_node(), "--json"]
        return Work(
            [PATCHER, "--apply", "--patches", path, "--only", name, *options],
            release.reset,
            lambda out: is_enough(len(json.loads(out)["patches"][0]["sites"])),
        )

    works = {
        "one": wrapping("one", 'inside = "safeParseJsonWithSchema"', lambda sites: sites == 1),
        "all": wrapping("all", "", lambda sites: sites >= 913),
    }
    one, every = bench.compare(works).values()
    yield Row("Wrapping `JSON.parse($X)` at one site of a worker", one)
    yield Row("The same at all 913 sites", every, one, 3, MOST_MB)


def many_patches(bench: Bench) -> Iterator[Row]:
    package, version = "@anthropic-ai/claude-code", "2.1.20"
    release, folder = bench.release(version, package), bench.scratch / "thirty"
    folder.mkdir()
    pair = (cached_release(package, each) for each in (version, "2.1.63"))
    cases = with_acorn("draw.cjs", *pair, "mangled", 1, 32)
    with open_workspace(read_install(release.root)) as workspace:
        bundle = workspace.bundle()
        for case in cases:
            with suppress(PatcherError):
                if len([*folder.iterdir()]) < 30:
                    (folder / f"p{case['id']}.toml").write_text(derived(case, workspace, bundle))
    work = Work(
        [PATCHER, "--apply", "--root", release.root, "--patches", folder],
        release.reset,
        lambda _: (release.root / "cli.js").read_bytes().count(b"globalThis.probe(") == 30,
    )
    yield Row(f"30 patches in the minified claude-code {version}", bench.compare({"": work})[""])


def grown(folder: Path, files: int, functions: int) -> Work:
    """A dry run of our fixture with more chunks, and with more code in a chunk that is patched."""
    shutil.copytree(REPO / "fixtures", folder)
    filler = "function f%d(a) {\n\treturn a.createdAt ? `${a.id}` : /x/.test(a) / 2;\n}\n"
    for number in range(files):
        (folder / f"dist/chunk-{number}.js").write_text("".join(filler % n for n in range(100)))
    with next(folder.glob("dist/registry-*.js")).open("a") as chunk:
        chunk.writelines(filler % number for number in range(functions))
    return Work([PATCHER, "--root", folder], check=lambda out: b"would change" in out)


def scaling(bench: Bench) -> Iterator[Row]:
    for pair in (
        {"5,000 files": (5_000, 0), "50,000 files": (50_000, 0)},
        {"A 5 MB bundle": (0, 68_000), "A 50 MB bundle": (0, 680_000)},
    ):
        works = {name: grown(bench.scratch / name, *size) for name, size in pair.items()}
        small, large = (Row(*item) for item in bench.compare(works).items())
        yield small
        yield large._replace(against=small.found, most_ratio=12)
