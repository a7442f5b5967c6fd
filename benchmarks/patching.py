"""Time and memory of patching, beside a plain script and ast-grep. Exits 1 on a missed target.

The argument is a clone of openclaw. Without it, `backport` fetches the repository.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks import plain_script
from benchmarks.measuring import Figures, Work, compare
from patcher.apply.workspace import open_workspace
from patcher.errors import PatcherError
from patcher.host.install import read_install
from tests.authoring.lasting.sweep import derived, with_acorn
from tests.authoring.lasting.sweep import release as cached_release
from tests.support.cli import REPO
from tests.support.installs import modern_node
from tests.support.packages import write_patch
from tests.support.releases import unpack

SCRIPTS = Path(sysconfig.get_path("scripts"))
PATCHER = SCRIPTS / "patcher"
NO_LIMIT = float("inf")
WRAPPING = """
[[edit]]
files = "dist/worker/worker.mjs"
find = "JSON.parse($X)"
replace = "JSON.parse(String($X))"
"""


class Row(NamedTuple):
    work: str
    found: Figures
    limit: Figures = Figures(NO_LIMIT, NO_LIMIT, NO_LIMIT)


class Release:
    """A real release, and a working copy that can be made pristine again."""

    def __init__(self, version: str, scratch: Path, package: str = "openclaw") -> None:
        self._pristine = unpack(version, scratch / f"{version}-pristine", package)
        self.root = scratch / version
        self.reset()

    def reset(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(self._pristine, self.root)
        os.sync()  # or the first fsync pays for this copy

    def has_both_fixes(self, _printed: bytes) -> bool:
        codes = (path.read_bytes() for path in self.root.glob("dist/**/*.js"))
        fixes = (b"[cli-transcript] mirrored", b"Math.max(0, (entry.endedAt")
        return sum(all(fix in code for fix in fixes) for code in codes) == 5


def first_apply(release: Release) -> Iterator[Row]:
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
    found = compare(
        {n: Work(c, release.reset, release.has_both_fixes) for n, c in commands.items()}, 9
    )
    ours = found.pop("`--apply`")
    yield from (Row(f"{name} on 2026.3.2", figures) for name, figures in found.items())
    yield Row("`--apply` on 2026.3.2", ours, Figures(found["Plain script"].seconds, 150, NO_LIMIT))


def nothing_to_do(releases: list[Release]) -> Iterator[Row]:
    works = {"Importing typer and rich": Work([sys.executable, "-c", "import typer, rich.console"])}
    for release in releases:
        subprocess.check_output([PATCHER, "--apply", "--root", release.root])
        works[f"`--apply` with nothing to do on {release.root.name}"] = Work(
            [PATCHER, "--apply", "--root", release.root], check=lambda out: b"Nothing to do" in out
        )
    baseline, *ours = (Row(*item) for item in compare(works, 21).items())
    yield baseline
    limit = Figures(2 * baseline.found.seconds, NO_LIMIT, NO_LIMIT)
    yield from (row._replace(limit=limit) for row in ours)


def newest(release: Release) -> Iterator[Row]:
    patch = REPO / "docs/examples/trace-delivery.toml"
    options: list[str | Path] = ["--root", release.root, "--node", modern_node()]
    applying: list[str | Path] = [PATCHER, "--apply", "--patches", patch, *options]
    release.reset()
    changed = json.loads(subprocess.check_output([*applying, "--json"]))["files"]
    each = 'for file; do "$0" --check "$file" || exit; done'
    dry_run, checks, workers = compare(
        {
            "dry": Work([PATCHER, *options], release.reset, lambda out: b"fixed-upstream" in out),
            "node": Work(["sh", "-c", each, modern_node(), *(release.root / f for f in changed)]),
            "workers": Work(applying, release.reset, lambda out: b"Patched 3 files" in out),
        },
        3,
    ).values()
    yield Row("First `--dry-run` on 2026.9.6", dry_run, Figures(3, NO_LIMIT, NO_LIMIT))
    yield Row("`node --check` on a chunk and both workers of 2026.9.6", checks)
    yield Row("A patch to those three files", workers, Figures(1.5 * checks.seconds, 500, NO_LIMIT))


def many_sites(release: Release, scratch: Path) -> Iterator[Row]:
    def wrapping(name: str, keys: str, is_enough: Callable[[int], bool]) -> Work:
        path = write_patch(scratch / "sites", name, WRAPPING + keys, "openclaw")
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
    one, every = compare(works, 3).values()
    yield Row("Wrapping `JSON.parse($X)` at one site of a worker", one)
    yield Row("The same at all 913 sites", every, Figures(3 * one.seconds, 500, NO_LIMIT))


def many_patches(scratch: Path) -> Iterator[Row]:
    package, version = "@anthropic-ai/claude-code", "2.1.20"
    release, folder = Release(version, scratch, package), scratch / "thirty"
    folder.mkdir()
    pair = (cached_release(package, each) for each in (version, "2.1.63"))
    cases = with_acorn("draw.cjs", *pair, "mangled", 1, 32)
    with open_workspace(read_install(release.root)) as workspace:
        bundle = workspace.bundle()
        for case in cases:
            with suppress(PatcherError):
                if len([*folder.iterdir()]) < 30:
                    (folder / f"p{case['id']}.toml").write_text(derived(case, bundle, package))
    work = Work(
        [PATCHER, "--apply", "--root", release.root, "--patches", folder],
        release.reset,
        lambda _: (release.root / "cli.js").read_bytes().count(b"globalThis.probe(") == 30,
    )
    yield Row(f"30 patches in the minified claude-code {version}", *compare({"": work}, 3).values())


def authoring(release: Release, scratch: Path, repo: list[str]) -> Iterator[Row]:
    release.reset()
    folder, edited = scratch / "written", scratch / "edited.mjs"
    start = b"\nfunction isSilentReplyText(text, token = SILENT_REPLY_TOKEN) {"
    chunk = next(p for p in sorted(release.root.glob("dist/*.mjs")) if start in p.read_bytes())
    edited.write_bytes(chunk.read_bytes().replace(start, start + b" if (text === 7) return false;"))
    commands: dict[str, list[str | Path]] = {
        "`new`, for a function with twins in 2026.9.6": [
            *("new", "fix", "--from", edited, "--original", chunk),
            *("--root", release.root, "--node", modern_node()),
        ],
        "`backport 40e078a56773` on 2026.3.1": [
            *("backport", "40e078a56773", *(word for path in repo for word in ("--repo", path))),
            *("--root", Release("2026.3.1", scratch).root),
        ],
    }
    works = {
        name: Work(
            [PATCHER, *command, "--patches", folder],
            lambda: shutil.rmtree(folder, ignore_errors=True),
            lambda out: b"Wrote" in out,
        )
        for name, command in commands.items()
    }
    yield from (Row(*item) for item in compare(works, 3).items())


def grown(folder: Path, files: int, functions: int) -> Work:
    """A dry run of our fixture with more chunks, and with more code in a chunk that is patched."""
    shutil.copytree(REPO / "fixtures", folder)
    filler = "function f%d(a) {\n\treturn a.createdAt ? `${a.id}` : /x/.test(a) / 2;\n}\n"
    for number in range(files):
        (folder / f"dist/chunk-{number}.js").write_text("".join(filler % n for n in range(100)))
    with next(folder.glob("dist/registry-*.js")).open("a") as chunk:
        chunk.writelines(filler % number for number in range(functions))
    return Work([PATCHER, "--root", folder], check=lambda out: b"would change" in out)


def scaling(scratch: Path) -> Iterator[Row]:
    for pair in (
        {"5,000 files": (5_000, 0), "50,000 files": (50_000, 0)},
        {"A 5 MB bundle": (0, 68_000), "A 50 MB bundle": (0, 680_000)},
    ):
        works = {name: grown(scratch / name, *size) for name, size in pair.items()}
        small, large = (Row(*item) for item in compare(works, 3).items())
        yield small
        yield large._replace(limit=Figures(12 * small.found.seconds, NO_LIMIT, NO_LIMIT))


def rows(scratch: Path) -> Iterator[Row]:
    old, new = Release("2026.3.2", scratch), Release("2026.9.6", scratch)
    time.sleep(2)  # files that have only just changed are not remembered as settled
    yield from first_apply(old)
    yield from nothing_to_do([old, new])
    yield from newest(new)
    yield from many_sites(new, scratch)
    yield from many_patches(scratch)
    yield from authoring(new, scratch, sys.argv[1:])
    yield from scaling(scratch)


def main() -> None:
    compileall.compile_dir(REPO / "patcher", quiet=1)  # as pip does when it installs
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # it would slow only the script's Node
    missed = []
    print("| Work | Seconds | Largest process, MB | All at once, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("CACHE", "CONFIG")}
        for work, found, limit in rows(Path(scratch)):
            cells = [
                f"{value:.{digits}f}" + (f" (target {most:.{digits}f})" if most < NO_LIMIT else "")
                for value, most, digits in zip(found, limit, (2, 0, 0), strict=True)
            ]
            print(f"| {work} | {' | '.join(cells)} |", flush=True)
            if any(value > most for value, most in zip(found, limit, strict=True)):
                missed.append(work)
    if missed:
        sys.exit(f"\nMissed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
