"""Sorting the files that a merge changed: source to compare, text to edit, and the rest."""

import posixpath
import re
from collections.abc import Sequence

from patcher.authoring.backport.parts import (
    CannotCarry,
    Parts,
    is_code,
    likely_kind,
    manifest_change,
)
from patcher.authoring.backport.presence import Presence
from patcher.authoring.backport.settings import only_picks_other_files
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.backport.source_draft import SourceDraft
from patcher.authoring.backport.sources import SourceTree
from patcher.authoring.deriving.files import SHEBANG, add_text_change
from patcher.bundle.listing import SCRIPTS

_BUILD_SETTINGS = re.compile(
    r"(^|/)([\w.-]*\.config\.[cm]?[jt]s|gulpfile\.\w+|(es)?build[\w-]*\.[cm]?[jt]s)$"
)
_PROSE = re.compile(r"\.mdx?$")
_TEST_RUNNER = re.compile(
    rb"""["'](?:vitest|node:test|bun:test|@jest/globals|mocha|chai|ava|tape?|tsd|tstyche)["']"""
)


def why_it_does_not_ship(
    path: str, old: SourceBundle, shipped: Shipped, presence: Presence
) -> str | None:
    """For a file of the release, or one that it lacks. None unless the package shows that."""
    kind = likely_kind(path) or _other_package(path, old) or _loose_script(path, old)
    if kind and _is_never_run(path, old, shipped):
        return kind
    if not kind or path in old.searched or shipped.has_namesake(path):
        return None
    if is_code(path) and path in old.tree.paths and presence.has_own_code(path):
        return None
    return kind


def _is_never_run(path: str, old: SourceBundle, shipped: Shipped) -> bool:
    """A package may ship its manual and its tests, which the program does not read."""
    name = posixpath.basename(path)
    if _PROSE.search(name):
        return name.startswith(("README", "CHANGELOG")) or not shipped.mentions(name)
    return bool(_TEST_RUNNER.search(old.tree.read(path) or b"")) and not old.importers(path)


def _other_package(path: str, old: SourceBundle) -> str | None:
    """For a file of a sibling that the package neither bundles nor depends on."""
    name = _sibling_of(path, old.tree)
    if name is None or name in old.tree.installed:
        return None
    is_bundled = any(other.startswith(f"{old.tree.workspaces[name]}/") for other in old.searched)
    return None if is_bundled else "another package"


def _loose_script(path: str, old: SourceBundle) -> str | None:
    """For code at the top of a repository of several packages, such as a playground."""
    is_outside = old.tree.folder and not path.startswith(f"{old.tree.folder}/")
    is_loose = is_outside and is_code(path) and _sibling_of(path, old.tree) is None
    return "outside the package" if is_loose and not _BUILD_SETTINGS.search(path) else None


def _sibling_of(path: str, tree: SourceTree) -> str | None:
    """The name of the package that a file lies in, unless that is ours."""
    if not tree.folder or path.startswith(f"{tree.folder}/"):
        return None
    around = {n: folder for n, folder in tree.workspaces.items() if path.startswith(f"{folder}/")}
    return max(around, key=lambda name: len(around[name]), default=None)


def sort_files(paths: Sequence[str], draft: SourceDraft, parts: Parts) -> list[str]:
    """Adds what the package ships unbuilt to the draft, and gives the source that a build reads."""
    sources = []
    for path in paths:
        try:
            if _is_source(path, draft, parts):
                sources.append(path)
        except CannotCarry as error:
            parts.block(path, error)
    return sources


def _is_source(path: str, draft: SourceDraft, parts: Parts) -> bool:
    old, new = draft.old, draft.new
    if posixpath.basename(path) == "package.json" and not likely_kind(path):
        change = manifest_change(old.tree.read(path), new.tree.read(path), new.imports_package)
        if change and not _other_package(path, old):
            raise CannotCarry(change)
        parts.pass_over(path, "nothing in it that an install uses")
        return False
    if only_picks_other_files(path, old.tree.read(path), new.tree.read(path)):
        parts.pass_over(path, "it changes no option of the compiler")
        return False
    is_imported = path in new.searched and bool(new.importers(path))
    if not is_imported and (kind := why_it_does_not_ship(path, old, draft.shipped, draft.presence)):
        parts.pass_over(path, kind)
        return False
    if _ships_as_text(path, draft, is_imported):
        _carry_as_text(path, draft, parts, is_imported)
        return is_code(path)
    if not is_imported:
        _check_unimported(path, draft)
    _check_code(path, draft)
    return True


def _ships_as_text(path: str, draft: SourceDraft, is_imported: bool) -> bool:
    """A script's code is carried as code, so that it reaches the builds that were made from it."""
    before, after, shipped = draft.old.tree.read(path), draft.new.tree.read(path), draft.shipped
    is_script = path.endswith(SCRIPTS) and after and (before or is_imported)
    if is_script or (is_code(path) and path in shipped.counterparts):
        return False
    return shipped.would_ship(path) if before is None else shipped.is_verbatim(path)


def _carry_as_text(path: str, draft: SourceDraft, parts: Parts, is_imported: bool) -> None:
    old, new, shipped = draft.old, draft.new, draft.shipped
    add_text_change(draft, shipped.in_package(path), old.tree.read(path), new.tree.read(path))
    parts.carry(path, "the package ships it as it is")
    if is_imported and not is_code(path) and any(map(shipped.holders.get, new.importers(path))):
        raise CannotCarry("a build has taken it in, and it is not JavaScript or TypeScript")


def _check_unimported(path: str, draft: SourceDraft) -> None:
    tree = draft.old.tree
    if (sibling := _sibling_of(path, tree)) in tree.installed:
        raise CannotCarry(f"it is in the dependency {sibling}, which needs a backport of its own")
    if _BUILD_SETTINGS.search(path) and not draft.presence.is_loaded(path):
        raise CannotCarry("it may change how the package is built")
    if is_code(path) and tree.read(path) is None and _may_be_a_script(path, draft):
        raise CannotCarry("it is new, and a build may make a script of it")


def _check_code(path: str, draft: SourceDraft) -> None:
    if not is_code(path):
        raise CannotCarry("it is not JavaScript or TypeScript")
    texts = [bundle.tree.read(path) or b"" for bundle in (draft.old, draft.new)]
    first_lines = {line and line[0] for line in map(SHEBANG.match, texts)}
    if all(texts) and len(first_lines) > 1:
        raise CannotCarry("its `#!` line changes")


def _may_be_a_script(path: str, draft: SourceDraft) -> bool:
    """For a file that nothing imports: its neighbours have one, or new code names it."""
    folder, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
    shipped, words = draft.shipped, [f"{stem}.{end}".encode() for end in ("js", "mjs", "cjs", "ts")]
    beside = (p for p in shipped.counterparts if posixpath.dirname(p) == folder)
    has_scripts = any(shipped.is_compiled(shipped.counterparts[each][0]) for each in beside)
    is_named = set(draft.new.holding(words)) - set(draft.old.holding(words)) - {path}
    return shipped.looks_like_source(path) and (has_scripts or bool(is_named))
