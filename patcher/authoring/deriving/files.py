"""Edited files as a draft: each script as code if it can be, and the others as text."""

import re
from collections.abc import Mapping
from contextlib import suppress

from patcher.authoring.deriving.draft import Draft, Inexpressible, as_text
from patcher.authoring.deriving.parts import changed_pieces, parts_in
from patcher.authoring.deriving.scripts import ScriptEdit
from patcher.bundle.scripts import Bundle
from patcher.engine.place.file_edits import tables_between
from patcher.errors import Exit, PatcherError
from patcher.merge.sequences import differences
from patcher.merge.text import lines_of
from patcher.patchfile.schema import FileTable
from patcher.syntax.parse.module import Unreadable
from patcher.syntax.parse.typed import gains_syntax_error

Files = Mapping[str, bytes | None]  # None for a file that is not there

_WHOLE_FILE = 100_000  # bytes, up to which the base of a text change is the whole file
_CONTEXT = 200  # lines around the changes of a longer one
_LONG_LINE = 2_000  # bytes; any other change of such a line would be a conflict
SHEBANG = re.compile(rb"#![^\r\n]*")


def draft_of(
    old: Bundle,
    before: Files,
    after: Files,
    keeps_layout: bool = False,
    as_text: Mapping[str, str] = {},
) -> Draft:
    """`as_text` has the scripts that are known not to work as code, each with the cause."""
    draft = Draft(old, old.with_files(after), trusts_hosts=keeps_layout)
    edits = []
    for path in sorted(after):
        was, now = before[path], after[path]
        if was is None or now is None or path not in old.scripts:
            add_text_change(draft, path, was, now)
        elif cause := as_text.get(path):
            _as_text(draft, path, was, now, cause)
        else:
            try:
                edits.append(ScriptEdit(draft, path, keeps_layout))
            except Unreadable as error:
                _check_edit_parses(draft, path, keeps_layout)
                _as_text(draft, path, was, now, str(error))
            else:
                _add_command_line(draft, path, was, now)
    if keeps_layout or draft.files or draft.changes or any(edit.changes_code for edit in edits):
        for edit in edits:
            edit.add_to_draft()
        for edit in edits:
            edit.add_links_to_draft()
    return draft


def _check_edit_parses(draft: Draft, path: str, keeps_layout: bool) -> None:
    old, new = draft.old.module(path), draft.new.module(path)
    runs = changed_pieces(old, new)
    with suppress(Unreadable):
        parts_in(old, (piece for run in runs for piece in run[0]))
        try:
            parts_in(new, (piece for run in runs for piece in run[1]))
        except Unreadable as error:
            if not keeps_layout:
                hint = "Correct it, and run this again."
                raise Inexpressible(f"In the edited file, {error}", hint) from None
            if gains_syntax_error(path, old.code, new.code):
                message = f"With the diff applied, {error}."
                raise PatcherError(message, "Correct the diff.", Exit.FAILED) from None


def _as_text(draft: Draft, path: str, old: bytes, new: bytes, cause: str) -> None:
    draft.notes.append(
        f"{path} is edited as text, so a change near the edit will be a conflict: {cause}."
    )
    add_text_change(draft, path, old, new)


def _add_command_line(draft: Draft, path: str, old: bytes, new: bytes) -> None:
    was, now = (found[0] if (found := SHEBANG.match(code)) else b"" for code in (old, new))
    if was == now:
        return
    if was and now:
        find, line = (as_text(each + b"\n", path) for each in (was, now))
        draft.files.append(FileTable(path=path, find=find, replace=line))
    else:
        changed = now + b"\n" + old if now else old[len(was) + 1 :]
        draft.files += tables_between(path, old, changed)


def add_text_change(draft: Draft, path: str, old: bytes | None, new: bytes | None) -> None:
    if old is None or new is None or old == new:
        draft.files += tables_between(path, old, new)
        return
    is_crlf = all(side.count(b"\r\n") == side.count(b"\n") > 0 for side in (old, new))
    ours, theirs = (
        lines_of(side.replace(b"\r\n", b"\n") if is_crlf else side) for side in (old, new)
    )
    gaps = differences(ours, theirs)
    is_long = any(len(line) > _LONG_LINE for gap in gaps for line in ours[gap.start : gap.end])
    if is_long or b"\0" in old + new or any(b"\r" in line for line in (*ours, *theirs)) or not ours:
        draft.files += tables_between(path, old, new)
        return
    start, rest = (
        (max(gaps[0].start - _CONTEXT, 0), max(len(ours) - gaps[-1].end - _CONTEXT, 0))
        if len(old) > _WHOLE_FILE
        else (0, 0)
    )
    draft.text_change(path, *(b"".join(side[start : len(side) - rest]) for side in (ours, theirs)))
