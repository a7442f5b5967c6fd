"""`patcher import`: one package's diffs become a patch, which is tried before it is written."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import nodesemver
from msgspec.structs import asdict, replace

from patcher.authoring.deriving.files import draft_of
from patcher.authoring.importing.old_tools import Source
from patcher.authoring.importing.subject import Subject, executable_paths, subject_of
from patcher.authoring.importing.trial import Fault, Trial, trial_on
from patcher.engine.place.imported import imported_table
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.patchfile.schema import MAX_FILE_BYTES, PatchTable, from_toml
from patcher.patchfile.writing import as_toml


class ImportedPatch(NamedTuple):
    install: Install  # on which it was checked
    text: str
    edits: int
    text_edits: int
    notes: list[str]


def imported(
    source: Source, installed: Sequence[Install], node: Callable[[], NodeBinary]
) -> ImportedPatch:
    subject = subject_of(source, installed)
    install, notes = subject.install, []
    names = ", ".join(diff.name for diff in source.diffs)
    if not subject.sides.after:
        raise PatcherError(f"{names} changes no file's content.", "Delete it.")
    top = {"summary": f"From {names}", "package": install.name}
    others = [e for e in installed if e.name == install.name and e not in subject.reached]
    ours = {each.version for each in (install, *subject.reached)}
    if versions := _sparing({each.version for each in others} - ours, ours):
        top["versions"] = versions
        notes.append(
            f"It is limited to versions {versions}, to spare the copies that the diff did not "
            "change. Widen that when you upgrade past it."
        )
    notes += [
        f"It also reaches the copy at {each.root}, which has the same version."
        for each in others
        if each.version in ours
    ]
    with trial_on(install, subject.sides, node) as trial:
        patch = _proven(top, subject, trial, names)
    if len(patch.text.encode()) > MAX_FILE_BYTES:
        largest = max(subject.sides.after.items(), key=lambda file: len(file[1] or b""))[0]
        raise PatcherError(
            f"{names} makes a patch of over 1 MB. Its largest file is {largest}.",
            "Take build output, such as source maps, out of the diff.",
        )
    return patch._replace(notes=[*patch.notes, *notes])


def _proven(top: dict[str, Any], subject: Subject, trial: Trial, names: str) -> ImportedPatch:
    """A script whose changes fail the trial as code is merged as text."""
    before, after = subject.sides
    programs, as_text = executable_paths(subject), dict[str, str]()
    while True:
        with trial.bundle() as bundle:
            draft = draft_of(bundle, before, after, keeps_layout=True, as_text=as_text)
            edition = draft.edition(subject.install.version)
            skip = tuple(trial.plain_copies(draft)) or None
            scripts = [
                path for path in after if path in bundle.scripts and path not in edition.paths
            ]
        files = tuple(replace(table, executable=table.path in programs) for table in edition.file)
        patch = PatchTable(**top, skip=skip, **asdict(replace(edition, file=files)))
        patch, fault = _tried(
            replace(patch, imported=imported_table(patch, after, after.get)), trial, names
        )
        if fault is None:
            break
        if not scripts:
            raise PatcherError(
                f"{names} does not work as a patch: {fault.reason}",
                "Correct the diff, or write that part of the patch by hand.",
                Exit.FAILED,
            )
        cause = fault.reason.partition("\n")[0]
        as_text |= dict.fromkeys(
            [path for path in scripts if path in fault.paths] or scripts, cause
        )
    notes = [*subject.notes, *draft.notes]
    if patch.skip:
        notes.append(
            f"The diff leaves the copies in {', '.join(patch.skip)} as they are, and so does the "
            "patch. Take them out of its `skip` to reach them too."
        )
    texts = len(patch.paths)
    return ImportedPatch(
        subject.install,
        as_toml(patch),
        len([*patch.change, *patch.link, *patch.file]) - texts,
        texts,
        notes,
    )


def _tried(patch: PatchTable, trial: Trial, names: str) -> tuple[PatchTable, Fault | None]:
    """With the copies that the diff leaves alone in its `skip`."""
    if not (patch.change or patch.link or patch.file):
        return patch, Fault([], "it would change nothing")
    while True:
        fault = trial.fault(from_toml(as_toml(patch), names))
        if fault is None or not fault.to_skip:
            return patch, fault
        patch = replace(patch, skip=tuple(sorted([*(patch.skip or ()), *fault.to_skip])))


def _sparing(others: set[str], ours: set[str]) -> str | None:
    """The widest range around our versions that holds none of the others."""
    if not all(nodesemver.parse(version, loose=True) for version in (*others, *ours)):
        return None
    ordered = nodesemver.sort([*others, *ours], loose=True)
    places = [at for at, version in enumerate(ordered) if version in ours]
    first, last = places[0], places[-1]
    lower = [f">={ordered[first]}"] if first else []
    upper = [f"<{version}" for version in ordered[last + 1 : last + 2]]
    return " ".join([*lower, *upper]) or None


def patch_path(folder: Path, install: Install, is_one_of_several: bool) -> Path:
    name = f"{install.name}-{install.version}" if is_one_of_several else install.name
    return folder / (re.sub(r"[^\w.+-]+", "-", name).strip("-.+") + ".toml")
