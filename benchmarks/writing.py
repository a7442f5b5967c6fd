"""The commands that write a patch, each beside a dry run of one line in the same function."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import MOST_MB, PATCHER, Bench, Release, Row
from benchmarks.measuring import Work
from tests.support.diffs import git_diff
from tests.support.installs import modern_node
from tests.support.packages import write_patch

FUNCTION = "startHeartbeatRunner"  # it has a twin in each worker
START = f"function {FUNCTION}(opts) {{"
LINE = 'log.info("heartbeat: starting");'
ADDING = f"start = '{LINE}'"
# 2026.9.6 has no `log` there, which `rebase` would leave to a person.
LATER_LINE = 'console.error("heartbeat: starting");'
ADDING_LATER = f"start = '{LATER_LINE}'"
EDITOR = f"""
import pathlib, sys
file = pathlib.Path(sys.argv[1])
file.write_text(file.read_text().replace({START!r}, {START + LINE!r}))
"""
WORKERS_SDK = "https://github.com/cloudflare/workers-sdk"
# Two fixes from wrangler 4.54.0. Each has the function that it changes, and a statement in that.
WRANGLER_FIXES = {
    "ea6fbec8de83": ("getNormalizedContainerOptions", "getAndValidateRegistryType($_);"),
    "235d325c1ccd": ("executeLocally", "throw $_?.cause ?? $_;"),
}


def on(release: Release, *arguments: str | Path) -> list[str | Path]:
    return [PATCHER, *arguments, "--root", release.root, "--node", modern_node()]


def dry_run(bench: Bench, release: Release, function: str, action: str, package: str) -> Work:
    edit = f"[[edit]]\ninside = '{function}'\n{action}\n"
    path = write_patch(bench.scratch / "one-line", function, edit, package)
    command = on(release, "--dry-run", "--patches", path, "--only", function)
    return Work(command, check=lambda out: b"would change" in out)


def writing(bench: Bench, command: list[str | Path]) -> Work:
    folder = bench.scratch / "written"
    return Work(
        [*command, "--patches", folder],
        lambda: shutil.rmtree(folder, ignore_errors=True),
        lambda _: any(b"[[change]]" in file.read_bytes() for file in folder.glob("*.toml")),
    )


def new_from_a_hand_edit(bench: Bench, release: Release, line: str) -> Work:
    chunk = next(p for p in release.root.glob("dist/heartbeat-runner-*") if START in p.read_text())
    edited = bench.scratch / chunk.name
    edited.write_text(chunk.read_text().replace(START, f"{START}\n\t{line}"))
    return writing(bench, on(release, "new", "fix", "--from", edited, "--original", chunk))


def new_and_edit(bench: Bench) -> Iterator[Row]:
    release = bench.release("2026.9.1")
    editor = f"VISUAL={shlex.join([sys.executable, '-S', '-c', EDITOR])}"
    works = {
        "dry": dry_run(bench, release, FUNCTION, ADDING, "openclaw"),
        "`new`": new_from_a_hand_edit(bench, release, LINE),
        "`edit`": writing(bench, ["env", editor, *on(release, "edit", "fix", FUNCTION)]),
    }
    found = bench.compare(works)
    yield Row(f"A dry run of a line in `{FUNCTION}` on 2026.9.1", dry := found.pop("dry"))
    for name, figures in found.items():
        yield Row(f"{name} of that line", figures, dry, 1.5, MOST_MB)


def rebase(bench: Bench) -> Iterator[Row]:
    making = new_from_a_hand_edit(bench, bench.release("2026.9.1"), LATER_LINE)
    making.prepare()
    subprocess.check_output(making.command)
    patch, release = bench.scratch / "written/fix.toml", bench.release("2026.9.6")
    made = patch.read_text()
    moving = Work(
        ["env", "VISUAL=false", *on(release, "rebase", "fix", "--patches", patch.parent)],
        lambda: patch.write_text(made),
        lambda _: 'made_on = "2026.9.6"' in patch.read_text(),
    )
    works = {"dry": dry_run(bench, release, FUNCTION, ADDING_LATER, "openclaw"), "rebase": moving}
    dry, moved = bench.compare(works).values()
    yield Row(f"A dry run of a line in `{FUNCTION}` on 2026.9.6", dry)
    yield Row("`rebase` of that line from 2026.9.1", moved, dry, 1.5, MOST_MB)


def show(bench: Bench) -> Iterator[Row]:
    release, worker = bench.release("2026.9.6"), "dist/worker/worker.mjs"
    code = (release.root / worker).read_bytes()
    lines = code[: code.index(f"function {FUNCTION}(".encode())].decode().split("\n")
    column = len(lines[-1].encode("utf-16-le")) // 2 + 100  # in its body, as Node counts
    targets = {"by name": FUNCTION, "by a place in a worker": f"{worker}:{len(lines)}:{column}"}
    works = {
        name: Work(
            [PATCHER, "show", target, "--root", release.root],
            check=lambda out: f"function {FUNCTION}(".encode() in out,
        )
        for name, target in targets.items()
    }
    found = bench.compare(
        {"dry": dry_run(bench, release, FUNCTION, ADDING_LATER, "openclaw"), **works}
    )
    yield Row(f"A dry run of a line in `{FUNCTION}` on 2026.9.6", dry := found.pop("dry"))
    for name, figures in found.items():
        yield Row(f"`show` {name}", figures, dry, 0.5)


def backport(bench: Bench) -> Iterator[Row]:
    release = bench.release("4.53.0", "wrangler")
    for commit, (function, statement) in WRANGLER_FIXES.items():
        adding = f"find = '{statement}'\nbefore = 'console.error(1);'"
        carrying = on(release, "backport", commit, "--repo", bench.repo or WORKERS_SDK)
        works = {
            "dry": dry_run(bench, release, function, adding, "wrangler"),
            "backport": writing(bench, carrying),
        }
        dry, carried = bench.compare(works).values()
        yield Row(f"A dry run of a line in `{function}` on wrangler 4.53.0", dry)
        yield Row(f"`backport {commit}`, a fix to it", carried, dry, 6, MOST_MB)


def importing(bench: Bench) -> Iterator[Row]:
    release, path = bench.release("8.1.0", "vite"), "dist/node/chunks/node.js"
    code = (release.root / path).read_text()
    functions = list(re.finditer(r"(?m)^(?:async )?function (\w+)\(.*\) \{\n", code))

    def of_hunks(count: int) -> Work:
        edited, diff = code, bench.scratch / f"{count}-hunks.patch"
        for found in reversed(functions[:: len(functions) // count][:count]):
            line = f'\tglobalThis.trace?.("{found[1]}");\n'
            edited = edited[: found.end()] + line + edited[found.end() :]
        diff.write_bytes(git_diff({path: code}, {path: edited}))
        return writing(bench, on(release, "import", diff))

    few, many = bench.compare({"few": of_hunks(10), "many": of_hunks(100)}).values()
    yield Row("`import` of 10 hunks in a script of vite 8.1.0", few)
    yield Row("`import` of 100", many, few, 10)
