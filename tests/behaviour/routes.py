"""The three ways from an edit to a patch. Each lays out its inputs, and gives patcher's arguments.

The paths are relative to the case's folder, where `original` is the release as it was published,
and `install` is the copy that patcher is given.
"""

from tests.behaviour.builds import BUILDS
from tests.behaviour.files import write_files
from tests.behaviour.git import make_repository
from tests.behaviour.sources import TSCONFIG
from tests.support.diffs import git_diff

TAG = "v1.0.0"


def _new(folder, drawing, release):
    """The hand edit is a rebuild of the first output. patcher must find the others by itself."""
    first, *others = (f"{output.folder}/" for output in BUILDS[drawing.build])

    def is_edited(name):
        return name.startswith(first) and not name.startswith(tuple(others))

    install = {name: text for name, text in release.package.items() if not is_edited(name)}
    install |= {name: text for name, text in release.fixed_package.items() if is_edited(name)}
    write_files(folder / "install", install)
    arguments = ["new", "fix", "--original", "original"]
    if drawing.number % 2 or install.keys() != release.package.keys():
        return [*arguments, "--edited"]
    changed = [name for name, text in install.items() if text != release.package[name]]
    return [*arguments, *(f"--from=install/{name}" for name in changed)]


def _import(folder, drawing, release):
    write_files(folder / "install", release.package)
    (folder / "fix.patch").write_bytes(git_diff(release.package, release.fixed_package))
    return ["import", "fix.patch"]


def _backport(folder, drawing, release):
    write_files(folder / "install", release.package)
    settings = {"package.json": release.package["package.json"], "tsconfig.json": TSCONFIG}
    released, fixed = settings | release.source, settings | release.fixed_source
    make_repository(folder / "upstream.git", released, fixed, TAG)
    # With --base, patcher does not ask npm about a package that is only ours.
    return ["backport", "main", "--repo", "./upstream.git", "--base", TAG, "--id", "fix"]


_ROUTES = {"new": _new, "import": _import, "backport": _backport}


def lay_out(folder, case, release):
    """Writes what the case's route needs, and returns the arguments that make the patch."""
    write_files(folder / "original", release.package)
    arguments = _ROUTES[case.route](folder, case.drawing, release)
    return [*arguments, "--root", "install", "--patches", "patches"]
