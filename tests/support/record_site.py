"""Records tests/released/b18715b by running that commit: `python -m tests.support.record_site`.

It builds three releases of our package in tests/released/courier, has b18715b make patches by
`new`, `import` and `backport`, and leaves a project with a hook, a disabled patch and a hand edit.
Never record with a later commit: every release must carry on from what this one wrote.
"""

import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.behaviour.builds import Output, build_output, manifest
from tests.behaviour.files import read_files, write_files
from tests.behaviour.git import make_repository
from tests.behaviour.toolchain import Toolchain
from tests.support.cli import REPO
from tests.support.diffs import git_diff
from tests.support.released_site import PROJECT, RECORDS, STORIES, Site, lay_down, take_step
from tests.support.releases import CACHE, MACHINE_ENV

COMMIT = "b18715b"
SOURCE = read_files(REPO / "tests/released/courier")
READABLE = Output("rolldown-1.0")
TWIN = Output("rolldown-1.0", minifier="own", keeps_names=True)
MINIFIED = Output("esbuild", minifier="own")
TYPES = {"types/index.d.ts": "export interface Parcel {\n  grams: number;\n}\n"}

# An edit is a list of replacements: a file, its old text and the new.
TIDY_CODES = [
    ("src/tracking.ts", "exec(code)", "exec(tidyText(code))"),
    ("src/tracking.ts", "\n\nconst scan", '\nimport { tidyText } from "./text.js";\n\nconst scan'),
]
REPEATED_SCANS = [
    ("src/tracking.ts", "= [];\n", "= [];\nconst seenStations = new Set<string>();\n"),
    (
        "src/tracking.ts",
        "  scanHistory.push",
        '  if (seenStations.has(station)) return "repeated scan";\n'
        "  seenStations.add(station);\n  scanHistory.push",
    ),
]
ROUND_UP = [("src/rates.ts", "Math.floor(parcel.grams", "Math.ceil(parcel.grams")]
# Moves the code, changes a patched function elsewhere, and gives the minifier other names to deal.
NEXT_RELEASE = [
    ("src/index.ts", "\nconst parcels", '\nconst banner = ["courier"];\nconst parcels'),
    ("src/index.ts", 'console.log("quotes', 'console.log(...banner);\nconsole.log("quotes'),
    ("src/rates.ts", "abroad: 1250", "abroad: 1300, island: 2100"),
    ("src/rates.ts", "} euros`", "} EUR`"),
    ("src/labels.ts", "handle with care", "this side up"),
]
# Has one of the backported fixes, and rewrites the function of the other.
LATER_RELEASE = [*NEXT_RELEASE, *TIDY_CODES, ("src/tracking.ts", "scan number", "stop number")]
RELEASES = {"1.0.0": [], "1.1.0": NEXT_RELEASE, "1.2.0": LATER_RELEASE}

# Each is a patch's id, its package, and a regex's replacement in the built file.
HAND_EDITS = [
    ("heavy-surcharge", "courier", r"surcharge \+= 900", "surcharge += parcel.grams / 10"),
    (
        "nameless-labels",
        "courier",
        r"\tlines.push\(`weight",
        '\tif (!lines[0]) lines[0] = tidyText("to the " + parcel.zone + " depot");\n\\g<0>',
    ),
    ("lite-labels", "courier-lite", r"return (\w+)\.fragile&&(\w+)\.push", r"\2.reverse();\g<0>"),
    ("lite-codes", "courier-lite", r"\.exec\((\w+)\)", r".exec(\1.trim().toUpperCase())"),
    (
        "lite-days",
        "courier-lite",
        r'(\w+)\.zone==="local"\?1:4',
        r'\1.zone==="local"?1:\1.zone.length',
    ),
]
SLOW_ISLANDS = '\tif (parcel.zone === "island") days *= 2;\n\treturn days;'


def edited(files, edit):
    files = dict(files)
    for name, old, new in edit:
        assert files[name].count(old) == 1, old
        files[name] = files[name].replace(old, new)
    return files


def packages(toolchain, edit, version):
    """The files of courier, and those of courier-lite."""

    def bundle(output):
        return build_output(toolchain, edited(SOURCE, edit), output, version)["dist/index.js"]

    courier = {"dist/index.js": bundle(READABLE), "dist/index.min.js": bundle(TWIN)}
    return {
        "courier": {"package.json": manifest("courier", version), **courier, **TYPES},
        "courier-lite": {
            "package.json": manifest("courier-lite", version),
            "dist/index.js": bundle(MINIFIED),
        },
    }


