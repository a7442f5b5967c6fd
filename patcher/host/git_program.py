"""Running git so that the user's settings decide how a server is reached, and nothing else."""

import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.programs import ProgramResult, run_program, start_program

_OLDEST = (2, 32)  # the first to merge into an index that has no work tree
_LOCAL_SECONDS = 600
_FETCH_SECONDS = 3600
_PROGRESS_SECONDS = 0.25
# A git hook that runs us sets these, and they would point git at another repository.
_ANOTHER_REPOSITORY = re.compile(r"GIT_(\w*DIR\w*|WORK_TREE|INDEX_FILE|NAMESPACE|QUARANTINE_PATH)")
_ALWAYS = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}


def check_git() -> None:
    version = re.search(r"(\d+)\.(\d+)", run_program(["git", "--version"]).output)
    if not version or (int(version[1]), int(version[2])) < _OLDEST:
        found = f"git {version[0]} is too old" if version else "No git was found on PATH"
        hint = "Install git {}.{} or later. Only `backport` needs it.".format(*_OLDEST)
        raise PatcherError(f"{found}.", hint)


def run_git(
    folder: Path, arguments: Sequence[str], stdin: bytes = b"", index: Path | None = None
) -> ProgramResult:
    """A command that needs no server. It sees none of the user's settings."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= _ALWAYS | _NO_SETTINGS | ({"GIT_INDEX_FILE": str(index)} if index else {})
    command = [*_git(folder, f"core.attributesFile={os.devnull}"), *arguments]
    return run_program(
        command, environment=environment, stdin=stdin, timeout=_LOCAL_SECONDS, keep_stdout=True
    )


def fetch(
    folder: Path,
    url: str,
    wanted: Sequence[str],
    object_filter: str,
    on_bytes: Callable[[int], None],
    *,
    by_id: bool,
) -> ProgramResult:
    """Fetches refspecs, or trees and blobs `by_id`, with the user's credentials and proxies.

    The remote exists only for this command. So no password is stored, and no other command can
    make git fetch what is missing by itself, which it does with one request for each file.
    """
    settings = [
        "remote.patcher.promisor=true",
        f"remote.patcher.partialCloneFilter={object_filter}",
        "protocol.version=2",  # the first in which any object can be asked for
        "fetch.fsckObjects=false",
        "fetch.writeCommitGraph=false",
        # A server that hears of our commits takes it that we have their files.
        f"fetch.negotiationAlgorithm={'noop' if by_id else 'default'}",
    ]
    command = [*_git(folder, *settings), "--config-env=remote.patcher.url=PATCHER_GIT_URL"]
    command += ["fetch", "--quiet", "--prune", "--no-tags", "--no-auto-gc", "--stdin"]
    command += ["--no-write-fetch-head", "--recurse-submodules=no", f"--filter={object_filter}"]
    environment = {k: v for k, v in os.environ.items() if not _ANOTHER_REPOSITORY.fullmatch(k)}
    environment |= _ALWAYS | {"PATCHER_GIT_URL": url}
    before, deadline = _pack_bytes(folder), time.monotonic() + _FETCH_SECONDS
    with start_program([*command, "patcher"], environment=environment) as running:
        running.feed("".join(f"{each}\n" for each in wanted).encode(), _FETCH_SECONDS)
        while time.monotonic() < deadline:
            on_bytes(_pack_bytes(folder) - before)
            if (done := running.finish(b"", _PROGRESS_SECONDS)).returncode is not None:
                return done
    return ProgramResult(False, f"it did not finish in {_FETCH_SECONDS} s")


def _git(folder: Path, *settings: str) -> list[str]:
    every = (f"core.hooksPath={os.devnull}", *settings)
    return ["git", f"--git-dir={folder}", *(word for each in every for word in ("-c", each))]


def _pack_bytes(folder: Path) -> int:
    total = 0
    for pack in (folder / "objects/pack").glob("*"):
        with suppress(FileNotFoundError):  # git renames a pack once it is whole
            total += pack.stat().st_size
    return total
