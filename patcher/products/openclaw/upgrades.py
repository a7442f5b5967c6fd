"""Whether openclaw is being upgraded now. Markers outlive an upgrade, so only a process counts."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import psutil

from patcher.products.openclaw.plugins import is_changing_plugins

# Beside the package under npm, and beside the whole global project under pnpm and bun.
_STAGE = re.compile(r"\.openclaw[-.]update-(stage|native)-.*")
_BACKUP = re.compile(r"\.openclaw\.package-backup-(?P<pid>\d+)-(?P<made_at>\d+)")
# The tarball holds these, and its install script removes them, if it is allowed to run.
_PENDING = (".openclaw-lifecycle-pending", "dist/openclaw-install-guard")

# openclaw renames its process to `openclaw-update`, but not at once, and not under Bun.
_OPENCLAW = re.compile(
    r"(?:.*/)?openclaw(?:\.mjs|/dist/(?:index|entry)\.m?js)?"
    r"(?:-|(?: --profile \S+| --[\w=-]+)* (?:--)?)(?P<command>update|plugins)(?: |$)"
)
_PACKAGE_MANAGER = re.compile(
    r"(?:.*/)?(?:npm|npm-cli|pnpm|bun|yarn)(?:\.\w+)? (?:\S+ )*?"
    r"(?:i|install|add|up|update|upgrade|rebuild)(?: |$)"
)
_INSTALL_SCRIPT = re.compile(r".*scripts/(?:pre|post)install")
_INTERPRETER = re.compile(r"(?:.*?/)?(?:node|nodejs|bun|bun\.exe) (?:-\S+ )*")

_HANDOVER_SECONDS = 3  # one process of an upgrade may end just before the next one starts
_CLOCK_SLACK_SECONDS = 2  # a process's start is known only to the second


class _Process(NamedTuple):
    pid: int
    uid: int
    started_at: float
    line: str

    def runs(self, command: re.Pattern[str]) -> re.Match[str] | None:
        interpreter = _INTERPRETER.match(self.line)
        return command.match(self.line) or command.match(
            self.line[interpreter.end() :] if interpreter else ""
        )

    def is_openclaw(self, command: str) -> bool:
        found = self.runs(_OPENCLAW)
        return bool(found and found["command"] == command)

    def could_have_made(self, path: Path) -> bool:
        return self.started_at < _changed_at(path) + _CLOCK_SLACK_SECONDS


def upgrade_under_way(folder: Path, plugin_folders: Sequence[Path] = ()) -> str | None:
    """What shows it, for the package in this folder or for one of its plugins."""
    processes = list(_other_processes())
    of_plugins = (_plugin_signs(each, processes) for each in plugin_folders)
    return next(chain(_package_signs(folder, processes), *of_plugins), None)


def _package_signs(folder: Path, processes: list[_Process]) -> Iterator[str]:
    around = sorted(_entries_around(folder))
    stages = [path for path in around if _STAGE.fullmatch(path.name)]
    pending = [folder / name for name in _PENDING if os.path.lexists(folder / name)]
    backups = [(path, found) for path in around if (found := _BACKUP.fullmatch(path.name))]
    for process in processes:
        # It goes on to restart and verify after its markers are gone.
        if process.is_openclaw("update") and any(
            map(process.could_have_made, [folder / "package.json", *stages])
        ):
            yield f"`openclaw update` (process {process.pid}) is still at work"
        for path, backup in backups:
            is_older = process.started_at < int(backup["made_at"]) / 1000 + _CLOCK_SLACK_SECONDS
            if process.pid == int(backup["pid"]) and is_older:
                yield f"{path} is in use by an update (process {process.pid})"
        for path in (*stages, *pending):
            installs = process.runs(_PACKAGE_MANAGER) and process.could_have_made(path)
            if installs or (process.runs(_INSTALL_SCRIPT) and _works_in(process, folder)):
                yield f"{path} shows an install (process {process.pid}) that is still at work"
    for path in (*stages, *pending):
        if 0 <= time.time() - _changed_at(path) < _HANDOVER_SECONDS:
            yield f"{path} shows an upgrade that was at work a moment ago"


def _plugin_signs(folder: Path, processes: list[_Process]) -> Iterator[str]:
    if not os.path.isdir(folder):
        return
    for process in processes:
        is_owners = process.uid in (0, folder.stat().st_uid)
        for command in ("plugins", "update"):
            if is_owners and process.is_openclaw(command) and process.could_have_made(folder):
                yield f"`openclaw {command}` (process {process.pid}) is still at work"
    if is_changing_plugins(folder):
        yield f"openclaw is changing the plugins in {folder}"


def _entries_around(folder: Path) -> Iterator[Path]:
    for parent in {*folder.parents, *Path(os.path.realpath(folder)).parents}:
        with suppress(OSError):
            yield from (parent / name for name in os.listdir(parent) if name[0] == ".")


def _other_processes() -> Iterator[_Process]:
    """Not those that started us: an install script that runs patcher would wait for itself."""
    callers = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid not in callers and process.status() != psutil.STATUS_ZOMBIE:
                line = " ".join(process.cmdline()[:12]).strip()[:1000]
                yield _Process(process.pid, process.uids().real, process.create_time(), line)


def _works_in(process: _Process, folder: Path) -> bool:
    with suppress(psutil.Error, OSError):
        return os.path.samefile(psutil.Process(process.pid).cwd(), folder)
    return False


def _changed_at(path: Path) -> float:
    """What is gone is being replaced right now."""
    with suppress(OSError):
        return path.lstat().st_ctime
    return time.time()
