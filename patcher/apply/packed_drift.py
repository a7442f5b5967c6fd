"""Saying where the code is, when a patch finds it in no loose file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from patcher.engine.plan import Outcome
from patcher.errors import Exit, PatcherError
from patcher.store.folder import Folder
from patcher.store.packed_code import PackedCode, as_packed, packed_in

_IN_MAC_APP = "Contents/Resources/app.asar"


def with_packed_code_named(outcomes: Sequence[Outcome], root: Path) -> Sequence[Outcome]:
    if not any(outcome.problem is Exit.DRIFTED for outcome in outcomes):
        return outcomes
    if not (packed := next(_packed(root), None)):
        return outcomes
    cause = f"this package keeps code in {packed.path}, {packed.kind}, which patcher cannot change"
    return [
        replace(outcome, reason=f"{cause}\nIn its files: {outcome.reason}", hint=packed.way_out)
        if outcome.problem is Exit.DRIFTED
        else outcome
        for outcome in outcomes
    ]


def refuse_packed_root(given: Path) -> None:
    """For a --root that is such a file, or a folder that holds one in place of a package."""
    place = given.expanduser().resolve()
    if (place / "package.json").exists():
        return
    for path in (place, place / "app.asar", place / "resources/app.asar", place / _IN_MAC_APP):
        if path.is_file():
            with closing(Folder(path.parent)) as folder:
                if packed := as_packed(folder, path.name):
                    message = f"{path} is {packed.kind}, and patcher changes only loose files."
                    raise PatcherError(message, packed.way_out)


def _packed(root: Path) -> Iterator[PackedCode]:
    """In the package, or else in the optional dependency that holds its build for this machine."""
    with closing(Folder(root)) as folder:
        yield from packed_in(folder)
    manifest = json.loads((root / "package.json").read_bytes())
    for name in manifest.get("optionalDependencies") or ():
        for above in (root, *root.parents):
            place = above / "node_modules" / name
            with suppress(OSError), closing(Folder(place)) as folder:
                yield from (each._replace(path=f"{name}/{each.path}") for each in packed_in(folder))
