"""The package that a source's diffs were made for, and its files before and after them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from patcher.authoring.importing.applying import Misfit, Sides, sides_of
from patcher.authoring.importing.diff_file import FileDiff, read_diff
from patcher.authoring.importing.old_tools import Source
from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.registry import fetch_release
from patcher.patchfile.versions import in_range
from patcher.store.folder import Folder
from patcher.store.store import Store

_PLACE = re.compile(r"(?:node_modules/((?:@[^/]+/)?[^/]+)/)+")


class Subject(NamedTuple):
    install: Install
    sides: Sides
    steps: list[FileDiff]
    reached: list[Install]  # the installed copies that the old tool changes
    notes: list[str]


def subject_of(source: Source, installed: Sequence[Install]) -> Subject:
    steps = [step for diff in source.diffs for step in read_diff(diff)]
    source, steps = _relative_to_package(source, steps)
    reached = _reached(source, installed)
    if not (source.package or reached):
        raise PatcherError(
            f"Nothing says which package {source.diffs[0]} is for.",
            "Name the package's folder with --root DIR.",
        )
    faults: list[str] = []
    for install in _candidates(source, reached, faults):
        with closing(Folder(install.root)) as folder:
            try:
                sides = sides_of(steps, Store(folder, install.version).base_if_there)
            except Misfit as misfit:
                faults.append(f"In {install.name} {install.version} at {install.root}, {misfit}.")
                continue
        notes = []
        if source.version and install.version != source.version:
            notes = [
                f"It was checked on {install.version}, and not on {source.version}: {faults[0]}"
            ]
        return Subject(install, sides, steps, reached, notes)
    raise PatcherError(
        "\n".join([f"{source.diffs[-1].name} fits no copy of its package.", *faults]),
        "Install the version that it was made for, and name all of a package's numbered diffs.",
    )


def _relative_to_package(source: Source, steps: list[FileDiff]) -> tuple[Source, list[FileDiff]]:
    """patch-package's paths start at the project, and the others' at the package."""
    paths = [path for step in steps for path in step.paths]
    place = _PLACE.match(min(paths, key=lambda path: path.count("node_modules/")))
    if not place or not (source.place or not source.setting):
        return source._replace(place=None), steps
    prefix = place[0]
    if source.place:  # a package's diff can change what is nested in it
        prefix = "".join(prefix.partition(f"node_modules/{source.package}/")[:2])
    for path in paths:
        if not path.startswith(prefix):
            raise PatcherError(
                f"{source.diffs[0].name} changes {path}, which is outside {prefix}.",
                "Make one diff for each package.",
            )
    package = source.package if source.place else place[1]
    return source._replace(package=package), [step.below(prefix) for step in steps]


def _reached(source: Source, installed: Sequence[Install]) -> list[Install]:
    if named := [each for each in installed if each.found_by == "--root"]:
        return named
    if source.place:
        return [each for each in installed if each.root == source.place.resolve()]
    names = (each for each in installed if source.package in (each.name, _as_yarn_writes(each)))
    return [each for each in names if in_range(each.version, source.versions, each.name)]


def _as_yarn_writes(install: Install) -> str:
    return install.name.replace("/", "-")


def _candidates(source: Source, reached: list[Install], faults: list[str]) -> Iterator[Install]:
    """The version that it was made for comes first, from npm if it is not installed."""
    yield from (each for each in reached if source.version in (None, each.version))
    if source.version:
        try:
            yield _released(reached[0].name if reached else source.package, source.version)
        except PatcherError as error:
            faults.append(error.message)
        yield from (each for each in reached if each.version != source.version)
    elif not reached:
        faults.append(f"{source.package} is not installed, and the diff names no version.")


def _released(name: str, version: str) -> Install:
    """In the name of yarn's diff, a scope ends at one of the dashes."""
    if name.startswith("@") and "/" not in name:
        name = name.replace("-", "/", 1)
    return fetch_release(name, version)


def executable_paths(subject: Subject) -> set[str]:
    """The files that the diffs add as programs."""
    root = subject.install.root
    added = {path for path, content in subject.sides.before.items() if content is None}
    wanted = {step.new_path: step.is_executable for step in subject.steps if step.new_path}
    for path in sorted(path for path, is_wanted in wanted.items() if is_wanted):
        if path not in added and not _is_command(root, path):
            raise PatcherError(
                f"The diff makes {path} executable, and a patch cannot change a file's mode.",
                "Take the two `mode` lines out of the diff, and run chmod in a script.",
            )
    return {path for path in added if wanted.get(path)}


def _is_command(root: Path, path: str) -> bool:
    """A package manager makes these executable by itself."""
    commands = json.loads((root / "package.json").read_bytes()).get("bin") or {}
    listed = [commands] if isinstance(commands, str) else commands.values()
    return Path(path) in map(Path, listed)