def publish(toolchain):
    for version, edit in RELEASES.items():
        folder = RECORDS / "releases" / version
        for name, files in packages(toolchain, edit, version).items():
            write_files(folder / name, files)
        twin = folder / "courier/dist/index.min.js"
        twin.with_suffix(".js.gz").write_bytes(gzip.compress(twin.read_bytes(), mtime=0))


def patcher(site, *arguments):
    done = site.run("patcher", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr


def edit_by_hand(site, name, package, pattern, replacement):
    """Edits the installed file, and has `new` make a patch of that."""
    root = f"node_modules/{package}"
    file = site.project / root / "dist/index.js"
    original = site.home / "original.js"
    shutil.copy(file, original)
    text, count = re.subn(pattern, replacement, file.read_text())
    assert count == 1, pattern
    file.write_text(text)
    options = ("--from", file, "--original", original, "--root", root, "--patches", "patches")
    patcher(site, "new", name, *options)


def import_diff(site, toolchain):
    before = packages(toolchain, [], "1.0.0")["courier"]
    after = packages(toolchain, ROUND_UP, "1.0.0")["courier"]
    after = edited(after, [("types/index.d.ts", "number;\n", "number;\n  fragile?: boolean;\n")])
    after["types/zones.d.ts"] = 'export type Zone = "local" | "abroad";\n'
    (site.home / "round-up.patch").write_bytes(git_diff(before, after))
    options = ("--root", "node_modules/courier", "--patches", "patches")
    patcher(site, "import", site.home / "round-up.patch", *options)


def backport(site, name, edit):
    repository = site.home / f"{name}.git"
    source = SOURCE | {"package.json": manifest("courier", "1.0.0")}
    make_repository(repository, source, edited(source, edit), "v1.0.0")
    options = ("--id", name, "--root", "node_modules/courier", "--patches", "patches")
    patcher(site, "backport", "main", "--repo", f"../{name}.git", "--base", "v1.0.0", *options)


def set_up_project(site, toolchain):
    dependencies = {"courier": "^1.0.0", "courier-lite": "^1.0.0"}
    own = json.dumps({"name": "site", "private": True, "dependencies": dependencies}, indent=2)
    write_files(site.project, {"package.json": f"{own}\n", "package-lock.json": "{}\n"})
    site.install("1.0.0")
    import_diff(site, toolchain)
    backport(site, "tidy-codes", TIDY_CODES)
    backport(site, "repeated-scans", REPEATED_SCANS)
    for name, package, pattern, replacement in HAND_EDITS:
        edit_by_hand(site, name, package, pattern, replacement)
        site.install("1.0.0")
    patcher(site, "hook", "install", *PROJECT)
    patcher(site, "disable", "heavy-surcharge", "--root", "node_modules/courier")
    patcher(site, "--apply", *PROJECT)
    # This one stays in the store as a hand edit, which the next apply has to take over.
    edit_by_hand(site, "slow-islands", "courier", r"\treturn days;", SLOW_ISLANDS)


def save_project(site):
    shutil.copytree(site.project, RECORDS / "site")
    [record] = site.home.glob(".local/state/patcher/disabled/*.json")
    (RECORDS / "disabled.json").write_text(record.read_text().replace(str(site.home), "@HOME@"))
    for name, text in read_files(RECORDS).items():
        assert str(site.home) not in text, name


def record(scratch):
    checkout = scratch / "checkout"
    checkout.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT, "patcher", "patches"], cwd=REPO)
    subprocess.run(["tar", "x", "-C", checkout], input=archive, check=True)
    shutil.rmtree(RECORDS, ignore_errors=True)

    site = Site(scratch / "recording", checkout)
    site.project.mkdir()
    running = site.run(sys.executable, "-c", "import patcher; print(patcher.__file__)").stdout
    assert running.startswith(str(checkout)), running
    # `backport` fetches TypeScript, with the developer's npm settings.
    site.env |= {
        "XDG_CACHE_HOME": str(CACHE / "behaviour" / "xdg"),
        "npm_config_userconfig": str(Path(MACHINE_ENV["HOME"], ".npmrc")),
    }
    with closing(Toolchain()) as toolchain:
        publish(toolchain)
        set_up_project(site, toolchain)
    save_project(site)

    answers = {}
    for number, (story, steps) in enumerate(STORIES.items()):
        site = lay_down(scratch / f"story-{number}", checkout)
        answers[story] = [take_step(site, step) for step in steps]
    (RECORDS / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(Path(folder))
