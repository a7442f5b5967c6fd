"""Makes a case's patch, applies it to the same release and to the next, and runs the results.

right      It exits 0, and every output does what a rebuild from the edited source does.
refused    It exits with another code, and leaves the package as it was.
wrong      It exits 0 with any other behaviour, or fails with files changed, or crashes.
excused    As wrong, on the next release, where the two sides' edits meet in a definition that the
           build may have inlined (see toolchain/tangles.cjs). No tool can be sure to see that. It
           never covers a crash of patcher, a package that does not load, a missing variable, or a
           patch that is wrong on its own release.
"""

import itertools
from dataclasses import dataclass, field

from tests.behaviour.builds import entries_of
from tests.behaviour.cases import Case
from tests.behaviour.files import write_files
from tests.behaviour.observing import is_sound, observe
from tests.behaviour.routes import lay_out
from tests.behaviour.running import Run, run_patcher

TARGETS = ("same", "next")
VERDICTS = RIGHT, REFUSED, WRONG, EXCUSED = "right", "refused", "wrong", "excused"


@dataclass(frozen=True)
class Result:
    case: Case
    target: str
    verdict: str
    reason: str = ""
    runs: list[Run] = field(default_factory=list, repr=False)
    traces: dict[str, str] = field(default_factory=dict, repr=False)  # those that differ


def judge(case, scenario, patcher, folder):
    """A Result for each target. It works in `folder`, and leaves there what it made."""
    making = run_patcher(patcher, folder, lay_out(folder, case, scenario.releases["same"]))
    if making.changed_files:
        failure = WRONG, f"`{case.route}` changed the package"
    else:
        failure = _failure(making)
    if failure:
        return [Result(case, target, *failure, [making]) for target in TARGETS]
    same = _applied(case, "same", scenario, patcher, folder, making, excuse=None)
    excuse = scenario.tangled if same.verdict != WRONG else None
    return [same, _applied(case, "next", scenario, patcher, folder, making, excuse)]


def apply_arguments(target):
    return ["--apply", "--root", target, "--patches", "patches"]


def _applied(case, target, scenario, patcher, folder, making, excuse):
    release = scenario.releases[target]
    root = write_files(folder / target, release.package)
    applying = run_patcher(patcher, folder, apply_arguments(target))
    runs = [making, applying]
    if failure := _failure(applying):
        return Result(case, target, *failure, runs)
    traces = observe(root, case.drawing.program, entries_of(case.drawing.build))
    differing = {entry: trace for entry, trace in traces.items() if trace != release.fixed_trace}
    if not differing:
        return Result(case, target, RIGHT)
    reason = _difference(release, *next(iter(differing.items())))
    if not applying.changed_files:
        reason = f"exit 0, and no file changed ({applying.message})"
    elif excuse and all(map(is_sound, differing.values())):
        reason = f"the edits meet in {', '.join(excuse)}: {reason}"
        return Result(case, target, EXCUSED, reason, runs, differing)
    return Result(case, target, WRONG, reason, runs, differing)


def _failure(run):
    """The verdict and its reason, unless the run reports success."""
    if run.has_crashed:
        return WRONG, f"crash: {run.message}"
    if run.code and run.changed_files:
        return WRONG, f"exit {run.code} with files changed: {run.message}"
    return (REFUSED, run.message) if run.code else None


def _difference(release, entry, trace):
    if trace == release.trace:
        return f"{entry} behaves as if it had no patch"
    lines = itertools.zip_longest(release.fixed_trace.split("\n"), trace.split("\n"), fillvalue="")
    expected, actual = next(pair for pair in lines if pair[0] != pair[1])
    return f"{entry} gives `{actual.strip()}`, and not `{expected.strip()}`"
