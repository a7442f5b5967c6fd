"""One release's diff, in the form and under the name that a package manager expects."""

import re
from pathlib import Path

from patcher.apply.changes import ChangedFile, unified_diff
from patcher.apply.export_record import EXPORTED, ExportedRelease
from patcher.authoring.exporting.planning import PatchedRelease
from patcher.errors import PatcherError
from patcher.host.install import Install
from patcher.host.project import Project, read_manifest
from patcher.splices import Splice, spliced
from patcher.store.exported import RECEIPT, receipt_for
from patcher.store.ledger import digest

_INSTEAD = "Leave that file out of the patch, or keep this package patched with a hook of its own."


def diff_of(
    release: PatchedRelease, project: Project, installed: Install | None
) -> tuple[ExportedRelease, str]:
    """Its entry in the record, and its text."""
    name = f"{release.name.replace('/', '__')}@{release.version}.patch"
    place = ""
    if project.uses_patch_package:
        chain = _chain(installed, project) or [release.name]
        place = "".join(f"node_modules/{each}/" for each in chain)
        name = f"{'++'.join(chain).replace('/', '+')}+{release.version}.patch"
    files = [_changed_file(release, path) for path in release.sides]
    if project.is_modern_yarn:
        for file in files:
            _refuse_odd_line_endings(release, file)
    files.append(_whole(RECEIPT, None, receipt_for(release.ledger, release.sides)))
    diff = b"".join(unified_diff(file, place, quote=False) for file in files)
    hashes = {path: entry.patched for path, entry in release.ledger.files.items()}
    return ExportedRelease(f"{EXPORTED}/{name}", digest(diff), place, hashes), diff.decode()


def _chain(installed: Install | None, project: Project) -> list[str]:
    """The packages on the way to this copy, by which patch-package names its diffs."""
    if not installed or not installed.root.is_relative_to(project.root):
        return []
    member, *chain = f"/{installed.root.relative_to(project.root)}".split("/node_modules/")
    # A workspace is reached through its link in the project's node_modules.
    workspace = [read_manifest(Path(f"{project.root}{member}")).name] if member else []
    return [*filter(None, workspace), *chain]


def _changed_file(release: PatchedRelease, path: str) -> ChangedFile:
    old, new = release.sides[path]
    label = f"{release.name} {release.version}"
    if not all(map(_is_text, (old, new))):
        message = f"{label}: the patch changes {path}, and a diff holds only UTF-8 text."
        raise PatcherError(message, _INSTEAD)
    if re.search(r'[\x00-\x1f"\\\x7f]| b/|\s$', path):
        raise PatcherError(f"{label}: a package manager's diff cannot name {path!r}.", _INSTEAD)
    splices = frozenset(release.ledger.files[path].all_splices)
    if new != spliced(old or b"", splices):
        return _whole(path, old, new)
    return ChangedFile(path, [], old, new, splices)


def _refuse_odd_line_endings(release: PatchedRelease, file: ChangedFile) -> None:
    """yarn drops each CR from a diff. install.cjs puts them back in a file that is all CRLF."""
    diff, new = unified_diff(file), file.new or b""
    is_mixed = re.search(rb"(?m)^\+.*\r$", diff) and re.search(rb"(?<!\r)\n", new)
    if is_mixed or re.search(rb"\r(?!\n)", diff):
        raise PatcherError(
            f"{release.name} {release.version}: {file.path} has line endings of several kinds, "
            "which yarn's diffs cannot keep.",
            _INSTEAD,
        )


def _whole(path: str, old: bytes | None, new: bytes | None) -> ChangedFile:
    return ChangedFile(path, [], old, new, frozenset([Splice(0, len(old or b""), 0, new or b"")]))


def _is_text(content: bytes | None) -> bool:
    return content is None or content.decode(errors="replace").encode() == content
