"""Runs this patcher in a fork of a process that has imported it, which is most of a short run."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "patcher.cli.main",
        *(f"patcher.cli.{name}" for name in ("new", "import_diffs", "backport")),
        "patcher.apply.pipeline",
        "patcher.engine.planner",
        "patcher.authoring.new",
        "patcher.authoring.importing.converting",
        "tests.behaviour.cache",  # each fork imports the main module again, and so these
        "tests.behaviour.keeping",
    ]
)


def run_forked(arguments, folder, env, seconds):
    """The exit code, stdout and stderr. Raises TimeoutExpired."""
    with tempfile.TemporaryDirectory(prefix="behaviour-") as scratch:
        outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_main, args=(arguments, folder, env, outputs))
        process.start()
        process.join(seconds)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, seconds)
        return process.exitcode, *(path.read_text() for path in outputs)


def _main(arguments, folder, env, outputs):
    from patcher.cli.main import main

    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["patcher", *arguments]
    main()
