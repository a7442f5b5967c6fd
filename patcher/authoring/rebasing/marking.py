"""Conflicts as sections for the editor, with git's markers in them."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from patcher.authoring.deriving.parts import is_link_statement
from patcher.authoring.editing.opening import with_patch
from patcher.authoring.editing.patched_code import PatchedCode
from patcher.authoring.editing.sections import Definition, Section, lines_around, whole_file
from patcher.authoring.rebasing.sides import GONE
from patcher.authoring.rebasing.troubles import Trouble
from patcher.authoring.showing.targets import named_in
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.units import is_unit
from patcher.errors import Exit, PatcherError
from patcher.merge.text import Region, line_regions, with_markers
from patcher.patchfile.schema import ChangeTable, FileTable, LinkTable
from patcher.syntax.edit.linking import place_for_import
from patcher.syntax.scope.linkage import linkage_in

Labels = tuple[str, str, str]  # for ours, the base and theirs


class Conflict(NamedTuple):
    trouble: Trouble
    where: Copy | str  # a definition of the unpatched package, or a file
    base: bytes
    mine: bytes
    theirs: bytes | None = None  # if that has a part of the change already
    is_beside: bool = False  # it is code to add, and no other version of what is there


class _Doubted(Region):
    """A change of the patch whose lines merge, though its code does not."""

    @property
    def is_conflict(self) -> bool:
        return True


def marked_up(base: bytes, mine: bytes, theirs: bytes, labels: Labels) -> bytes:
    """The merge, with at least one part between markers, so that a person has to look."""
    regions = line_regions(base, mine, theirs)
    if not any(region.is_conflict for region in regions):
        regions = [_Doubted(*each) if each.mine != each.base else each for each in regions]
    if not any(region.is_conflict for region in regions):
        return _as_one_conflict(base, mine, theirs, labels)
    return with_markers(regions, theirs, labels)


def _as_one_conflict(base: bytes, mine: bytes, theirs: bytes, labels: Labels) -> bytes:
    return with_markers([_Doubted(base, mine, theirs, 0)], theirs, labels)


def marked_sections(
    conflicts: Sequence[Conflict], code: PatchedCode, labels: Labels
) -> list[Section]:
    """Two conflicts in the same code share a section, and the second stands at its end."""
    sections: list[Section] = []
    opened = [(_section(conflict, code), conflict) for conflict in conflicts]
    opened.sort(key=lambda pair: (pair[1].is_beside, pair[0].start - pair[0].end))
    for section, conflict in opened:
        holder = next((each for each in sections if each.holds(section)), None)
        _mark(holder or section, conflict, labels, is_apart=bool(holder) or conflict.is_beside)
        if not holder:
            sections.append(section)
    return sorted(sections, key=lambda section: (section.path, section.start))


def _mark(section: Section, conflict: Conflict, labels: Labels, is_apart: bool) -> None:
    table, base, mine = conflict.trouble.table, conflict.base, conflict.mine
    theirs = section.text.replace(b"\r\n", b"\n")
    theirs += b"\n" * (theirs[-1:] not in b"\n")
    section.notes.append(conflict.trouble.described)
    if GONE.encode() in mine:
        section.notes.append(f"This release has nothing for a name that ends in {GONE}.")
    if is_apart:
        alone, rest = _as_one_conflict(base, mine, b"", labels), section.conflict or theirs
        goes_first = isinstance(table, ChangeTable) and conflict.is_beside and not table.after
        section.conflict = alone + rest if goes_first else rest + alone
    elif isinstance(table, LinkTable) or not base:
        section.conflict = _as_one_conflict(base, mine, theirs, labels)
    else:
        section.conflict = marked_up(base, mine, conflict.theirs or theirs, labels)


def _section(conflict: Conflict, code: PatchedCode) -> Section:
    where, table, bundle = conflict.where, conflict.trouble.table, code.bundle
    if isinstance(where, Copy):
        if not (copy := with_patch(where, code)):
            raise beyond_repair(conflict.trouble, f"the patch also deletes {where.title}")
        return Definition.of(copy, bundle)
    if isinstance(table, LinkTable) and where in bundle.scripts:
        return _link_section(table, where, bundle)
    if isinstance(table, FileTable) and where in bundle.scripts and bundle.is_packed(where):
        raise beyond_repair(conflict.trouble, conflict.trouble.reason)
    return whole_file(where, code.content(where) or b"")


def _link_section(table: LinkTable, path: str, bundle: Bundle) -> Section:
    """The statement that it is about, or the place for a new one."""
    if own := no_longer_imported(table, path, bundle):
        return Definition.of(own, bundle)
    links, content, title = bundle.links(path), bundle.read(path), f"a link of {path}"
    for statement in (*links.statements, *(top for top, _ in links.requires)):
        theirs = linkage_in(statement.name)
        if any(
            theirs.loaded & ours.loaded
            or theirs.imports.keys() & ours.imports.keys()
            or theirs.exports.keys() & ours.exports.keys()
            for ours in map(linkage_in, (table.old, table.new))
        ):
            return Section(path, content, statement.start, statement.end, title)
    at, follows = place_for_import(links, bundle.is_esm(path))
    if follows and not bundle.is_packed(path):
        at = lines_around(path, content, at, at).end
    return Section(path, content, at, at, title)


def no_longer_imported(table: LinkTable, path: str, bundle: Bundle) -> Copy | None:
    """The file's own definition of a name that the link imports."""
    names = sorted({*linkage_in(table.old).imports, *linkage_in(table.new).imports})
    paths = [path] if path in bundle.scripts else []
    found = (copy for name in names for copy in named_in(bundle, name, paths))
    return next((c for c in found if is_unit(c.node) and not is_link_statement(c.extent)), None)


def beyond_repair(trouble: Trouble, cause: str) -> PatcherError:
    message = f"{trouble.name} cannot be laid beside this release: {cause}."
    hint = f"Leave it out with --drop {shlex.quote(trouble.name)}, then use `patcher edit`."
    return PatcherError(message, hint, Exit.DRIFTED)
