"""The tables of a backport, put together from those of each group of builds."""

from collections.abc import Sequence
from posixpath import splitext
from typing import NamedTuple

from msgspec.structs import replace

from patcher.authoring.backport.build_groups import BuildGroup
from patcher.authoring.backport.parts import CannotCarry, Parts
from patcher.authoring.backport.refusals import check_whole
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.backport.source_draft import SourceDraft
from patcher.authoring.deriving.draft import Draft
from patcher.bundle.copy import Copy
from patcher.engine.compiling import listed
from patcher.engine.locate.misses import skip_advice
from patcher.engine.plan import Site
from patcher.errors import Exit, PatcherError
from patcher.patchfile.schema import EditionTable, LoweredTable, PatchTable
from patcher.syntax.parse.module import Unreadable


class Tables(NamedTuple):
    patch: PatchTable
    names: dict[str, str]  # the part behind each table
    copies: list[tuple[str, Copy]]  # each changed part, with each copy that the source has led to

    def check_reached(self, sites: Sequence[Site], parts: Parts) -> None:
        """A patch finds its copies without the source, and must find every one. Raises."""
        for part, copy in self.copies:
            module = copy.module
            lines = range(module.line(copy.start), module.line(copy.extent.end) + 1)
            if not any(site.file == module.path and site.line in lines for site in sites):
                reason = f"the patch does not find its copy at {copy.place}"
                parts.block(part, f"{reason}\n{skip_advice(module.path)}")
        check_whole(parts, has_edits=True)


def with_tables(
    top: PatchTable,
    texts: SourceDraft,
    groups: Sequence[BuildGroup],
    fixed: SourceBundle,
    sources: list[str],
    parts: Parts,
    depth: int,
) -> Tables:
    """Raises unless every part is accounted for.

    `texts` has the changes to files that ship as they are.
    """
    results = []
    for group in groups:
        own = parts.blank()
        results.append((group, group.carried(fixed, sources, own, depth)))
        parts.add_those_of(own)
    unchanged = [path for path in sources if not parts.has_file(path)]
    for path in unchanged:
        parts.pass_over(path, "it changes only types, comments or imports")
    with_code = [pair for pair in results if pair[1].has_tables]
    check_whole(parts, bool(with_code or texts.changes or texts.files))
    (_, first), *others = with_code or results[:1]
    code = _edition(first.draft)
    strangers = (path for _, each in with_code for path in each.draft.scripts_of_other_sources())
    patch = replace(
        top,
        skip=(*listed(top.skip), *strangers, *_beside_texts(unchanged, texts)) or None,
        change=(*texts.changes, *code.change),
        link=code.link,
        file=tuple(texts.files),
        base=texts.bases | code.base,
    )
    lowered = tuple(_lowered(group, carried.draft, patch) for group, carried in others)
    copies = [(p, c) for _, each in with_code for p, some in each.copies.items() for c in some]
    return Tables(replace(patch, lowered=lowered), first.names, copies)


def _beside_texts(unchanged: list[str], texts: SourceDraft) -> list[str]:
    """A shipped `a.js` would pass for the compiled `a.ts`, though the change has its own for it."""
    stems = {splitext(table.file)[0] for table in texts.bases.values()}
    own = map(texts.shipped.in_package, filter(texts.shipped.is_verbatim, unchanged))
    return [script for script in own if splitext(script)[0] in stems]


def _lowered(group: BuildGroup, draft: Draft, of: EditionTable) -> LoweredTable:
    own = _edition(draft)
    return LoweredTable(
        files=group.globs, of=of.changes_digest, change=own.change, link=own.link, base=own.base
    )


def _edition(draft: Draft) -> EditionTable:
    try:
        return draft.edition(None)
    except (CannotCarry, Unreadable) as error:
        message = f"The change cannot be carried: {error}."
        raise PatcherError(message, "Write the patch by hand.", Exit.DRIFTED) from None
