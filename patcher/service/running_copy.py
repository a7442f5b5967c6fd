"""Which copy of a package a command line runs."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from patcher.errors import PatcherError
from patcher.host.install import Install, read_install
from patcher.service.managers import ServiceSearch
from patcher.service.service import Launch, Service

_SHIM_BYTES = 16_384
_MAY_SET_PATH = re.compile(r"PATH|(?<!\S)(?:source|\.|eval|env|-l|--login)\s")


def services_running(install: Install, search: ServiceSearch) -> list[Service]:
    """The services that run this install. An error, with the cause, when none does."""
    runs = [(each, install_launched(each.launch, install.name, "")) for each in search.services]
    if proven := [service for service, copy in runs if copy and copy.root == install.root]:
        return proven
    # Behind a wrapper that hides its target, a lone service is trusted because of its name.
    if len(runs) == 1 and runs[0][1] is None:
        return search.services
    for service, copy in runs:
        if copy:
            raise PatcherError(
                f"{service.name} runs the copy in {copy.root}, not {install.root}.",
                "Give that folder as --root, or name the right service with --unit.",
            )
    if runs:
        raise PatcherError(
            f"Which of these runs {install.root} is not clear: "
            f"{', '.join(service.name for service in search.services)}.",
            "Name the service with --unit NAME.",
        )
    raise search.failure()


def files_named(launch: Launch) -> Iterator[Path]:
    """The files that the command line names, in order."""
    words = launch.arguments
    for first, word in enumerate(words):
        if "/" not in word and (found := shutil.which(word, path=launch.environment["PATH"])):
            yield Path(found)
        for last in range(first, len(words)):
            path = launch.folder / " ".join(words[first : last + 1]).strip("\"';")
            if os.path.isfile(path):
                yield path


def install_launched(launch: Launch, package: str, found_by: str) -> Install | None:
    search = launch.environment["PATH"]
    found = (install_behind(path, package, found_by, search) for path in files_named(launch))
    return next(filter(None, found), None)


def install_behind(program: Path, package: str, found_by: str, search: str = "") -> Install | None:
    """The install that holds this program, or that it starts as a shim or a wrapper."""
    for path in (program, *_targets(program, package, search)):
        # Links are followed last: the way through them is what outlasts an upgrade.
        for folder in (*path.parents, *Path(os.path.realpath(path)).parents):
            if install := install_at(folder, package, found_by):
                return install
    return None


def install_at(folder: Path, package: str, found_by: str) -> Install | None:
    if os.path.isfile(folder / "package.json"):
        with suppress(PatcherError, OSError):
            install = read_install(folder, found_by)
            return install if install.name == package else None
    return None


def _targets(program: Path, package: str, search: str) -> list[Path]:
    """What a shell script names. `search` is the PATH that it starts with."""
    try:
        with program.open("rb") as file:
            script = os.fsdecode(file.read(_SHIM_BYTES))
    except OSError:
        return []
    if not re.match(r"#!.*sh\b", script):
        return []
    script = re.sub(r"\$basedir\w*", lambda _: str(program.resolve().parent), script)
    words = []
    for line in script.splitlines():
        with suppress(ValueError):  # a quote that goes on in the next line
            words += shlex.split(line, comments=True)
    if package in words and not _MAY_SET_PATH.search(script):
        words.append(shutil.which(package, path=search) or "")
    paths = (Path(os.path.normpath(word)) for word in words if word.startswith("/"))
    return [path for path in paths if package in str(path) and os.path.isfile(path)]
