"""The command line's side of a Location: running the pipeline on it, and saying what was chosen."""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from patcher.apply import pipeline
from patcher.apply.location import Location
from patcher.apply.project_pointer import point_to_project
from patcher.apply.request import Request, targets_of
from patcher.apply.result import Result
from patcher.authoring.workplace import is_bundled
from patcher.cli.options import DEFAULT_PACKAGE
from patcher.cli.output import progress, say
from patcher.cli.summary import print_install
from patcher.errors import NoPermission, PatcherError
from patcher.hook.held import tell_hook
from patcher.host.install import Install
from patcher.patchfile.schema import PatchFile


def locate(root: Path | None, package: str, unit: str | None = None) -> Install:
    return Location(root, package, unit).install


def run_pipeline(location: Location, patches: Sequence[PatchFile], request: Request) -> Result:
    with progress() as step, offering_sudo(location):
        step(f"Fetching {location.against}" if location.against else "Finding the install")
        own = [file for file in patches if not is_bundled(file)]
        warnings = point_to_project(location.root, own) if location.root else []
        name = location.install.name
        patches = [f for f in patches if f in own or f.is_for(name) or f.id in request.only]
        result = pipeline.run(targets_of(location, patches, request), request, location, step)
        result = result.with_main(warnings=[*result.main.warnings, *warnings])
        return tell_hook(result.started())


def print_location(location: Location) -> None:
    print_install(location.install)
    if not location.root and not location.against:
        say((f"  chosen as {location.install.found_by}", "dim"))
    if (node := location.found_node) and not location.given_node:
        say((f"  Node: {node.path}, {node.found_by}", "dim"))


def command_for(verb: str, location: Location, more: Sequence[tuple[str, str]] = ()) -> str:
    """A command that means the same install as this one."""
    is_usual = location.package == DEFAULT_PACKAGE and not location.unit
    root = location.root or (None if is_usual else location.install.root)
    pairs = [*([("--root", str(root))] if root else []), *more]
    return shlex.join(["patcher", verb, *(word for pair in pairs for word in pair)])


def pinned_arguments(location: Location) -> list[str]:
    """This run's arguments, and what another user's search would not find again."""
    arguments = sys.argv[1:]
    if not location.root and "install" in vars(location):
        arguments += ["--root", str(location.install.route or location.install.root)]
    if (node := location.found_node) and not location.given_node and not node.chosen_by:
        arguments += ["--node", str(node.path)]
    return arguments


@contextmanager
def offering_sudo(location: Location) -> Iterator[None]:
    try:
        yield
    except NoPermission as error:
        if os.geteuid() == 0:
            raise
        from patcher.host.own_program import sudo_command

        command = sudo_command(pinned_arguments(location))
        raise PatcherError(error.message, f"Run it with sudo:\n  {command}") from None
