"""A `[[change]]` of a file that is merged as text, such as TypeScript, typings or Java."""

import re
from contextlib import suppress
from typing import NamedTuple

from patcher.bundle.listing import SCRIPTS
from patcher.engine.locate.misses import Drift
from patcher.merge.conflicts import conflict_of_texts
from patcher.merge.text import Region, line_regions, lines_of, merged_text, word_splices
from patcher.splices import Splice
from patcher.syntax.parse.module import Module, Unreadable
from patcher.syntax.parse.typed import gains_syntax_error
from patcher.syntax.scope.bindings import module_binding


class TextFit(NamedTuple):
    splices: list[Splice]
    lines: list[int]
    has_changed: bool  # upstream has changed the file


def fit_text(path: str, base: bytes, mine: bytes, content: bytes | None) -> TextFit:
    """`base` may be a part of the file. Raises Drift."""
    if content is None:
        raise Drift(f"{path} is not there")
    is_crlf = content.count(b"\r\n") == content.count(b"\n") > 0
    theirs = content.replace(b"\r\n", b"\n") if is_crlf else content
    found = line_regions(base, mine, theirs)

    def line(region: Region) -> int:
        return theirs.count(b"\n", 0, region.start) + 1

    if conflicts := [region for region in found if region.is_conflict]:
        reason = "both have changed the same lines"
        described = (conflict_of_texts(reason, r.base, r.mine, r.theirs) for r in conflicts)
        raise Drift(
            "\n".join(
                c.described(f"{path}:{line(r)}") for c, r in zip(described, conflicts, strict=True)
            )
        )
    merged = merged_text(found, theirs) or b""
    _check_not_elsewhere(path, found)
    _check_moves(path, found)
    if gains_syntax_error(path, theirs, merged) and not gains_syntax_error(path, base, mine):
        raise Drift(f"{path} would no longer parse, with both upstream's changes and the patch's")
    if path.endswith(SCRIPTS) and base not in theirs:
        _check_names(path, mine, merged, found)
    new = merged.replace(b"\n", b"\r\n") if is_crlf else merged
    lines = [line(region) for region in found if region.mine != region.base]
    return TextFit(word_splices(content, new), lines, base not in theirs)


def _check_not_elsewhere(path: str, found: list[Region]) -> None:
    """Lines that upstream has added a little further on would stand twice, or would stay."""
    upstream = [_only_in(r.theirs, r.base) for r in found if r.mine == r.base]
    for region in found:
        if region.is_to_write and not region.base:
            lines, reason = region.mine, "upstream has added the same lines at another place"
        elif not region.mine and not region.theirs:
            lines, reason = region.base, "upstream has moved the lines that the patch deletes"
        else:
            continue
        if _only_in(lines, b"") in upstream and re.search(rb"\w\w", lines):
            raise Drift(conflict_of_texts(reason, region.base, region.mine, lines).described(path))


def _check_names(path: str, mine: bytes, merged: bytes, found: list[Region]) -> None:
    """Upstream may have dropped an import, or a definition, that the patch's lines use."""
    written = b" ".join(region.mine for region in found if region.is_to_write)
    words = {word.decode() for word in re.findall(rb"(?<![\w$.])[\w$]+", written)}
    before, after = Module(path, mine), Module(path, merged)
    with suppress(Unreadable):
        for name in sorted(words):
            if module_binding(before, name) and not module_binding(after, name):
                raise Drift(f"{path} no longer has `{name}`, which the patch's lines use")


def _check_moves(path: str, found: list[Region]) -> None:
    """Where the patch moves lines that upstream has deleted, a merge of lines brings them back."""
    added = {line for r in found if r.is_to_write for line in _only_in(r.mine, r.base)}
    for region in (region for region in found if region.mine == region.theirs):
        deleted = _only_in(region.base, region.mine)
        if deleted and deleted <= added and re.search(rb"\w\w", b" ".join(deleted)):
            reason = "upstream has deleted the lines that the patch moves"
            raise Drift(conflict_of_texts(reason, region.base, b"", region.theirs).described(path))


def _only_in(text: bytes, other: bytes) -> set[bytes]:
    ours, theirs = ({line.strip() for line in lines_of(side)} for side in (text, other))
    return ours - theirs - {b""}
