"""Puts a case on disk, with all that is needed to understand it and to repeat it."""

import shlex
import shutil

from tests.behaviour.builds import entries_of
from tests.behaviour.files import read_files, write_files
from tests.behaviour.judge import TARGETS, apply_arguments
from tests.behaviour.observing import OBSERVER
from tests.behaviour.routes import lay_out
from tests.behaviour.sources import driver_of
from tests.support.diffs import git_diff

CONTENTS = """\
ours.diff, theirs.diff   our edit of the source, and the next release's
patches/                 what patcher wrote, and patcher.log has what it printed
same/, next/             for each release:
  before/, rebuilt/        the package, built without our edit and with it
  patched/                 as patcher left it
  rebuilt.diff             what the rebuild changed
  patched.diff             what patcher changed
  expected.txt             what the rebuild does
  actual-*.txt             what each patched output does, where that differs
repeat.sh                runs patcher again, in again/, from inputs/. PATCHER names another one.
"""


def keep(folder, scenario, results, patcher, worked_in):
    case = results[0].case
    same, following = (scenario.releases[target] for target in TARGETS)
    shutil.rmtree(folder, ignore_errors=True)
    making = lay_out(folder / "inputs", case, same)
    texts = {
        "README.txt": _summary(scenario, results),
        "ours.diff": git_diff(same.source, same.fixed_source).decode(),
        "theirs.diff": git_diff(same.source, following.source).decode(),
        "patcher.log": _log(results),
        "repeat.sh": _script(case, patcher, making),
    }
    write_files(folder, texts)
    (folder / "repeat.sh").chmod(0o755)
    if (worked_in / "patches").exists():
        shutil.copytree(worked_in / "patches", folder / "patches")
    for result in results:
        release = scenario.releases[result.target]
        _keep_release(folder / result.target, release, result, worked_in / result.target)


def _keep_release(folder, release, result, patched_root):
    write_files(folder / "before", release.package)
    write_files(folder / "rebuilt", release.fixed_package)
    (folder / "rebuilt.diff").write_bytes(git_diff(release.package, release.fixed_package))
    traces = {f"actual-{name.replace('/', '-')}.txt": text for name, text in result.traces.items()}
    write_files(folder, {"expected.txt": release.fixed_trace, **traces})
    if patched_root.exists():
        patched = read_files(patched_root)
        write_files(folder / "patched", patched)
        (folder / "patched.diff").write_bytes(git_diff(release.package, patched))


def _summary(scenario, results):
    case = results[0].case
    edits = [("ours", scenario.ours), *(("theirs", edit) for edit in scenario.theirs)]
    lines = [f"{case.id}: {case.drawing.program}, built as {case.drawing.build}", ""]
    lines += [f"{side}: {edit.kind} ({edit.form}) in {edit.place}" for side, edit in edits]
    lines += ["", *(f"{each.target}: {each.verdict} {each.reason}" for each in results)]
    return "\n".join([*lines, "", CONTENTS])


def _log(results):
    runs = {shlex.join(run.arguments): run for result in results for run in result.runs}
    return "".join(
        f"$ patcher {line} --json\n{run.stdout}{run.stderr}exit {run.code}\n\n"
        for line, run in runs.items()
    )


def _script(case, patcher, making):
    drawing = case.drawing
    program = shlex.join(map(str, patcher))
    observer = shlex.join(["node", str(OBSERVER), str(driver_of(drawing.program))])
    lines = [
        "#!/bin/sh",
        "patcher() {",
        f'  if [ -n "$PATCHER" ]; then "$PATCHER" "$@"; else command {program} "$@"; fi',
        "}",
        'cd "$(dirname "$0")" && rm -rf again && cp -R inputs again && cd again || exit',
        'export XDG_CONFIG_HOME="$PWD/no-config"',
        f"patcher {shlex.join(making)} || exit",
    ]
    for target in TARGETS:
        lines += ["", f"cp -R ../{target}/before {target}"]
        lines += [f"if patcher {shlex.join(apply_arguments(target))}; then"]
        lines += [
            f"  {observer} {target}/{entry} | sed 1d | diff ../{target}/expected.txt - &&\n"
            f'    echo "{target}/{entry} behaves as the rebuild does"'
            for entry in entries_of(drawing.build)
        ]
        lines += ["fi"]
    return "\n".join(lines) + "\n"
