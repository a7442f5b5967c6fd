"""What upstream has changed in the code that a patch touches, since the patch was made."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from patcher.apply.workspace import Workspace
from patcher.authoring.deriving.scripts import without_noise
from patcher.authoring.editing.patched_code import homes_of
from patcher.authoring.rebasing.sides import GONE, sides_for, with_stand_ins
from patcher.authoring.showing.shown import readable_text
from patcher.bundle.copy import Copy, copy_of_text, lay_out
from patcher.bundle.scripts import Bundle
from patcher.engine.compiling import Patch
from patcher.merge.laying import laid_normal
from patcher.merge.sequences import differences
from patcher.merge.text import lines_of
from patcher.patchfile.bases import Bases
from patcher.patchfile.diffs import diff_between
from patcher.syntax.normal.distinct_names import OutOfScope
from patcher.syntax.parse.module import Unreadable

# A diff in one layout is a little shorter anyway, since it has fewer braces. One that is so many
# times shorter shows that a formatter has been over the code.
_NOISE = 2


class UpstreamChange(msgspec.Struct, frozen=True):
    name: str  # of the patch's change
    file: str  # in this release; for one that is not found, where it was
    diff: str = ""
    missing: str | None = None  # why there is nothing to compare with


def upstream_changes(
    edition: Patch, workspace: Workspace, bundle: Bundle
) -> Iterator[UpstreamChange]:
    bases = Bases(edition.table)
    homes = homes_of(edition, workspace, bundle)
    for key in bases.changes:
        table = bases.table(key)
        if table.text:
            content = workspace.store.base_if_there(table.file)
            if content is None:
                yield UpstreamChange(key, table.file, missing=f"{table.file} is not there")
            elif diff := _text_diff(bases.texts(key)[0], content.replace(b"\r\n", b"\n")):
                yield UpstreamChange(key, table.file, diff.decode(errors="replace"))
        elif base := bases.base(key):
            home = homes[key]
            if not isinstance(home, Copy):
                yield UpstreamChange(key, table.file, missing=str(home))
            elif diff := _code_diff(base, home):
                yield UpstreamChange(key, home.module.path, diff.decode(errors="replace"))


def _text_diff(base: bytes, content: bytes) -> bytes:
    """The base of a long file is only a part of it, and what lies around that is no change."""
    ours, theirs = lines_of(base), lines_of(content)
    gaps = differences(ours, theirs)
    if len(content) > 2 * len(base) > 0 and gaps:
        start = gaps[0].other_end if gaps[0].end == 0 else 0
        end = gaps[-1].other_start if gaps[-1].start == len(ours) else len(theirs)
        content = b"".join(theirs[start:end])
    return diff_between(base, content)


def _code_diff(base: Copy, home: Copy) -> bytes:
    """With the names of this release on both sides, and in one layout if that shows less."""
    old, new = base.text() + b"\n", readable_text(home) + b"\n"
    diffs = []
    with suppress(Unreadable, OutOfScope):
        if laid_normal(base, home).across.is_all_same and base.name == home.name:
            return b""
        sides = sides_for(base, None, home)
        name = "" if home.is_minified else GONE
        old = with_stand_ins(sides.base, sides, lambda stand_in: stand_in.removesuffix(name))
        laid_out = (lay_out(text.strip(), home.is_member) + b"\n" for text in (old, new))
        diffs.append(diff_between(*laid_out))
        if not (base.is_minified or home.is_minified):
            renamed = copy_of_text(old.strip(), home.around, home.is_member)
            diffs.append(diff_between(old, without_noise(renamed, home) + b"\n"))
    as_written = diff_between(old, new)
    quietest = min([as_written, *filter(None, diffs)], key=_changed_lines)
    is_reformatted = _changed_lines(as_written) > _NOISE * _changed_lines(quietest)
    return quietest if is_reformatted else as_written


def _changed_lines(diff: bytes) -> int:
    return sum(line[:1] in b"+-" for line in lines_of(diff))
