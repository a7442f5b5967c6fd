"""`patcher import`: one package's diffs become a patch, which is tried before it is written."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import nodesemver
from msgspec.structs import replace

from patcher.authoring.importing.old_tools import Source
from patcher.authoring.importing.subject import Subject, executable_paths, subject_of
from patcher.authoring.importing.trial import Fault, Trial, trial_on
from patcher.authoring.tables import tables_for
from patcher.engine.place.file_edits import tables_between
from patcher.engine.place.imported import imported_table
from patcher.errors import Exit, PatcherError
from patcher.host.install import Install
from patcher.host.node import NodeBinary
from patcher.patchfile.schema import MAX_FILE_BYTES, from_toml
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


def _proven(top: dict[str, str], subject: Subject, trial: Trial, names: str) -> ImportedPatch:
    """A script whose structural edits fail the trial is edited as text."""
    before, after = subject.sides
    programs, notes = executable_paths(subject), [*subject.notes]
    with trial.bundle() as bundle:
        derived = {p: tables_for(bundle, {p: (before[p], after[p])}, exact=True) for p in after}
    as_text = {path: each.files for path, each in derived.items() if each.files}
    while True:
        structural = sorted(derived.keys() - as_text.keys())
        edits = [edit for path in structural for edit in derived[path].edits]
        files = [
            replace(table, executable=path in programs)
            for path in sorted(as_text)
            for table in as_text[path]
        ]
        fault = Fault([], "it would change nothing")
        if edits or files:
            patch = from_toml(as_toml(top, edit=edits, file=files), names)
            known = {"imported": msgspec.to_builtins(imported_table(patch, after, after.get))}
            text = as_toml(top | known, edit=edits, file=files)
            if not (found := trial.fault(from_toml(text, names))):
                return ImportedPatch(subject.install, text, len(edits), len(files), notes)
            fault = found
        if not structural:
            raise PatcherError(
                f"{names} does not work as a patch: {fault.reason}",
                "Correct the diff, or write that part of the patch by hand.",
                Exit.FAILED,
            )
        failed = [path for path in structural if path in fault.paths] or structural
        cause = fault.reason.partition("\n")[0]
        notes.append(f"It edits {', '.join(failed)} as text. A structural edit failed: {cause}.")
        as_text |= {path: tables_between(path, before[path], after[path]) for path in failed}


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
