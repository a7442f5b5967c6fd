"""The builds that were compiled alike, and what a change is for each group of them."""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from patcher.authoring.backport.carrying import Carrier
from patcher.authoring.backport.compilers import Lowering
from patcher.authoring.backport.differences import Differences
from patcher.authoring.backport.late_imports import without_new_late_imports
from patcher.authoring.backport.links import LinkCarrier
from patcher.authoring.backport.parts import CannotCarry, Parts
from patcher.authoring.backport.presence import Presence
from patcher.authoring.backport.shipped import Shipped
from patcher.authoring.backport.source_bundle import SourceBundle
from patcher.authoring.backport.source_draft import SourceDraft
from patcher.bundle.copy import Copy
from patcher.bundle.listing import glob_for
from patcher.bundle.scripts import Bundle
from patcher.engine.locate.findings import Paths, among
from patcher.syntax.parse.module import Unreadable


class Carried(NamedTuple):
    draft: SourceDraft
    names: dict[str, str]  # the part behind each of its tables
    copies: dict[str, list[Copy]]  # what the package has of each changed part

    @property
    def has_tables(self) -> bool:
        return bool(self.draft.changes or self.draft.links)


@dataclass
class BuildGroup:
    built: Bundle
    paths: Paths
    old: SourceBundle
    shipped: Shipped
    lowering: Lowering | None = None

    def __post_init__(self) -> None:
        self.presence = Presence(self.built, self.paths, self.old, self.shipped)
        self.shows_a_sign_of = cache(self.presence.shows_a_sign_of)
        self._new = cache(lambda new: new.lowered(self.lowering))

    def split(self, lowered: Mapping[Lowering | None, set[str]]) -> list["BuildGroup"]:
        groups = [
            BuildGroup(
                self.built,
                among(self.paths, scripts),
                self.old.lowered(lowering),
                self.shipped.only_in(scripts),
                lowering,
            )
            for lowering, scripts in lowered.items()
            if scripts
        ]
        for group in groups:
            group.presence.is_elsewhere = partial(group._is_only_in, groups)
        return groups

    def _is_only_in(self, groups: Sequence["BuildGroup"], path: str) -> bool:
        return not self.shows_a_sign_of(path) and any(g.shows_a_sign_of(path) for g in groups)

    def new_draft(self, fixed: SourceBundle, depth: int) -> SourceDraft:
        new: SourceBundle = self._new(fixed)
        return SourceDraft(
            old=self.old,
            new=new,
            built=self.built,
            differences=Differences(self.old, new),
            presence=self.presence,
            shipped=self.shipped,
            depth=depth,
        )

    def carried(self, fixed: SourceBundle, sources: list[str], parts: Parts, depth: int) -> Carried:
        """What the change to these source files is in these builds."""
        draft = self.new_draft(fixed, depth)
        for path in sources:
            self._compare(draft, path, parts)
        draft.differences.pair_moved()
        carrier = Carrier(draft, parts)
        links = LinkCarrier(draft, carrier, parts, self.paths)
        carrier.carry_changes()
        links.carry()
        carrier.finish()
        links.finish()
        names = {f"change {key}": part for key, part in carrier.part_names.items()}
        names |= {f"link {n}": part for n, part in enumerate(links.part_names, 1)}
        return Carried(draft, names, carrier.copies)

    def _compare(self, draft: SourceDraft, path: str, parts: Parts) -> None:
        try:
            if path not in draft.new.rewritten:
                code = without_new_late_imports(self.old, draft.new, path, self.shipped)
                draft.new.rewrite(path, code)
            draft.differences.add_file(path)
        except (CannotCarry, Unreadable) as error:
            if path not in self.old.tree.paths or self.presence.is_loaded(path):
                parts.block(path, error)

    @property
    def globs(self) -> tuple[str, ...]:
        own = self.paths([b""])
        others = set(self.built.scripts) - set(own)
        return tuple(dict.fromkeys(_globs(own, others, self.built.scripts)))


def _globs(own: list[str], others: Collection[str], scripts: list[str]) -> Iterator[str]:
    """A folder stands for its scripts, if it has no others."""
    shared = {folder for path in others for folder in _folders(path)}
    for path in own:
        folders = (folder for folder in _folders(path) if folder not in shared)
        yield next(folders, None) or glob_for(path, scripts)


def _folders(path: str) -> list[str]:
    """Those around it, from the outermost."""
    folder = posixpath.dirname(path)
    return [*_folders(folder), folder] if folder else []
