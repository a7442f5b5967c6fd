"""What `patcher edit` opens: the code that its targets name, or all that the patch changes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.parts import parts_in
from patcher.authoring.editing.patched_code import PatchedCode
from patcher.authoring.editing.sections import Definition, Section, lines_around, whole_file
from patcher.authoring.showing.positions import Positions, with_splices, without_splices
from patcher.authoring.showing.shown import (
    check_is_text,
    copies_of,
    edits_in_force,
    line_of,
    units_in,
)
from patcher.authoring.showing.targets import Target, named_in, no_such_name, unit_at
from patcher.authoring.workplace import Workplace
from patcher.bundle.copy import Copy
from patcher.bundle.scripts import Bundle
from patcher.bundle.surroundings import copy_at
from patcher.bundle.units import is_unit, unit_around
from patcher.errors import PatcherError
from patcher.merge.identity import Finding, judge
from patcher.splices import Splice
from patcher.store.ledger import all_of
from patcher.syntax.normal.distinct_names import OutOfScope
from patcher.syntax.parse.module import Unreadable

_MOST_OFFERED = 8  # a longer list is not read
_LONGEST_LINES = 2_000  # bytes of whole lines around a change that is in no definition


class Wanted(NamedTuple):
    """A target in the unpatched package. A name with no path may be one that the patch adds."""

    target: Target
    path: str | None = None
    copy: Copy | None = None
    offset: int | None = None
    written: tuple[Splice, int] | None = None  # the place is so far into what a patch wrote
    note: str | None = None


def wanted_by(target: Target, place: Workplace, workspace: Workspace, bundle: Bundle) -> Wanted:
    if target.is_name and (copy := _only_definition(target.text, bundle)):
        return Wanted(target, copy.module.path, copy)
    store = workspace.store
    path = target.file_in(workspace.install, {*bundle.sizes, *store.ledger.files})
    if path is None or target.line is None:
        return Wanted(target, path)
    on_disk = target.offset_in(path, store.current(path))
    offset, splice, inside = without_splices(on_disk, all_of(edits_in_force(store, path)))
    written = (splice, inside) if splice else None
    copy = None
    if path in bundle.scripts and not (splice and splice.imports):
        with suppress(Unreadable):
            copy = unit_at(bundle, path, offset)
    if copy and copy.is_minified and (twins := copies_of(copy, bundle, only_readable=True)):
        note = f"This is the readable copy of {copy.title} in {path}. The patch reaches both."
        if not twins[0].is_minified:
            return Wanted(target, twins[0].module.path, twins[0], note=note)
    return Wanted(target, path, copy, offset, written)


def _only_definition(name: str, bundle: Bundle) -> Copy | None:
    """A readable one if there is one, which saves reading the minified giants."""
    paths = bundle.holding([name.encode()])
    found = named_in(bundle, name, [path for path in paths if not bundle.is_packed(path)])
    if not any(is_unit(copy.node) for copy in found):
        found = named_in(bundle, name, paths)
    distinct: list[Copy] = []
    for copy in found:
        if len(distinct) <= _MOST_OFFERED and not any(is_copy(one, copy) for one in distinct):
            distinct.append(copy)
    if len(distinct) > 1:
        places = [f"  {place_of(copy)}" for copy in distinct[:_MOST_OFFERED]]
        raise PatcherError(
            f"Several definitions are called {name}.",
            "\n".join(["Give the place of one. `patcher show` prints them.", *places]),
        )
    return distinct[0] if distinct else None


def place_of(copy: Copy) -> str:
    line, column = Positions(copy.module.code).of(copy.node.start)
    return f"{copy.module.path}:{line}:{column}"


def is_copy(one: Copy, other: Copy) -> bool:
    is_apart = one.module.path != other.module.path or bool(one.source)
    return is_apart and judge(one, other).finding is Finding.SAME


def sections_for(wanted: Wanted, code: PatchedCode, place: Workplace) -> list[Section]:
    if wanted.path is None:
        return _in_no_script(wanted, code, place)
    bundle, splices = code.bundle, code.splices_in(wanted.path)
    offset = None if wanted.offset is None else with_splices(wanted.offset, splices)
    is_in_written = False
    if wanted.written and wanted.written[0] in splices:
        splice, inside = wanted.written
        offset = with_splices(splice.start, [s for s in splices if s < splice]) + inside
        is_in_written = wanted.path in bundle.scripts
    if is_in_written:
        copy = unit_at(bundle, wanted.path, offset or 0)
    else:
        copy = wanted.copy and with_patch(wanted.copy, code)
        if wanted.copy and not copy:
            raise PatcherError(f"The patch deletes {wanted.copy.title}.", "Name its file instead.")
    if copy is None or copy.node.has_error:
        return _whole(wanted.path, code)
    section = Definition.of(copy, bundle)
    section.notes += [wanted.note] if wanted.note else []
    if offset is not None and offset > copy.node.start:
        section.marked_line = line_of(copy, offset, section.text)
    return [section]


def _in_no_script(wanted: Wanted, code: PatchedCode, place: Workplace) -> list[Section]:
    """For a definition that only the patch has, or a file of text."""
    bundle, target, install = code.bundle, wanted.target, code.workspace.install
    own = code.own.keys() & bundle.scripts
    if target.is_name and (added := named_in(bundle, target.text, own)):
        return [Definition.of(added[0], bundle)]
    if path := target.file_in(install, code.files):
        return _whole(path, code)
    if target.is_name:
        raise no_such_name(target.text, install, place)
    raise target.no_such_file(install, bundle.sizes)


def with_patch(copy: Copy, code: PatchedCode) -> Copy | None:
    """The same definition in the files that have the patch. None if the patch deletes it."""
    path, node = copy.module.path, copy.node
    splices = code.splices_in(path)
    if any(s.start <= node.start and node.end <= s.end and not s.text.strip() for s in splices):
        return None
    module, start = code.bundle.module(path), with_splices(node.start, splices)
    around = list(module.tree_at(start).at(start).lineage())
    same = [each for each in around if each.kind == node.kind and each.start == start]
    if not splices:
        same = [each for each in same if each.end == node.end]
    found = next(filter(is_unit, same), same[0] if same else None)
    return (
        copy_at(code.bundle, module, module.whole(found))
        if found
        else unit_at(code.bundle, path, start)
    )


def _whole(path: str, code: PatchedCode) -> list[Section]:
    if (content := code.content(path)) is None:
        hint = "Edit the patch that adds or deletes it."
        raise PatcherError(f"{path} is not in the package as this patch leaves it.", hint)
    check_is_text(path, content)
    units = units_in(code.bundle, path)
    return [Definition.of(u, code.bundle) for u in units] if units else [whole_file(path, content)]


def changed_sections(code: PatchedCode) -> list[Section]:
    sections: list[Section] = []
    for path, own in code.own.items():
        content, splices = code.content(path), code.splices_in(path)
        if content is None:
            continue
        is_text = code.edition is not None and path in code.edition.table.paths
        if path not in code.bundle.scripts or (is_text and not code.bundle.is_packed(path)):
            sections.append(whole_file(path, content))
            continue
        for splice in own:
            start = with_splices(splice.start, [other for other in splices if other < splice])
            sections += _sections_at(code.bundle, path, start, start + len(splice.text))
    return sections


def copies_changed_apart(sections: Sequence[Section], code: PatchedCode) -> list[Section]:
    """A copy with a change of its own in the patch takes no edit from another, so it opens too."""
    found: list[Section] = []
    for section in sections:
        opened = [
            unit
            for unit in code.changed_units
            if unit.module.path == section.path
            if section.start <= with_splices(unit.node.end - 1, code.splices_in(section.path))
            if with_splices(unit.node.start, code.splices_in(section.path)) < section.end
        ]
        for twin in code.changed_apart(opened):
            if copy := with_patch(twin, code):
                found.append(Definition.of(copy, code.bundle))
                found[-1].notes.append("The patch changes this copy by itself. Edit it too.")
    return found


def _sections_at(bundle: Bundle, path: str, start: int, end: int) -> Sequence[Section]:
    module = bundle.module(path)
    with suppress(Unreadable, OutOfScope):
        if units := list(_units_between(bundle, path, start, end)):
            return [Definition.of(unit, bundle) for unit in units]
    text = module.code[start:end]
    lines = lines_around(path, module.code, end - len(text.lstrip()), end)
    return [lines] if len(lines.text) <= _LONGEST_LINES else []


def _units_between(bundle: Bundle, path: str, start: int, end: int) -> Iterator[Copy]:
    module = bundle.module(path)
    inner = unit_around(module.tree_at(start).at(start))
    if is_unit(inner) and inner.start <= start and end <= inner.end:
        yield copy_at(bundle, module, inner)
        return
    pieces = [piece for piece in pairwise(module.cuts) if piece[0] <= end and start <= piece[1]]
    for unit in parts_in(module, pieces).units:
        copy = copy_at(bundle, module, unit)
        if (unit.start < end and start < unit.end) or (start == end == unit.end):
            yield copy
