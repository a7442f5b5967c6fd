"""Which patches are looked at on which install, and where a change goes whose code is not found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from patcher.apply.workspace import Workspace
from patcher.authoring.editing.opening import place_of, wanted_by
from patcher.authoring.rebasing.troubles import Trouble
from patcher.authoring.showing.targets import Target, no_such_name
from patcher.authoring.workplace import Workplace
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.engine.library import check_ids
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import PatchFile
from patcher.patchfile.versions import in_range


class Pairing(NamedTuple):
    place: Workplace  # for one install
    files: list[PatchFile]


def pairings(place: Workplace, ids: Sequence[str]) -> list[Pairing]:
    """In a project, each version of each dependency that has a patch. No `ids` means all."""
    files = place.patch_files()
    check_ids(ids, {file.id for file in files})
    files = [file for file in files if file.id in ids or not ids]
    places = _dependencies(place, files) if place.project else [place]
    found = [Pairing(each, _files_for(each, files, places)) for each in places]
    if lost := [name for name in ids if all(f.id != name for each in found for f in each.files)]:
        table = next(file.table for file in files if file.id == lost[0])
        message = f"{lost[0]} is for {table.package if table else ''}, which is not there."
        raise PatcherError(message, "Name that package's folder with --root.")
    return [each for each in found if each.files or not place.project]


def _dependencies(place: Workplace, files: Sequence[PatchFile]) -> list[Workplace]:
    if place.root or place.package:
        return [place]
    wanted = [i for i in place.dependencies if any(f.table and f.is_for(i.name) for f in files)]
    names = (each.name if place.against else f"{each.name}@{each.version}" for each in wanted)
    return [replace(place, package=name) for name in dict.fromkeys(names)]


def _files_for(
    place: Workplace, files: Sequence[PatchFile], places: Sequence[Workplace]
) -> list[PatchFile]:
    """A patch that `versions` keeps to one copy of a package is not for its other copies."""

    def is_meant(file: PatchFile, each: Workplace) -> bool:
        install, versions = each.install, file.table and file.table.versions
        return file.is_for(install.name) and in_range(
            install.version, versions or None, install.name
        )

    own = [file for file in files if file.is_for(place.install.name)]
    return [f for f in own if is_meant(f, place) or not any(is_meant(f, p) for p in places)]


@dataclass
class HomeChooser:
    """By the options, or else by asking."""

    place: Workplace
    workspace: Workspace
    bundle: Bundle
    onto: Mapping[str, str]
    ask: Callable[[str], str | None]
    again: Callable[..., str]  # the command, with more words

    def __call__(self, trouble: Trouble, likeliest: Sequence[Copy | str]) -> Copy | str | None:
        if trouble.name in self.onto:
            return self._found(self.onto[trouble.name])
        places = [each if isinstance(each, str) else place_of(each) for each in likeliest]
        titles = ["" if isinstance(each, str) else f"{each.title} at " for each in likeliest]
        rows = [
            f"  {n}. {title}{place}"
            for n, (title, place) in enumerate(zip(titles, places, strict=True), 1)
        ]
        problem = "\n".join([f"{trouble.described}.", *["The likeliest are:"] * bool(rows), *rows])
        choices = f"{'A number, or a' if rows else 'A'} name, a place or a file to move it to"
        question = f"{problem}\n{choices}; `drop` to do without it; nothing to stop: "
        while answer := self.ask(question):
            if answer == "drop":
                return None
            if answer.isdecimal() and 0 < int(answer) <= len(likeliest):
                return likeliest[int(answer) - 1]
            try:
                return self._found(answer)
            except PatcherError as error:
                question = f"{error.message} Another: "
        onto = self.again("--onto", f"{trouble.name}={places[0] if places else 'TARGET'}")
        drop = self.again("--drop", trouble.name)
        hint = f"Say where it goes, or do without it:\n  {onto}\n  {drop}"
        raise PatcherError(problem, hint, Exit.DRIFTED)

    def _found(self, given: str) -> Copy | str:
        target, install = Target.of(given), self.workspace.install
        wanted = wanted_by(target, self.place, self.workspace, self.bundle)
        if wanted.path is None:
            error = (
                no_such_name(given, install, self.place)
                if target.is_name
                else target.no_such_file(install, ())
            )
            raise PatcherError(error.message, error.hint)
        return wanted.copy or wanted.path
