"""Judges patcher by what the patched programs do: `make behaviour ARGS="--seed 1 --count 150"`.

A case is a drawn edit of one of our programs (drawing.py), built with real tools (builds.py), and
carried into the built package by `new`, `import` or `backport` (routes.py). The patch is applied
to that release and to a next one, and each must then do what a rebuild from the edited source
does, with its effects in the same order (judge.py). It exits 1 if any result is wrong.

A test can ask for the same:

    results = sweep(choose_cases(seeds=[1], count=30))
    assert not [describe(each) for each in results if each.verdict == WRONG]
"""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.behaviour.builds import BUILDS
from tests.behaviour.cache import scenario_of
from tests.behaviour.cases import KINDS, ROUTES, case_named, choose_cases
from tests.behaviour.judge import RIGHT, WRONG, judge
from tests.behaviour.keeping import keep
from tests.behaviour.report import describe, report
from tests.behaviour.toolchain import Toolchain
from tests.support.cli import PATCHER

JOBS = min(os.cpu_count() or 1, 8)


def sweep(cases, patcher=PATCHER, jobs=JOBS, keep_in=None, on_case=None):
    """Two Results for each case, in the order of the cases. `patcher` is a command, as a list."""

    def run_case(case):
        scenario = scenario_of(case.drawing, toolchain)
        with tempfile.TemporaryDirectory(prefix="behaviour-") as scratch:
            results = judge(case, scenario, patcher, Path(scratch))
            if keep_in and any(each.verdict != RIGHT for each in results):
                keep(keep_in / case.id, scenario, results, patcher, Path(scratch))
        if on_case:
            on_case(results)
        return results

    with closing(Toolchain()) as toolchain:
        pool = ThreadPoolExecutor(jobs)
        try:
            # Route by route, or the three cases of a drawing would all wait while one draws it.
            in_turn = sorted(cases, key=lambda case: ROUTES.index(case.route))
            done = dict(zip(in_turn, pool.map(run_case, in_turn), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
    return [result for case in cases for result in done[case]]


def _program(name):
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return [os.path.abspath(path)]


def _options():
    parser = argparse.ArgumentParser(
        prog="make behaviour", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, action="append", help="repeatable; default: 1")
    add("--count", type=int, default=72, help="cases for each seed; default: 72")
    add("--route", choices=ROUTES, action="append", help="repeatable")
    add("--build", choices=BUILDS, action="append", metavar="BUILD", help="\n".join(BUILDS))
    add("--kind", choices=KINDS, action="append", metavar="KIND", help="\n".join(KINDS))
    add("--only", type=case_named, action="append", metavar="CASE", help="such as 1-17-new")
    add("--jobs", type=int, default=JOBS)
    add("--patcher", type=_program, default=PATCHER, metavar="PATH", help="default: this one")
    add("--keep", type=Path, metavar="DIR", help="keep each case that is not right in DIR/CASE")
    return parser.parse_args()


def main():
    options = _options()
    filters = (options.route or ROUTES, options.build or BUILDS, options.kind or KINDS)
    cases = options.only or choose_cases(options.seed or [1], options.count, *filters)

    finished = itertools.count(1)

    def show_progress(results):
        verdicts = ", ".join(each.verdict for each in results)
        line = f"{next(finished)}/{len(cases)} {results[0].case.id}: {verdicts}"
        if sys.stderr.isatty():
            sys.stderr.write(f"\x1b[K{line}\r")
        elif WRONG in verdicts:
            sys.stderr.write(f"{line}\n")

    keep_in = options.keep and options.keep.absolute()
    results = sweep(cases, options.patcher, options.jobs, keep_in, show_progress)
    if sys.stderr.isatty():
        print("\x1b[K", end="", file=sys.stderr, flush=True)
    print("\n".join(map(describe, results)) if options.only else report(results))
    return int(any(each.verdict == WRONG for each in results))


if __name__ == "__main__":
    sys.exit(main())
