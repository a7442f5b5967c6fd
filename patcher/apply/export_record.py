"""What `patcher export` has written in a project, and whether that is still true."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from patcher.host.dependencies import Kind, installed_packages
from patcher.host.lockfiles import left_out_versions, locked_releases
from patcher.host.project import Project
from patcher.host.records import Record, read_record
from patcher.patchfile.schema import PATCH_NAME
from patcher.store.ledger import digest

EXPORTED = "patches/exported"
RECORD = f"{EXPORTED}/record.json"

Versions = dict[str, set[str]]  # by package


class ExportedRelease(msgspec.Struct, frozen=True, omit_defaults=True):
    """With no diff, the patches were tried on this release and it needs none of them."""

    diff: str = ""
    sha256: str = ""  # of the diff
    place: str = ""  # what the diff's paths start with, for patch-package
    files: dict[str, str] = {}  # the hash of each file once it is patched


class ExportRecord(Record, frozen=True):
    """install.cjs reads it too. Paths start at the project."""

    manager: str
    by_patch_package: bool
    patches: list[str]  # the files and folders of patches that were given, besides `patches`
    sources: dict[str, str]  # the hash of each patch file, and of each file that one reads
    workspaces: list[str]
    packages: dict[str, dict[str, ExportedRelease]]  # by name, and then by version
    added: tuple[str, ...] = ()  # the settings that the project lacked, and that go with the hook

    @property
    def diffs(self) -> dict[tuple[str, str], ExportedRelease]:
        return {
            (name, version): release
            for name, releases in self.packages.items()
            for version, release in releases.items()
            if release.diff
        }


def read_export(project: Project) -> ExportRecord | None:
    way_out = "Restore it from version control or delete it, then run `patcher export`."
    return read_record(project.root / RECORD, ExportRecord, way_out)


def source_digest(path: Path) -> str:
    """A checkout may have changed the line endings."""
    return digest(path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None)


def patch_paths(project: Project, more: Sequence[str]) -> Iterator[str]:
    for place in ("patches", *more):
        if (project.root / place).is_file():
            yield place
        names = sorted(path.name for path in (project.root / place).glob("*"))
        yield from (f"{place}/{name}" for name in names if PATCH_NAME.fullmatch(name))


def installed_versions(project: Project, packages: Iterable[str]) -> Versions:
    wanted = {name.casefold() for name in packages}
    versions: Versions = {}
    for each in installed_packages(project):
        if each.kind is not Kind.SOURCE and each.name.casefold() in wanted:
            versions.setdefault(each.name, set()).add(each.version)
    return versions


def versions_in_use(project: Project, packages: Collection[str]) -> Versions:
    """Those that are installed, and those that this install has left out."""
    versions, locked = installed_versions(project, packages), locked_releases(project)
    for name in {*versions, *packages}:
        if left_out := left_out_versions(locked, name, versions.get(name, set())):
            versions.setdefault(name, set()).update(left_out)
    return versions


def stale_parts(project: Project, record: ExportRecord) -> Iterator[str]:
    """Why the diffs are not what the patches give for the project as it is now."""
    root = project.root
    for path in sorted({*record.sources, *patch_paths(project, record.patches)}):
        if source_digest(root / path) != record.sources.get(path):
            yield f"{path} has changed since the export"
    for name, versions in versions_in_use(project, record.packages).items():
        for version in sorted(versions - record.packages.get(name, {}).keys()):
            yield f"{name} {version} has no diff"
    # `pnpm deploy` goes by the lockfile alone, and leaves out a diff that is not in it.
    lock = project.lock.read_text() if project.manager == "pnpm" and project.lock else None
    for release in record.diffs.values():
        diff = root / release.diff
        if not diff.is_file() or digest(diff.read_bytes()) != release.sha256:
            yield f"{release.diff} is not as it was exported"
        elif lock is not None and release.sha256 not in lock and release.diff not in lock:
            yield f"the lockfile lacks {release.diff}"
